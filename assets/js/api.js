// Calls of the API, on the word of the login cookie.

export const API = "/api/v1";

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }

  /** Whether the same call may succeed in a moment. */
  get isPassing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export async function call(method, url, body) {
  let response, text;
  try {
    const headers = { "X-Requested-With": "botyard", "Content-Type": "application/json" };
    response = await fetch(url, { method, headers, body: body && JSON.stringify(body) });
    text = await response.text();
  } catch {
    throw new Refusal(0, "The server cannot be reached.");
  }
  const answer = text && response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : null;
  if (!response.ok) throw new Refusal(response.status, answer?.detail ?? `The server answered ${response.status}.`);
  return answer;
}

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** For calls that are safe to repeat: it outlasts a lost connection or a restart. */
export async function insist(method, url, body) {
  for (let wait = 500; ; wait = Math.min(2 * wait, 5000)) {
    try {
      return await call(method, url, body);
    } catch (error) {
      if (!error.isPassing) throw error;
      await pause(wait);
    }
  }
}
