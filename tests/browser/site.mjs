// What the browser tests are written with. `tests/it/browser.rs` starts each with a server of its own.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";

// Unlike `import`, this also looks in NODE_PATH.
const { chromium } = createRequire(import.meta.url)("playwright-core");

const { SERVER, ADMIN_TOKEN, CHROMIUM, PATH, INPUT } = process.env;
/** Then every page is on a phone, and whatever a script clicks is tapped. */
const isByTouch = INPUT === "touch";
export const PASSWORD = "correct horse battery";
/** Generous, because it is reached only when a test fails. */
const PATIENCE_MS = 120_000;

const complaints = [];
const allowedStatuses = new Set();
const allowedOrigins = new Set([SERVER]);
let browser;
let hasRestarted = false;

export async function api(method, path, body, token = ADMIN_TOKEN) {
  const headers = { authorization: `Bearer ${token}`, connection: "close" };
  const response = await fetch(`${SERVER}/api/v1${path}`, { method, headers, body: body && JSON.stringify(body) });
  assert.ok(response.ok, `${method} ${path}: ${await response.clone().text()}`);
  return response.status === 204 ? null : response.json();
}

export const PHONE = { viewport: { width: 375, height: 720 }, hasTouch: true, isMobile: true };

let nativeClick;

/** Playwright clicks as soon as an element is there, which can be before the script that listens for it has arrived. */
function clickOnLoadedPages(locator) {
  nativeClick ??= isByTouch ? locator.tap : locator.click;
  locator.click = async function click(options) {
    await this.waitFor();
    await this.page().waitForLoadState();
    return nativeClick.call(this, options);
  };
}

/** A page in a browser profile of its own. `device` is options for Playwright, such as `PHONE`. */
export async function stranger(device = {}) {
  const context = await browser.newContext({ baseURL: SERVER, reducedMotion: "reduce", permissions: ["clipboard-read", "clipboard-write"], ...(isByTouch && PHONE), ...device });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  clickOnLoadedPages(Object.getPrototypeOf(page.locator("html")));
  page.on("pageerror", (error) => complaints.push(error.stack));
  page.on("console", (message) => {
    const isFromRestart = hasRestarted && /net::ERR_(CONNECTION|INCOMPLETE|EMPTY)/.test(message.text());
    const isAllowed = allowedStatuses.has(Number(message.text().match(/responded with a status of (\d+)/)?.[1]));
    if (message.type() === "error" && !isFromRestart && !isAllowed) complaints.push(`${message.text()} (${message.location().url})`);
  });
  page.on("request", (request) => [...allowedOrigins].some((origin) => request.url().startsWith(origin)) || complaints.push(`loaded ${request.url()}`));
  page.on("dialog", (dialog) => {
    page.lastQuestion = dialog.message();
    return dialog.accept();
  });
  return page;
}

/** A page of a new user who is logged in, and their token. */
export async function person(name, device) {
  const [page, { token }] = await Promise.all([stranger(device), api("POST", "/users", { name, password: PASSWORD })]);
  await page.context().addCookies([{ name: "botyard_session", value: token, url: SERVER }]);
  return Object.assign(page, { token });
}

/** A browser logs each refused request as an error. From now on, those with this status are expected. */
export const allowRefusal = (status) => allowedStatuses.add(status);

/** A page may load nothing from elsewhere, except from the servers that a test has started and named here. */
export const allowOrigin = (origin) => allowedOrigins.add(origin);

/** Analysis is slow in a debug build, so tests that are not about it leave the request unanswered. */
export const skipAnalysis = (page) => page.route("**/analysis", () => {});

export async function restartServer() {
  hasRestarted = true;
  console.log("restart");
  await once(process.stdin, "data");
  process.stdin.destroy();
}

export const press = (page, name) => page.getByRole("button", { name, exact: true }).first().click();

export const spot = (page, name) => page.locator(`.spot[data-spot="${name}"]`);

export async function drag(page, from, to) {
  if (!isByTouch) return spot(page, from).dragTo(spot(page, to));
  await spot(page, from).scrollIntoViewIfNeeded();
  const devtools = await page.context().newCDPSession(page);
  for (const [type, name] of [["touchStart", from], ["touchMove", to]]) {
    const { x, y, width, height } = await spot(page, name).boundingBox();
    await devtools.send("Input.dispatchTouchEvent", { type, touchPoints: [{ x: x + width / 2, y: y + height / 2 }] });
  }
  return devtools.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
}

/** Waits for text that is on the screen. A table has some of its cells twice, of which one is hidden. */
export const sees = (page, text) => page.getByText(text).filter({ visible: true }).first().waitFor();

/** Starts a match in which the page's user plays, and waits for their turn. Returns its id. */
export async function startMatch(page, form) {
  const { id } = await api("POST", "/matches", form, page.token);
  await page.goto(`/matches/${id}`);
  await ownTurn(page);
  return id;
}

export async function typeMove(page, text) {
  await ownTurn(page);
  await page.getByLabel("Type a move").fill(text);
  await page.getByLabel("Type a move").press("Enter");
}

/** The path of the tournament with this name. */
export const tournamentNamed = async (name) => `/tournaments/${(await api("GET", "/tournaments")).items.find((each) => each.name === name).id}`;

export const ownTurn = (page) => page.locator(".own-turn.ready").waitFor();

export const shownTurns = (page, count) => page.locator(`.match[data-at="${count}"]`).waitFor();

export const matchPath = (page) => new URL(page.url()).pathname;

export async function clickMove(page, from, to) {
  await ownTurn(page);
  await spot(page, from).click();
  await spot(page, to).click();
}

/** Runs `story`, and fails on any error in a page's console. */
export async function test(story) {
  const onPath = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) => PATH.split(delimiter).map((folder) => join(folder, name)));
  const executablePath = CHROMIUM ?? onPath.find(existsSync);
  assert.ok(executablePath, "there is no chromium on the PATH: install it, or name it in CHROMIUM");
  browser = await chromium.launch({ executablePath, timeout: PATIENCE_MS, args: ["--disable-gpu", "--disable-quic"] });
  try {
    await story();
  } finally {
    await browser.close();
    if (complaints.length > 0) console.error(complaints.join("\n"));
  }
  assert.equal(complaints.length, 0, "a page's console has errors");
}
