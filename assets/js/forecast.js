// Shows what a tournament would cost as its form is filled in. The launch button is enabled only after that.

import { API, call } from "./api.js";
import { pluralised, errorLine, html } from "./dom.js";
import { bodyOf } from "./forms.js";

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
  const waiting = forecast.bots.filter((bot) => bot.waits_for_tomorrow).map(({ bot }) => bot).join(", ");
  return [
    ...(waiting ? [html("p", { class: "note" }, `It must wait for 00:00 UTC, since too few of today's calls or too little CPU time is left for ${waiting}.`)] : []),
    html("dl", { class: "spread" }, rows.flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)])),
    html("small", {}, `For ${pluralised(forecast.entrants, "bot")}. `, forecast.rated ? "It is rated." : `It is unrated: ${forecast.unrated_reason}.`),
  ];
}

export function mount(root) {
  const form = root.querySelector("form");
  const output = root.querySelector(".forecast div");
  const advice = [...output.children];
  const { bots, entrants, launch } = form.elements;
  let timer;
  // On a narrow screen the cost does not fit beside the form, so it goes above the button.
  if (matchMedia("(max-width: 860px)").matches) launch.before(output.parentElement);

  async function update(ownTimer) {
    const body = bodyOf(form);
    if ((body.bots?.length ?? 0) < 2 && !body.closes_at) return output.replaceChildren(...advice);
    const query = body.closes_at ? `?entrants=${Math.max(body.bots?.length ?? 0, Number(entrants.value || entrants.placeholder))}` : "";
    const answer = await call("POST", `${API}/forecasts${query}`, body).catch((error) => error);
    if (ownTimer !== timer) return;
    launch.disabled = answer instanceof Error;
    output.replaceChildren(...(launch.disabled ? [errorLine(answer)] : describe(answer)));
  }

  function changed() {
    launch.disabled = true;
    clearTimeout(timer);
    timer = setTimeout(() => update(timer), DEBOUNCE_MS);
  }

  form.addEventListener("input", changed);
  form.addEventListener("click", ({ target }) => {
    if (!target.dataset.add) return;
    bots.value = [...new Set([...(bots.value.match(/\S+/g) ?? []), target.dataset.add])].join("\n");
    changed();
  });
  changed();
}
