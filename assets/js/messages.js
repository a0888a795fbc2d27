// Puts the API's refusals into words for people: a field's label for its key, and local time for UTC.

import { html } from "./dom.js";
import { localTime } from "./times.js";

const KEY = /^([a-z_.]+)(?:\[\d+\])?: /;
const UTC_TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;

export const labelOf = (control) => control.closest("label")?.querySelector("span")?.firstChild.textContent;

/** The label of each field in `form`, by its key and by the last part of that. */
function labelsIn(form) {
  const controls = [...(form?.querySelectorAll("label [name]") ?? [])];
  return new Map(controls.flatMap((control) => [control.name.split(".").at(-1), control.name].map((key) => [key, labelOf(control)])));
}

function inPlainWords(message, form) {
  const labels = labelsIn(form);
  let [text, label] = [message, undefined];
  // A refusal begins with its key, or with a group's key and then a field's.
  for (let depth = 0, found; !label && (found = text.match(KEY)); depth++) {
    label = labels.get(found[1]);
    if (!label && depth > 0) break;
    text = text.slice(found[0].length);
  }
  text = text
    .replace(/^(?:invalid|unknown) (?:type|value)\b.*?, expected /, "give ")
    .replace(/, or null$/, ", or leave it empty")
    .replace(/: GET \/.*/, "")
    .replace(/ "[0-9a-f-]{36}"/, "")
    .replace("in a round_robin", "in a round robin")
    .replace(/, as `botyard [^`]*` does/, "")
    .replace(UTC_TIME, localTime)
    .replaceAll("daily_calls", "daily calls")
    .replace(/^[a-z]+_[a-z_]+(?= cannot be )/, (key) => labels.get(key) ?? key);
  return label ? `${label}: ${text}` : text;
}

/** `form` may be any part of the page. */
function wayToLogIn(form) {
  const href = `/login?next=${encodeURIComponent(location.pathname + location.search)}`;
  const hasTypedText = [...(form?.querySelectorAll("input, textarea") ?? [])].some((field) => field.value !== field.defaultValue && field.type !== "checkbox") || form?.querySelector(".once");
  return hasTypedText
    ? ["Your session has ended. ", html("a", { href, target: "_blank" }, "Log in"), " in a new tab and then try again here, so that what you typed is kept."]
    : ["Your session has ended. ", html("a", { href }, "Log in"), " to go on."];
}

/** Text and links that say what went wrong with a request from `form`, if there is one. */
export function explain(error, form) {
  if (error.status === 401) return wayToLogIn(form);
  return [error.status === undefined ? error.message : inPlainWords(error.message, form)];
}

/** A `conflict` is with how things stand, and not with what was typed. */
export const errorLine = (error, form) =>
  html("p", { class: [404, 409].includes(error.status) ? "error conflict" : "error", role: "alert" }, explain(error, form));
