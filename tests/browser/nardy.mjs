// A whole match against the duty bot, with steps in either order, undo, and a reload in the middle.

import assert from "node:assert/strict";

import { api, drag, matchPath, ownTurn, person, press, skipAnalysis, spot, test } from "./site.mjs";

const offered = (page, role) => page.$$eval(`[data-offer=${role}]`, (spots) => spots.map((spot) => spot.dataset.spot));
const checkers = (page) => page.$$eval(".man", (men) => men.map((man) => man.style.transform).sort());

/** Makes the first steps offered, and confirms. It acts inside the page, which is much faster than real clicks. */
function playTurn() {
  const confirm = document.querySelector("[name=confirm]");
  while (confirm.disabled) {
    for (const role of ["source", "target"]) {
      document.querySelector(`[data-offer=${role}]`).dispatchEvent(new KeyboardEvent("keydown", { key: " ", bubbles: true }));
    }
  }
  confirm.click();
}

await test(async () => {
  const page = await person("ada");
  await skipAnalysis(page);
  await page.goto("/play/nardy");
  await page.getByText("Level 3 of 10").waitFor();
  await page.locator("#duty select[name=seat]").selectOption("White");
  await press(page, "Play against AI");
  await page.locator(".plate").getByText("level 3 of 10").waitFor();

  let hasSwappedDice = false;
  for (let turn = 0; ; turn++) {
    await page.locator(".own-turn.ready:visible, .verdict:visible").waitFor();
    if (await page.locator(".verdict").isVisible()) break;
    if (turn === 10) {
      const before = await checkers(page);
      await page.reload();
      await ownTurn(page);
      assert.deepEqual(await checkers(page), before);
    }
    if (!hasSwappedDice) hasSwappedDice = await tryBothOrders(page);
    await page.evaluate(playTurn);
  }
  assert.ok(hasSwappedDice);

  const { result, turns } = await api("GET", matchPath(page));
  assert.ok(["borne_off", "mars"].includes(result.reason));
  assert.equal(await page.locator(".moves li").count(), turns.length);
  assert.match(await page.locator(".verdict").innerText(), result.winner === 0 ? /ada wins/ : /heuristic wins/);
  await page.getByText("Checked in your browser").waitFor();
  await page.goto("/play/nardy");
  await page.getByText(`Level ${result.winner === 0 ? 4 : 2} of 10`).waitFor();
});

/** Takes a checker off the head with each die first, where that is possible, and undoes it. */
async function tryBothOrders(page) {
  const [first, second] = (await page.locator(".prompt").innerText()).match(/\d/g).map(Number);
  if (first === second || !(await offered(page, "source")).includes("0")) return false;
  await spot(page, 0).click();
  const targets = await offered(page, "target");
  await page.keyboard.press("Escape");
  if (![first, second, first + second].every((point) => targets.includes(String(point)))) return false;

  const [before, results] = [await checkers(page), []];
  for (const die of [first, second]) {
    await spot(page, 0).click();
    await spot(page, die).click();
    assert.ok(await page.locator("[name=confirm]").isDisabled());
    await drag(page, die, first + second);
    assert.ok(await page.locator("[name=confirm]").isEnabled());
    results.push(await checkers(page));
    await press(page, "Undo");
    await press(page, "Undo");
    assert.deepEqual(await checkers(page), before);
  }
  assert.deepEqual(results[0], results[1]);
  assert.notDeepEqual(results[0], before);
  return true;
}
