// The front page's board: it plays one match after another.

import { pause } from "./api.js";
import { refresh } from "./live.js";
import { Stage } from "./stage.js";

/** A running match is joined this many turns back, so that something moves at once. */
const HEAD_START = 20;
const RESULT_MS = 3000;
const STALLED_MS = 20_000;

export async function mount(element) {
  const stage = await Stage.load(element, element.dataset);
  const { timeline } = stage;
  let timer;

  async function next() {
    timeline.close();
    while (element.isConnected && !(await refresh(["featured"], { always: true }))) await pause(RESULT_MS);
  }

  timeline.addEventListener("change", () => {
    stage.showTurn();
    element.dataset.at = timeline.at;
    clearTimeout(timer);
    if (timeline.isAtLatest) timer = setTimeout(next, timeline.hasEnded ? RESULT_MS : STALLED_MS);
  });
  timeline.seek(timeline.hasEnded ? 0 : timeline.frames.length - HEAD_START, true);
}
