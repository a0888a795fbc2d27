// The board of every chess game, with fog and mines where the picture has them. A spot is a square's name.

import { html, svg } from "../dom.js";
import { NAMES, piece } from "./pieces.js";
import { Surface, arrow } from "./surface.js";

const SIZE = 100;
const FILES = "abcdefgh";
const SQUARES = [..."87654321"].flatMap((rank) => [...FILES].map((file) => file + rank));
const WORTH = { p: 1, n: 3, b: 3, r: 5, q: 9, k: 0 };

/** Letters by square. A picture made by `after` has them already. */
function menOf(picture) {
  if (picture.men) return picture.men;
  const letters = picture.fen.split(" ")[0].replaceAll("/", "").replace(/\d/g, (gap) => " ".repeat(gap));
  return Object.fromEntries(SQUARES.map((square, place) => [square, letters[place]]).filter(([, letter]) => letter !== " "));
}

export class Board extends Surface {
  confirms = false;
  paceMs = 750;
  example = "e2e4";
  #men = {};
  #mines = [];
  #laidFlipped;

  constructor(element) {
    super(element, 8 * SIZE, 8 * SIZE);
  }

  #box(square) {
    const [file, rank] = [FILES.indexOf(square[0]), square[1] - 1];
    const [column, row] = this.flipped ? [7 - file, rank] : [file, 7 - rank];
    return { x: column * SIZE, y: row * SIZE, width: SIZE, height: SIZE };
  }

  #centre(square) {
    const { x, y } = this.#box(square);
    return { x: x + SIZE / 2, y: y + SIZE / 2 };
  }

  #tile(square, kind) {
    return svg("rect", { class: kind, ...this.#box(square) });
  }

  #sign(square, kind, ...shapes) {
    const { x, y } = this.#centre(square);
    return svg("g", { class: kind, transform: `translate(${x} ${y})` }, shapes);
  }

  #lay() {
    this.#laidFlipped = this.flipped;
    const tiles = SQUARES.map((square, place) => this.#tile(square, `square ${(place + (place >> 3)) % 2 ? "dark" : "light"}`));
    const coordinates = SQUARES.flatMap((square) => {
      const { x, y } = this.#box(square);
      const files = y === 7 * SIZE ? [svg("text", { class: "coordinate", x: x + 90, y: y + 88 }, square[0])] : [];
      return x === 0 ? [...files, svg("text", { class: "coordinate", x: 10, y: y + 13 }, square[1])] : files;
    });
    this.layers.ground.replaceChildren(...tiles, ...coordinates);
    this.laySpots(Object.fromEntries(SQUARES.map((square) => [square, this.#box(square)])));
  }

  show(picture, { last, better } = {}) {
    if (this.#laidFlipped !== this.flipped) this.#lay();
    this.element.querySelector(".promotion")?.click();
    [this.#men, this.#mines] = [menOf(picture), picture.mines];
    const mine = () => [
      svg("circle", { r: 17 }),
      svg("path", { d: "M0-28V28M-28 0H28M-19-19 19 19M19-19-19 19" }),
      svg("circle", { class: "glint", cx: -6, cy: -6, r: 4.5 }),
    ];
    const crater = () => svg("path", { d: "M0-42 9-18 32-30 20-7 43 3 19 11 28 35 5 21-6 43-12 19-37 28-21 4-42-11-17-14-22-37z" });
    this.layers.under.replaceChildren(
      ...(last?.move ? this.ends(last.move) : []).map((square) => this.#tile(square, "mark-last")),
      ...(picture.check ? [this.#sign(picture.check, "mark-check", svg("circle", { r: 47 }))] : []),
      ...picture.exploded.map((square) => this.#sign(square, "crater", crater())),
      ...picture.mines.map((square) => this.#sign(square, "mine", ...mine())),
      ...SQUARES.filter((square) => picture.seen && !picture.seen.includes(square)).map((square) => this.#tile(square, "fog")),
    );
    this.placeMen(Object.entries(this.#men).map(([spot, kind]) => ({ kind, spot, ...this.#centre(spot) })), piece);
    this.layers.over.replaceChildren(...(better ? [arrow(...this.ends(better).map((square) => this.#centre(square)))] : []));
  }

  drawOffer(_sources, selected, targets) {
    const target = (square) =>
      this.#men[square] || this.#mines.includes(square) ? this.#sign(square, "mark-capture", svg("circle", { r: 45 })) : this.#sign(square, "mark-target", svg("circle", { r: 15 }));
    this.layers.offers.replaceChildren(...(selected ? [this.#tile(selected, "mark-selected")] : []), ...targets.map(target));
  }

  label(square) {
    return this.#men[square] ? `${square}, ${NAMES[this.#men[square].toLowerCase()]}` : square;
  }

  ends(step) {
    return [step.slice(0, 2), step.slice(2, 4)];
  }

  /** Only until the server's picture comes, which also has the rook of a castling and any blast. */
  after(picture, step, seat) {
    const [from, to] = this.ends(step);
    const { [from]: moved, ...men } = menOf(picture);
    const isOwn = (letter) => letter !== undefined && letter < "a" === (seat === 0);
    if (isOwn(men[to])) return picture;
    return { ...picture, check: null, men: { ...men, [to]: step[4] ? forSeat(step[4], seat) : moved } };
  }

  /** Steps with the same ends differ in their promotion. Gives `undefined` if the person backs out. */
  pick(ways, seat) {
    if (ways.length === 1) return ways[0];
    return new Promise((resolve) => {
      const button = (letter) =>
        html("button", { type: "button", value: letter, "aria-label": NAMES[letter] }, svg("svg", { viewBox: "-50 -50 100 100" }, piece(forSeat(letter, seat))));
      const dialog = html("div", { class: "promotion", role: "dialog", "aria-label": "Promote to" }, [..."qrbn"].map(button));
      dialog.addEventListener("click", ({ target }) => {
        dialog.remove();
        resolve(ways.find(([{ step }]) => step[4] === target.closest("button")?.value));
      });
      dialog.addEventListener("keydown", ({ key }) => key === "Escape" && dialog.click());
      this.element.append(dialog);
      dialog.firstChild.focus();
    });
  }

  spell(move) {
    return move;
  }

  name(frame) {
    return frame.picture.san ?? frame.move ?? "?";
  }

  /** The move's number, on White's half of it. */
  number(frame) {
    return frame.seat === 0 ? `${frame.picture.fen.split(" ")[5]}.` : "";
  }

  /** A lead in material, where the whole board is seen. */
  tally(picture, seat) {
    const worth = (letter) => WORTH[letter.toLowerCase()] * (letter < "a" === (seat === 0) ? 1 : -1);
    const lead = Object.values(menOf(picture)).reduce((sum, letter) => sum + worth(letter), 0);
    return lead > 0 && !picture.seen ? `+${lead}` : "";
  }
}

const forSeat = (letter, seat) => (seat === 0 ? letter.toUpperCase() : letter);
