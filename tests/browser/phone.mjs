// On a phone nothing is missing, nothing is off the screen, and everything can be done by touch.

import assert from "node:assert/strict";

import { PHONE, api, person, sees, skipAnalysis, spot, startMatch, test, tournamentNamed } from "./site.mjs";

/** Figures and times are left out, since they can change between two looks at a page. */
const wordsInTables = async (page) => new Set((await page.locator("tbody, .call summary").allInnerTexts()).join(" ").replace(/just now|(s|min) ago/g, "").match(/\p{L}+/gu));

async function showsAllThatADesktopDoes(page, path) {
  await page.setViewportSize({ width: 1280, height: 720 });
  await page.goto(path);
  const onDesktop = await wordsInTables(page);
  await page.setViewportSize(PHONE.viewport);
  const onPhone = await wordsInTables(page);
  assert.ok(onDesktop.size > 0, path);
  assert.deepEqual([...onDesktop].filter((word) => !onPhone.has(word)), [], `words that ${path} hides`);
  // Only a crosstable or a bracket may scroll sideways.
  const tooWide = (parts) => parts.filter((part) => part.scrollWidth > part.clientWidth + 1).map((part) => part.innerText.slice(0, 60));
  assert.deepEqual(await page.locator("html, .scroll:not(:has(.cross)), td .name").evaluateAll(tooWide), [], `parts of ${path} that do not fit`);
}

/** A button that moved when the scripts arrived would lose a tap that was made just then. */
async function staysPutWhileScriptsArrive(page, path) {
  let deliverScripts;
  const arrival = new Promise((resolve) => (deliverScripts = resolve));
  await page.route("**/forms.js", (route) => arrival.then(() => route.continue()), { times: 1 });
  await page.goto(path, { waitUntil: "commit" });
  await page.waitForFunction(() => document.readyState === "interactive");
  const places = () => page.locator("footer, main button, main a").evaluateAll((parts) => parts.map((part) => {
    const { x, y } = part.getBoundingClientRect();
    return `${part.href ?? part.textContent} at ${Math.round(x)}, ${Math.round(y)}`;
  }));
  // A frame is drawn only once the scripts that hold up drawing have run.
  await page.evaluate(() => new Promise(requestAnimationFrame));
  const before = await places();
  deliverScripts();
  await page.waitForLoadState();
  await page.waitForFunction(() => !document.querySelector('[data-widget="still"]:empty'));
  assert.deepEqual(await places(), before, path);
}

async function isOnScreen(page, name) {
  const { y, height } = await page.getByRole("button", { name, exact: true }).boundingBox();
  return y >= 0 && y + height <= PHONE.viewport.height;
}

await test(async () => {
  const page = await person("ada", PHONE);
  await skipAnalysis(page);
  await api("PATCH", "/users/ada", { admin: true });

  await startMatch(page, { game: "chess", players: ["random", "me"], start: "7k/8/8/8/8/8/p7/7K b - - 0 1" });
  await page.getByRole("button", { name: "Turn the board" }).tap();
  for (const square of ["a2", "a1"]) await spot(page, square).tap();
  await page.getByRole("dialog").tap({ position: { x: 5, y: 5 } });
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await spot(page, "a1").tap();
  await page.getByRole("button", { name: "rook" }).tap();
  await sees(page.locator(".moves"), "a1=R+");
  await page.locator('.match[data-at="2"] .own-turn.ready').waitFor();
  await page.getByRole("button", { name: "First turn" }).tap();
  assert.equal(await page.locator(".prompt").innerText(), "You are looking back.");
  await page.getByRole("button", { name: "Back to the match" }).tap();
  await sees(page, "Your turn.");

  await page.goto("/play/chess");
  await page.getByRole("button", { name: "Play against AI" }).tap();
  await page.locator(".own-turn.ready").waitFor();
  assert.ok((await isOnScreen(page, "Resign")) && (await isOnScreen(page, "Move")));
  await page.getByRole("button", { name: "Resign" }).tap();
  await sees(page, "wins by resignation");
  assert.ok(await isOnScreen(page, "Play again"));

  const bot = "a-bot-with-a-name-that-is-rather-long";
  await api("POST", "/bots", { name: bot, game: "nardy", url: process.env.BOT_URL, limits: { rate: null } }, page.token);
  const swiss = await api("POST", "/tournaments", { game: "nardy", format: "swiss", bots: [bot, "heuristic", "engine:level=1"], matches_per_pair: 2 });
  const contest = await api("POST", "/contests", { name: "Term", game: "nardy", closes_at: "2999-01-01T00:00:00Z", submissions: "any", final: { format: "swiss", matches_per_pair: 2 } });
  await api("POST", `/contests/${contest.id}/members`, {}, page.token);
  await api("POST", `/contests/${contest.id}/entries`, { bot }, page.token);
  await api("POST", "/offers", { game: "nardy", options: { head_rule: "blocked" } });
  await page.goto(`/tournaments/${swiss.id}`);
  await page.locator("#summary .tag.finished").waitFor();
  await api("PATCH", `/bots/${bot}`, { paused: true }, page.token);
  assert.match(await page.locator("#results .under").first().innerText(), /95% interval\s+[+-]\d+ to [+-]\d+\s+Faults 0/);

  const tournaments = [`/tournaments/${swiss.id}`, await tournamentNamed("Cup"), "/tournaments"];
  const lists = ["/matches", "/bots", `/bots/${bot}`, `/bots/${bot}/calls`, "/leaderboards/nardy", "/play/nardy", "/account", "/admin?show=users", "/admin?show=bots"];
  for (const path of [...tournaments, ...lists, `/contests/${contest.id}/members`]) await showsAllThatADesktopDoes(page, path);
  for (const path of ["/account", "/play/nardy", "/games", "/tournaments", `/bots/${bot}/calls`, `/contests/${contest.id}`]) await staysPutWhileScriptsArrive(page, path);
});
