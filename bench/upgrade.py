#!/usr/bin/env python3
"""Upgrades what an earlier release wrote. Usage: BASELINE=/path/to/that/botyard bench/upgrade.py [PART...]"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from rig import (
    BASELINE,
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
    wait_for,
    worker,
)

OLD = BASELINE or sys.exit("BASELINE must name the binary of an earlier release")
MATCHES_PER_PAIR = 4
STORED_MATCHES = 1_000_000
STORED_BOTS = 1_000


class OldClient:
    """The earlier release's commands, with a login of their own."""

    def __init__(self, folder: str, api: Process) -> None:
        self.folder, self.commands_run = folder, 0
        self.env = os.environ | {
            "BOTYARD_CONFIG_DIR": folder,
            "BOTYARD_SERVER": api.url,
            "BOTYARD_PASSWORD": "correct horse battery",
        }

    def run(self, words: str) -> str:
        self.commands_run += 1
        ran = subprocess.run([OLD, *shlex.split(words)], cwd=self.folder, env=self.env, capture_output=True, text=True)
        if ran.returncode:
            raise RuntimeError(f"{words}: {ran.stderr}")
        return ran.stdout

    def key(self, words: str, key: str) -> str:
        return str(json.loads(self.run(f"{words} --json"))[key])


def start_samples(old: OldClient, api: Process, stack: ExitStack) -> list[str]:
    """Registers and runs the earlier release's sample bots, and gives their names."""
    token = old.key("login ada --sign-up", "token")
    for template, program in [("node", ["node", "bot.mjs"]), ("python", ["python3", "-u", "bot.py"])]:
        old.run(f"init {template} {template}")
        command = [*program[:-1], f"{old.folder}/{template}/{program[-1]}"]
        with Process(command, {"PORT": "0"}) as unsigned:
            secret = old.key(f"bot add {template} --url {unsigned.url} --rate 40", "secret")
        stack.enter_context(Process(command, {"PORT": str(urlsplit(unsigned.url).port), "BOTYARD_SECRET": secret}))
    old.run("init python-polling polling")
    old.run("bot add polling")
    old.run("bot add connected")
    for command in [
        ["python3", "polling/polling_bot.py", api.url, "polling"],
        [OLD, "connect", "heuristic", "--bot", "connected"],
    ]:
        env, quiet = old.env | {"BOTYARD_TOKEN": token}, subprocess.DEVNULL
        poller = stack.enter_context(subprocess.Popen(command, cwd=old.folder, env=env, stdout=quiet, stderr=quiet))
        stack.callback(poller.terminate)
    return ["node", "python", "polling", "connected"]


def use_every_client_command(old: OldClient, finished: str) -> None:
    match = json.loads(old.run("export --bot node").splitlines()[0])["id"]
    coming = old.key("tournament create --closes-at 1h --invite ada --entries-per-owner 2", "id")
    for words in [
        "leaderboard",
        "bot list --all",
        "bot show node",
        "bot show heuristic",
        f"bot calls node --match {match}",
        "bot calls node --faults",
        "bot calls node --mistakes",
        "bot calls node --curl",
        "bot calls node --resend",
        "bot calls node --to heuristic",
        "bot update node --rotate-secret --rate none",
        "bot update python --new-version",
        "tournament list",
        f"tournament show {finished}",
        f"tournament export {finished}",
        f"tournament export {finished} --matches --format csv",
        f"tournament invite {coming} ada",
        f"tournament enter {coming} polling",
        f"tournament withdraw {coming} polling",
        f"tournament enter {coming} node",
        f"tournament enter {coming} python",
        f"tournament start {coming}",
        f"tournament cancel {coming}",
        "tournament create heuristic random --game chess --format knockout -n 2 --watch",
        "export --game chess --format pgn",
        "export --game nardy -o all.jsonl",
        "verify all.jsonl",
        "bot add spare",
        "bot remove spare",
        "logout",
        "login ada",
    ]:
        old.run(words)


def in_mid_play(kind: str, database: Callable[[], AbstractContextManager[str]]) -> None:
    """Stops the earlier release during a tournament and a person's match, and has this one finish both."""
    with database() as url, tempfile.TemporaryDirectory() as folder, ExitStack() as stack:

        def turns(path: str) -> list[object]:
            return [turn["move"] for turn in api.api(path)["turns"]]

        with ExitStack() as old_processes:
            api = old_processes.enter_context(server(url, binary=OLD))
            if url.startswith("postgres"):
                old_processes.enter_context(worker(url, OLD))
            old = OldClient(folder, api)
            bots = start_samples(old, api, stack)
            event = old.key(f"tournament create {' '.join(bots)} -n {MATCHES_PER_PAIR}", "id")
            by_hand = f"/matches/{api.api('/matches', {'game': 'chess', 'players': ['me', 'random']})['id']}"
            api.api(f"{by_hand}/turns/0", {"index": 0})
            wait_for(lambda: api.api(f"/tournaments/{event}")["matches"]["finished"] >= 4 and len(turns(by_hand)) == 2)
            listed = api.api("/matches?limit=500")["items"]
            before = {each["id"]: turns(f"/matches/{each['id']}") for each in listed}
        with server(url, listen=urlsplit(api.url).netloc) as api:
            interrupted = len(api.api("/matches?status=running")["items"])
            api.api(f"{by_hand}/turns/2", {"index": 0})
            old.commands_run = 0
            old.run(f"tournament watch {event}")
            standings = api.api(f"/tournaments/{event}")["standings"]
            assert interrupted > 1, "no match between bots was in progress"
            assert all(row["wins"] + row["losses"] == MATCHES_PER_PAIR * (len(bots) - 1) for row in standings), (
                standings
            )
            assert all(turns(f"/matches/{match}")[: len(moves)] == moves for match, moves in before.items())
            use_every_client_command(old, event)
    faults = sum(row["faults"] for row in standings)
    report(
        f"Upgrading in mid-play, on {kind}",
        f"{interrupted} matches went on, with {faults} faults; {old.commands_run} commands of the old client worked",
    )


def time_start(kind: str, database: str) -> None:
    started = time.monotonic()
    with server(database) as api:
        listening = time.monotonic() - started
        match = api.api("/matches", {"game": "nardy", "players": ["heuristic", "random"]})["id"]
        finish(api, f"/matches/{match}")
        playing = time.monotonic() - started
    report(
        f"Upgrading {STORED_MATCHES:,} matches, on {kind}",
        f"listens after {listening:.1f} s, and has played a match after {playing:.1f} s",
    )


def large() -> None:
    with bot() as target, sqlite() as file_url, postgres() as postgres_url:
        with server(file_url, "--no-analysis", binary=OLD) as api:
            register(api, target.url, [f"bot{number}" for number in range(STORED_BOTS)])
            finish(api, launch(api, ["bot0", "bot1"], 1_000))
        file = file_url.removeprefix("sqlite://")
        multiply(file, STORED_MATCHES)
        copy = [OLD, "database", "copy", postgres_url, "--database", file_url]
        subprocess.run(copy, check=True, capture_output=True)
        report("The SQLite file before the upgrade", f"{Path(file).stat().st_size / 1e6:,.0f} MB")
        time_start("SQLite", file_url)
        time_start("PostgreSQL", postgres_url)


if __name__ == "__main__":
    run_parts(
        {
            "sqlite": partial(in_mid_play, "SQLite", sqlite),
            "postgres": partial(in_mid_play, "PostgreSQL", postgres),
            "large": large,
        }
    )
