// Russian draughts. The state is the seat to move, a count of quiet turns, and 64 squares rank by rank from a1: "w" and
// "b" are men, "W" and "B" kings, and "." is empty. A move lists the squares that the piece stands on: "c3-d4", or
// "c3:e5:g7" for a capture.

const NAMES = [...Array(64).keys()].map((square) => "abcdefgh"[square % 8] + ((square >> 3) + 1));
const MOST_QUIET_TURNS = 30;

/** For each square its four diagonals, of which the first two lead up the board. */
const DIAGONALS = NAMES.map((_, square) => [[-1, 1], [1, 1], [-1, -1], [1, -1]].map((direction) => diagonal(square, direction)));

function diagonal(square, [dx, dy]) {
  const [x, y] = [(square % 8) + dx, (square >> 3) + dy];
  return x < 0 || x > 7 || y < 0 || y > 7 ? [] : [8 * y + x, ...diagonal(8 * y + x, [dx, dy])];
}

export const info = {
  name: "russian-draughts",
  title: "Russian draughts",
  rules: [
    "Men step diagonally forwards, and capture forwards or backwards. Kings move and capture along a whole diagonal. White begins.",
    "You must capture if you can, and go on until the piece can capture no more, but you need not take the most. Captured pieces leave the board when the move ends, and none is jumped twice. A man that reaches the far rank is a king at once, even in the middle of a capture.",
    "Whoever cannot move loses. Fifteen moves each without a capture or a man's move are a draw.",
  ],
  random_opening: 4,
};

export const start = () => ({ seat: 0, quiet: 0, squares: "w.w.w.w..w.w.w.ww.w.w.w..................b.b.b.bb.b.b.b..b.b.b.b" });

const SEATS = { w: 0, W: 0, b: 1, B: 1 };
const isKing = (piece) => piece === "W" || piece === "B";
const crowned = (piece, square) => (square >> 3 === (piece === "w" ? 7 : 0) ? piece.toUpperCase() : piece);
const withPiece = (squares, square, piece) => squares.slice(0, square) + piece + squares.slice(square + 1);

/** The empty squares at the start of `line` that `piece` can reach. */
function reachable(squares, line, piece) {
  let count = 0;
  while (squares[line[count]] === "." && (count === 0 || isKing(piece))) count++;
  return line.slice(0, count);
}

/** Every way to finish a capture that has come along `path`. The piece itself has been lifted from `squares`. */
function captures(squares, piece, path, taken) {
  const found = [];
  for (const line of DIAGONALS[path.at(-1)]) {
    const gap = isKing(piece) ? reachable(squares, line, piece).length : 0;
    const victim = line[gap];
    if (SEATS[squares[victim]] !== 1 - SEATS[piece] || taken.includes(victim)) continue;
    const jumps = reachable(squares, line.slice(gap + 1), piece).map((to) => ({ piece: crowned(piece, to), path: [...path, to], taken: [...taken, victim] }));
    // A king must land where it can capture again, if there is such a square.
    const longer = jumps.flatMap((jump) => captures(squares, jump.piece, jump.path, jump.taken));
    found.push(...(longer.length > 0 ? longer : jumps));
  }
  return found;
}

function steps(squares, from) {
  const piece = squares[from];
  const lines = isKing(piece) ? DIAGONALS[from] : DIAGONALS[from].slice(2 * SEATS[piece], 2 * SEATS[piece] + 2);
  return lines.flatMap((line) => reachable(squares, line, piece)).map((to) => ({ piece: crowned(piece, to), path: [from, to], taken: [] }));
}

const capturesFrom = (squares, from) => captures(withPiece(squares, from, "."), squares[from], [from], []);
const ownSquares = ({ seat, squares }) => [...squares.matchAll(seat === 0 ? /w/gi : /b/gi)].map((found) => found.index);
const spell = ({ path, taken }) => path.map((square) => NAMES[square]).join(taken.length > 0 ? ":" : "-");
const pathOf = (move) => move.split(/[-:]/).map((name) => NAMES.indexOf(name));

function squaresAfter(squares, { piece, path, taken }) {
  const cleared = [path[0], ...taken].reduce((before, square) => withPiece(before, square, "."), squares);
  return withPiece(cleared, path.at(-1), piece);
}

export function status(state) {
  const canMove = (from) => steps(state.squares, from).length > 0 || capturesFrom(state.squares, from).length > 0;
  if (!ownSquares(state).some(canMove)) return { winner: 1 - state.seat, reason: "leaving no move" };
  return state.quiet >= MOST_QUIET_TURNS ? { winner: null, reason: "fifteen quiet moves" } : { seat: state.seat };
}

export function moves(state) {
  const own = ownSquares(state);
  const all = own.flatMap((from) => capturesFrom(state.squares, from));
  if (all.length === 0) return own.flatMap((from) => steps(state.squares, from)).map(spell);
  // Captures that give the same position are one move.
  const results = all.map((capture) => squaresAfter(state.squares, capture));
  return all.filter((_, index) => results.indexOf(results[index]) === index).map(spell);
}

export function play({ seat, quiet, squares }, move) {
  const path = pathOf(move);
  const step = { piece: crowned(squares[path[0]], path[1]), path, taken: [] };
  const played = move.includes("-") ? step : capturesFrom(squares, path[0]).find((capture) => spell(capture) === move);
  const isQuiet = played === step && isKing(squares[path[0]]);
  return { seat: 1 - seat, quiet: isQuiet ? quiet + 1 : 0, squares: squaresAfter(squares, played) };
}

/** Takes the most pieces, less the most that the opponent can then take. */
export function heuristic(board, steps) {
  const jumps = (move) => move.split(":").length - 1;
  const worths = steps.map((step) => jumps(step) - Math.max(0, ...moves(play(board, step)).map(jumps)));
  return worths.indexOf(Math.max(...worths));
}

const place = (square) => [square % 8, 7 - (square >> 3)];

export function draw({ squares }, steps) {
  const piece = (square) => {
    const [x, y] = place(square);
    return { x, y, seat: SEATS[squares[square]], shape: isKing(squares[square]) ? "king" : "disc" };
  };
  const bySeat = [0, 1].map((seat) => ownSquares({ seat, squares }));
  return {
    columns: 8,
    rows: 8,
    style: "checkered",
    coordinates: "up",
    turns_round: true,
    pieces: bySeat.flat().map(piece),
    scores: bySeat.map((own) => own.length),
    // Click the piece, and then each square that it lands on.
    clicks: steps.map((step) => pathOf(step).map(place)),
  };
}
