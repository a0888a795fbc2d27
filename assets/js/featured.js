// The front page's board: it plays one match after another.

import { sleep } from "./api.js";
import { refresh } from "./live.js";
import { Stage } from "./stage.js";

/** Playback of a running match starts this many turns back, so that the board moves right away. */
const REWIND_TURNS = 20;
const RESULT_MS = 3000;
const STALLED_MS = 20_000;

export async function mount(element) {
  const stage = await Stage.load(element, element.dataset);
  const { timeline } = stage;
  let timer;

  async function next() {
    timeline.close();
    // Without its id the board is replaced, even if the same match is featured again.
    delete element.dataset.id;
    while (element.isConnected && !(await refresh(["featured"]))) await sleep(RESULT_MS);
  }

  timeline.addEventListener("change", () => {
    stage.showTurn();
    element.dataset.at = timeline.at;
    clearTimeout(timer);
    if (timeline.isAtLatest) timer = setTimeout(next, timeline.hasEnded ? RESULT_MS : STALLED_MS);
  });
  timeline.seek(timeline.hasEnded ? 0 : timeline.frames.length - REWIND_TURNS, true);
}
