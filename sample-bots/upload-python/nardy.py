"""The rules of long nardy, for a bot that looks ahead. Boards and moves are as in a request: White is to move."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

Board = dict[str, list[list[int]]]
Move = list[list[int]]
# A side's checkers on each point, with those borne off at 24.
Checkers = tuple[int, ...]

HEAD, HOME, OFF, CHECKERS = 0, 18, 24, 15


def moves(board: Board, dice: Sequence[int], options: dict[str, str] | None = None) -> list[Move]:
    """The legal moves in the order of a request's `steps`. The list is empty if White must pass."""
    options = options or {}
    mine, theirs = counts(board["white"]), counts(board["black"])
    low, high = sorted(dice)
    orders = [[low] * 4] if low == high else [[low, high], [high, low]]
    is_first_turn = mine[HEAD] == CHECKERS
    if options.get("head_rule") == "blocked":
        found = _fullest_moves(mine, theirs, orders, 1, options)
        if is_first_turn and not (found and len(found[0]) == len(orders[0])):
            found = _fullest_moves(mine, theirs, orders, 2, options)
        return found
    from_head = 2 if is_first_turn and low == high and low in (3, 4, 6) else 1
    return _fullest_moves(mine, theirs, orders, from_head, options)


def play(board: Board, move: Move) -> Board:
    """The board after White's move. It is still White's side of it: `flip` hands the turn over."""
    checkers = counts(board["white"])
    for start, end in move:
        checkers = _stepped(checkers, start, end)
    return {"white": [[point, count] for point, count in enumerate(checkers[:OFF]) if count], "black": board["black"]}


def flip(board: Board) -> Board:
    """The same position as the opponent sees it."""
    return {"white": board["black"], "black": board["white"]}


def result(board: Board) -> int:
    """White's points once the match is over: 1, or 2 for a mars, and negative if Black has won. Until then 0."""
    if board["white"] and board["black"]:
        return 0
    stake = 1 if counts(board["white"] or board["black"])[OFF] else 2
    return -stake if board["white"] else stake


def counts(side: list[list[int]]) -> Checkers:
    """A side's checkers on each point, with those borne off at 24."""
    checkers = [0] * OFF
    for point, count in side:
        checkers[point] = count
    return (*checkers, CHECKERS - sum(checkers))


def _stepped(checkers: Checkers, start: int, end: int) -> Checkers:
    after = list(checkers)
    after[start] -= 1
    after[end] += 1
    return tuple(after)


def _fullest_moves(
    mine: Checkers, theirs: Checkers, orders: list[list[int]], from_head: int, options: dict[str, str]
) -> list[Move]:
    """The moves that use as many dice as possible, or the larger die if only one can be played."""
    guarded = _guarded_points(theirs, options)
    fullest: dict[Checkers, Move] = {}
    most = 0
    for order in orders:
        plays: dict[Checkers, Move] = {mine: []}
        for played, die in enumerate(order, start=1):
            earlier, plays = plays, {}
            for checkers, move in earlier.items():
                for start, end in _steps(checkers, theirs, die, mine[HEAD] - from_head):
                    # Of several ways to the same position, the one that sorts first is found first.
                    plays.setdefault(_stepped(checkers, start, end), [*move, [start, end]])
            may_end = {checkers: move for checkers, move in plays.items() if not _holds_block(checkers, guarded)}
            if options.get("block_check") != "turn":
                plays = may_end
            for checkers, move in may_end.items():
                # Taking off the last checker counts as playing the whole roll.
                pips = sum(order if checkers[OFF] == CHECKERS else order[:played])
                if pips > most:
                    fullest, most = {}, pips
                if pips == most:
                    fullest[checkers] = min(move, fullest.get(checkers, move))
    return sorted(fullest.values())


def _steps(checkers: Checkers, theirs: Checkers, die: int, stay_on_head: int) -> Iterator[tuple[int, int]]:
    held = [point for point in range(OFF) if checkers[point]]
    for start in held:
        end = start + die
        if start == HEAD and checkers[HEAD] <= stay_on_head:
            continue
        if end < OFF and not theirs[(end + 12) % 24]:
            yield start, end
        elif end >= OFF and held[0] >= HOME and (end == OFF or start == held[0]):
            yield start, OFF


def _guarded_points(theirs: Checkers, options: dict[str, str]) -> list[int]:
    """Our points, in the order of the opponent's route, of which we may not hold six in a row."""
    foremost = max(point for point, count in enumerate(theirs) if count)
    if foremost >= HOME:
        return []
    return [(point + 12) % 24 for point in range(0 if options.get("block_rule") == "home" else foremost, OFF)]


def _holds_block(checkers: Checkers, guarded: list[int]) -> bool:
    row = 0
    for point in guarded:
        row = row + 1 if checkers[point] else 0
        if row == 6:
            return True
    return False
