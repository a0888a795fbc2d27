// The page of a match: the board, the list of turns, the controls, and a person's own moves.

import { Analysis } from "./analysis.js";
import { ClickInput } from "./click-input.js";
import { html } from "./dom.js";
import { refresh } from "./live.js";
import { MoveInput } from "./move-input.js";
import { checkDice } from "./proof.js";
import { Stage } from "./stage.js";

const ICONS = { play: "M7 4v16l13-8z", pause: "M6 4h4v16H6zM14 4h4v16h-4z" };
const KEYS = { ArrowLeft: "back", ArrowRight: "forward", Home: "first", End: "last", " ": "play", f: "flip" };
/** A player has already waited for the opponent's move, so it is delayed only long enough to be noticed. */
const REPLY_MS = 450;

export async function mount(root) {
  new MatchPage(root, await Stage.load(root.querySelector(".stage"), root.dataset)).open();
}

class MatchPage {
  /** The frames that the list of turns was made from. */
  #listedFrames;
  #showsBetter = false;

  constructor(root, stage) {
    Object.assign(this, { root, stage, timeline: stage.timeline, board: stage.board });
    this.seat = root.dataset.seat === undefined ? undefined : Number(root.dataset.seat);
    this.moves = root.querySelector(".moves");
    this.slider = root.querySelector(".slider");
    this.analysis = new Analysis(root.querySelector(".analysis"), this.timeline, (at) => this.#goTo(at));
  }

  open() {
    const { timeline, seat, root } = this;
    if (seat === 1) this.stage.flip();
    if (root.querySelector(".own-turn")) {
      this.moveInput = new (timeline.record.script ? ClickInput : MoveInput)(this.stage, seat, root.querySelector(".own-turn"));
      timeline.paceMs = (next) => (next.seat !== seat ? REPLY_MS : next.by === "player" ? 0 : this.board.paceMs);
    }
    timeline.addEventListener("change", () => this.#draw());
    timeline.addEventListener("end", () => this.#ended(true));
    this.#listen();

    const linked = Number.parseInt(new URLSearchParams(location.search).get("turn"));
    if (linked >= 0) timeline.seek(linked + 1);
    else if (timeline.hasEnded && seat === undefined) timeline.seek(0, true);
    // Otherwise replay the last move.
    else timeline.seek(timeline.frames.length - 1, true);
    if (timeline.hasEnded) this.#ended(root.querySelector(".verdict") === null);
  }

  async #ended(isPageStale) {
    this.hasEndedLive = isPageStale;
    this.#draw();
    if (isPageStale) await refresh(["state", "about"]);
    // On a phone a player may have scrolled past the result.
    if (isPageStale && this.seat !== undefined) this.root.querySelector(".state").scrollIntoView({ block: "nearest" });
    checkDice(this.timeline.record, this.timeline.frames, this.root.querySelector(".proof"));
    if (await this.analysis.load()) {
      this.#listedFrames = undefined;
      this.#draw();
    }
  }

  #listen() {
    const { timeline } = this;
    const commands = {
      first: () => this.#goTo(0),
      back: () => this.#goTo(timeline.at - 1),
      forward: () => this.#goTo(timeline.at + 1),
      last: () => this.#goTo(timeline.frames.length),
      play: () => {
        this.#showsBetter = false;
        history.replaceState(null, "", location.pathname);
        timeline.toggle();
      },
      flip: () => {
        this.stage.flip();
        this.#draw();
      },
      better: () => {
        this.#showsBetter = !this.#showsBetter;
        timeline.seek(timeline.at);
      },
    };
    this.root.addEventListener("click", ({ target }) => {
      const button = target.closest("button");
      if (button?.dataset.turn) this.#goTo(Number(button.dataset.turn) + 1);
      else commands[button?.dataset.do]?.();
    });
    this.slider.addEventListener("input", () => this.#goTo(this.slider.valueAsNumber));
    document.addEventListener("keydown", (event) => {
      const isForControl = event.target.closest(event.key === " " ? "input, button, .spot" : "input:not(.slider)");
      if (!Object.hasOwn(KEYS, event.key) || isForControl || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      commands[KEYS[event.key]]();
    });
  }

  /** Also updates the URL, so that it links to this turn. */
  #goTo(at) {
    this.#showsBetter = false;
    this.timeline.seek(at);
    const { frame, playing } = this.timeline;
    history.replaceState(null, "", frame && !playing ? `?turn=${frame.turn}` : location.pathname);
  }

  #draw() {
    const { timeline, root } = this;
    const { frame, at, frames } = timeline;
    const better = this.#showsBetter && this.analysis.mistake(frame?.turn)?.better;
    const isMoving = this.moveInput?.update();
    if (better) this.stage.show(timeline.pictureAt(at - 1), { roll: frame, better });
    else if (!isMoving) this.stage.showTurn();
    this.#drawMoves();
    this.analysis.moveCursor();
    Object.assign(this.slider, { max: frames.length, value: at });
    root.dataset.at = at;
    root.classList.toggle("behind-result", Boolean(this.hasEndedLive) && timeline.playing && !timeline.isAtLatest);
    root.querySelector(".remark").replaceChildren(...this.#describe(frame));
    root.querySelector(".connection").hidden = timeline.connected;
    root.querySelector("[data-do=play] path").setAttribute("d", timeline.playing ? ICONS.pause : ICONS.play);
    const queued = root.querySelector(".state .queued");
    if (queued && frames.length > 0) Object.assign(queued, { className: "tag running", textContent: "running" });
  }

  #drawMoves() {
    const { moves, timeline } = this;
    if (this.#listedFrames !== timeline.frames) moves.replaceChildren();
    this.#listedFrames = timeline.frames;
    moves.append(...timeline.frames.slice(moves.children.length).map((frame) => this.#listItem(frame)));
    const [before, current] = [moves.querySelector("[aria-current]"), moves.children[timeline.at - 1]];
    if (before === current) return;
    before?.removeAttribute("aria-current");
    current?.setAttribute("aria-current", "step");
    moves.scrollTop = current ? current.offsetTop - moves.clientHeight / 2 : 0;
  }

  #listItem(frame) {
    const [number, mistake] = [this.board.number(frame), this.analysis.mistake(frame.turn)];
    return html("li", { "data-seat": frame.seat },
      html("button", { type: "button", "data-turn": frame.turn, tabindex: -1 },
        number !== "" && html("span", { class: "number" }, number),
        frame.dice && html("span", { class: "roll" }, frame.dice.join("-")),
        frame.by !== "forfeit" && html("span", { class: "move" }, this.board.name(frame)),
        frame.chance && html("span", { class: "roll" }, this.#outcomes(frame.chance)),
        mistake && html("span", { class: "grade", title: mistake.grade }, mistake.sign),
        frame.fault && html("span", { class: "tag fault", title: frame.fault }, frame.by)));
  }

  #outcomes(outcomes) {
    return outcomes.map((outcome) => this.board.format(outcome)).join(" ");
  }

  #describe(frame) {
    const { players, settings, chance = [] } = this.timeline.record;
    const dealt = chance.filter(({ turn }) => turn === 0).map(({ outcome }) => outcome);
    if (!frame) return [dealt.length > 0 ? `The first position, after chance gave ${this.#outcomes(dealt)}.` : "The first position."];
    const player = players[frame.seat];
    const took = frame.latency_ms === null ? "" : ` in ${frame.latency_ms} ms`;
    const waited = frame.waited_ms ? ` The match waited ${frame.waited_ms} ms after 429s.` : "";
    const sentence = {
      player: `${player} moved${took}.`,
      forced: `${player} had no choice.`,
      fallback: `${player} had a fault (${frame.fault})${took}, so the ${settings.fallback} fallback moved for it.`,
      forfeit: `${player} had a fault (${frame.fault}), which forfeits the match.`,
    }[frame.by] + waited;
    const mistake = this.analysis.mistake(frame.turn);
    if (!mistake) return [sentence];
    return [
      html("span", { class: "grade" }, `${mistake.grade}: `), `${mistake.loss.toFixed(2)} points lost. Better: `,
      html("button", { type: "button", class: "small", "data-do": "better", "aria-pressed": this.#showsBetter }, mistake.better_written ?? this.board.format(mistake.better)),
    ];
  }
}
