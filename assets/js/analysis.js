// The engine's view of a finished match: the graph of winning chances, and the mistakes.

import { call } from "./api.js";
import { counted, errorLine, html, svg } from "./dom.js";

/** By the points that a move gave away, the worst first. */
const GRADES = [
  { least: 0.3, grade: "Blunder", sign: "??" },
  { least: 0.15, grade: "Mistake", sign: "?" },
  { least: 0.07, grade: "Inaccuracy", sign: "?!" },
];

export class Analysis {
  #turns = [];
  #cursor;

  constructor(section, timeline, goTo) {
    Object.assign(this, { section, timeline, goTo });
  }

  /** Gives whether there is an analysis. */
  async load() {
    const { record, frames, url } = this.timeline;
    if (record.status !== "finished" || frames.length === 0) return false;
    const output = this.section.querySelector("div");
    this.section.hidden = false;
    output.replaceChildren(html("p", { class: "muted" }, "The engine is looking at this match…"));
    try {
      const { turns, seats } = await call("GET", `${url}/analysis`);
      this.#turns = turns;
      output.replaceChildren(this.#graph(), ...seats.map((judged, seat) => this.#summary(judged, seat)));
      return true;
    } catch (error) {
      // A match that still keeps a secret is not analysed, and nothing has gone wrong.
      output.replaceChildren(error.status === 409 ? html("p", { class: "muted" }, `Not yet: ${error.message}.`) : errorLine(error));
      return false;
    }
  }

  mistake(turn) {
    const judged = this.#turns[turn];
    const grade = judged?.better && GRADES.find(({ least }) => judged.loss >= least);
    return grade ? { ...judged, ...grade } : undefined;
  }

  /** Marks the turn that is shown. */
  point() {
    for (const end of ["x1", "x2"]) this.#cursor?.setAttribute(end, this.timeline.at);
  }

  #graph() {
    const width = this.#turns.length;
    const y = ({ win_chance }) => (100 - 100 * win_chance).toFixed(1);
    const dot = (judged) => svg("line", { class: "mistake", x1: judged.turn + 1, x2: judged.turn + 1, y1: y(judged), y2: y(judged) });
    this.#cursor = svg("line", { class: "cursor", y2: 100 });
    const graph = svg("svg", { class: "chances", viewBox: `0 0 ${width} 100`, preserveAspectRatio: "none", role: "img", "aria-label": "White's winning chances by turn" },
      svg("polygon", { points: `0,100 0,50 ${this.#turns.map((judged) => `${judged.turn + 1},${y(judged)}`).join(" ")} ${width},100` }),
      svg("line", { x2: width, y1: 50, y2: 50 }),
      this.#turns.filter(({ turn }) => this.mistake(turn)).map(dot),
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
      `${loss.toFixed(2)} points given away in ${counted(decisions, "decision")}`,
      counted(times("Blunder"), "blunder"),
      counted(times("Mistake"), "mistake"),
      counted(times("Inaccuracy"), "inaccuracy", "inaccuracies"),
      ...(frames[0].dice ? [`luck ${luck > 0 ? "+" : ""}${luck.toFixed(2)}`] : []),
    ];
    return html("p", {}, html("strong", {}, record.players[seat]), " ", html("span", { class: "muted" }, parts.join(" · ")));
  }
}
