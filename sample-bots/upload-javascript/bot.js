// botyard calls chooseMove for each decision.
// What you print with console.log is shown beside it.
import { counts, play } from "./nardy.js";

// EDIT THIS. Returns the index in `steps` of the move to play.
export function chooseMove({ game, board, steps }) {
  if (game !== "nardy") return Math.floor(Math.random() * steps.length);
  const values = steps.map((move) => value(play(board, move)));
  return values.indexOf(Math.max(...values));
}

// Leave the head, hold points side by side, come home and bear off.
function value(board) {
  // Our checkers by point: 0 is the head, 18 to 23 home, 24 off.
  const checkers = counts(board.white);
  let sum = 10 * checkers[24] - 4 * checkers[0];
  for (let point = 0; point < 24; point++) {
    const hasNeighbour = point > 0 && checkers[point - 1] > 0;
    if (checkers[point] > 0) sum += hasNeighbour ? 2 : 1;
    if (point < 18) sum -= checkers[point] * (1 + (18 - point) / 10);
  }
  return sum;
}
