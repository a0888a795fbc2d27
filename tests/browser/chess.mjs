// Mate against a duty bot that invites it, by click, drag, keys and typing; then a promotion and a resignation.

import assert from "node:assert/strict";

import { allowRefusal, api, clickMove, drag, matchPath, ownTurn, person, press, restartServer, shownTurns, skipAnalysis, spot, test, typeMove } from "./site.mjs";

await test(async () => {
  const page = await person("ada");
  await page.goto("/play/chess");
  await page.locator("#duty select[name=seat]").selectOption("White");
  await press(page, "Play against AI");

  await ownTurn(page);
  await spot(page, "g1").click();
  assert.deepEqual(await page.$$eval("[data-offer=target]", (spots) => spots.map((spot) => spot.dataset.spot)), ["f3", "h3"]);
  await clickMove(page, "e2", "e4");
  await shownTurns(page, 2);

  // The opponent's last move is made again.
  await page.addInitScript(() => {
    window.turnsShown = new Set();
    new MutationObserver(([{ target }]) => window.turnsShown.add(target.dataset.at)).observe(document, { subtree: true, attributeFilter: ["data-at"] });
  });
  await page.reload();
  await ownTurn(page);
  assert.deepEqual(await page.evaluate(() => [...window.turnsShown]), ["1", "2"]);
  await drag(page, "d2", "d4");
  await shownTurns(page, 4);

  await ownTurn(page);
  await restartServer();
  await spot(page, "a2").press("Enter");
  await page.locator("[data-offer=target]:focus").waitFor();
  await spot(page, "a3").press("Enter");
  await shownTurns(page, 6);

  allowRefusal(422);
  await typeMove(page, "d1h6");
  await page.getByText("d1h6 is not legal").waitFor();
  await typeMove(page, "d1h5");
  await page.getByText("ada wins by checkmate").waitFor();
  const { turns } = await api("GET", matchPath(page));
  assert.deepEqual(turns.map((turn) => turn.move), ["e2e4", "a7a6", "d2d4", "f7f6", "a2a3", "g7g5", "d1h5"]);

  await page.locator(".chances").waitFor();
  await page.locator('.moves [data-turn="5"]').getByText("??").click();
  assert.doesNotMatch(await page.locator("[data-do=better]").innerText(), /^[a-h]\d[a-h]\d/, "it is written as the list of moves is");
  await page.locator("[data-do=better]").click();
  await page.locator(".arrow").waitFor();

  await skipAnalysis(page);
  await press(page, "Play again");
  await page.getByText("level 4 of 10").waitFor();

  const start = "8/P6k/8/8/8/8/7P/4K3 w - - 0 1";
  const { id } = await api("POST", "/matches", { game: "chess", players: ["me", "random"], start }, page.token);
  await page.goto(`/matches/${id}`);
  await clickMove(page, "a7", "a8");
  await press(page, "knight");
  await page.locator(".moves").getByText("a8=N").waitFor();
  await press(page, "Resign");
  await page.getByText("random wins by resignation").waitFor();
});
