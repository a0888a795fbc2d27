"""The pages of a contest of 1,000 members, beside those of one of 100."""

import json
import statistics
import time
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from rig import TOKEN, Process, report, server, sqlite, timed_ms, wait_for

SIZES = (100, 1_000)
ROUNDS = 200
PASSWORD = "correct horse battery"
PLAYS = "export const chooseMove = ({ steps }) => Math.floor(Math.random() * steps.length);"
FAILS = "export const chooseMove = ({ turn }) => (turn === 4 ? -1 : 0);"
FINAL = {"format": "swiss", "matches_per_pair": 2, "rounds": 5}


@dataclass
class Contest:
    api: Process
    path: str
    tokens: list[str]

    def pages(self) -> dict[str, tuple[str, str]]:
        """Each page's path, and the token of whoever reads it."""
        found = {
            "the home page": ("/", self.tokens[0]),
            "a member's page": (self.path, self.tokens[0]),
            "the organiser's page": (self.path, TOKEN),
            "the practice leaderboard": (f"{self.path}/leaderboard", self.tokens[0]),
            "the members and grades": (f"{self.path}/members", TOKEN),
        }
        if final := self.api.api(self.path)["tournament"]:
            found["the final's page"] = (f"/tournaments/{final}", self.tokens[0])
        return found


def contest_of(api: Process, members: int) -> Contest:
    """Nine in ten members enter a bot, and one in ten of those bots has faults."""
    api.api("/games", {"sample": "connect-four"})
    form = {"name": "Cup", "game": "connect-four", "closes_at": "2999-01-01T00:00Z", "final": FINAL}
    path = f"/contests/{api.api('/contests', form | {'benchmarks': ['random']})['id']}"
    tokens = []
    for number in range(members):
        token = api.api("/users", {"name": f"member{number}", "password": PASSWORD})["token"]
        api.fetch(f"/api/v1{path}/members", {}, token)
        if number % 10 != 9:
            files = [{"name": "bot.js", "text": f"{FAILS if number % 10 == 8 else PLAYS} // {number}"}]
            api.fetch("/api/v1/bots", {"name": f"bot{number}", "game": "connect-four", "code": {"files": files}}, token)
            tokens.append(token)
    for token, number in zip(tokens, (number for number in range(members) if number % 10 != 9), strict=True):
        api.fetch(f"/api/v1{path}/entries", {"bot": f"bot{number}"}, token)
    return Contest(api, path, tokens)


def is_idle(api: Process) -> bool:
    return not any(api.api("/status")["queue"].values())


def practise_then_pause(contest: Contest, members: int) -> None:
    """Pages are timed at rest, since the larger contest would otherwise be the only one still playing."""
    api, started = contest.api, time.perf_counter()
    wait_for(lambda: api.api(f"{contest.path}/members/member{members - 3}")["entry"]["played"] >= 20)
    for token in contest.tokens:
        name = json.loads(api.fetch("/api/v1/bots?owner=me", None, token))["items"][0]["name"]
        api.fetch(f"/api/v1/bots/{name}", {"paused": True}, token, "PATCH")
    wait_for(lambda: is_idle(api))
    played = sum(int(row["practice_matches"] or 0) for row in api.api(f"{contest.path}/grades?format=json")["items"])
    report(f"Practice among {members:,} members", f"{played / (time.perf_counter() - started):,.0f} seats a second")


def compare(when: str, small: Contest, large: Contest) -> None:
    """The two servers are asked in turn, so that the machine's drift falls on both."""
    pages = [small.pages(), large.pages()]
    for name in pages[0]:
        reads = [
            partial(each.api.fetch, own[name][0], None, own[name][1])
            for each, own in zip((small, large), pages, strict=True)
        ]
        rounds = [[timed_ms(read) for read in reads] for _ in range(ROUNDS)]
        few, many = (statistics.median(times) for times in zip(*rounds, strict=True))
        report(f"{when}: {name}", f"{many:.1f} ms with 1,000 members, {many / few:.1f} times the {few:.1f} ms with 100")


def pages() -> None:
    with ExitStack() as stack:
        contests = []
        for members in SIZES:
            api = stack.enter_context(server(stack.enter_context(sqlite()), "--allow-uploads"))
            contests.append(contest_of(api, members))
            practise_then_pause(contests[-1], members)
        compare("Open", *contests)
        for each in contests:
            each.api.api(f"{each.path}/close", {})
            wait_for(partial(lambda contest: contest.api.api(contest.path)["status"] == "finished", each))
        compare("Finished", *contests)
