// A board draws positions and knows where steps start and end. It knows no rules: the server lists the steps.
//
//   show(picture, {last, roll, better})            draws a position with the turn that led to it, the dice
//                                                  to be played, and an arrow; men that have moved slide
//   ends(step, seat), after(picture, step, seat)   a step's two spots, and the position with it made
//   spell, name, number, tally, label              words for the page
//   pick(ways, seat)                               chooses among runs of steps with the same two ends
//   confirms                                       whether a whole move waits to be confirmed

const DRAWINGS = { chess: () => import("./chess.js"), nardy: () => import("./nardy.js") };

export async function createBoard(drawing, element) {
  const { Board } = await DRAWINGS[drawing]();
  return new Board(element);
}
