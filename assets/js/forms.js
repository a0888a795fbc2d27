// Sends each `form[data-api]` to the API as JSON. `src/web/parts/form.rs` writes those forms.

import * as answers from "./answers.js";
import { call } from "./api.js";
import { errorLine } from "./dom.js";

/** Lines of `Name: value` as an object. */
function parseHeaders(text) {
  const lines = text.split("\n").filter((line) => line.trim());
  return Object.fromEntries(lines.map((line, index) => {
    const colon = line.indexOf(":");
    if (colon < 0) throw new Error(`Header ${index + 1} has no colon: write it as Name: value.`);
    return [line.slice(0, colon).trim().toLowerCase(), line.slice(colon + 1).trim()];
  }));
}

/** The headers in a text area, with `null` for each one that the user deleted. */
function headersPatch(control) {
  const removed = Object.keys(parseHeaders(control.defaultValue)).map((name) => [name, null]);
  return { ...Object.fromEntries(removed), ...parseHeaders(control.value) };
}

function valueOf(control) {
  if (control.dataset.type === "headers") return headersPatch(control);
  if (control.dataset.type === "item") return new FormData(control.form).getAll(control.name);
  if (control.type === "checkbox") return control.checked;
  if (control.dataset.type === "verbatim") return control.value;
  const text = control.type === "password" ? control.value : control.value.trim();
  if (text === "") return { null: null, list: [] }[control.dataset.empty];
  switch (control.dataset.type ?? control.type) {
    case "number":
      return Number(text);
    case "list":
      return text.split(/\s+/);
    case "datetime-local":
      return new Date(text).toISOString();
    default:
      return text;
  }
}

/** Fields under `data-optional` are sent only if they were changed, so that the server's defaults apply. */
function isUnchangedOptional(control) {
  return control.closest("[data-optional]") && control.value === control.defaultValue && control.type !== "checkbox";
}

export function bodyOf(form) {
  const file = form.querySelector("[data-is-body]");
  if (file) return file.files[0];
  const body = JSON.parse(form.dataset.body ?? "{}");
  for (const control of form.querySelectorAll(":is(input, select, textarea)[name]")) {
    const value = valueOf(control);
    if (value === undefined || isUnchangedOptional(control)) continue;
    const keys = control.name.split(".");
    const last = keys.pop();
    keys.reduce((object, key) => (object[key] ??= {}), body)[last] = value;
  }
  return "opponent" in body ? withPlayers(body) : body;
}

/** Turns the challenge form's `opponent` and `seat` into the list of players that the API takes. */
function withPlayers({ opponent, seat = Math.round(Math.random()), ...rest }) {
  return { ...rest, players: seat === 0 ? ["me", opponent] : [opponent, "me"] };
}

/** A form's second button may go to another route, with another renderer. */
async function send(form, submitter) {
  const { method, api, then, show, ask } = { ...form.dataset, ...submitter?.dataset };
  if (form.hasAttribute("aria-busy") || (ask && !confirm(ask))) return;
  const [output, button] = [form.querySelector(".answer"), submitter ?? form.querySelector("button:not([type])")];
  output.replaceChildren();
  form.setAttribute("aria-busy", "true");
  if (button) button.disabled = true;
  try {
    const answer = await call(method, api, method === "DELETE" && !form.querySelector("[name]") ? undefined : bodyOf(form));
    if (show) output.replaceChildren(...answers[show](answer, form));
    else if (then) location.assign(then.replace(/\{(\w+)\}/g, (_, key) => encodeURIComponent(answer[key])));
    else location.reload();
  } catch (error) {
    output.replaceChildren(errorLine(error));
  } finally {
    form.removeAttribute("aria-busy");
    if (button) button.disabled = false;
  }
}

async function copy(button) {
  // The clipboard is not available to pages served over plain HTTP.
  const copied = await navigator.clipboard?.writeText(button.dataset.copy).then(() => true, () => false);
  if (!copied) return void prompt("Copy this:", button.dataset.copy);
  button.dataset.label ??= button.textContent;
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = button.dataset.label), 1500);
}

/** Fills a text area from a chosen file, or from the text that an option carries. */
async function fill(control) {
  const area = control.form.elements[control.dataset.fills];
  const text = control.files ? control.files[0] && (await readText(control.files[0])) : control.selectedOptions[0].dataset.text;
  const wasEdited = area.value.trim() !== "" && area.value !== area.dataset.filled;
  if (text !== undefined && (!wasEdited || confirm("Replace what you have written?"))) {
    area.value = text;
    area.dataset.filled = area.value;
  }
  // So that the same file can be opened again after it has changed.
  if (control.files) control.value = "";
}

/** Unlike `file.text()`, a reader follows a byte-order mark. */
function readText(file) {
  return new Promise((resolve) => Object.assign(new FileReader(), { onload: ({ target }) => resolve(target.result) }).readAsText(file));
}

document.addEventListener("change", ({ target }) => target.dataset.fills && fill(target));

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.api) return;
  event.preventDefault();
  send(event.target, event.submitter);
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-copy]");
  if (button) copy(button);
});
