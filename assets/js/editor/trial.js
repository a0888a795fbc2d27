// Shows the matches of a trial: their results, a replay of one, and what the bot printed on each of its turns.

import { html, pluralised } from "../dom.js";
import { Stage } from "../stage.js";
import { Timeline } from "../timeline.js";

function verdict({ seat, result, fault }) {
  if (fault) return "Failed";
  if (!result) return "Unfinished";
  if (result.winner === null) return "Drawn";
  return result.winner === seat ? "Won" : "Lost";
}

function summary({ opponent, matches }) {
  const count = (word) => matches.filter((match) => verdict(match) === word).length;
  const times = matches.flatMap(({ seat, turns }) => turns.filter((turn) => turn.seat === seat).map((turn) => turn.latency_ms ?? 0));
  const slowest = times.length > 0 ? `Its slowest move took ${Math.max(...times)} ms of CPU time.` : "It had not made a move by then.";
  const finished = matches.length - count("Unfinished");
  const score = `It won ${count("Won")} of ${finished} against ${opponent}, without a fault.`;
  if (count("Failed") > 0) return html("p", { class: "error" }, `The bot failed in ${count("Failed")} of ${pluralised(matches.length, "match", "matches")}.`);
  if (count("Unfinished") > 0) return html("p", { class: "note" }, `A trial stops after 20 s. ${finished > 0 ? score : ""} ${slowest}`);
  return html("p", { class: "success" }, `${score} ${slowest}`);
}

const plate = (seat, name) => html("div", { class: "plate", "data-seat": seat }, html("span", { class: "disc" }), html("span", { class: "name" }, name), html("span", { class: "tally" }));

function logOf(match, timeline) {
  const entries = match.turns.filter((turn) => turn.log || turn.note || turn.fault).map(({ turn, log, note, fault }) => {
    const link = html("button", { type: "button", class: "small" }, `Turn ${turn}`);
    link.addEventListener("click", () => timeline.seek(turn + 1));
    return html("li", { "data-turn": turn, class: fault ? "failed" : "" }, link, html("pre", {}, [log, note && `Note: ${note}`, fault && match.fault.detail].filter(Boolean).join("\n")));
  });
  return entries.length > 0 ? html("ol", { class: "log", "aria-label": "Log" }, entries) : html("small", {}, "The bot printed nothing in this match.");
}

export class TrialView {
  #timeline;
  #introduction;

  constructor(element) {
    this.element = element;
    this.#introduction = [...element.children];
  }

  /** For when the matches are no longer those of the code and the game that are shown. */
  clear() {
    this.#timeline?.close();
    this.element.replaceChildren(...this.#introduction);
  }

  /** `onMatch` is told of each match that is chosen. */
  async show(tried, board, onMatch) {
    const replay = html("div", { class: "replay" });
    const buttons = tried.matches.map((match, index) => html("button", { type: "button", class: "small" }, `${index + 1}: ${verdict(match)}`));
    const choose = (chosen) => {
      buttons.forEach((button, index) => button.setAttribute("aria-pressed", index === chosen));
      onMatch(tried.matches[chosen]);
      return this.#replay(replay, tried.matches[chosen], tried.opponent, board);
    };
    buttons.forEach((button, index) => button.addEventListener("click", () => choose(index)));
    this.element.replaceChildren(summary(tried), html("div", { class: "buttons" }, buttons), replay);
    await choose(Math.max(0, tried.matches.findIndex((match) => match.fault)));
  }

  async #replay(element, match, opponent, board) {
    this.#timeline?.close();
    const timeline = (this.#timeline = Timeline.of(match));
    const name = (seat) => (seat === match.seat ? "Your bot" : opponent);
    const scene = html("div", { class: "stage", "data-board": board }, plate(1, name(1)), html("div", { class: "board" }), plate(0, name(0)));
    const slider = html("input", { type: "range", min: 0, max: match.turns.length, "aria-label": "Turn" });
    const [back, play, forward] = [["←", "Previous turn"], ["", "Play or pause"], ["→", "Next turn"]].map(([text, label]) =>
      html("button", { type: "button", class: "small", "aria-label": label }, text));
    const log = logOf(match, timeline);
    element.replaceChildren(scene, html("div", { class: "controls" }, back, play, forward, slider), log);
    const stage = await Stage.load(scene, { board, timeline });
    if (match.seat === 1) stage.flip();

    slider.addEventListener("input", () => timeline.seek(Number(slider.value)));
    back.addEventListener("click", () => timeline.seek(timeline.at - 1));
    play.addEventListener("click", () => timeline.toggle());
    forward.addEventListener("click", () => timeline.seek(timeline.at + 1));
    timeline.addEventListener("change", () => {
      stage.showTurn();
      slider.value = element.dataset.at = timeline.at;
      play.textContent = timeline.playing ? "Pause" : "Play";
      for (const entry of log.querySelectorAll("li")) {
        if (entry.classList.toggle("current", Number(entry.dataset.turn) === timeline.at - 1)) log.scrollTop = entry.offsetTop;
      }
    });
    timeline.seek(match.fault ? match.turns.length : 0, true);
  }
}
