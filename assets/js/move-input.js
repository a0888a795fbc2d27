// Lets a person move the pieces of a built-in game by click, drag or keyboard. A path is a sequence of steps that one
// piece makes.

import { call } from "./api.js";
import { explain } from "./messages.js";
import { TurnInput } from "./turn-input.js";

const DRAG_PIXELS = 6;

export class MoveInput extends TurnInput {
  constructor(stage, seat, form) {
    super(stage, seat, form);
    form.elements.typed.placeholder = `Type ${this.board.example}`;
    form.elements.undo.hidden = !this.board.needsConfirmation;
    this.#listenToPointer();
    document.addEventListener("keydown", (event) => this.#onKey(event));
  }

  #endpoints(edge) {
    return this.board.endpoints(edge.step, this.seat);
  }

  /** Every path that starts at `spot`. */
  #pathsFrom(spot, stage = this.reached) {
    return stage.next
      .filter((edge) => this.#endpoints(edge)[0] === spot)
      .flatMap((edge) => [[edge], ...this.#pathsFrom(this.#endpoints(edge)[1], this.choices.stages[edge.stage]).map((rest) => [edge, ...rest])]);
  }

  #pathsTo(spot) {
    return this.#pathsFrom(this.selected).filter((path) => this.#endpoints(path.at(-1))[1] === spot);
  }

  drawBoard() {
    if (this.isShown) {
      const steps = this.gestures.flat();
      const { frame, at } = this.timeline;
      const picture = steps.reduce((before, { step }) => this.board.after(before, step, this.seat), this.timeline.pictureAt(at));
      const { dice } = this.choices;
      const last = dice || steps.length === 0 ? frame : { move: steps[0].step };
      this.stage.show(picture, { last, roll: { dice, seat: this.seat, used: steps.map(({ die }) => die) } });
    }
    this.#drawHighlights();
  }

  #drawHighlights() {
    if (!this.acceptsInput) return this.board.highlight({});
    const sources = [...new Set(this.reached.next.map((edge) => this.#endpoints(edge)[0]))];
    const targets = [...new Set(this.#pathsFrom(this.selected).map((path) => this.#endpoints(path.at(-1))[1]))];
    this.board.highlight({ sources, selected: this.selected, targets });
  }

  /** Handles a click or a key on a spot: moves the selected piece there, or selects the piece that is there. */
  async #activate(spot) {
    const paths = this.#pathsTo(spot);
    if (paths.length === 0) {
      this.selected = spot !== this.selected && this.#pathsFrom(spot).length > 0 ? spot : undefined;
      return this.#drawHighlights();
    }
    const picked = this.board.pick(paths, this.seat);
    const path = picked instanceof Promise ? await picked : picked;
    if (path && this.acceptsInput) this.addGesture(path);
  }

  type(text) {
    return this.board.hasNotation ? this.#typeInNotation(text.trim()) : this.#typeSteps(text);
  }

  /** The server reads it, since it knows the rules. */
  async #typeInNotation(text) {
    if (!this.acceptsInput) return;
    const { choices } = this;
    const found = await call("GET", `${this.timeline.url}/choices?typed=${encodeURIComponent(text)}`).catch((error) => error);
    if (choices !== this.choices || !this.acceptsInput) return;
    if (found instanceof Error) {
      this.error = found.status === 422 ? `${explain(found)}. Write a move as ${this.board.example}.` : explain(found);
      this.drawForm();
    } else if (found?.turn === choices.turn) {
      this.form.elements.typed.value = "";
      this.addGesture([this.reached.next.find(({ stage }) => choices.stages[stage].index === found.typed)]);
    }
  }

  #typeSteps(text) {
    const words = text.toLowerCase().match(/[^\s,]+/g) ?? [];
    while (words.length > 0 && this.acceptsInput) {
      const edge = this.reached.next.find(({ step }) => this.board.format(step) === words[0]);
      if (!edge) {
        this.error = `${words[0]} is not legal here. Write a step as ${this.board.example}.`;
        break;
      }
      words.shift();
      this.addGesture([edge]);
    }
    this.form.elements.typed.value = words.join(" ");
    this.drawForm();
  }

  #listenToPointer() {
    const { board } = this;
    let press;
    // A click must not focus a spot, so that Enter still confirms the move.
    board.svg.addEventListener("mousedown", (event) => event.preventDefault());
    // Otherwise Chrome takes a quick drag for a flick, and ignores the next tap, as on Confirm.
    board.svg.addEventListener("touchmove", (event) => press && event.cancelable && event.preventDefault(), { passive: false });
    board.svg.addEventListener("pointerdown", (event) => {
      if (!this.acceptsInput || event.button !== 0) return;
      document.activeElement?.blur();
      const spot = board.spotAt(event);
      const canDrag = this.#pathsFrom(spot).length > 0;
      press = { spot, canDrag, x: event.clientX, y: event.clientY };
      board.svg.setPointerCapture(event.pointerId);
    });
    board.svg.addEventListener("pointermove", (event) => {
      if (!press?.canDrag || !this.acceptsInput) return;
      if (!press.isDrag && Math.hypot(event.clientX - press.x, event.clientY - press.y) < DRAG_PIXELS) return;
      if (!press.isDrag) {
        press.isDrag = true;
        press.selected = this.selected;
        this.selected = press.spot;
        this.#drawHighlights();
      }
      board.drag(press.spot, event);
    });
    const release = (event) => {
      const [pressed, spot] = [press, board.spotAt(event)];
      press = undefined;
      board.drop();
      if (!pressed || !this.acceptsInput || event.type === "pointercancel") return;
      // A drag that ends where it began counts as a click.
      if (pressed.isDrag && spot === pressed.spot) this.selected = pressed.selected;
      this.#activate(spot);
    };
    board.svg.addEventListener("pointerup", release);
    board.svg.addEventListener("pointercancel", release);
  }

  #onKey(event) {
    const { key, target } = event;
    if (!this.acceptsInput || target.closest("input, a, button, summary")) return;
    if (target.dataset.spot && ["Enter", " "].includes(key)) {
      this.#activate(target.dataset.spot);
      this.board.svg.querySelector("[data-offer=target]")?.focus();
    } else if (key === "Enter") this.send();
    else if (key === "Backspace") this.undo();
    else if (key === "Escape") this.#activate(undefined);
    else return;
    event.preventDefault();
  }
}
