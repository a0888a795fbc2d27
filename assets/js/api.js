// API calls, authenticated by the login cookie.

export const API = "/api/v1";

export class ApiError extends Error {
  /** `fault` is there for code that failed its check. */
  constructor(status, detail, fault) {
    super(detail);
    this.status = status;
    this.fault = fault;
  }

  /** Whether the same call may succeed if it is retried. */
  get isTransient() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** A file is sent as it is, and any other body as JSON. */
export async function call(method, url, body) {
  let response, text;
  try {
    const headers = { "X-Requested-With": "botyard", "Content-Type": "application/json" };
    response = await fetch(url, { method, headers, body: body instanceof Blob ? body : body && JSON.stringify(body) });
    text = await response.text();
  } catch {
    throw new ApiError(0, "The server cannot be reached.");
  }
  const answer = text && response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : null;
  if (!response.ok) throw new ApiError(response.status, answer?.detail ?? `The server answered ${response.status}.`, answer?.fault);
  return answer;
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Retries through a lost connection or a server restart. Use it only for calls that are safe to repeat. */
export async function callWithRetry(method, url, body) {
  for (let wait = 500; ; wait = Math.min(2 * wait, 5000)) {
    try {
      return await call(method, url, body);
    } catch (error) {
      if (!error.isTransient) throw error;
      await sleep(wait);
    }
  }
}
