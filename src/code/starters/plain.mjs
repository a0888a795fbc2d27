// botyard calls chooseMove for each decision.
// What you print with console.log is shown beside it.
//
// In a scripted game, game.js has the rules. To look ahead:
//   import { moves, play, status } from "./game.js";
//   const next = play(board, steps[0]);

// EDIT THIS. Returns the index in `steps` of the move to play.
export function chooseMove({ board, steps, turn }) {
  if (turn < 2) console.log(board, steps);
  return Math.floor(Math.random() * steps.length);
}
