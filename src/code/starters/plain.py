"""botyard calls choose_move for each decision.

What you print is shown beside that decision. To look one move ahead,
have `after` sent: request["after"][i] is the board after steps[i].
"""

import random
from typing import Any


def choose_move(request: dict[str, Any]) -> int:
    """EDIT THIS. Returns the index in `steps` of the move to play."""
    board, steps = request["board"], request["steps"]
    if request["turn"] < 2:
        print(board, steps)
    return random.randrange(len(steps))
