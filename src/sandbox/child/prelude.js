// The part of the web's API that a bot can use, and the adapter from its exports to botyard's lines.
// The value of this script is a function, which `javascript.rs` calls with the few things that need the host.

(host) => {
  const { parse, stringify } = JSON;
  const MOST_DEPTH = 4;

  /** A value as `console.log` shows it. */
  function show(value, depth = 0) {
    if (typeof value === "string") return depth === 0 ? value : stringify(value);
    if (typeof value === "function") return `[Function ${value.name}]`;
    if (typeof value === "bigint") return `${value}n`;
    if (typeof value !== "object" || value === null || value instanceof Date || value instanceof RegExp) return String(value);
    if (value instanceof Error) return [value, ...String(value.stack ?? "").split("\n").filter((frame) => frame && !frame.includes("<botyard>"))].join("\n");
    if (depth > MOST_DEPTH) return "…";
    const inner = (item) => show(item, depth + 1);
    if (value instanceof Map) return `Map {${Array.from(value, (pair) => pair.map(inner).join(" => ")).join(", ")}}`;
    if (value instanceof Set) return `Set {${Array.from(value, inner).join(", ")}}`;
    if (Array.isArray(value) || ArrayBuffer.isView(value)) return `[${Array.from(value, inner).join(", ")}]`;
    return `{${Object.entries(value).map(([key, item]) => `${key}: ${inner(item)}`).join(", ")}}`;
  }

  function log(first = "", ...rest) {
    const fill = (mark) => (mark === "%%" ? "%" : rest.length > 0 ? show(rest.shift()) : mark);
    const start = typeof first === "string" && rest.length > 0 ? first.replace(/%[sdifoO%]/g, fill) : show(first);
    host.print(`${[start, ...rest.map((value) => show(value))].join(" ")}\n`.toWellFormed());
  }

  const timers = new Map();
  const console = {
    ...Object.fromEntries(["log", "info", "debug", "warn", "error", "dir", "table", "trace"].map((name) => [name, log])),
    assert: (holds, ...values) => void (holds || log("Assertion failed:", ...values)),
    time: (label = "default") => void timers.set(label, host.cpuMs()),
    timeEnd: (label = "default") => log(`${label}: ${(host.cpuMs() - timers.get(label)).toFixed(1)} ms`),
  };

  const bytesOf = (data) => (ArrayBuffer.isView(data) ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : new Uint8Array(data));

  class TextEncoder {
    encoding = "utf-8";
    encode(text = "") {
      return host.encode(String(text).toWellFormed());
    }
  }

  class TextDecoder {
    encoding = "utf-8";
    constructor(label = "utf-8") {
      if (!/^utf-?8$/i.test(label)) throw new RangeError(`only UTF-8 can be decoded, not ${label}`);
    }
    decode(data = []) {
      return host.decode(Array.from(bytesOf(data)));
    }
  }

  class Headers extends Map {
    constructor(given = {}) {
      super();
      for (const [name, value] of Symbol.iterator in given ? given : Object.entries(given)) this.append(name, value);
    }
    get(name) {
      return super.get(name.toLowerCase()) ?? null;
    }
    has(name) {
      return super.has(name.toLowerCase());
    }
    set(name, value) {
      super.set(name.toLowerCase(), String(value));
    }
    append(name, value) {
      this.set(name, this.has(name) ? `${this.get(name)}, ${value}` : value);
    }
    delete(name) {
      super.delete(name.toLowerCase());
    }
  }

  class Body {
    #text;
    #headers;
    constructor(body, headers) {
      this.#text = body instanceof ArrayBuffer || ArrayBuffer.isView(body) ? new TextDecoder().decode(body) : String(body ?? "");
      this.#headers = headers;
    }
    /** Most bots never look at the headers, so they are made on first use. */
    get headers() {
      return this.#headers instanceof Headers ? this.#headers : (this.#headers = new Headers(this.#headers));
    }
    async text() {
      return this.#text;
    }
    async json() {
      return parse(this.#text);
    }
    async bytes() {
      return new TextEncoder().encode(this.#text);
    }
    async arrayBuffer() {
      return (await this.bytes()).buffer;
    }
    clone() {
      return Object.assign(Reflect.construct(Body, [this.#text, new Headers(this.headers)], this.constructor), this);
    }
  }

  class Request extends Body {
    constructor(url, { method = "GET", headers, body } = {}) {
      super(body, headers);
      this.url = String(url);
      this.method = method.toUpperCase();
    }
  }

  const JSON_TYPE = { "content-type": "application/json" };

  class Response extends Body {
    constructor(body, { status = 200, statusText = "", headers } = {}) {
      super(body, headers);
      this.status = status;
      this.statusText = statusText;
      this.ok = status >= 200 && status < 300;
    }
    static json(value, options) {
      return new Response(stringify(value), { headers: JSON_TYPE, ...options });
    }
  }

  function clone(value, seen) {
    if (typeof value === "function" || typeof value === "symbol") throw new TypeError(`a ${typeof value} cannot be cloned`);
    if (typeof value !== "object" || value === null) return value;
    if (seen.has(value)) return seen.get(value);
    const copy = emptyCopy(value, seen);
    seen.set(value, copy);
    if (Array.isArray(value)) for (let index = 0; index < value.length; index++) copy[index] = clone(value[index], seen);
    else if (value instanceof Map) for (const [key, item] of value) copy.set(clone(key, seen), clone(item, seen));
    else if (value instanceof Set) for (const item of value) copy.add(clone(item, seen));
    else if (!ArrayBuffer.isView(value)) for (const key of Object.keys(value)) copy[key] = clone(value[key], seen);
    return copy;
  }

  /** A copy that still lacks the values which `value` refers to. */
  function emptyCopy(value, seen) {
    if (Array.isArray(value)) return [];
    if (value instanceof Map) return new Map();
    if (value instanceof Set) return new Set();
    if (value instanceof ArrayBuffer) return value.slice(0);
    if (ArrayBuffer.isView(value)) return new value.constructor(clone(value.buffer, seen), value.byteOffset, value.length ?? value.byteLength);
    if (value instanceof Date || value instanceof RegExp) return new value.constructor(value);
    return value instanceof Error ? new Error(value.message) : {};
  }

  const structuredClone = (value) => clone(value, new Map());
  Object.assign(globalThis, { console, Headers, Request, Response, TextEncoder, TextDecoder, structuredClone, self: globalThis });
  Object.defineProperty(globalThis, "performance", { value: { now: host.cpuMs }, writable: true });
  Math.random = host.random;

  const fault = (kind, detail, traceback) => `fault ${stringify({ kind, detail, traceback: traceback?.slice(0, 4000).toWellFormed() })}`;
  const asJson = (_key, value) => (typeof value === "bigint" ? Number(value) : Number.isNaN(value) ? "NaN" : value);

  const fromFunction = (chooseMove) => async (text) => {
    const result = await chooseMove(parse(text));
    if (Number.isInteger(result)) return `reply {"index":${result}}`;
    if (result == null) return fault("no_index", `chooseMove returned ${result}: return the position of a move in steps`);
    return `reply ${stringify(typeof result === "object" && !Array.isArray(result) ? result : { index: result }, asJson)}`;
  };

  const context = { waitUntil() {}, passThroughOnException() {} };
  const fromWorker = (worker) => async (body) => {
    const response = await worker.fetch(new Request("https://bot.invalid/", { method: "POST", headers: JSON_TYPE, body }), {}, context);
    if (!(response instanceof Response)) return fault("no_index", "fetch did not return a Response");
    const text = await response.text();
    if (!response.ok) return fault("http_status", `the bot answered ${response.status}`, text);
    return `reply ${text.replaceAll("\n", " ").toWellFormed()}`;
  };

  return (bot, file) => {
    if (typeof bot.chooseMove === "function") return fromFunction(bot.chooseMove);
    if (typeof bot.default?.fetch === "function") return fromWorker(bot.default);
    throw `${file} exports neither a function chooseMove(request) nor a Worker's default { fetch }`;
  };
};
