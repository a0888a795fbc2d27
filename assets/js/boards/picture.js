// The board of every scripted game. It draws a picture that the server has checked; `docs/games.md` lists its keys.
// A spot is a click's numbers with commas between.

import { html, svg } from "../dom.js";
import { COLOURS, drawShape, fittedText } from "./shapes.js";
import { Surface } from "./surface.js";

const CELL = 100;
const FILES = "abcdefghijklmnopqrstuvwxyz";

const range = (count) => [...Array(count).keys()];
const placeOf = ({ x, y }) => `${x},${y}`;

export class Board extends Surface {
  needsConfirmation = false;
  paceMs = 750;
  /** Whether the spots that were last offered are still on the board. */
  isOffering = false;
  #picture;
  #drawnGround;
  #text = html("pre", { class: "board-text" });
  #problem = html("p", { class: "note" });

  constructor(element) {
    super(element, 1, 1);
    element.append(this.#problem, this.#text);
  }

  /** Once a hidden game has ended, it is shown as the seat at the bottom saw it. */
  #side(picture) {
    return picture?.seats?.[Number(this.flipped)] ?? picture;
  }

  get #isTurned() {
    return this.flipped && this.#picture.turns_round;
  }

  #box([x, y, width = 1, height = 1]) {
    const { columns, rows } = this.#picture;
    const [left, top] = this.#isTurned ? [columns - x - width, rows - y - height] : [x, y];
    return { x: left * CELL, y: top * CELL, width: width * CELL, height: height * CELL };
  }

  #centre({ x, y }) {
    const box = this.#box([x, y]);
    return { x: box.x + CELL / 2, y: box.y + CELL / 2 };
  }

  #ring(place, kind, r) {
    const { x, y } = this.#centre(place);
    return svg("circle", { class: kind, cx: x, cy: y, r });
  }

  #outline({ shape, size = 1, ...place }, kind) {
    const [width, height] = { card: [75, 101], square: [90, 90], die: [86, 86] }[shape] ?? [];
    if (!width) return this.#ring(place, kind, 44 * size);
    const { x, y } = this.#centre(place);
    return svg("rect", { class: kind, x: x - (width * size) / 2, y: y - (height * size) / 2, width: width * size, height: height * size, rx: 12 * size });
  }

  show(whole, { before } = {}) {
    const picture = (this.#picture = this.#side(whole) ?? { text: "" });
    const isText = picture.text !== undefined;
    this.svg.toggleAttribute("hidden", isText);
    Object.assign(this.#text, { hidden: !isText, textContent: picture.text ?? "" });
    Object.assign(this.#problem, { hidden: !picture.problem, textContent: `The game's script cannot draw this position. ${picture.problem}` });
    if (isText) return;
    this.#drawGround();
    const painted = picture.cells.map(({ x, y, colour }) => svg("rect", { class: "painted", fill: COLOURS[colour][0], ...this.#box([x, y]) }));
    const { left, landed } = changes(this.#side(before), picture);
    const lines = picture.lines.map((line) => this.#line(line));
    this.layers.under.replaceChildren(...painted, ...left.map(({ x, y }) => svg("rect", { class: "mark-last", ...this.#box([x, y]) })), ...lines);
    const piece = ({ x, y, seat, colour = picture.colours[seat], ...look }) =>
      ({ kind: JSON.stringify({ colour: colour ?? (look.shape === "card" ? "black" : "grey"), ...look }), spot: placeOf({ x, y }), ...this.#centre({ x, y }) });
    this.placePieces(picture.pieces.map(piece), (kind) => drawShape(JSON.parse(kind)));
    this.layers.over.replaceChildren(...landed.map((piece) => this.#outline(piece, "mark-landed")), ...picture.labels.map((label) => this.#label(label)));
  }

  #line({ from, to, seat, colour = this.#picture.colours[seat] ?? "grey", size = 1 }) {
    const [start, end] = [from, to].map(([x, y]) => this.#centre({ x, y }));
    const stroke = (paint, width) => svg("line", { x1: start.x, y1: start.y, x2: end.x, y2: end.y, stroke: paint, "stroke-width": width, "stroke-linecap": "round" });
    const [body, edge] = COLOURS[colour];
    return svg("g", { class: "picture-line" }, stroke(edge, 12 * size + 4), stroke(body, 12 * size));
  }

  #label({ text, size = 1, ...place }) {
    const { x, y } = this.#centre(place);
    const width = this.#picture.columns * CELL;
    // A label that would stick out of the board is moved in.
    const half = Math.min(width, 18 * size * [...text].length) / 2;
    return fittedText(text, { class: "picture-label", x: Math.max(half, Math.min(x, width - half)), y, size: 30 * size, width });
  }

  #drawGround() {
    const { columns, rows, style, coordinates, colours } = this.#picture;
    const key = String([columns, rows, style, coordinates, colours, this.#isTurned]);
    if (key === this.#drawnGround) return;
    [this.#drawnGround, this.isOffering] = [key, false];
    const [width, height] = [columns * CELL, rows * CELL];
    const rim = Math.max(columns, rows) * (coordinates ? 4.2 : 2.6);
    const outer = { x: -rim, y: -rim, width: width + 2 * rim, height: height + 2 * rim };
    this.svg.setAttribute("viewBox", Object.values(outer).join(" "));
    this.svg.setAttribute("class", `picture ${style}`);
    const cells = range(rows).flatMap((y) => range(columns).map((x) => ({ x, y })));
    const cell = ({ x, y }) => (style === "holes" ? this.#ring({ x, y }, "hole", 42) : svg("rect", { class: `cell ${(x + rows - y) % 2 ? "dark" : "light"}`, ...this.#box([x, y]) }));
    const letter = (text, x, y) => svg("text", { class: "edge-letter", x, y, "font-size": 0.6 * rim }, text);
    const edges = () => [
      ...range(columns).map((x) => letter(FILES[x] ?? x + 1, this.#centre({ x, y: 0 }).x, height + rim / 2)),
      ...range(rows).map((y) => letter(this.#rank(y), -rim / 2, this.#centre({ x: 0, y }).y)),
    ];
    this.layers.ground.replaceChildren(
      svg("rect", { class: "rim", ...outer }),
      svg("rect", { class: "field", width, height, rx: style === "table" ? 2 * rim : 0 }),
      ...(style === "table" ? [] : cells.map(cell)),
      ...(coordinates ? edges() : []),
    );
    // The page takes the board's shape, and the players' names and the graph take its colours.
    const { style: page } = this.element.closest(".match") ?? this.element.closest(".stage") ?? this.element;
    page.setProperty("--ratio", outer.width / outer.height);
    colours.forEach((colour, seat) => page.setProperty(`--seat-${seat}`, COLOURS[colour][0]));
  }

  /** `next` goes on with the move that is `chosen` so far, and `instead` begins another. Each is a list of clicks. */
  offer({ next, chosen, instead }) {
    this.isOffering = true;
    const isDrawn = this.#picture?.columns !== undefined;
    if (!isDrawn || next.length + chosen.length === 0) {
      return [this.layers.spots, this.layers.highlights, this.layers.hints].forEach((layer) => layer.replaceChildren());
    }
    const spot = (tabindex) => (click) =>
      svg("rect", { class: "spot", "data-spot": click, "data-offer": tabindex === 0 ? "target" : "source", role: "button", tabindex, "aria-label": this.#name(click), ...this.#box(click) });
    const others = instead.filter((click) => !next.some((onward) => String(onward) === String(click)));
    this.layers.spots.replaceChildren(...others.map(spot(-1)), ...next.map(spot(0)));
    this.layers.highlights.replaceChildren(...chosen.map((click) => svg("rect", { class: "mark-selected", ...this.#box(click) })));
    const hint = ([x, y]) => {
      const piece = this.#picture.pieces.findLast((each) => each.x === x && each.y === y);
      return piece ? this.#outline(piece, "mark-source") : this.#ring({ x, y }, "mark-target", 13);
    };
    this.layers.hints.replaceChildren(...next.map(hint));
  }

  #rank(y) {
    return this.#picture.coordinates === "up" ? this.#picture.rows - y : y + 1;
  }

  #name([x, y, width = 1, height = 1]) {
    const { coordinates, rows, columns } = this.#picture;
    if (width === 1 && height === rows && rows > 1) return `Column ${x + 1}`;
    if (height === 1 && width === columns && columns > 1) return `Row ${y + 1}`;
    return coordinates ? `${FILES[x] ?? x + 1}${this.#rank(y)}` : `Column ${x + 1}, row ${y + 1}`;
  }

  format(move) {
    return typeof move === "string" ? move : JSON.stringify(move);
  }

  /** A move that is still hidden is `null`. */
  name(frame) {
    return frame.move === null ? "?" : this.format(frame.move);
  }

  number(frame) {
    return `${frame.turn + 1}.`;
  }

  tally(picture, seat) {
    return this.#side(picture)?.scores?.[seat] ?? "";
  }
}

/** Where a piece has arrived and where one has gone. Pieces that changed in place count only if none arrived. */
function changes(before, after) {
  if (!before?.pieces) return { left: [], landed: [] };
  const byPlace = ({ pieces }) => new Map(pieces.map((piece) => [placeOf(piece), JSON.stringify(piece)]));
  const [old, now] = [byPlace(before), byPlace(after)];
  const arrived = after.pieces.filter((piece) => !old.has(placeOf(piece)));
  const changed = after.pieces.filter((piece) => old.get(placeOf(piece)) !== now.get(placeOf(piece)));
  // A table has no cells to light up.
  return { left: before.pieces.filter((piece) => after.style !== "table" && !now.has(placeOf(piece))), landed: arrived.length > 0 ? arrived : changed };
}
