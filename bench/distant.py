"""Parts of the benchmark in which PostgreSQL is about 5 ms away."""

import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

from rig import (
    ROOT,
    TOKEN,
    Process,
    binaries,
    bot,
    launch,
    postgres,
    register,
    report,
    server,
    timed_ms,
    typical_request,
    worker,
    wrk,
)

WARM_UP_SECONDS = 5
SECONDS = 12


@contextmanager
def distant_postgres() -> Iterator[tuple[str, Process]]:
    with postgres() as url:
        port = str(urlsplit(url).port)
        with Process(["node", str(ROOT / "bench/proxy.mjs")], {"DATABASE_PORT": port}) as proxy:
            # The proxy counts round trips by reading the messages, so they must not be encrypted.
            yield f"{url.replace(port, str(proxy.json()['port']))}?sslmode=disable", proxy


def play_at_a_distance(binary: str, workers: int, target: Process, bots: int, limits: object) -> tuple[float, float]:
    """Calls a second, and the median time of a small write meanwhile."""
    with distant_postgres() as (database, _), ExitStack() as stack:
        api = stack.enter_context(server(database, "--no-worker", binary=binary))
        for _ in range(workers):
            stack.enter_context(worker(database, binary))
        names = [f"bot{number}" for number in range(bots)]
        register(api, target.url, names, limits)
        launch(api, names, 100)
        time.sleep(WARM_UP_SECONDS)
        calls, started, writes = int(target.fetch("/")), time.monotonic(), []
        while time.monotonic() - started < SECONDS:
            writes.append(timed_ms(lambda: api.fetch("/api/v1/bots/bot0", {"after": False}, TOKEN, "PATCH")))
            time.sleep(0.2)
        return (int(target.fetch("/")) - calls) / (time.monotonic() - started), statistics.median(writes)


def workers() -> None:
    by_rate = {"rate": 100, "concurrency": 16, "daily_calls": None}
    by_concurrency = {"rate": None, "concurrency": 8, "daily_calls": None}
    for work, bots, limits, note in [
        ("21 bots at 100 calls a second", 21, by_rate, ""),
        ("16 bots at 8 calls of 60 ms at once", 16, by_concurrency, ""),
        ("The same with a note in every reply", 16, by_concurrency, "searched 12,345 positions to depth 3"),
    ]:
        with bot(delay_ms=60, note=note) as target:
            most = 100 * bots if limits is by_rate else wrk(target.url, 8 * bots, typical_request())
            for label, binary in binaries():
                for count in (1, 3):
                    rate, write_ms = play_at_a_distance(binary, count, target, bots, limits)
                    result = (
                        f"{rate:,.0f} calls/s, {rate / most:.0%} of {most:,.0f}; a small write takes {write_ms:.0f} ms"
                    )
                    report(f"{work}, {count} worker(s){label}", result)


def poll_at_a_distance(binary: str, think_ms: int, against_each_other: bool) -> str:
    names = [f"bot{number}" for number in range(200)]
    with distant_postgres() as (database, proxy), server(database, binary=binary) as api:
        for name in names:
            api.api("/bots", {"name": name, "game": "nardy", "limits": {"daily_calls": None}})
        settings = {"SERVER": api.url, "TOKEN": TOKEN, "BOTS": ",".join(names), "THINK_MS": str(think_ms)}
        with Process(["node", str(ROOT / "bench/pollers.mjs")], settings) as pollers:
            form = {"game": "nardy", "matches_per_pair": 10, "settings": {"move_ms": 30_000}}
            if against_each_other:
                api.api("/tournaments", form | {"format": "swiss", "rounds": 1, "bots": names})
            else:
                api.api("/tournaments", form | {"format": "gauntlet", "bots": ["random", *names]})
            time.sleep(WARM_UP_SECONDS)
            before, trips, started = pollers.json(), proxy.json()["roundTrips"], time.monotonic()
            time.sleep(SECONDS)
            after, seconds = pollers.json(), time.monotonic() - started
            decisions = after["decisions"] - before["decisions"]
            each = (proxy.json()["roundTrips"] - trips) / max(decisions, 1)
    offered = len(names) / (2 if against_each_other else 1) * 1e3 / think_ms
    rate = f"{decisions / seconds:,.0f} decisions/s, {decisions / seconds / offered:.0%} of {offered:.0f}"
    return f"{rate}; {after['refusals']} refusals; {each:.1f} round trips a decision, background jobs included"


def polling() -> None:
    for label, binary in binaries():
        report(f"200 polling bots that think 300 ms, against each other{label}", poll_at_a_distance(binary, 300, True))
        report(f"200 polling bots that think 600 ms, against `random`{label}", poll_at_a_distance(binary, 600, False))
