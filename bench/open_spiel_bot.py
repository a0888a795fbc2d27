"""OpenSpiel's MCTS bot at Connect Four, over the line protocol. Its argument is the number of playouts."""

import json
import os
import sys

import pyspiel

GAME = pyspiel.load_game("connect_four")
# As in OpenSpiel's own example: one random rollout for each simulation, and the solver on.
UCT_C, MEMORY_MB = 2, 1000


def moves_to(columns: list[list[int]], seat: int, dead_ends: set[str]) -> list[int] | None:
    """An order of moves that fills these columns and leaves `seat` to move."""
    if not any(columns):
        return []
    for x, discs in enumerate(columns):
        before = [*columns[:x], discs[:-1], *columns[x + 1 :]]
        if discs[-1:] == [1 - seat] and str(before) not in dead_ends:
            if (earlier := moves_to(before, 1 - seat, dead_ends)) is not None:
                return [*earlier, x]
            dead_ends.add(str(before))
    return None


def main() -> None:
    rollouts = pyspiel.RandomRolloutEvaluator(1, os.getpid())
    bot = pyspiel.MCTSBot(GAME, rollouts, UCT_C, int(sys.argv[1]), MEMORY_MB, True, os.getpid() + 1, False)
    for request in map(json.loads, sys.stdin):
        state = GAME.new_initial_state()
        for move in moves_to(request["board"]["columns"], request["seat"], set()) or []:
            state.apply_action(move)
        print(request["steps"].index(bot.step(state)), flush=True)


if __name__ == "__main__":
    main()
