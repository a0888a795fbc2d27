// Runs before a game's script. It takes away whatever could make a match replay differently, and gives botyard the
// helpers that it checks a script with.

(print) => {
  const refuse = (message) =>
    function () {
      throw new Error(message);
    };
  Math.random = refuse("a game has no Math.random: let status return {chance: [[outcome, weight], …]}");
  globalThis.Date = refuse("a game has no clock");
  Date.now = Date;
  for (const name of ["performance", "WeakRef", "FinalizationRegistry", "Atomics", "queueMicrotask"]) delete globalThis[name];

  const { parse, stringify } = JSON;
  const log = (...values) => print(values.map((value) => (typeof value === "string" ? value : stringify(value))).join(" "));
  globalThis.console = { log, info: log, warn: log, error: log, debug: log };
  globalThis.structuredClone = (value) => (typeof value === "object" ? parse(stringify(value)) : value);

  /** Says what in `value` would not survive being stored as JSON, if anything. */
  function findNonJson(value) {
    if (typeof value === "number") return Number.isFinite(value) ? undefined : ` is ${value}`;
    if (value === null || typeof value === "string" || typeof value === "boolean") return undefined;
    if (typeof value !== "object") return value === undefined ? " is undefined" : ` is a ${typeof value}`;
    const isList = Array.isArray(value);
    if (!isList && ![Object.prototype, null].includes(Object.getPrototypeOf(value))) return ` is a ${value.constructor?.name}`;
    for (const key of isList ? value.keys() : Object.keys(value)) {
      // JSON leaves an undefined property out, which reads the same afterwards.
      const found = isList || value[key] !== undefined ? findNonJson(value[key]) : undefined;
      if (found) return (isList ? `[${key}]` : `.${key}`) + found;
    }
    return undefined;
  }

  function freeze(value) {
    if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(freeze);
    return value;
  }

  return { findNonJson, freeze };
};
