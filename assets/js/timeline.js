// A match's turns as they arrive, and the one that is being looked at. It moves on at a pace that can be followed.

import { API, insist } from "./api.js";

const RECONNECT_MS = 1500;

/** Fires `change` whenever its state does, and `end` when a match that it follows ends. */
export class Timeline extends EventTarget {
  /** How many turns have been played on the board that is shown. */
  at = 0;
  playing = false;
  connected = true;
  #timer;
  #shownAt = 0;
  #source;
  #isClosed = false;

  /** The record comes first: if it has ended, the frames are then all there are. */
  static async load(id) {
    const timeline = new Timeline();
    timeline.url = `${API}/matches/${id}`;
    timeline.record = await insist("GET", timeline.url);
    await timeline.#fetchFrames();
    if (!timeline.hasEnded) timeline.#follow();
    return timeline;
  }

  /** How long to show the turn before `frame`. */
  paceMs = () => 1000;

  get hasEnded() {
    return ["finished", "cancelled"].includes(this.record.status);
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

  seek(at, playing = false) {
    this.at = Math.max(0, Math.min(at, this.frames.length));
    // Whoever comes back to the latest turn of a running match follows it again.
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
    this.#source?.close();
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
    ({ start: this.start, turns: this.frames } = await insist("GET", `${this.url}/frames`));
  }

  /** It reconnects by itself, as a browser gives up for good on a proxy's 502. */
  #follow() {
    if (this.#isClosed) return;
    const source = new EventSource(`${this.url}/events${this.frames.length > 0 ? `?after=${this.frames.length - 1}` : ""}`);
    this.#source = source;
    source.addEventListener("open", () => this.#setConnected(true));
    source.addEventListener("error", () => {
      source.close();
      this.#setConnected(false);
      setTimeout(() => this.#follow(), RECONNECT_MS);
    });
    source.addEventListener("turn", ({ data }) => {
      const frame = JSON.parse(data);
      if (frame.turn !== this.frames.length) return;
      this.frames.push(frame);
      this.#changed();
    });
    source.addEventListener("end", async ({ data }) => {
      source.close();
      // What was hidden while it ran is now shown.
      await this.#fetchFrames();
      this.record = JSON.parse(data);
      if (this.isAtLatest) this.playing = false;
      this.#changed();
      this.dispatchEvent(new Event("end"));
    });
  }

  #setConnected(connected) {
    if (this.connected === connected) return;
    this.connected = connected;
    this.#changed();
  }
}
