// Shows what a tournament would cost as its form is filled in. It can be launched only once that is shown.

import { API, call } from "./api.js";
import { counted, errorLine, html } from "./dom.js";
import { bodyOf } from "./forms.js";

const TYPING_MS = 350;

function duration(seconds) {
  const [size, unit] = [[86_400, "day"], [3600, "hour"], [60, "minute"]].find(([size]) => seconds >= 2 * size) ?? [1, "second"];
  return `about ${counted(Math.max(1, Math.round(seconds / size)), unit)}`;
}

function describe(forecast) {
  const rows = [
    ["Matches", forecast.matches.toLocaleString("en")],
    ["Time", duration(forecast.seconds)],
    ["Calls per bot", forecast.calls_per_bot === 0 ? "none" : `up to ${forecast.calls_per_bot.toLocaleString("en")}`],
    ["Tells apart", forecast.resolvable_elo === null ? "too few matches" : `gaps of ${Math.round(forecast.resolvable_elo)} Elo`],
  ];
  return [
    html("dl", { class: "spread" }, rows.flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)])),
    html("small", {}, `For ${counted(forecast.entrants, "bot")}. `, forecast.rated ? "It is rated." : `It is unrated: ${forecast.unrated_reason}.`),
  ];
}

export function mount(root) {
  const form = root.querySelector("form");
  const output = root.querySelector(".forecast div");
  const advice = [...output.children];
  const { bots, entrants, launch } = form.elements;
  let timer;
  // With no room beside the form, the cost still comes before the button.
  if (matchMedia("(max-width: 860px)").matches) launch.before(output.parentElement);

  async function ask(asked) {
    const body = bodyOf(form);
    if ((body.bots?.length ?? 0) < 2 && !body.closes_at) return output.replaceChildren(...advice);
    const field = body.closes_at ? `?entrants=${Math.max(body.bots?.length ?? 0, Number(entrants.value || entrants.placeholder))}` : "";
    const answer = await call("POST", `${API}/forecasts${field}`, body).catch((error) => error);
    if (asked !== timer) return;
    launch.disabled = answer instanceof Error;
    output.replaceChildren(...(launch.disabled ? [errorLine(answer)] : describe(answer)));
  }

  function changed() {
    launch.disabled = true;
    clearTimeout(timer);
    timer = setTimeout(() => ask(timer), TYPING_MS);
  }

  form.addEventListener("input", changed);
  form.addEventListener("click", ({ target }) => {
    if (!target.dataset.add) return;
    bots.value = [...new Set([...(bots.value.match(/\S+/g) ?? []), target.dataset.add])].join("\n");
    changed();
  });
  changed();
}
