"""Scripted games: Connect Four beside Kaggle's ConnectX, and the general engine's strength."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from rig import BINARY, ROOT, report
from uploads import TRIVIAL

ROUNDS = 5
MATCHES, KAGGLE_MATCHES = 600, 100
# By the stronger level, or by the playouts. The dearer ones play fewer.
LEVEL_MATCHES = {2: 400, 3: 400, 4: 400, 5: 400, 6: 300, 7: 200, 8: 150, 9: 100, 10: 100}
OPEN_SPIEL_MATCHES = {100: 300, 1000: 100}


def play(first: str, second: str, matches: int) -> dict[str, Any]:
    command = [BINARY, "play", first, second, "--game", "connect-four", "-n", str(matches), "--seed", "1", "--json"]
    summary: dict[str, Any] = json.loads(subprocess.check_output([*command, "--move-ms", "60000"]))
    assert not any(side["faults"] for side in summary["players"])
    return summary


def beside_kaggle() -> None:
    from kaggle_environments import make

    def kaggle_rate() -> float:
        environment, started = make("connectx"), time.monotonic()
        for _ in range(KAGGLE_MATCHES):
            environment.run(["random", "random"])
        return KAGGLE_MATCHES / (time.monotonic() - started)

    with tempfile.TemporaryDirectory() as folder:
        bot = Path(folder, "bot.py")
        bot.write_text(TRIVIAL["bot.py"])
        rounds = [(MATCHES / play(str(bot), str(bot), MATCHES)["seconds"], kaggle_rate()) for _ in range(ROUNDS)]
    rounds.sort(key=lambda pair: pair[0] / pair[1])
    ours, theirs = rounds[ROUNDS // 2]
    spread = " to ".join(f"{pair[0] / pair[1]:.1f}" for pair in (rounds[0], rounds[-1]))
    report("Connect Four, Python bots", f"{ours:.0f} matches/s, {ours / theirs:.1f} times {theirs:.0f} ({spread})")


def report_score(first: str, second: str, matches: int, name: str) -> None:
    summary = play(first, second, matches)
    score = (summary["players"][0]["wins"] + summary["draws"] / 2) / matches
    margin = 1.96 * (score * (1 - score) / matches) ** 0.5
    report(f"`{first}` against {name}", f"{score:.0%} ± {margin * 100:.0f} in {matches} matches")


def levels() -> None:
    for level, matches in LEVEL_MATCHES.items():
        report_score(f"engine:level={level}", f"engine:level={level - 1}", matches, "the level below")


def against_open_spiel() -> None:
    for playouts, matches in OPEN_SPIEL_MATCHES.items():
        opponent = f"cmd:{sys.executable} {ROOT}/bench/open_spiel_bot.py {playouts}"
        report_score(f"engine:playouts={playouts}", opponent, matches, "OpenSpiel's MCTS")
