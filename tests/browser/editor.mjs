// From the home page to a ranked bot, without leaving the site.

import assert from "node:assert/strict";

import { PASSWORD, allowRefusal, press, stranger, test } from "./site.mjs";

const BROKEN = `def choose_move(request):
    print("<b>turn</b>", request["turn"])
    if request["turn"] > 9:
        return request["nothing"]
    return 0
`;

await test(async () => {
  const page = await stranger();
  const [code, ready] = [page.getByLabel("Code", { exact: true }), page.locator(".workshop.ready")];
  await page.goto("/");
  await page.getByRole("link", { name: "Write a bot" }).first().click();
  await page.getByRole("link", { name: "Create an account" }).click();
  await page.waitForURL("**/signup?*");
  await page.getByLabel(/^Name/).fill("ada");
  await page.getByLabel("Password").fill(PASSWORD);
  await press(page, "Sign up");

  await ready.waitFor();
  await press(page, "Try it");
  await page.getByText(/It won \d of 4 against heuristic, without a fault/).waitFor();
  await press(page, "Next turn");
  await page.locator('.replay[data-at="1"]').waitFor();

  // Another game has a starter of its own, and in JavaScript its rules.
  const files = page.getByRole("group", { name: "Files" });
  await page.getByLabel("Game").selectOption("pig");
  await files.getByText("game.js").waitFor();
  assert.equal(await files.getByText("nardy.js").count(), 0);
  assert.equal(await page.locator(".game-page").getAttribute("href"), "/games/pig");
  await code.fill('import { play } from "./game.js";\nexport const chooseMove = ({ board, steps, after }) => play(board, steps[0]) && after.length - 1;');
  await page.getByLabel(/^Send “after”/).check();
  await press(page, "Try it");
  await page.getByText(/It won \d of 4 against heuristic, without a fault/).waitFor();
  await page.getByLabel("Game").selectOption("nardy");

  await page.getByLabel("Language").selectOption("python");
  await files.getByText("nardy.py").waitFor();
  assert.match(await code.inputValue(), /def choose_move/);
  await code.fill(BROKEN);
  await page.getByLabel(/^Name/).fill("my-first");
  await page.reload();
  await ready.waitFor();
  assert.deepEqual([await code.inputValue(), await page.getByLabel(/^Name/).inputValue()], [BROKEN, "my-first"]);

  await press(page, "Try it");
  await page.locator(".problem").getByText("bot.py, line 4: KeyError: 'nothing'").waitFor();
  assert.equal(await page.locator(".gutter .marked").innerText(), "4");
  assert.match(await page.getByLabel("Log").innerText(), /<b>turn<\/b> \d/);

  allowRefusal(422);
  await code.fill("\ndef choose_move(request)\n");
  await press(page, "Submit to the ladder");
  await page.getByText("The bot failed its check, and was not submitted.").waitFor();
  assert.equal(await page.locator(".gutter .marked").innerText(), "2");

  // A file under another name, saved on Windows, takes the place of bot.py.
  const mended = `\ufeff${BROKEN.replace('request["nothing"]', "0").replaceAll("\n", "\r\n")}`;
  await page.locator("[type=file]").setInputFiles({ name: "mine (2).py", mimeType: "text/plain", buffer: Buffer.from(mended, "utf16le") });
  await page.waitForFunction(() => document.querySelector("textarea").value.includes("<b>turn</b>"));
  await press(page, "Submit to the ladder");
  await page.waitForURL("**/bots/my-first");

  const row = page.getByRole("row").filter({ hasText: "my-first" });
  do await page.goto("/leaderboards/nardy");
  while ((await row.count()) === 0 || !/^\d/.test((await row.first().innerText()).trim()));
  await page.goto("/bots/my-first/calls");
  await page.getByText("<b>turn</b>").first().waitFor({ state: "attached" });

  await page.setViewportSize({ width: 375, height: 667 });
  await page.goto("/bots/my-first/code");
  await ready.waitFor();
  await code.fill((await code.inputValue()).replace("<b>turn</b>", "second"));
  await press(page, "Try it");
  await page.getByLabel("Log").getByText("second").first().waitFor();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
  await press(page, "Submit as a new version");
  await page.waitForURL("**/bots/my-first");
  await page.goto("/bots/my-first/code");
  await page.locator('.workshop.ready[data-version="2"]').waitFor();
});
