"""botyard calls choose_move for each decision.

What you print is shown beside that decision.
"""

import random
from typing import Any

import nardy


def choose_move(request: dict[str, Any]) -> int:
    """EDIT THIS. Returns the index in `steps` of the move to play."""
    board, steps = request["board"], request["steps"]
    if request["game"] != "nardy":
        return random.randrange(len(steps))
    values = [value(nardy.play(board, move)) for move in steps]
    return values.index(max(values))


def value(board: nardy.Board) -> float:
    """Leave the head, hold points side by side, come home and bear off."""
    # Our checkers by point: 0 is the head, 18 to 23 home, 24 off.
    checkers = nardy.counts(board["white"])
    points = [point for point in range(24) if checkers[point]]
    held = sum(2 if point - 1 in points else 1 for point in points)
    away = sum(checkers[at] * (1 + (18 - at) / 10) for at in range(18))
    return 10 * checkers[24] - 4 * checkers[0] + held - away
