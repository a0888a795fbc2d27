// Live pages stay live, however many are open.

import assert from "node:assert/strict";

import { api, clickMove, ownTurn, person, press, sees, shownTurns, skipAnalysis, startMatch, test } from "./site.mjs";

/** A browser has six connections for a site. */
const TABS = 8;

await test(async () => {
  const page = await person("ada");
  await skipAnalysis(page.context());
  const tabs = [page];
  while (tabs.length < TABS) tabs.push(Object.assign(await page.context().newPage(), { token: page.token }));
  const ids = [];
  for (const tab of tabs) ids.push(await startMatch(tab, { game: "chess", players: ["me", "random"] }));
  for (const tab of [tabs[0], tabs.at(-1)]) {
    await clickMove(tab, "e2", "e4");
    await shownTurns(tab, 2);
  }
  await api("POST", `/matches/${ids[1]}/resign`, {}, page.token);
  await sees(tabs[1], "random wins by resignation");
  await Promise.all(tabs.slice(1).map((tab) => tab.close()));

  await ownTurn(page);
  await press(page, "Play or pause");
  await clickMove(page, "a2", "a3");
  await shownTurns(page, 4);

  // A plain EventSource reconnects after the end, and must then be told to stop.
  const ends = await page.evaluate((id) => new Promise((resolve) => {
    const source = new EventSource(`/api/v1/matches/${id}/events`);
    let count = 0;
    source.addEventListener("end", () => ++count > 1 && resolve(count));
    source.addEventListener("error", () => source.readyState === EventSource.CLOSED && resolve(count));
  }), ids[1]);
  assert.equal(ends, 1);
});
