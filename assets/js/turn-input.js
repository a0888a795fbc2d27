// What every way of entering a move shares: fetching the person's decision, the form under the board, and sending the
// move. The server lists the stages of a move and the steps between them. A subclass provides:
//
//   drawBoard()    shows the move so far, and what can be done next
//   type(text)     takes what was typed

import { callWithRetry } from "./api.js";
import { explain } from "./messages.js";

/** The opponent's move usually triggers the request for choices. This polling interval covers the cases where it does not. */
const POLL_MS = 4000;

export class TurnInput {
  /** The pending decision, and the steps that each click or drag has added to the move so far. */
  choices = null;
  gestures = [];
  /** The spot of a piece that has been picked up. */
  selected;
  /** Text, or a list of text and links. */
  error;
  #isSent = false;
  #fetchedAt;
  #timer;

  constructor(stage, seat, form) {
    Object.assign(this, { stage, seat, form, board: stage.board, timeline: stage.timeline });
    const { typed, undo, confirm } = form.elements;
    if (!this.board.needsConfirmation) confirm.textContent = "Move";
    undo.addEventListener("click", () => this.undo());
    typed.addEventListener("input", () => this.drawForm());
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (typed.value.trim() === "") this.send();
      else this.type(typed.value);
    });
  }

  /** Catches up with the timeline. Returns whether it drew the board. */
  update() {
    const { frames, hasEnded, at, playing } = this.timeline;
    if (this.choices && (hasEnded || this.choices.turn < frames.length)) {
      const wouldVanish = this.#isSent && !playing && at === this.choices.turn && at < frames.length;
      this.#reset(null);
      // Making a move ends a pause. Otherwise the board would go back to the position before it.
      if (wouldVanish) this.timeline.seek(at + 1, true);
    }
    if (!hasEnded && this.#fetchedAt !== frames.length) this.#fetchChoices();
    return this.draw();
  }

  #reset(choices) {
    [this.choices, this.gestures, this.selected, this.#isSent, this.error] = [choices, [], undefined, false, undefined];
  }

  async #fetchChoices() {
    const { frames, url } = this.timeline;
    const turn = (this.#fetchedAt = frames.length);
    clearTimeout(this.#timer);
    if (this.timeline.moverAt(turn) === 1 - this.seat) return;
    try {
      const choices = await callWithRetry("GET", `${url}/choices`);
      if (turn !== this.#fetchedAt || this.timeline.hasEnded) return;
      if (choices?.turn === turn) this.#reset(choices);
      else this.#timer = setTimeout(() => this.#fetchChoices(), POLL_MS);
    } catch (error) {
      this.error = explain(error);
    }
    this.draw();
  }

  get isShown() {
    return this.choices !== null && this.timeline.isAtLatest;
  }

  get acceptsInput() {
    return this.isShown && !this.#isSent;
  }

  /** The stage that the move has reached. */
  get reached() {
    return this.choices.stages[this.gestures.flat().at(-1)?.stage ?? 0];
  }

  draw() {
    this.drawForm();
    this.drawBoard();
    return this.isShown;
  }

  drawForm() {
    const { form } = this;
    const isComplete = this.acceptsInput && this.reached.index !== null;
    form.hidden = this.timeline.hasEnded;
    form.elements.rejoin.hidden = this.isShown || this.timeline.playing;
    form.classList.toggle("ready", this.acceptsInput);
    form.elements.undo.disabled = !this.acceptsInput || this.gestures.length === 0;
    form.elements.confirm.disabled = !isComplete && !(this.acceptsInput && form.elements.typed.value.trim() !== "");
    form.querySelector(".prompt").replaceChildren(...[this.error ?? this.#prompt(isComplete)].flat());
  }

  #prompt(isComplete) {
    if (this.#isSent) return "Sending your move…";
    if (isComplete) return "Confirm your move, or undo it.";
    if (this.acceptsInput) {
      const news = this.choices.dice ? `you rolled ${this.choices.dice.join("-")}` : this.board.warning?.(this.timeline.pictureAt(this.timeline.at));
      return news ? `Your turn: ${news}.` : "Your turn.";
    }
    if (!this.timeline.playing) return this.timeline.isAtLatest ? "The board is paused." : "You are looking back.";
    return "Waiting for your opponent…";
  }

  addGesture(steps) {
    this.gestures.push(steps);
    this.selected = this.error = undefined;
    if (!this.board.needsConfirmation && this.reached.index !== null) this.send();
    else this.draw();
  }

  undo() {
    if (!this.acceptsInput) return;
    this.gestures.pop();
    this.selected = this.error = undefined;
    this.draw();
  }

  async send(index = this.choices && this.reached.index) {
    if (!this.acceptsInput || index === null) return;
    const { choices } = this;
    this.#isSent = true;
    this.draw();
    try {
      await callWithRetry("POST", `${this.timeline.url}/turns/${choices.turn}`, { index });
    } catch (error) {
      if (choices !== this.choices) return;
      this.#reset(choices);
      this.error = explain(error);
      this.draw();
    }
  }
}
