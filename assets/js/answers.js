// Renders the API's responses under their forms. Each function gets the response, the form and the request's body, and
// returns a list of elements.

import { createBoard } from "./boards/index.js";
import { copyText } from "./copy.js";
import { html, pluralised } from "./dom.js";
import { localTime } from "./times.js";

const success = (text) => html("p", { class: "success" }, text);

const copyable = (value, kind) => [html("pre", { class: kind }, value), html("button", { type: "button", class: "small", "data-copy": value }, "Copy")];

const shownOnce = (what, value) => [html("p", {}, `${what} is shown only this once:`), ...copyable(value, "once")];

/** It stays when the form is used again, since it cannot be had a second time. */
const kept = (...children) => [html("div", { class: "answer kept" }, ...children)];

export function checked(report) {
  if (!report) return [];
  const row = (trial) =>
    html("tr", {},
      html("td", { class: "wraps" }, trial.name, trial.fault && html("small", {}, trial.fault.detail), trial.log && html("pre", {}, trial.log)),
      html("td", { class: "right muted" }, `${trial.latency_ms} ms`),
      html("td", { class: "right" }, html("span", { class: trial.ok ? "tag active" : "tag fault" }, trial.ok ? "ok" : (trial.fault?.kind ?? "failed"))));
  return [
    report.ok ? success("The bot passed its check.") : html("p", { class: "error" }, "The bot failed its check."),
    html("div", { class: "scroll" }, html("table", {}, html("tbody", {}, report.checks.map(row)))),
    ...report.advice.map((advice) => html("p", { class: "note" }, advice)),
  ];
}

export function registered(bot) {
  return [
    html("h3", { class: "in-place-of-fields" }, `${bot.name} is registered`),
    ...checked(bot.check),
    ...shownOnce("The secret that its requests are signed with", bot.secret),
    html("a", { class: "button primary", href: `/bots/${encodeURIComponent(bot.name)}` }, "Go to its page"),
  ];
}

export function version(added) {
  const idle = added.not_playing;
  if (!idle) return [html("p", { class: "success said" }, `Version ${added.version} now plays.`), ...checked(added.check)];
  const state = idle.ladder_only ? "is off the ladder" : "is not playing";
  const until = idle.until ? ` until ${localTime(idle.until)}` : "";
  return [html("p", { class: "note said" }, `Version ${added.version} was added, but ${state}${until}: ${idle.reason}.`), ...checked(added.check)];
}

export const secret = (rotated) => shownOnce("The new secret", rotated.secret);

export function token(made, _, { label }) {
  const [block] = kept(shownOnce(`The token “${label}”`, made.token));
  // It goes when the token is revoked.
  document.addEventListener("refreshed", () => document.querySelector(`[data-api$="/tokens/${made.token_id}"]`) || block.remove());
  return [block];
}

export function link(made) {
  const terms = `It works once, until ${localTime(made.expires_at)}. Any earlier link for ${made.user} has stopped working.`;
  return [...shownOnce(`The link for ${made.user}`, made.link), html("small", {}, terms)];
}

export const newUser = (made) => kept(link(made));

export function webhook(made) {
  return kept(
    success(`The webhook to ${made.url} is added.`),
    made.format === "plain" && shownOnce("The secret that its requests are signed with", made.secret),
    html("a", { class: "button", href: `/account/webhooks/${made.id}` }, "Test it"),
  );
}

export function tested({ error, http_status }) {
  return [error ? html("p", { class: "error", role: "alert" }, `The test failed: ${error}`) : success(`The test arrived, and was answered with ${http_status}.`)];
}

export function imported({ items, members, corrected_rows, ignored_columns }, form) {
  return [
    success(`The file lists ${pluralised(items.length, "person", "people")}, and the contest now has ${pluralised(members, "member")}.`),
    ...(corrected_rows.length > 0 ? [html("p", { class: "note" }, `These rows changed the name, id or address of a member: ${corrected_rows.join(", ")}.`)] : []),
    ...(ignored_columns.length > 0 ? [html("p", { class: "note" }, `These headings are not known or not needed, so their columns were left out: ${ignored_columns.join(", ")}.`)] : []),
    html("a", { class: "button", href: form.dataset.api }, "Download the links"),
  ];
}

export function faultLines({ kind, detail, hint, body }) {
  return [html("p", { class: "error", role: "alert" }, `${kind}: ${detail}`, hint && `. ${hint}.`), ...(body ? [html("pre", {}, body)] : [])];
}

export async function curl({ curl: command, version: number }) {
  const terms = `It goes to the URL of version ${number}, and its signature is good for five minutes.`;
  return (await copyText(command)) ? [success(`Copied. ${terms}`)] : [html("p", {}, terms), ...copyable(command, "command")];
}

export function resent({ version: number, index, written, note, log, latency_ms, fault }) {
  const lines = fault ? faultLines(fault) : [success(`Version ${number} played ${written} (index ${index}) in ${latency_ms} ms.${note ? ` Note: ${note}` : ""}`)];
  return log ? [...lines, html("pre", {}, log)] : lines;
}

function findings({ matches, length, branching, first_seat_score, warnings, picture }) {
  const board = html("div", { class: "board preview" });
  if (picture) createBoard("picture", board).then((created) => created.show(picture));
  const spread = ({ min, mean, max }) => `${mean.toFixed(1)} (${min} to ${max})`;
  const figures = `In ${matches} matches of random play, a match had ${spread(length)} turns and a turn had ${spread(branching)} moves.`;
  return [html("p", {}, `${figures} The first seat scored ${Math.round(100 * first_seat_score)}%.`), ...warnings.map((warning) => html("p", { class: "note" }, `Warning: ${warning}.`)), ...(picture ? [board] : [])];
}

export function gameChecked({ problem, ...found }, form) {
  if (!problem) return [success(`${found.name} keeps its contract.`), ...findings(found)];
  const { function: name, line, source, message, given, printed } = problem;
  if (line) selectLine(form.elements.source, line);
  const place = [name, line && `line ${line}`].filter(Boolean).join(", ");
  const details = [source && `${line} | ${source}`, ...Object.entries(given).map(([key, value]) => `${key}: ${JSON.stringify(value)}`), printed && `printed: ${printed}`].filter(Boolean);
  return [html("p", { class: "error", role: "alert" }, place ? `${place}: ${message}` : message), ...(details.length > 0 ? [html("pre", {}, details.join("\n"))] : [])];
}

function selectLine(area, line) {
  const lines = area.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((length, text) => length + text.length + 1, 0);
  area.focus();
  area.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  area.scrollTop = (area.scrollHeight * line) / lines.length - area.clientHeight / 2;
}

export function gameAdded({ name, title, script, is_new, check }) {
  const verdict = is_new ? `${title} is at version ${script.version}.` : `The script has not changed, so ${title} stays at version ${script.version}.`;
  return [success(verdict), ...findings(check), html("a", { class: "button", href: `/play/${name}` }, "Play it")];
}
