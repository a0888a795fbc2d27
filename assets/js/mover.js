// A person's move, put together by click, drag or keyboard from the stages that the server lists.

import { insist } from "./api.js";

/** A safety net: a turn usually announces itself by the opponent's move. */
const ASK_AGAIN_MS = 4000;
const DRAG_PIXELS = 6;

export class Mover {
  /** The decision that waits, and the steps taken in it so far, a list for each gesture. */
  #choices = null;
  #gestures = [];
  #selected;
  #isSent = false;
  #askedAt;
  #timer;
  #trouble;

  constructor(stage, seat, form) {
    Object.assign(this, { stage, seat, form, board: stage.board, timeline: stage.timeline });
    const { typed, undo, confirm } = form.elements;
    typed.placeholder = `Type ${this.board.example}`;
    undo.hidden = !this.board.confirms;
    if (!this.board.confirms) confirm.textContent = "Move";
    undo.addEventListener("click", () => this.#undo());
    typed.addEventListener("input", () => this.#drawForm());
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (typed.value.trim() === "") this.#send();
      else this.#type(typed.value);
    });
    this.#listenToPointer();
    document.addEventListener("keydown", (event) => this.#onKey(event));
  }

  /** Follows the timeline. Gives whether it has drawn the board itself. */
  update() {
    const { frames, hasEnded } = this.timeline;
    if (this.#choices && (hasEnded || this.#choices.turn < frames.length)) this.#begin(null);
    if (!hasEnded && this.#askedAt !== frames.length) this.#ask();
    return this.#draw();
  }

  #begin(choices) {
    [this.#choices, this.#gestures, this.#selected, this.#isSent, this.#trouble] = [choices, [], undefined, false, undefined];
  }

  async #ask() {
    const { frames, url } = this.timeline;
    const turn = (this.#askedAt = frames.length);
    clearTimeout(this.#timer);
    if (frames.at(-1)?.seat === this.seat) return;
    try {
      const choices = await insist("GET", `${url}/choices`);
      if (turn !== this.#askedAt || this.timeline.hasEnded) return;
      if (choices?.turn === turn) this.#begin(choices);
      else this.#timer = setTimeout(() => this.#ask(), ASK_AGAIN_MS);
    } catch (error) {
      this.#trouble = error.message;
    }
    this.#draw();
  }

  get #isShown() {
    return this.#choices !== null && this.timeline.isAtLatest;
  }

  get #isOpen() {
    return this.#isShown && !this.#isSent;
  }

  get #stage() {
    return this.#choices.stages[this.#gestures.flat().at(-1)?.stage ?? 0];
  }

  #ends(onward) {
    return this.board.ends(onward.step, this.seat);
  }

  /** Each run of steps that one man can make from `spot`. */
  #waysFrom(spot, stage = this.#stage) {
    return stage.next
      .filter((onward) => this.#ends(onward)[0] === spot)
      .flatMap((onward) => [[onward], ...this.#waysFrom(this.#ends(onward)[1], this.#choices.stages[onward.stage]).map((rest) => [onward, ...rest])]);
  }

  #waysTo(spot) {
    return this.#waysFrom(this.#selected).filter((way) => this.#ends(way.at(-1))[1] === spot);
  }

  #draw() {
    this.#drawForm();
    if (this.#isShown) {
      const steps = this.#gestures.flat();
      const { frame, at } = this.timeline;
      const picture = steps.reduce((before, { step }) => this.board.after(before, step, this.seat), this.timeline.pictureAt(at));
      const { dice } = this.#choices;
      const last = dice || steps.length === 0 ? frame : { move: steps[0].step };
      this.stage.show(picture, { last, roll: { dice, seat: this.seat, used: steps.map(({ die }) => die) } });
    }
    this.#drawOffer();
    return this.#isShown;
  }

  #drawOffer() {
    if (!this.#isOpen) return this.board.offer({});
    const sources = [...new Set(this.#stage.next.map((onward) => this.#ends(onward)[0]))];
    const targets = [...new Set(this.#waysFrom(this.#selected).map((way) => this.#ends(way.at(-1))[1]))];
    this.board.offer({ sources, selected: this.#selected, targets });
  }

  #drawForm() {
    const { form } = this;
    const isWhole = this.#isOpen && this.#stage.index !== null;
    form.hidden = this.timeline.hasEnded;
    form.classList.toggle("ready", this.#isOpen);
    form.elements.undo.disabled = !this.#isOpen || this.#gestures.length === 0;
    form.elements.confirm.disabled = !isWhole && !(this.#isOpen && form.elements.typed.value.trim() !== "");
    form.querySelector(".prompt").textContent = this.#trouble ?? this.#prompt(isWhole);
  }

  #prompt(isWhole) {
    if (this.#isSent) return "Sending your move…";
    if (isWhole) return "Confirm your move, or undo it.";
    if (this.#isOpen) return this.#choices.dice ? `Your turn: you rolled ${this.#choices.dice.join("-")}.` : "Your turn.";
    if (!this.timeline.playing) return "You are looking back. End returns to the match.";
    return "Waiting for your opponent…";
  }

  /** A click or a key on a spot: it ends a step there, or picks up what stands there. */
  async #touch(spot) {
    const ways = this.#waysTo(spot);
    if (ways.length === 0) {
      this.#selected = spot !== this.#selected && this.#waysFrom(spot).length > 0 ? spot : undefined;
      return this.#drawOffer();
    }
    const picked = this.board.pick(ways, this.seat);
    const way = picked instanceof Promise ? await picked : picked;
    if (way && this.#isOpen) this.#take(way);
  }

  #take(way) {
    this.#gestures.push(way);
    this.#selected = this.#trouble = undefined;
    if (!this.board.confirms && this.#stage.index !== null) this.#send();
    else this.#draw();
  }

  #undo() {
    if (!this.#isOpen) return;
    this.#gestures.pop();
    this.#selected = this.#trouble = undefined;
    this.#draw();
  }

  #type(text) {
    const words = text.toLowerCase().match(/\S+/g);
    while (words.length > 0 && this.#isOpen) {
      const onward = this.#stage.next.find(({ step }) => this.board.spell(step) === words[0]);
      if (!onward) {
        this.#trouble = `${words[0]} is not legal here. Write a step as ${this.board.example}.`;
        break;
      }
      words.shift();
      this.#take([onward]);
    }
    this.form.elements.typed.value = words.join(" ");
    this.#drawForm();
  }

  async #send() {
    if (!this.#isOpen || this.#stage.index === null) return;
    const choices = this.#choices;
    this.#isSent = true;
    this.#draw();
    try {
      await insist("POST", `${this.timeline.url}/turns/${choices.turn}`, { index: this.#stage.index });
    } catch (error) {
      if (choices !== this.#choices) return;
      this.#begin(choices);
      this.#trouble = error.message;
      this.#draw();
    }
  }

  #listenToPointer() {
    const { board } = this;
    let press;
    // A click leaves no focus on a spot, so that Enter confirms.
    board.svg.addEventListener("mousedown", (event) => event.preventDefault());
    board.svg.addEventListener("pointerdown", (event) => {
      if (!this.#isOpen || event.button !== 0) return;
      document.activeElement?.blur();
      const spot = board.spotAt(event);
      const canLift = this.#waysFrom(spot).length > 0;
      press = { spot, canLift, x: event.clientX, y: event.clientY };
      board.svg.setPointerCapture(event.pointerId);
    });
    board.svg.addEventListener("pointermove", (event) => {
      if (!press?.canLift || !this.#isOpen) return;
      if (!press.isDrag && Math.hypot(event.clientX - press.x, event.clientY - press.y) < DRAG_PIXELS) return;
      if (!press.isDrag) {
        press.isDrag = true;
        press.selected = this.#selected;
        this.#selected = press.spot;
        this.#drawOffer();
      }
      board.drag(press.spot, event);
    });
    const release = (event) => {
      const [pressed, spot] = [press, board.spotAt(event)];
      press = undefined;
      board.drop();
      if (!pressed || !this.#isOpen || event.type === "pointercancel") return;
      // A drag that ends where it began was a shaky click.
      if (pressed.isDrag && spot === pressed.spot) this.#selected = pressed.selected;
      this.#touch(spot);
    };
    board.svg.addEventListener("pointerup", release);
    board.svg.addEventListener("pointercancel", release);
  }

  #onKey(event) {
    const { key, target } = event;
    if (!this.#isOpen || target.closest("input, a, button, summary")) return;
    if (target.dataset.spot && ["Enter", " "].includes(key)) {
      this.#touch(target.dataset.spot);
      this.board.svg.querySelector("[data-offer=target]")?.focus();
    } else if (key === "Enter") this.#send();
    else if (key === "Backspace") this.#undo();
    else if (key === "Escape") this.#touch(undefined);
    else return;
    event.preventDefault();
  }
}
