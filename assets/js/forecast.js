// Shows what a tournament would cost as its form is filled in. The launch button is enabled only after that.

import { API, call } from "./api.js";
import { html, pluralised } from "./dom.js";
import { bodyOf, namesIn } from "./fields.js";
import { errorLine, labelOf } from "./messages.js";

const DEBOUNCE_MS = 350;

function duration(seconds) {
  const [size, unit] = [[86_400, "day"], [3600, "hour"], [60, "minute"]].find(([size]) => seconds >= 2 * size) ?? [1, "second"];
  return `about ${pluralised(Math.max(1, Math.round(seconds / size)), unit)}`;
}

function describe(forecast) {
  const rows = [
    ["Matches", forecast.matches.toLocaleString("en")],
    ["Time", duration(forecast.seconds)],
    ["Calls per bot", forecast.calls_per_bot === 0 ? "none" : `up to ${forecast.calls_per_bot.toLocaleString("en")}`],
    ...(forecast.cpu_seconds === undefined ? [] : [["CPU time of uploaded bots", duration(forecast.cpu_seconds)]]),
    ["Tells apart", forecast.resolvable_elo === null ? "too few matches" : `gaps of ${Math.round(forecast.resolvable_elo)} Elo`],
  ];
  return [
    ...forecast.warnings.map((warning) => html("p", { class: "note" }, warning)),
    html("dl", { class: "spread" }, rows.flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)])),
    html("small", {}, `For ${pluralised(forecast.entrants, "bot")}. `, forecast.rated ? "It is rated." : `It is unrated: ${forecast.unrated_reason}.`),
  ];
}

export function mount(output) {
  const form = output.closest("form");
  const advice = [...output.children];
  const { bots, entrants, launch } = form.elements;
  let timer;

  async function update(ownTimer) {
    const invalid = form.querySelector(":is(input, textarea):invalid");
    if (invalid) return output.replaceChildren(errorLine(new Error(`${labelOf(invalid)}: ${invalid.validationMessage}`)));
    const body = bodyOf(form);
    if ((body.bots?.length ?? 0) < 2 && !body.closes_at) return output.replaceChildren(...advice);
    const query = body.closes_at ? `?entrants=${Math.max(body.bots?.length ?? 0, Number(entrants.value || entrants.placeholder))}` : "";
    const answer = await call("POST", `${API}/forecasts${query}`, body).catch((error) => error);
    if (ownTimer !== timer || form.hasAttribute("aria-busy")) return;
    launch.disabled = answer instanceof Error;
    output.replaceChildren(...(launch.disabled ? [errorLine(answer, form)] : describe(answer)));
  }

  function changed() {
    launch.disabled = true;
    clearTimeout(timer);
    timer = setTimeout(() => update(timer), DEBOUNCE_MS);
  }

  form.addEventListener("input", changed);
  // The game has been changed.
  document.addEventListener("refreshed", changed);
  // The person may be back from logging in again.
  window.addEventListener("focus", () => launch.disabled && changed());
  form.addEventListener("click", ({ target }) => {
    if (!target.dataset.add) return;
    bots.value = [...new Set([...namesIn(bots.value), target.dataset.add])].join("\n");
    changed();
  });
  changed();
}
