// Holds a match's turns as they arrive and tracks which one is shown. Playback is slow enough for a person to follow.

import { API, callWithRetry } from "./api.js";
import { Updates, isOver } from "./updates.js";

/** Fires `change` whenever its state changes, and `end` when a running match ends. */
export class Timeline extends EventTarget {
  /** How many turns have been played on the board that is shown. */
  at = 0;
  playing = false;
  connected = true;
  #timer;
  #shownAt = 0;
  #updates;
  #isClosed = false;

  /** The record is fetched before the frames, so that if it says the match has ended, no frame is missing. */
  static async load(id) {
    const timeline = new Timeline();
    timeline.url = `${API}/matches/${id}`;
    timeline.record = await callWithRetry("GET", timeline.url);
    await timeline.#fetchFrames();
    if (!timeline.hasEnded) timeline.#follow();
    return timeline;
  }

  /** Of a match that is not stored, such as a trial. */
  static of({ start, turns }) {
    return Object.assign(new Timeline(), { record: { status: "finished" }, start, frames: turns });
  }

  /** How long to show the turn before `frame`. */
  paceMs = () => 1000;

  get hasEnded() {
    return isOver(this.record);
  }

  get isAtLatest() {
    return this.at === this.frames.length;
  }

  get frame() {
    return this.frames[this.at - 1];
  }

  pictureAt(at) {
    return this.frames[at - 1]?.picture ?? this.start;
  }

  /** The seat that moves after `at` turns, if that is known. A scripted game's picture says; in the others seats alternate. */
  moverAt(at) {
    const last = this.frames[at - 1];
    return this.frames[at]?.seat ?? (this.hasEnded ? undefined : (this.pictureAt(at)?.mover ?? (last && 1 - last.seat)));
  }

  seek(at, playing = false) {
    this.at = Math.max(0, Math.min(at, this.frames.length));
    // Seeking to the latest turn of a running match resumes following it.
    this.playing = this.isAtLatest ? !this.hasEnded : playing;
    this.#shownAt = performance.now();
    this.#changed();
  }

  toggle() {
    if (this.isAtLatest && this.hasEnded) this.seek(0, true);
    else if (this.isAtLatest || this.playing) {
      this.playing = !this.playing;
      this.#changed();
    } else this.seek(this.at + 1, true);
  }

  close() {
    this.#isClosed = true;
    this.#updates?.stop();
    clearTimeout(this.#timer);
  }

  #changed() {
    clearTimeout(this.#timer);
    if (this.#isClosed) return;
    if (this.playing && !this.isAtLatest) {
      const wait = this.#shownAt + this.paceMs(this.frames[this.at]) - performance.now();
      this.#timer = setTimeout(() => this.seek(this.at + 1, true), wait);
    }
    this.dispatchEvent(new Event("change"));
  }

  async #fetchFrames() {
    ({ start: this.start, turns: this.frames } = await callWithRetry("GET", `${this.url}/frames`));
  }

  #follow() {
    this.#updates = new Updates(this.url, {
      known: () => this.frames.length,
      onConnection: (connected) => this.#setConnected(connected),
      onFrame: (frame) => {
        if (frame.turn !== this.frames.length) return;
        this.frames.push(frame);
        this.#changed();
      },
      onEnd: async (record) => {
        // Fetch the frames again, since they now include what was hidden during the match.
        await this.#fetchFrames();
        this.record = record;
        if (this.isAtLatest) this.playing = false;
        this.#changed();
        this.dispatchEvent(new Event("end"));
      },
    });
  }

  #setConnected(connected) {
    if (this.connected === connected) return;
    this.connected = connected;
    this.#changed();
  }
}
