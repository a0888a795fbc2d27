// Lets a person move in a scripted game. A move is a few clicks, each on a part of the board or on a button. It can
// also be typed as it is spelled in `steps`.

import { html } from "./dom.js";
import { TurnInput } from "./turn-input.js";

const isButton = ({ step }) => typeof step === "string";

export class ClickInput extends TurnInput {
  #buttons;
  #drawn;
  /** Someone who plays by keyboard gets the focus back on each of their turns. */
  #usesKeyboard = false;

  constructor(stage, seat, form) {
    super(stage, seat, form);
    this.#buttons = form.querySelector(".move-buttons");
    form.elements.undo.hidden = true;
    this.board.svg.addEventListener("click", ({ target }) => this.#clickSpot(target.dataset.spot));
    document.addEventListener("pointerdown", () => (this.#usesKeyboard = false));
    document.addEventListener("keydown", (event) => this.#onKey(event));
  }

  drawBoard() {
    if (this.isShown) this.stage.showTurn();
    const reached = this.acceptsInput ? this.reached : undefined;
    // Drawing the same again would take the focus away, or swallow a click that has begun.
    if (reached === this.#drawn && this.board.isOffering) return;
    this.#drawn = reached;
    const cells = (edges) => edges.filter((edge) => !isButton(edge)).map(({ step }) => step);
    const next = reached?.next ?? [];
    const chosen = this.isShown ? cells(this.gestures.flat()) : [];
    this.board.offer({ next: cells(next), chosen, instead: reached && chosen.length > 0 ? cells(this.choices.stages[0].next) : [] });
    this.#buttons.replaceChildren(...next.filter(isButton).map((edge) => this.#button(edge)));
    this.#buttons.hidden = !next.some(isButton);
    if (!reached) return;
    this.form.elements.undo.hidden = this.gestures.length === 0;
    this.form.elements.typed.placeholder = `Type ${this.board.format(this.choices.steps[0]).slice(0, 20)}`;
    if (this.#usesKeyboard) (this.board.svg.querySelector("[tabindex='0']") ?? this.#buttons.firstChild)?.focus();
  }

  #button(edge) {
    const button = html("button", { type: "button" }, edge.step);
    button.addEventListener("click", () => this.acceptsInput && this.addGesture([edge]));
    return button;
  }

  /** A click that does not go on with the move begins another, or only takes this one back. */
  #clickSpot(spot) {
    if (!this.acceptsInput) return;
    const find = (stage) => stage.next.find((edge) => !isButton(edge) && String(edge.step) === spot);
    const [onward, anew] = [find(this.reached), find(this.choices.stages[0])];
    if (onward) return this.addGesture([onward]);
    const wasChosen = this.gestures[0]?.[0] === anew;
    this.gestures = [];
    if (anew && !wasChosen) this.addGesture([anew]);
    else this.draw();
  }

  type(text) {
    if (!this.acceptsInput) return;
    const spelled = this.choices.steps.map((step) => this.board.format(step));
    const loosely = (move) => move.replace(/\s/g, "").toLowerCase();
    const index = spelled.includes(text.trim()) ? spelled.indexOf(text.trim()) : spelled.findIndex((move) => loosely(move) === loosely(text));
    if (index < 0) {
      this.error = `${text.trim()} is not legal here. Choose from ${spelled.slice(0, 12).join(", ")}${spelled.length > 12 ? ", …" : "."}`;
      return this.drawForm();
    }
    this.form.elements.typed.value = "";
    this.error = undefined;
    this.send(index);
  }

  #onKey(event) {
    const { key, target } = event;
    this.#usesKeyboard = Boolean(target.closest(".spot, .move-buttons"));
    if (!this.acceptsInput || target.closest("input")) return;
    if (target.dataset.spot && ["Enter", " "].includes(key)) this.#clickSpot(target.dataset.spot);
    else if (["Backspace", "Escape"].includes(key)) this.undo();
    else return;
    event.preventDefault();
  }
}
