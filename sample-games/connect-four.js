// Connect Four. The state is the seat to move, the winner if there is one yet, and the columns: each lists the seats
// of its discs from the bottom up. A move is the number of a column, from 0.

const COLUMNS = 7;
const ROWS = 6;
const DIRECTIONS = [[1, 0], [0, 1], [1, 1], [1, -1]];
const ALL_COLUMNS = [...Array(COLUMNS).keys()];

export const info = {
  name: "connect-four",
  title: "Connect Four",
  rules: [
    "Take turns to drop a disc into one of seven columns. Red begins.",
    "Four of your discs in a line win: across, up or diagonally. A full board is a draw.",
  ],
  random_opening: 4,
};

export const start = () => ({ seat: 0, winner: null, columns: ALL_COLUMNS.map(() => []) });

export function status({ seat, winner, columns }) {
  if (winner !== null) return { winner, reason: "four in a row" };
  if (columns.every((discs) => discs.length === ROWS)) return { winner: null, reason: "a full board" };
  return { seat };
}

export const moves = ({ columns }) => ALL_COLUMNS.filter((x) => columns[x].length < ROWS);

export function play({ seat, columns }, x) {
  return {
    seat: 1 - seat,
    winner: makesFour(columns, x, seat) ? seat : null,
    columns: columns.with(x, columns[x].concat(seat)),
  };
}

/** Whether a disc of `seat` that is dropped into column `x` would complete a line. */
function makesFour(columns, x, seat) {
  const y = columns[x].length;
  const inLine = (dx, dy) => {
    let count = 0;
    while (columns[x + dx * (count + 1)]?.[y + dy * (count + 1)] === seat) count++;
    return count;
  };
  return DIRECTIONS.some((line) => inLine(line[0], line[1]) + inLine(-line[0], -line[1]) >= 3);
}

/** Wins if it can, blocks if it must, and otherwise plays nearest to the middle. */
export function heuristic({ seat, columns }, steps) {
  const worth = (x) => {
    if (makesFour(columns, x, seat)) return 2;
    return makesFour(columns, x, 1 - seat) ? 1 : -Math.abs(x - 3);
  };
  const worths = steps.map(worth);
  return worths.indexOf(Math.max(...worths));
}

export const draw = ({ columns }, steps) => ({
  columns: COLUMNS,
  rows: ROWS,
  style: "holes",
  colours: ["red", "yellow"],
  pieces: columns.flatMap((discs, x) => discs.map((seat, height) => ({ x, y: ROWS - 1 - height, seat }))),
  // A move is one click, anywhere in its column.
  clicks: steps.map((x) => [[x, 0, 1, ROWS]]),
});
