"""Fits the weights of worker.js to the output of `botyard positions --judge`.

Reads decisions from standard input and prints weights.js. Needs only the standard library.
"""

import json
import random
import sys

Board = dict[str, list[list[int]]]

KINDS = 7
EPOCHS = 4
MOST_MOVES = 24


def features(board: Board) -> list[int]:
    """The weights that a board adds up. worker.js has the same function."""
    mine = {point: count for point, count in board["white"]}
    theirs = [(point + 12) % 24 for point, _ in board["black"]]
    found: list[int] = []
    for point, count in mine.items():
        blocked = sum(point < other <= point + 6 for other in theirs)
        blocking = sum(1 <= (point - other) % 24 <= 6 for other in theirs)
        kinds = [count, 1, count > 1, point + 1 in mine, point + 1 in mine and point + 2 in mine, blocked, blocking]
        for kind, times in enumerate(kinds):
            found += [point * KINDS + kind] * times
    return found


def main() -> None:
    rng = random.Random(1)
    decisions: list[list[tuple[list[int], float]]] = []
    for line in sys.stdin:
        decision = json.loads(line)
        if "values" not in decision:
            sys.exit("a decision has no values: run `botyard positions` with --judge")
        moves = list(zip(decision["after"], decision["values"], strict=True))
        moves = rng.sample(moves, min(len(moves), MOST_MOVES))
        decisions.append([(features(board), value) for board, value in moves])
    if not decisions:
        sys.exit("there are no decisions to learn from")

    weights = [0.0] * (24 * KINDS)
    for epoch in range(EPOCHS):
        rng.shuffle(decisions)
        for choices in decisions:
            # Only the differences between a decision's moves matter, so their mean error is ignored.
            errors = [value - sum(weights[index] for index in found) for found, value in choices]
            mean = sum(errors) / len(errors)
            for (found, _), error in zip(choices, errors, strict=True):
                step = 0.02 / (epoch + 1) * (error - mean) / len(choices)
                for index in found:
                    weights[index] += step
    print(f"export default {json.dumps([round(weight, 5) for weight in weights])};")


if __name__ == "__main__":
    main()
