// Reads a form's fields as the body of a request.

/** Names between spaces, commas or semicolons. A comma before `key=` belongs to a player's settings, as in `heuristic:head=2,block=3`. */
export const namesIn = (text) => text.split(/[\s;]+|,(?![^\s,;:]*=)/).filter(Boolean);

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
      return namesIn(text);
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
  for (const control of form.querySelectorAll(":is(input, select, textarea)[name]:enabled")) {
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
