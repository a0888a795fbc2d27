// A club's administrator adds a member, who adds a webhook, forgets the password and leaves. The club's own site shows the table.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

import { allowOrigin, api, PASSWORD, person, PHONE, press, stranger, test } from "./site.mjs";

const { SERVER, BOT_URL } = process.env;

async function setPassword(page, link, password) {
  await page.goto(link);
  await page.getByLabel("Choose a password").fill(password);
  await page.getByLabel("The same again").fill(password);
  await press(page, "Set the password");
  await page.getByRole("link", { name: "李小龙" }).click();
  await page.getByText("this one").waitFor();
}

let clubPage;
const club = createServer((_, response) => response.setHeader("content-type", "text/html").end(`<link rel="icon" href="data:,">${clubPage}`));
await once(club.listen(0, "127.0.0.1"), "listening");
const CLUB = `http://127.0.0.1:${club.address().port}`;
allowOrigin(CLUB);

await test(async () => {
  const chair = await person("chair");
  await api("PATCH", "/users/chair", { admin: true });
  await chair.goto("/admin");
  await chair.getByLabel("Shown at the top of every page").fill("Finals on **Friday**");
  await press(chair, "Announce");
  await chair.locator(".announcement strong").waitFor();
  await chair.goto("/admin?show=users");
  await chair.getByLabel("User name").fill("lee");
  await chair.getByLabel("Display name").fill("李小龙");
  await press(chair, "Add, and make a link");
  await chair.getByRole("row", { name: "lee" }).getByText("never logged in").waitFor();

  const phone = await stranger(PHONE);
  await setPassword(phone, await chair.locator(".once").innerText(), "a first password");
  await phone.getByRole("link", { name: "Webhooks" }).click();
  await phone.getByLabel("URL").fill(BOT_URL);
  await phone.getByLabel("contest.closed").uncheck();
  await press(phone, "Add");
  assert.match(await phone.locator(".once").innerText(), /^whsec_/);
  await phone.getByRole("link", { name: "Test it" }).click();
  await phone.getByText("tournament.finished, contest.finished, bot.paused, bot.ranked").waitFor();
  await press(phone, "Send a test");
  await phone.getByText("The test arrived").waitFor();
  await phone.locator("#deliveries .tag.delivered").waitFor();
  await press(phone, "Remove");
  await phone.getByText("No webhooks yet.").waitFor();

  await chair.getByLabel("Find a user").fill("小");
  await Promise.all([chair.waitForEvent("load"), press(chair, "Find")]);
  await chair.getByText("Manage").click();
  await press(chair, "Make a reset link");
  const laptop = await stranger();
  await setPassword(laptop, await chair.locator(".once").innerText(), PASSWORD);
  await phone.goto("/account");
  await phone.getByLabel("Name").fill("lee");
  await phone.getByLabel("Password").fill(PASSWORD);
  await press(phone, "Log in");
  await press(phone.locator("#sessions"), "End");
  await phone.locator("#sessions tbody tr").nth(1).waitFor({ state: "detached" });
  await laptop.reload();
  await laptop.getByText("Forgot your password?").waitFor();

  await chair.goto("/leaderboards/nardy");
  await chair.getByText("Show this table on your own site").click();
  clubPage = `${await chair.locator("details pre").innerText()}<img src="${SERVER}/bots/heuristic/badge.svg">`;
  await chair.goto(CLUB);
  await chair.frameLocator("iframe").getByRole("link", { name: "engine:level=10" }).waitFor();
  assert.ok(await chair.locator("img").evaluate((image) => image.naturalWidth > 100));
  assert.ok(await chair.evaluate(async (url) => (await (await fetch(url)).json()).items.length > 0, `${SERVER}/api/v1/leaderboards/nardy`));

  await phone.waitForLoadState();
  await phone.getByLabel("Display name").fill("Bruce");
  await press(phone, "Save");
  await phone.getByRole("heading", { name: "Bruce (lee)" }).waitFor();
  const [download] = await Promise.all([phone.waitForEvent("download"), phone.getByRole("link", { name: "Download your data" }).click()]);
  assert.equal((await json(await download.createReadStream())).account.display_name, "Bruce");
  await phone.getByLabel("Password, to confirm").fill(PASSWORD);
  await press(phone, "Delete my account");
  await phone.getByText("Your account has been deleted.").waitFor();

  await api("POST", "/links", { user: "lee", new_account: true });
  await chair.goto("/admin?show=users");
  await chair.getByText("Manage").click();
  await press(chair, "Delete");
  await chair.getByRole("row", { name: "lee" }).waitFor({ state: "detached" });
}).finally(() => club.close().closeAllConnections());
