// From signing up to the leaderboard, by way of a tournament, a replay and the call log.

import assert from "node:assert/strict";

import { PASSWORD, api, press, shownTurns, skipAnalysis, stranger, test } from "./site.mjs";

await test(async () => {
  const page = await stranger();
  await skipAnalysis(page);
  await page.goto("/new/bot");
  await page.getByRole("link", { name: "Create an account" }).click();
  await page.waitForURL("**/signup?*");
  await page.getByLabel(/^Name/).fill("ada");
  await page.getByLabel("Password").fill(PASSWORD);
  await press(page, "Sign up");

  await page.waitForURL("**/new/bot");
  await page.getByLabel(/^Name/).fill("first-mover");
  await page.getByLabel(/^URL/).fill(process.env.BOT_URL);
  await press(page, "Check and register");
  await page.getByText("The bot passed its check.").waitFor();
  const secret = await page.locator(".once").innerText();
  assert.match(secret, /^whsec_/);

  await page.goto("/bots/first-mover/settings");
  await page.getByLabel("Calls a second").fill("");
  await press(page, "Save");
  await page.getByText("Saved.").waitFor();
  await press(page, "Add a version");
  await page.getByText("Version 2 now plays.").waitFor();
  await page.getByLabel(/^Headers/).fill("Authorization: Bearer t0ken\nX-Spare: <b>1</b>");
  await press(page, "Save the headers");
  await page.locator("#headers").getByText("Saved.").waitFor();
  await page.getByLabel(/^Headers/).fill("Authorization Bearer");
  await press(page, "Save the headers");
  await page.getByText("Header 1 has no colon").waitFor();
  await page.getByLabel(/^Headers/).fill("X-Spare: <b>1</b>");
  await press(page, "Save the headers");
  await page.locator("#headers").getByText("Saved.").waitFor();

  await press(page, "Pause");
  await page.getByText("Not playing: its owner paused it.").waitFor();
  assert.equal(await page.getByLabel(/^Headers/).inputValue(), "x-spare: <b>1</b>\n");
  await press(page, "Add a version");
  await page.getByText("Version 3 was added, but is not playing: its owner paused it.").waitFor();
  // On a slow connection, a button can be pressed before the page's scripts have arrived.
  let deliverScripts;
  const arrival = new Promise((resolve) => (deliverScripts = resolve));
  await page.route("**/forms.js", (route) => arrival.then(() => route.continue()), { times: 1 });
  await page.reload({ waitUntil: "commit" });
  await page.getByRole("button", { name: "Resume" }).press("Enter");
  deliverScripts();
  await page.locator("#bot-state .active").waitFor();
  await press(page, "Rotate the secret");
  assert.notEqual(await page.locator(".once").innerText(), secret);

  await page.goto("/account");
  await page.getByLabel("Label").fill("laptop");
  await page.getByLabel("Your password").fill(PASSWORD);
  await press(page, "Make a token");
  const token = await page.locator(".once").innerText();
  assert.equal((await api("GET", "/bots/first-mover", undefined, token)).limits.rate, null);
  await page.getByRole("cell", { name: "laptop" }).waitFor();

  // Only an administrator's tournaments are rated.
  await api("PATCH", "/users/ada", { admin: true });
  await page.goto("/new/tournament");
  assert.ok(await page.getByRole("button", { name: "Launch the tournament" }).isDisabled());
  await page.getByLabel("Matches per pair").fill("2");
  for (const bot of ["first-mover", "heuristic", "random"]) await press(page, `+ ${bot}`);
  await page.getByText("For 3 bots. It is rated.").waitFor();
  await press(page, "Launch the tournament");
  await page.locator("#summary .tag.finished").waitFor();
  await page.getByText("6 of 6").waitFor();
  assert.equal(await page.locator("tr.cross td.centre").count(), 6);

  await page.getByRole("link", { name: "Replay" }).first().click();
  await shownTurns(page, 1);
  await page.getByText("Checked in your browser").waitFor();
  await page.locator(".slider").fill("20");
  await page.keyboard.press("ArrowLeft");
  await shownTurns(page, 19);
  assert.match(page.url(), /\?turn=18$/);
  await page.reload();
  await shownTurns(page, 19);
  assert.deepEqual([await page.locator(".checker").count(), await page.locator(".moves [aria-current] .number").innerText()], [30, "18"]);

  await page.goto("/leaderboards/nardy");
  await page.getByRole("link", { name: "first-mover" }).click();
  await page.getByRole("link", { name: "Call log" }).click();
  await page.locator(".call summary").first().click();
  await page.locator(".call[open]").getByText("<b>first</b>").waitFor();
  await press(page, "Copy as curl");
  await page.getByText("Copied.").waitFor();
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /^curl .*webhook-signature/);
  await press(page, "Send again");
  await page.getByText(/Version 3 played \d+\/.* \(index 0\) .* <b>first<\/b>/).waitFor();

  await press(page, "Log out");
  await page.locator('#featured .stage[data-at="2"]').waitFor();
  await page.getByRole("link", { name: "Log in" }).waitFor();
});
