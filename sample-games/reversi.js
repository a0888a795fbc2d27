// Reversi. The state is the seat to move and 64 cells, row by row from a1 at the top left: each holds a seat or null.
// A move is a cell's name, such as "d3", or "pass".

const CELLS = [...Array(64).keys()];
const NAMES = CELLS.map((cell) => "abcdefgh"[cell % 8] + ((cell >> 3) + 1));
const DIRECTIONS = [[-1, -1], [0, -1], [1, -1], [-1, 0], [1, 0], [-1, 1], [0, 1], [1, 1]];

/** For each cell, the lines of cells that lead away from it. Working them out once makes the engine much faster. */
const LINES = CELLS.map((cell) => DIRECTIONS.map((direction) => lineFrom(cell, direction)).filter((line) => line.length > 1));

function lineFrom(cell, [dx, dy]) {
  const [x, y] = [(cell % 8) + dx, (cell >> 3) + dy];
  return x < 0 || x > 7 || y < 0 || y > 7 ? [] : [8 * y + x, ...lineFrom(8 * y + x, [dx, dy])];
}

export const info = {
  name: "reversi",
  title: "Reversi",
  rules: [
    "Place a disc so that it traps a line of your opponent's discs against another of yours. Every trapped disc turns to your colour. Black begins.",
    "If you can trap nothing, you pass. When neither can move, whoever has more discs wins, and each scores a point a disc.",
  ],
  top_points: 64,
  random_opening: 4,
};

export const start = () => ({ seat: 0, cells: CELLS.map((cell) => ({ 27: 1, 28: 0, 35: 0, 36: 1 })[cell] ?? null) });

/** How many discs at the start of `line` a disc of `seat` would trap. */
function trapped(cells, line, seat) {
  let count = 0;
  while (cells[line[count]] === 1 - seat) count++;
  return count > 0 && cells[line[count]] === seat ? count : 0;
}

function canPlace(cells, cell, seat) {
  if (cells[cell] !== null) return false;
  for (const line of LINES[cell]) {
    if (cells[line[0]] === 1 - seat && trapped(cells, line, seat) > 0) return true;
  }
  return false;
}

const discs = (cells) => [0, 1].map((seat) => cells.filter((owner) => owner === seat).length);

export function status({ seat, cells }) {
  const canMove = (mover) => CELLS.some((cell) => canPlace(cells, cell, mover));
  if (canMove(seat) || canMove(1 - seat)) return { seat };
  const points = discs(cells);
  return { winner: points[0] === points[1] ? null : Number(points[1] > points[0]), points, reason: "the count of discs" };
}

export function moves({ seat, cells }) {
  const places = NAMES.filter((_, cell) => canPlace(cells, cell, seat));
  return places.length > 0 ? places : ["pass"];
}

export function play({ seat, cells }, move) {
  if (move === "pass") return { seat: 1 - seat, cells };
  const cell = NAMES.indexOf(move);
  const next = cells.with(cell, seat);
  for (const line of LINES[cell]) {
    for (let count = trapped(cells, line, seat); count > 0; count--) next[line[count - 1]] = seat;
  }
  return { seat: 1 - seat, cells: next };
}

/** Takes a corner if it can, and otherwise the move that turns the most discs. */
export function heuristic(board, steps) {
  const worths = steps.map((step) => (/[ah][18]/.test(step) ? 100 : discs(play(board, step).cells)[board.seat]));
  return worths.indexOf(Math.max(...worths));
}

const place = (cell) => [cell % 8, cell >> 3];

export const draw = ({ cells }, steps) => ({
  columns: 8,
  rows: 8,
  style: "green",
  coordinates: "down",
  colours: ["black", "white"],
  pieces: CELLS.filter((cell) => cells[cell] !== null).map((cell) => ({ x: cell % 8, y: cell >> 3, seat: cells[cell] })),
  scores: discs(cells),
  clicks: steps.map((step) => (step === "pass" ? ["Pass"] : [place(NAMES.indexOf(step))])),
});
