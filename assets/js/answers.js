// Renders the API's responses under their forms. Each function returns a list of elements.

import { createBoard } from "./boards/index.js";
import { html, pluralised } from "./dom.js";
import { refresh } from "./live.js";

const success = (text) => html("p", { class: "success" }, text);

function shownOnce(what, value) {
  return [
    html("p", {}, `${what} is shown only this once:`),
    html("pre", { class: "once" }, value),
    html("button", { type: "button", class: "small", "data-copy": value }, "Copy"),
  ];
}

/** Refreshes the bot's state in the page's heading, and the elements with these ids. */
const refreshState = (...ids) => refresh(["bot-state", "not-playing", "pause-controls", ...ids], { always: true });

export function saved(_, form) {
  // Later changes are compared with the saved values.
  for (const control of form.querySelectorAll("input[type=number], textarea")) control.defaultValue = control.value;
  refreshState();
  return [success("Saved.")];
}

export function checked(report) {
  refreshState("limits");
  return check(report);
}

function check(report) {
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

export function registered(bot, form) {
  form.classList.add("done");
  return [
    html("h3", {}, `${bot.name} is registered`),
    ...check(bot.check),
    ...shownOnce("The secret that its requests are signed with", bot.secret),
    html("a", { class: "button primary", href: `/bots/${encodeURIComponent(bot.name)}` }, "Go to its page"),
  ];
}

export function version(added) {
  refreshState("limits");
  const idle = added.not_playing;
  if (!idle) return [success(`Version ${added.version} now plays.`), ...check(added.check)];
  const state = idle.ladder_only ? "is off the ladder" : "is not playing";
  const until = idle.until ? ` until ${new Date(idle.until).toLocaleString()}` : "";
  return [html("p", { class: "note" }, `Version ${added.version} was added, but ${state}${until}: ${idle.reason}.`), ...check(added.check)];
}

export const secret = (rotated) => shownOnce("The new secret", rotated.secret);

export function token(made, form) {
  form.reset();
  refresh(["tokens"], { always: true });
  return shownOnce("The token", made.token);
}

export function profile() {
  refresh(["visitor", "account-name"], { always: true });
  return [success("Saved.")];
}

export function password(_, form) {
  form.reset();
  refresh(["sessions", "tokens"], { always: true });
  return [success("The password is changed.")];
}

export function link(made) {
  const until = new Date(made.expires_at).toLocaleString();
  return [...shownOnce(`The link for ${made.user}`, made.link), html("small", {}, `It works once, until ${until}. Any earlier link has stopped working.`)];
}

export function newUser(made, form) {
  form.reset();
  refresh(["users"], { always: true });
  return link(made);
}

export function webhook(made, form) {
  form.reset();
  refresh(["webhooks"], { always: true });
  return [
    success("The webhook is added."),
    ...(made.format === "plain" ? shownOnce("The secret that its requests are signed with", made.secret) : []),
    html("a", { class: "button", href: `/account/webhooks/${made.id}` }, "Test it"),
  ];
}

export function tested({ error, http_status }) {
  refresh(["deliveries"], { always: true });
  return [error ? html("p", { class: "error", role: "alert" }, `The test failed: ${error}`) : success(`The test arrived, and was answered with ${http_status}.`)];
}

export function imported({ items, members, corrected_rows, ignored_columns }, form) {
  form.reset();
  refresh(["summary", "members"], { always: true });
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

export function resent({ index, note, log, latency_ms, fault }) {
  const lines = fault ? faultLines(fault) : [success(`It answered index ${index} in ${latency_ms} ms.${note ? ` Note: ${note}` : ""}`)];
  return log ? [...lines, html("pre", {}, log)] : lines;
}

function findings({ matches, length, branching, first_seat_score, warnings, picture }) {
  const board = html("div", { class: "board preview" });
  if (picture) createBoard("picture", board).then((created) => created.show(picture));
  const spread = ({ least, mean, most }) => `${mean.toFixed(1)} (${least} to ${most})`;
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
  refresh(["games"], { always: true });
  const verdict = is_new ? `${title} is at version ${script.version}.` : `The script has not changed, so ${title} stays at version ${script.version}.`;
  return [success(verdict), ...findings(check), html("a", { class: "button", href: `/play/${name}` }, "Play it")];
}
