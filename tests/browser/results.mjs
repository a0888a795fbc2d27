// Results explain themselves. `tests/it/results.rs` has played the tournaments.

import assert from "node:assert/strict";

import { api, person, press, sees, skipAnalysis, startMatch, test, tournamentNamed } from "./site.mjs";

await test(async () => {
  const page = await person("ada");
  await skipAnalysis(page);
  await page.goto(await tournamentNamed("Cup"));
  assert.equal(await page.locator(".champion").innerText(), "Champion: random");
  assert.match(await page.locator(".tie").last().innerText(), /^heuristic\S*\s+withdrawn\s+random\s+walkover$/);
  assert.equal(await page.getByText("To be decided").count(), 0);
  await sees(page, "1 won by walkover");

  await page.goto(await tournamentNamed("Partly"));
  await sees(page, "10 of 12, 2 unplayed");
  assert.deepEqual(await page.locator(".cross").last().locator(".remarks").allInnerTexts(), ["2 walkovers", "2 walkovers", "2 unplayed"]);
  assert.equal(await page.locator("[data-rank]").count(), 2, "only those that played have medals");

  await page.goto(await tournamentNamed("Empty"));
  await sees(page, "No match was played, so nobody has won.");
  assert.equal(await page.locator("[data-rank], .champion").count(), 0);

  await api("PATCH", "/me", { daily_calls: 100 }, page.token);
  for (const name of ["one-of-ada", "two-of-ada"]) await api("POST", "/bots", { name, game: "nardy" }, page.token);
  await page.goto("/new/tournament?game=nardy");
  await page.getByLabel(/^Bots\s*In seeding/).fill("one-of-ada two-of-ada");
  await sees(page, "The bots of ada need 800 calls, and share 100 a day.");
  await page.getByText("Rules, time and faults").click();
  await page.getByLabel(/^Deadline/).fill(new Date(Date.now() + 2 * 86_400_000).toISOString().slice(0, 16));
  await sees(page, "It cannot finish before its deadline");

  // The cost falls in the middle of the match, when the first checker is borne off.
  await startMatch(page, { game: "nardy", players: ["me", "random"] });
  await press(page, "Resign");
  await sees(page, "0–2");
  assert.match(page.lastQuestion, /Your opponent gets 2 points/);
  await startMatch(page, { game: "nardy", players: ["me", "random"], start: { white: [[18, 4], [19, 3], [20, 2], [21, 2], [22, 2], [23, 2]], black: [[0, 14], [13, 1]] } });
  await bearOff(page);
  await press(page, "Resign");
  await sees(page, "0–1");
  assert.match(page.lastQuestion, /Your opponent gets 1 point\./);
});

async function bearOff(page) {
  const { items: [{ match, turn, steps }] } = await api("GET", "/me/turns?wait=60", undefined, page.token);
  await api("POST", `/matches/${match}/turns/${turn}`, { index: steps.findIndex((move) => move.some(([, to]) => to > 23)) }, page.token);
}
