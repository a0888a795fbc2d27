#!/usr/bin/env python3
"""Measures the runner beside wrk. Usage: bench/run.py [PART...]; it needs Linux, Node.js, wrk and PostgreSQL."""

import asyncio
import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import contests
import distant
import fairness
import games
import hosting
import uploads
from rig import (
    BASELINE,
    BINARY,
    Process,
    bot,
    finish,
    launch,
    multiply,
    postgres,
    register,
    report,
    run_parts,
    server,
    sqlite,
    typical_request,
    wait_for,
    wrk,
)

ROUNDS = 5
BASELINE_ROUNDS = 12


def beside_wrk(work: str, connections: int, calls_per_second: Callable[[Process], float]) -> None:
    """Alternates wrk and botyard on one warm bot, and reports the round with the median ratio."""
    body = typical_request()
    with bot() as target:
        wrk(target.url, 64, body)
        before, rounds = wrk(target.url, connections, body), []
        for _ in range(ROUNDS):
            ours, after = calls_per_second(target), wrk(target.url, connections, body)
            # A shared machine's speed drifts, so each round is held against wrk on both sides of it.
            rounds.append(((before + after) / 2, ours))
            before = after
    rounds.sort(key=lambda pair: pair[1] / pair[0])
    baseline, ours = rounds[ROUNDS // 2]
    spread = " to ".join(f"{pair[1] / pair[0]:.0%}" for pair in (rounds[0], rounds[-1]))
    report(work, f"{ours:,.0f} calls/s, {ours / baseline:.0%} of wrk's {baseline:,.0f} on {connections} ({spread})")


def play_rate(at_once: int, matches: int, binary: str, target: Process) -> float:
    flags = ["-n", str(matches), "--concurrency", str(at_once), "--json"]
    summary = json.loads(subprocess.check_output([binary, "play", target.url, target.url, *flags]))
    return float(sum(player["calls"] for player in summary["players"]) / summary["seconds"])


def tournament_rate(database: Callable[[], AbstractContextManager[str]], binary: str, target: Process) -> float:
    with database() as url, server(url, binary=binary) as api:
        register(api, target.url, ["a", "b", "c", "d"])
        calls, started = int(target.fetch("/")), time.monotonic()
        standings = finish(api, launch(api, ["a", "b", "c", "d"], 250))["standings"]
        seconds = time.monotonic() - started
        assert sum(standing["faults"] for standing in standings) == 0
        return (int(target.fetch("/")) - calls) / seconds


class Work(NamedTuple):
    name: str
    wrk_connections: int
    calls_per_second: Callable[[str, Process], float]


PLAY = [
    Work("`play`, one match at a time", 1, partial(play_rate, 1, 300)),
    Work("`play`, 64 at a time", 64, partial(play_rate, 64, 1_000)),
]
ON_SQLITE = Work("A tournament on SQLite, signed and stored", 64, partial(tournament_rate, sqlite))
ON_POSTGRES = Work("A tournament on PostgreSQL, signed and stored", 64, partial(tournament_rate, postgres))


def each_beside_wrk(*works: Work) -> None:
    for work in works:
        beside_wrk(work.name, work.wrk_connections, partial(work.calls_per_second, BINARY))


def baseline() -> None:
    """Runs the same work with this binary and with the one that BASELINE names, taking turns to go first."""
    if not BASELINE:
        print("BASELINE is not set, so no other binary is compared", file=sys.stderr)
        return
    with bot() as target:
        wrk(target.url, 64, typical_request())
        for work in [*PLAY, ON_SQLITE, ON_POSTGRES]:
            ratios = []
            for number in range(BASELINE_ROUNDS):
                order = [BINARY, BASELINE] if number % 2 else [BASELINE, BINARY]
                rates = {binary: work.calls_per_second(binary, target) for binary in order}
                ratios.append(rates[BINARY] / rates[BASELINE])
            low, median, high = statistics.quantiles(ratios)
            report(work.name, f"{median:.0%} of the baseline's calls a second (quartiles {low:.0%} and {high:.0%})")


def crowd() -> None:
    with bot(delay_ms=500) as target, sqlite() as database, server(database) as api:
        register(api, target.url, ["a", "b"])
        path, most = launch(api, ["a", "b"], 5_000), 0
        while api.api(path)["status"] != "finished":
            most = max(most, api.api("/status")["queue"]["playing"])
            time.sleep(1)
        faults = sum(standing["faults"] for standing in api.api(path)["standings"])
        slowest = api.api("/bots/a")["latency_ms"]["p99"]
        result = f"{most:,} at once, {faults} faults, {slowest:.0f} ms at the 99th percentile"
        report("5,000 matches against bots that take 500 ms", f"{result}, {api.peak_megabytes():.0f} MB")


def size() -> None:
    with bot() as target, sqlite() as database:
        file = Path(database.removeprefix("sqlite://"))
        with server(database, "--no-analysis") as api:
            register(api, target.url, ["a", "b"])
        empty = file.stat().st_size
        with server(database, "--no-analysis") as api:
            finish(api, launch(api, ["a", "b"], 5_000))
        report("Stored size of a nardy match on SQLite", f"{(file.stat().st_size - empty) / 5_000:,.0f} bytes")


def read_times(matches: int, bots: int, paths: list[str]) -> list[float]:
    def median_ms(api: Process, path: str) -> float:
        def once() -> float:
            started = time.perf_counter()
            api.fetch(path)
            return (time.perf_counter() - started) * 1e3

        return statistics.median(once() for _ in range(300))

    with bot() as target, sqlite() as database:
        with server(database, "--no-analysis") as api:
            register(api, target.url, [f"bot{number}" for number in range(bots)])
            finish(api, launch(api, ["bot0", "bot1"], 1_000))
        multiply(database.removeprefix("sqlite://"), matches)
        with server(database, "--no-analysis") as api:
            wait_for(lambda: api.api(f"/bots/bot{bots - 1}")["rank"])
            return [median_ms(api, path) for path in paths]


def reads() -> None:
    paths = ["/leaderboards/nardy", "/bots/bot7", "/matches"]
    paths += [f"/api/v1{path}" for path in [*paths, "/matches?bot=bot7"]]
    small, large = read_times(100_000, 100, paths), read_times(1_000_000, 1_000, paths)
    for path, before, after in zip(paths, small, large, strict=True):
        work = f"`{path}` with 1,000,000 matches and 1,000 bots"
        report(work, f"{after:.2f} ms, {after / before:.2f} times that with a tenth of each")


async def watch(url: str, path: str, connected: asyncio.Semaphore) -> tuple[list[int], float]:
    address = urlsplit(url)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    writer.write(f"GET /api/v1{path}/events HTTP/1.0\r\n\r\n".encode())
    await reader.readuntil(b"\r\n\r\n")
    connected.release()
    events = await reader.read()
    writer.close()
    return [int(number) for number in re.findall(rb"^id: (\d+)$", events, re.MULTILINE)], time.monotonic()


def viewers() -> None:
    async def run(api: Process, path: str) -> None:
        connected = asyncio.Semaphore(0)
        watching = [asyncio.create_task(watch(api.url, path, connected)) for _ in range(1_000)]
        for _ in watching:
            await connected.acquire()
        joined_at = len(api.api(path)["turns"])
        seen, turns = await asyncio.gather(*watching), len(api.api(path)["turns"])
        whole = sum(ids == list(range(turns)) for ids, _ in seen)
        spread_ms = (max(at for _, at in seen) - min(at for _, at in seen)) * 1e3
        result = f"{whole:,} got all {turns} turns in order, live from turn {joined_at}"
        report("1,000 viewers of one match", f"{result}; the last saw the end {spread_ms:.0f} ms after the first")

    with bot(delay_ms=100) as target, sqlite() as database, server(database) as api:
        register(api, target.url, ["a", "b"])
        asyncio.run(run(api, f"/matches/{api.api('/matches', {'game': 'nardy', 'players': ['a', 'b']})['id']}"))


PARTS: dict[str, Callable[[], None]] = {
    "play": partial(each_beside_wrk, *PLAY),
    "sqlite": partial(each_beside_wrk, ON_SQLITE),
    "postgres": partial(each_beside_wrk, ON_POSTGRES),
    "baseline": baseline,
    "crowd": crowd,
    "size": size,
    "reads": reads,
    "viewers": viewers,
    "uploads": uploads.trivial,
    "class": uploads.classroom,
    "kaggle": games.beside_kaggle,
    "levels": games.levels,
    "openspiel": games.against_open_spiel,
    "contests": contests.pages,
    "deletion": hosting.deletion,
    "webhooks": hosting.webhooks,
    "workers": distant.workers,
    "polling": distant.polling,
    "searches": fairness.searches,
    "plans": fairness.plans,
    "tables": fairness.tables,
    "floods": fairness.floods,
}

if __name__ == "__main__":
    run_parts(PARTS)
