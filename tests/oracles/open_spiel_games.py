"""Replays a sample game's matches in OpenSpiel, and fails at the first list of moves or result that differs.

Arguments: the file of records, and the output of `botyard positions` for it. Prints how many turns it compared.
"""

import json
import sys
from pathlib import Path
from typing import Any

import pyspiel

GAMES = {"connect-four": "connect_four", "reversi": "othello", "pig": "pig", "leduc-poker": "leduc_poker"}
DECK = ["J♠", "J♥", "Q♠", "Q♥", "K♠", "K♥"]


def spelled(game: str, state: pyspiel.State, action: int) -> object:
    """An action of OpenSpiel's as the sample spells it."""
    if state.is_chance_node():
        return action + 1 if game == "pig" else DECK[action]
    if game == "reversi":
        return state.action_to_string(action)
    names: dict[str, list[Any]] = {
        "connect-four": [*range(7)],
        "pig": ["roll", "hold"],
        "leduc-poker": ["fold", "call", "raise"],
    }
    return names[game][action]


def compare(record: dict[str, Any], offered: dict[tuple[str, int], Any]) -> None:
    game, chance = record["game"], iter(record.get("chance", []))
    state = pyspiel.load_game(GAMES[game]).new_initial_state()

    def legal() -> list[Any]:
        return [spelled(game, state, action) for action in state.legal_actions()]

    def play(move: object) -> None:
        state.apply_action(state.legal_actions()[legal().index(move)])

    for number, turn in enumerate(record["turns"]):
        while state.is_chance_node():
            event = next(chance)
            assert event["turn"] == number, (record["id"], event)
            play(event["outcome"])
        steps = [turn["move"]] if turn["by"] == "forced" else offered[record["id"], number]
        assert (turn["seat"], steps) == (state.current_player(), legal()), (record["id"], number, steps, legal())
        play(turn["move"])
    first, second = state.returns()
    result, winner = record["result"], None if first == second else int(second > first)
    assert state.is_terminal() and next(chance, None) is None and result["winner"] == winner, record
    assert game != "leduc-poker" or result["points"][0] - result["points"][1] == first, record


def lines_of(path: str) -> list[Any]:
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


if __name__ == "__main__":
    records, requests = lines_of(sys.argv[1]), lines_of(sys.argv[2])
    steps_by_decision = {(request["match"], request["turn"]): request["steps"] for request in requests}
    for each in records:
        compare(each, steps_by_decision)
    print(sum(len(each["turns"]) for each in records))
