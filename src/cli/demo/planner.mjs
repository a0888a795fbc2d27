// Looks a few moves ahead, with the game's own rules.
import { moves, play, status } from "./game.js";

const MOVES_AHEAD = 4;

export function chooseMove({ board, steps, seat }) {
  const values = steps.map((step) => value(play(board, step), seat, MOVES_AHEAD - 1));
  // Among equal moves, the middle columns are the better ones.
  const worths = values.map((each, index) => each - Math.abs(steps[index] - 3) / 10);
  const index = worths.indexOf(Math.max(...worths));
  return { index, note: ["loses", "is unclear", "wins"][values[index] + 1] };
}

/** 1 if `seat` can force a win within `depth` moves, -1 if its opponent can, and otherwise 0. */
function value(state, seat, depth) {
  const now = status(state);
  if (now.seat === undefined) return now.winner === null ? 0 : now.winner === seat ? 1 : -1;
  if (depth === 0) return 0;
  const values = moves(state).map((move) => value(play(state, move), seat, depth - 1));
  return now.seat === seat ? Math.max(...values) : Math.min(...values);
}
