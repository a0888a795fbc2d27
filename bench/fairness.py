"""Parts of the benchmark in which one user or visitor asks for too much, and another is timed."""

import json
import socket
import sqlite3
import statistics
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from functools import partial
from urllib.parse import urlsplit

from rig import (
    TOKEN,
    Process,
    binaries,
    bot,
    finish,
    launch,
    postgres,
    register,
    report,
    server,
    sqlite,
    timed_ms,
    wait_for,
)

DATABASES: dict[str, Callable[[], AbstractContextManager[str]]] = {"SQLite": sqlite, "PostgreSQL": postgres}
DRAWN_MEETING = {
    **dict.fromkeys(["wins", "points"], (1, 1)),
    **dict.fromkeys(["walkovers", "faults", "forfeits"], (0, 0)),
    **dict.fromkeys(["draws", "judged", "adjusted_sum", "adjusted_squares"], 0),
}


def sign_up(api: Process, name: str) -> str:
    return str(api.api("/users", {"name": name, "password": "a long password"})["token"])


def engines(count: int) -> list[str]:
    """Distinct built-in players."""
    return [f"engine:time={1 + number}" for number in range(count)]


def round_robin(api: Process, token: str, players: list[str]) -> str:
    form = {"game": "chess", "format": "round_robin", "bots": players, "matches_per_pair": 2}
    return str(json.loads(api.fetch("/api/v1/tournaments", form, token))["id"])


def first_move_ms(api: Process, token: str) -> float:
    def play() -> None:
        api.fetch("/api/v1/matches", {"game": "chess", "players": ["engine:level=1", "me"]}, token)
        api.fetch("/api/v1/me/turns?wait=50", token=token)

    return timed_ms(play)


def searches() -> None:
    for label, binary in binaries():
        with sqlite() as database, server(database, binary=binary) as api:
            alone = first_move_ms(api, sign_up(api, "early"))
            greedy = sign_up(api, "greedy")
            for number in range(100):
                players = [f"engine:time={5000 - number}", f"engine:time={4900 - number}"]
                api.fetch("/api/v1/matches", {"game": "chess", "players": players}, greedy)
            beside = first_move_ms(api, sign_up(api, "late"))
        work = f"A level-1 opponent's first move beside another user's 100 matches of 5 s searches{label}"
        report(work, f"{beside:,.0f} ms, and {alone:,.0f} ms on an idle server")


def writes_beside_plans(api: Process) -> list[float]:
    greedy, other, writes = sign_up(api, "greedy"), sign_up(api, "other"), []
    creating = threading.Thread(target=lambda: [round_robin(api, greedy, engines(316)) for _ in range(10)])
    creating.start()
    until = time.monotonic() + 10
    while creating.is_alive() or time.monotonic() < until:
        writes.append(timed_ms(lambda: api.fetch("/api/v1/me", {"daily_calls": 1_000}, other, "PATCH")))
        time.sleep(0.05)
    assert len(api.api("/tournaments")["items"]) == 10
    return writes


def plans() -> None:
    for label, binary in binaries():
        for name, database in DATABASES.items():
            with database() as url, server(url, binary=binary) as api:
                writes, megabytes = writes_beside_plans(api), api.peak_megabytes()
            result = f"median {statistics.median(writes):,.0f} ms, slowest {max(writes):,.0f} ms; {megabytes:,.0f} MB"
            report(f"Another user's writes while ten round robins of 316 are made and run, on {name}{label}", result)


def reading_costs(binary: str, entrants: int) -> tuple[float, float]:
    """The server's CPU time for the page of a running tournament, its play included, and the time for one meeting."""
    with bot() as target, sqlite() as database, server(database, "--no-analysis", binary=binary) as api:
        names = [f"bot{number}" for number in range(entrants)]
        register(api, target.url, names)
        for name in names:
            api.fetch(f"/api/v1/bots/{name}", {"limits": {"rate": 1}}, TOKEN, "PATCH")
        path = launch(api, names, 2)
        # Half of the meetings get a result, as in the middle of the event. Playing them would take an hour.
        with closing(sqlite3.connect(database.removeprefix("sqlite://"), timeout=60)) as db, db:
            played = "UPDATE meetings SET started = 2, finished = 2, score = ? WHERE id % 2 = 0 AND started = 0"
            db.execute(played, [json.dumps(DRAWN_MEETING)])
        cpu_ms, started, reads = api.cpu_ms(), time.monotonic(), 0
        while time.monotonic() - started < 10:
            api.fetch(path)
            reads += 1
        cpu_ms = (api.cpu_ms() - cpu_ms) / reads
        return cpu_ms, statistics.median(timed_ms(partial(api.api, f"{path}/meetings?limit=1")) for _ in range(20))


def tables() -> None:
    for label, binary in binaries():
        small, large = reading_costs(binary, 30), reading_costs(binary, 300)
        result = f"{large[0]:.1f} ms of CPU, {large[0] / small[0]:.1f} times that of 30 bots"
        report(f"The page of a round robin of 300 bots{label}", result)
        report(f"Its `meetings?limit=1`{label}", f"{large[1]:.1f} ms, {large[1] / small[1]:.1f} times that of 30 bots")


def flood(api: Process, path: str, count: int) -> str:
    address = urlsplit(api.url)
    with ExitStack() as stack:
        opened = []
        for _ in range(count):
            with suppress(OSError):
                connection = stack.enter_context(socket.create_connection((address.hostname, address.port), 30))
                connection.sendall(f"GET /api/v1{path} HTTP/1.1\r\nhost: botyard\r\n\r\n".encode())
                opened.append(connection.recv(12)[-3:].decode())
        try:
            health = f"answers in {timed_ms(lambda: api.fetch('/healthz')):.0f} ms"
        except OSError:
            health = "is reset"
        served, refused = opened.count("200"), opened.count("429")
        return f"{served:,} served, {refused:,} refused with 429; `/healthz` {health}; {api.peak_megabytes():.0f} MB"


def floods() -> None:
    for label, binary in binaries():
        with sqlite() as database:
            with server(database, "--no-analysis", binary=binary) as api:
                finish(api, launch(api, ["random", "heuristic"], 4_000))
                waiting = api.api("/matches", {"game": "chess", "players": ["me", "random"]})["id"]
                wait_for(lambda: api.api("/me/turns")["items"])
            for work, path, count in [
                ("10,000 event streams", f"/matches/{waiting}/events", 10_000),
                ("200 unread exports", "/export", 200),
            ]:
                with server(database, "--no-analysis", binary=binary) as api:
                    report(f"{work} from one address{label}", flood(api, path, count))
