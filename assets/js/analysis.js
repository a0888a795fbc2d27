// The engine's analysis of a finished match: the graph of winning chances, and the mistakes.

import { call } from "./api.js";
import { html, pluralised, svg } from "./dom.js";
import { errorLine } from "./messages.js";

/** Grades by the points that a move lost, worst first. */
const GRADES = [
  { minLoss: 0.3, grade: "Blunder", sign: "??" },
  { minLoss: 0.15, grade: "Mistake", sign: "?" },
  { minLoss: 0.07, grade: "Inaccuracy", sign: "?!" },
];

export class Analysis {
  #turns = [];
  #cursor;

  constructor(section, timeline, goTo) {
    Object.assign(this, { section, timeline, goTo });
  }

  /** Returns whether there is an analysis. */
  async load() {
    const { record, frames, url } = this.timeline;
    if (!this.section || record.status !== "finished" || frames.length === 0) return false;
    const output = this.section.querySelector("div");
    this.section.hidden = false;
    output.replaceChildren(html("p", { class: "muted" }, "The engine is looking at this match…"));
    try {
      const { turns, seats } = await call("GET", `${url}/analysis`);
      this.#turns = turns;
      output.replaceChildren(this.#graph(), ...seats.map((judged, seat) => this.#summary(judged, seat)));
      return true;
    } catch (error) {
      // A 409 is not a failure: the match is not analysed while it still has hidden information.
      output.replaceChildren(error.status === 409 ? html("p", { class: "muted" }, `Not yet: ${error.message}.`) : errorLine(error));
      return false;
    }
  }

  mistake(turn) {
    const judged = this.#turns[turn];
    const grade = judged?.better && GRADES.find(({ minLoss }) => judged.loss >= minLoss);
    return grade ? { ...judged, ...grade } : undefined;
  }

  /** Marks the turn that is shown. */
  moveCursor() {
    for (const end of ["x1", "x2"]) this.#cursor?.setAttribute(end, this.timeline.at);
  }

  #graph() {
    const width = this.#turns.length;
    const y = ({ win_chance }) => (100 - 100 * win_chance).toFixed(1);
    const dot = (judged) => ["outline", "mistake"].map((kind) => svg("line", { class: kind, x1: judged.turn + 1, x2: judged.turn + 1, y1: y(judged), y2: y(judged) }));
    this.#cursor = svg("line", { class: "cursor", y2: 100 });
    const graph = svg("svg", { class: "chances", viewBox: `0 0 ${width} 100`, preserveAspectRatio: "none", role: "img", "aria-label": `Winning chances of ${this.timeline.record.players[0]}, by turn` },
      svg("polygon", { points: `0,100 0,50 ${this.#turns.map((judged) => `${judged.turn + 1},${y(judged)}`).join(" ")} ${width},100` }),
      svg("line", { x2: width, y1: 50, y2: 50 }),
      this.#turns.filter(({ turn }) => this.mistake(turn)).flatMap(dot),
      this.#cursor);
    graph.addEventListener("click", (event) => {
      const box = graph.getBoundingClientRect();
      this.goTo(Math.round(((event.clientX - box.left) / box.width) * width));
    });
    return graph;
  }

  #summary({ loss, luck, decisions }, seat) {
    const { record, frames } = this.timeline;
    const own = frames.filter((frame) => frame.seat === seat).map((frame) => this.mistake(frame.turn));
    const times = (grade) => own.filter((mistake) => mistake?.grade === grade).length;
    const parts = [
      `${loss.toFixed(2)} points given away in ${pluralised(decisions, "decision")}`,
      pluralised(times("Blunder"), "blunder"),
      pluralised(times("Mistake"), "mistake"),
      pluralised(times("Inaccuracy"), "inaccuracy", "inaccuracies"),
      ...(frames[0].dice ? [`luck ${luck > 0 ? "+" : ""}${luck.toFixed(2)}`] : []),
    ];
    return html("p", {}, html("strong", {}, record.players[seat]), " ", html("span", { class: "muted" }, parts.join(" · ")));
  }
}
