// The rules of long nardy, for a bot that looks ahead. Boards and moves are as in a request: White is to move.

const HEAD = 0;
const HOME = 18;
const OFF = 24;
const CHECKERS = 15;

/** The legal moves in the order of a request's `steps`. The list is empty if White must pass. */
export function moves(board, dice, options = {}) {
  const [mine, theirs] = [counts(board.white), counts(board.black)];
  const [low, high] = [Math.min(...dice), Math.max(...dice)];
  const orders = low === high ? [[low, low, low, low]] : [[low, high], [high, low]];
  const isFirstTurn = mine[HEAD] === CHECKERS;
  const list = (fromHead) => fullestPlays(mine, theirs, orders, mine[HEAD] - fromHead, options);
  let plays;
  if (options.head_rule === "blocked") {
    plays = list(1);
    if (isFirstTurn && plays[0]?.steps.length !== orders[0].length) plays = list(2);
  } else {
    plays = list(isFirstTurn && low === high && [3, 4, 6].includes(low) ? 2 : 1);
  }
  // Of several ways to the same position, the one that sorts first is offered.
  return distinct(plays.sort((a, b) => compare(a.steps.flat(), b.steps.flat()))).map((play) => play.steps);
}

/** The board after White's move. It is still White's side of it: `flip` hands the turn over. */
export function play(board, move) {
  const after = move.reduce(stepped, counts(board.white));
  return { white: after.flatMap((count, point) => (count > 0 && point < OFF ? [[point, count]] : [])), black: board.black };
}

/** The same position as the opponent sees it. */
export const flip = (board) => ({ white: board.black, black: board.white });

/** White's points once the match is over: 1, or 2 for a mars, and negative if Black has won. Until then 0. */
export function result(board) {
  const stake = (loser) => (counts(loser)[OFF] === 0 ? 2 : 1);
  if (board.white.length === 0) return stake(board.black);
  return board.black.length === 0 ? -stake(board.white) : 0;
}

/** A side's checkers on each point, with those borne off at 24. */
export function counts(side) {
  const checkers = new Array(OFF + 1).fill(0);
  checkers[OFF] = CHECKERS;
  for (const [point, count] of side) {
    checkers[point] = count;
    checkers[OFF] -= count;
  }
  return checkers;
}

function stepped(checkers, [from, to]) {
  const after = checkers.slice();
  after[from] -= 1;
  after[to] += 1;
  return after;
}

/** The plays that use as many dice as possible, or the larger die if only one can be played. */
function fullestPlays(mine, theirs, orders, stayOnHead, options) {
  const holdsBlock = blockTest(theirs, options);
  let [fullest, most] = [[], 0];
  for (const order of orders) {
    let plays = [{ checkers: mine, steps: [] }];
    let pips = 0;
    for (const die of order) {
      plays = distinct(plays.flatMap((play) => continuations(play, theirs, die, stayOnHead)));
      if (options.block_check !== "turn") plays = plays.filter((play) => !holdsBlock(play.checkers));
      pips += die;
      for (const play of plays) {
        // Taking off the last checker counts as playing the whole roll.
        const used = play.checkers[OFF] === CHECKERS ? order.reduce((sum, each) => sum + each) : pips;
        if (used < most || holdsBlock(play.checkers)) continue;
        if (used > most) [fullest, most] = [[], used];
        fullest.push(play);
      }
    }
  }
  return fullest;
}

function continuations({ checkers, steps }, theirs, die, stayOnHead) {
  const rearmost = checkers.findIndex((count) => count > 0);
  const found = [];
  for (let from = rearmost; from < OFF; from++) {
    const to = from + die;
    if (checkers[from] === 0 || (from === HEAD && checkers[HEAD] <= stayOnHead)) continue;
    const isLegal = to < OFF ? theirs[(to + 12) % 24] === 0 : rearmost >= HOME && (to === OFF || from === rearmost);
    const step = [from, Math.min(to, OFF)];
    if (isLegal) found.push({ checkers: stepped(checkers, step), steps: [...steps, step] });
  }
  return found;
}

/** A test for six points in a row, along the opponent's route, that no opposing checker has passed. */
function blockTest(theirs, options) {
  const foremost = theirs.findLastIndex((count) => count > 0);
  if (foremost >= HOME) return () => false;
  return (checkers) => {
    let row = 0;
    for (let point = options.block_rule === "home" ? 0 : foremost; point < OFF && row < 6; point++) {
      row = checkers[(point + 12) % 24] > 0 ? row + 1 : 0;
    }
    return row === 6;
  };
}

/** Keeps the first play that reaches each position. */
function distinct(plays) {
  const seen = new Set();
  return plays.filter(({ checkers }) => {
    const key = String.fromCharCode(...checkers);
    return !seen.has(key) && seen.add(key);
  });
}

function compare(a, b) {
  const place = a.findIndex((number, index) => index >= b.length || number !== b[index]);
  return place < 0 || place >= b.length ? a.length - b.length : a[place] - b[place];
}
