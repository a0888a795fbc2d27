// A board draws positions and knows where steps start and end. It knows no rules: the server lists the legal steps.
// A spot is a place that a piece can move from or to. The boards of the built-in games have these members.
// That of scripted games has `offer` in place of `endpoints`, `after`, `pick` and `label`.
//
//   show(picture, {last, roll, better})   draws a position with the last turn, the dice to play and a better move
//   endpoints(step, seat)                 the spots where a step starts and ends
//   after(picture, step, seat)            the position after a step
//   pick(paths, seat)                     chooses among sequences of steps that have the same endpoints
//   format, name, number, tally, label    text for a move, a turn, a turn's number, a player's score and a spot
//   warning(picture)                      optional: what the mover must not overlook
//   hasNotation                           whether a typed move goes to the server to be read
//   needsConfirmation                     whether a complete move waits for the Confirm button

const DRAWINGS = { chess: () => import("./chess.js"), nardy: () => import("./nardy.js"), picture: () => import("./picture.js") };

export async function createBoard(drawing, element) {
  const { Board } = await DRAWINGS[drawing]();
  return new Board(element);
}
