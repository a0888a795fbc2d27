"""Uploaded bots, beside the same bots over HTTP and beside what the cores could give."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from rig import BINARY, LIFTED, ROOT, TOKEN, Process, bot, finish, launch, register, report, server, sqlite

ROUNDS = 5
MATCHES = 300
NAMES = ["a", "b", "c", "d"]
CLASS_SIZE, THINKING_SECONDS = 40, 0.010

TRIVIAL = {
    "bot.js": "export const chooseMove = ({ steps }) => Math.floor(Math.random() * steps.length);",
    "bot.py": "import random\ndef choose_move(request):\n    return random.randrange(len(request['steps']))",
}
SERVE = """server = bot.Server(("127.0.0.1", 0), bot.Handler)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
"""
# Without a limit, calls would queue at a busy bot until they timed out.
EIGHT_AT_ONCE = LIFTED | {"concurrency": 8}
THINKING = f"""import time
def choose_move(request):
    until = time.process_time() + {THINKING_SECONDS}
    while time.process_time() < until:
        sum(range(1000))
    return 0
"""


def upload(api: Process, name: str, file: str, source: str, token: str) -> None:
    api.fetch(
        "/api/v1/bots", {"name": name, "game": "nardy", "code": {"files": [{"name": file, "text": source}]}}, token
    )


def play_rate(player: str) -> float:
    summary = json.loads(subprocess.check_output([BINARY, "play", player, player, "-n", str(MATCHES), "--json"]))
    assert not any(side["faults"] for side in summary["players"])
    return MATCHES / float(summary["seconds"])


def tournament_rate(add_bots: Callable[[Process], None]) -> float:
    with sqlite() as database, server(database, "--allow-uploads", "--no-analysis") as api:
        add_bots(api)
        per_pair, started = MATCHES // 6, time.monotonic()
        standings = finish(api, launch(api, NAMES, per_pair))["standings"]
        assert not any(standing["faults"] for standing in standings)
        return 6 * per_pair / (time.monotonic() - started)


def side_by_side(work: str, uploaded: Callable[[], float], over_http: Callable[[], float]) -> None:
    rounds = sorted(((uploaded(), over_http()) for _ in range(ROUNDS)), key=lambda pair: pair[0] / pair[1])
    ours, baseline = rounds[ROUNDS // 2]
    spread = " to ".join(f"{pair[0] / pair[1]:.0%}" for pair in (rounds[0], rounds[-1]))
    report(work, f"{ours:,.0f} matches/s, {ours / baseline:.0%} of {baseline:,.0f} over HTTP ({spread})")


def upload_all(file: str, api: Process) -> None:
    for name in NAMES:
        upload(api, name, file, TRIVIAL[file], TOKEN)


def python_bot(source: str) -> Process:
    """The Python sample's web server, with this choose_move."""
    program = f"import bot\n{source}\nbot.choose_move = choose_move\n{SERVE}"
    return Process([sys.executable, "-B", "-c", program], {"PYTHONPATH": str(ROOT / "sample-bots/python")})


def trivial() -> None:
    for file, start_bot in (("bot.js", bot), ("bot.py", partial(python_bot, TRIVIAL["bot.py"]))):
        with start_bot() as target, tempfile.TemporaryDirectory() as folder:
            path = Path(folder, file)
            path.write_text(TRIVIAL[file])
            side_by_side(f"`play` with {file}", partial(play_rate, str(path)), partial(play_rate, target.url))
            adds = (partial(upload_all, file), partial(register, url=target.url, names=NAMES, limits=EIGHT_AT_ONCE))
            side_by_side(f"A tournament of {file}", *(partial(tournament_rate, add) for add in adds))


def classroom() -> None:
    """Each bot has an owner of its own. The first rounds of a Swiss keep all of them playing."""
    with sqlite() as database, server(database, "--allow-uploads") as api:
        names = [f"student{number}" for number in range(CLASS_SIZE)]
        for name in names:
            upload(
                api, name, "bot.py", THINKING, api.api("/users", {"name": name, "password": "a long password"})["token"]
            )
        form = {"game": "nardy", "format": "swiss", "bots": names, "matches_per_pair": 4, "rounds": 2}
        started = time.monotonic()
        tournament = api.api("/tournaments", form)["id"]
        assert not any(standing["faults"] for standing in finish(api, f"/tournaments/{tournament}")["standings"])
        seconds = time.monotonic() - started
        records = map(json.loads, api.fetch(f"/api/v1/export?tournament={tournament}").splitlines())
        decisions = sum(turn["by"] == "player" for record in records for turn in record["turns"])
    share = decisions * THINKING_SECONDS / (seconds * len(os.sched_getaffinity(0)))
    report(
        f"{CLASS_SIZE} Python bots that think for 10 ms",
        f"{decisions / seconds:.0f} decisions/s, {share:.0%} of the cores",
    )
