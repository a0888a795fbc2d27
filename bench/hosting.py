"""What a deletion takes, and what webhooks cost the matches."""

import socket
import statistics
import time
from functools import partial

from rig import (
    LIFTED,
    TOKEN,
    Process,
    bot,
    finish,
    launch,
    multiply,
    register,
    report,
    server,
    sqlite,
    timed_ms,
    wait_for,
)

ROUNDS = 5


def deletion() -> None:
    """The account's bot played in every match."""
    for matches in (10_000, 100_000, 1_000_000):
        with bot() as target, sqlite() as database:
            with server(database, "--no-analysis") as api:
                token = api.api("/users", {"name": "ada", "password": "correct horse battery"})["token"]
                api.fetch("/api/v1/bots", {"name": "a", "game": "nardy", "url": target.url, "limits": LIFTED}, token)
                register(api, target.url, ["b"])
                api.fetch("/api/v1/bots/a", {"guest_share": 1}, token, "PATCH")
                finish(api, launch(api, ["a", "b"], 1_000))
            multiply(database.removeprefix("sqlite://"), matches)
            with server(database, "--no-analysis") as api:
                started = time.perf_counter()
                answered_ms = timed_ms(partial(api.fetch, "/api/v1/users/ada", {}, TOKEN, "DELETE"))
                wait_for(partial(lambda api: api.api("/bots/b/head-to-head")["items"][0]["bot"] != "a", api))
                seconds = time.perf_counter() - started
        report(
            f"Deleting an account of {matches:,} matches",
            f"answered in {answered_ms / 1e3:.1f} s, done in {seconds:.1f} s",
        )


def seconds_for_tournaments(target: Process, receiver: str | None) -> float:
    with sqlite() as database, server(database, "--no-analysis") as api:
        register(api, target.url, ["a", "b"])
        for _ in range(20 if receiver else 0):
            api.api("/webhooks", {"url": receiver, "events": ["tournament.finished"]})
        started = time.perf_counter()
        for path in [launch(api, ["a", "b"], 20) for _ in range(50)]:
            finish(api, path)
        return time.perf_counter() - started


def webhooks() -> None:
    """The receiver takes connections and never answers."""
    with bot() as target, socket.create_server(("127.0.0.1", 0), backlog=1024) as silent:
        receiver = f"http://127.0.0.1:{silent.getsockname()[1]}/"
        rounds = [[seconds_for_tournaments(target, url) for url in (None, receiver)] for _ in range(ROUNDS)]
    without, beside = (statistics.median(times) for times in zip(*rounds, strict=True))
    report("50 tournaments of 20 matches", f"{beside:.2f} s with 20 webhooks that hang, {without:.2f} s with none")
