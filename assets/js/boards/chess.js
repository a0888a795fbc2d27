// The board of every chess game, with fog and mines where the picture has them. A spot is a square's name.

import { html, svg } from "../dom.js";
import { NAMES, drawPiece } from "./pieces.js";
import { Surface, arrow } from "./surface.js";

const SIZE = 100;
const FILES = "abcdefgh";
const SQUARES = [..."87654321"].flatMap((rank) => [...FILES].map((file) => file + rank));
const PIECE_VALUES = { p: 1, n: 3, b: 3, r: 5, q: 9, k: 0 };

/** Maps each occupied square to its FEN letter. A picture made by `after` already has this map. */
function piecesOf(picture) {
  if (picture.pieces) return picture.pieces;
  const letters = picture.fen.split(" ")[0].replaceAll("/", "").replace(/\d/g, (gap) => " ".repeat(gap));
  return Object.fromEntries(SQUARES.map((square, place) => [square, letters[place]]).filter(([, letter]) => letter !== " "));
}

export class Board extends Surface {
  needsConfirmation = false;
  paceMs = 750;
  hasNotation = true;
  example = "e4, Nf3 or O-O";
  #pieces = {};
  #mines = [];
  #drawnFlipped;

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

  #marker(square, kind, ...shapes) {
    const { x, y } = this.#centre(square);
    return svg("g", { class: kind, transform: `translate(${x} ${y})` }, shapes);
  }

  #drawBoard() {
    this.#drawnFlipped = this.flipped;
    const tiles = SQUARES.map((square, place) => this.#tile(square, `square ${(place + (place >> 3)) % 2 ? "dark" : "light"}`));
    const coordinates = SQUARES.flatMap((square) => {
      const { x, y } = this.#box(square);
      const files = y === 7 * SIZE ? [svg("text", { class: "coordinate", x: x + 90, y: y + 88 }, square[0])] : [];
      return x === 0 ? [...files, svg("text", { class: "coordinate", x: 10, y: y + 13 }, square[1])] : files;
    });
    this.layers.ground.replaceChildren(...tiles, ...coordinates);
    this.drawSpots(Object.fromEntries(SQUARES.map((square) => [square, this.#box(square)])));
  }

  show(picture, { last, better } = {}) {
    if (this.#drawnFlipped !== this.flipped) this.#drawBoard();
    this.element.querySelector(".promotion")?.click();
    [this.#pieces, this.#mines] = [piecesOf(picture), picture.mines];
    const mine = () => [
      svg("circle", { r: 17 }),
      svg("path", { d: "M0-28V28M-28 0H28M-19-19 19 19M19-19-19 19" }),
      svg("circle", { class: "glint", cx: -6, cy: -6, r: 4.5 }),
    ];
    const crater = () => svg("path", { d: "M0-42 9-18 32-30 20-7 43 3 19 11 28 35 5 21-6 43-12 19-37 28-21 4-42-11-17-14-22-37z" });
    this.layers.under.replaceChildren(
      ...(last?.move ? this.endpoints(last.move) : []).map((square) => this.#tile(square, "mark-last")),
      ...(picture.check ? [this.#marker(picture.check, "mark-check", svg("circle", { r: 47 }))] : []),
      ...picture.exploded.map((square) => this.#marker(square, "crater", crater())),
      ...picture.mines.map((square) => this.#marker(square, "mine", ...mine())),
      ...SQUARES.filter((square) => picture.seen && !picture.seen.includes(square)).map((square) => this.#tile(square, "fog")),
    );
    this.placePieces(Object.entries(this.#pieces).map(([spot, kind]) => ({ kind, spot, ...this.#centre(spot) })), drawPiece);
    this.layers.over.replaceChildren(...(better ? [arrow(...this.endpoints(better).map((square) => this.#centre(square)))] : []));
  }

  drawHighlights(_sources, selected, targets) {
    const target = (square) =>
      this.#pieces[square] || this.#mines.includes(square) ? this.#marker(square, "mark-capture", svg("circle", { r: 45 })) : this.#marker(square, "mark-target", svg("circle", { r: 15 }));
    this.layers.highlights.replaceChildren(...(selected ? [this.#tile(selected, "mark-selected")] : []), ...targets.map(target));
  }

  label(square) {
    return this.#pieces[square] ? `${square}, ${NAMES[this.#pieces[square].toLowerCase()]}` : square;
  }

  endpoints(step) {
    return [step.slice(0, 2), step.slice(2, 4)];
  }

  /** A preview until the server's picture arrives. It does not move the rook in castling or explode mines. */
  after(picture, step, seat) {
    const [from, to] = this.endpoints(step);
    const { [from]: moved, ...pieces } = piecesOf(picture);
    const isOwn = (letter) => letter !== undefined && letter < "a" === (seat === 0);
    if (isOwn(pieces[to])) return picture;
    return { ...picture, check: null, pieces: { ...pieces, [to]: step[4] ? forSeat(step[4], seat) : moved } };
  }

  /** Steps with the same endpoints differ in their promotion piece. Resolves to `undefined` if the person cancels. */
  pick(paths, seat) {
    if (paths.length === 1) return paths[0];
    return new Promise((resolve) => {
      const button = (letter) =>
        html("button", { type: "button", value: letter, "aria-label": NAMES[letter] }, svg("svg", { viewBox: "-50 -50 100 100" }, drawPiece(forSeat(letter, seat))));
      const dialog = html("div", { class: "promotion", role: "dialog", "aria-label": "Promote to" }, [..."qrbn"].map(button));
      // The tap that opened the dialog ends in a click on it. Only a click that began here counts, or one without a pointer.
      let wasPressed = false;
      dialog.addEventListener("pointerdown", () => (wasPressed = true));
      dialog.addEventListener("click", ({ target, detail }) => {
        if (detail > 0 && !wasPressed) return;
        dialog.remove();
        resolve(paths.find(([{ step }]) => step[4] === target.closest("button")?.value));
      });
      dialog.addEventListener("keydown", ({ key }) => key === "Escape" && dialog.click());
      this.element.append(dialog);
      dialog.firstChild.focus();
    });
  }

  warning(picture) {
    return picture.check && "you are in check";
  }

  format(move) {
    return move;
  }

  name(frame) {
    return frame.picture.san ?? frame.move ?? "?";
  }

  /** The move number, which is shown only on White's turns. */
  number(frame) {
    return frame.seat === 0 ? `${frame.picture.fen.split(" ")[5]}.` : "";
  }

  /** The lead in material, unless fog hides part of the board. */
  tally(picture, seat) {
    const worth = (letter) => PIECE_VALUES[letter.toLowerCase()] * (letter < "a" === (seat === 0) ? 1 : -1);
    const lead = Object.values(piecesOf(picture)).reduce((sum, letter) => sum + worth(letter), 0);
    return lead > 0 && !picture.seen ? `+${lead}` : "";
  }
}

const forSeat = (letter, seat) => (seat === 0 ? letter.toUpperCase() : letter);
