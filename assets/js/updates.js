// Brings a running match's turns and its end to the page.
//
// A stream holds a connection, and over HTTP/1.1 a browser has only six for a site. So only the tab that was last used
// streams. The others ask every second while they can be seen.

import { call, sleep } from "./api.js";

const RECONNECT_MS = 1500;
const POLL_MS = 1000;

export const isOver = (record) => ["finished", "cancelled"].includes(record.status);

export class Updates {
  #tabs = new BroadcastChannel("match streams");
  #listeners = new AbortController();
  /** Aborted when the present way of following stops. */
  #run;
  #isStreaming = false;

  /** `known()` says how many turns the page has. `onEnd` gets the record. */
  constructor(url, { known, onFrame, onEnd, onConnection }) {
    Object.assign(this, { url, known, onFrame, onEnd, onConnection });
    const { signal } = this.#listeners;
    this.#tabs.addEventListener("message", () => this.#isStreaming && this.#poll());
    window.addEventListener("focus", () => this.#takeOver(), { signal });
    document.addEventListener("visibilitychange", () => this.#takeOver(), { signal });
    if (document.hidden) this.#poll();
    else this.#takeOver();
  }

  stop() {
    this.#run?.abort();
    this.#listeners.abort();
    this.#tabs.close();
  }

  #begin(isStreaming) {
    this.#run?.abort();
    [this.#run, this.#isStreaming] = [new AbortController(), isStreaming];
    return this.#run.signal;
  }

  #end(record) {
    this.stop();
    this.onEnd(record);
  }

  #takeOver() {
    if (document.hidden || this.#isStreaming) return;
    this.#tabs.postMessage("taken");
    this.#stream();
  }

  /** Reconnecting is done here because a browser's EventSource stops retrying after a proxy's 502. */
  #stream() {
    const signal = this.#begin(true);
    const source = new EventSource(`${this.url}/events${this.known() > 0 ? `?after=${this.known() - 1}` : ""}`);
    signal.addEventListener("abort", () => source.close());
    source.addEventListener("open", () => this.onConnection(true));
    source.addEventListener("turn", ({ data }) => this.onFrame(JSON.parse(data)));
    source.addEventListener("end", ({ data }) => this.#end(JSON.parse(data)));
    source.addEventListener("error", async () => {
      source.close();
      this.onConnection(false);
      await sleep(RECONNECT_MS);
      if (!signal.aborted) this.#stream();
    });
  }

  async #poll() {
    const signal = this.#begin(false);
    for (; !signal.aborted; await sleep(POLL_MS)) {
      if (document.hidden) continue;
      try {
        const record = await call("GET", this.url);
        const frames = !isOver(record) && record.turns?.length > this.known() ? (await call("GET", `${this.url}/frames`)).turns : [];
        if (signal.aborted) return;
        this.onConnection(true);
        frames.forEach((frame) => this.onFrame(frame));
        if (isOver(record)) this.#end(record);
      } catch {
        if (!signal.aborted) this.onConnection(false);
      }
    }
  }
}
