// A bot's lists show the version that was asked for, and its calls can be repeated at any time.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";

import { api, person, press, sees, test } from "./site.mjs";

const { BOT_URL } = process.env;

await test(async () => {
  const page = await person("ada");
  const play = async (name) => {
    const { id } = await api("POST", "/tournaments", { name, game: "nardy", format: "round_robin", bots: ["rex", "random"], matches_per_pair: 1 }, page.token);
    await page.goto(`/tournaments/${id}`);
    await page.locator("#summary .tag.finished").waitFor();
    return (await api("GET", `/matches?tournament=${id}`)).items[0].id;
  };
  await api("POST", "/bots", { name: "rex", game: "nardy", url: `${BOT_URL}one`, limits: { rate: null } }, page.token);
  const first = await play("Первый");
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "CSV" }).last().click()]);
  assert.match(await readFile(await download.path(), "utf8"), /^\uFEFFid,[^]*Первый/);
  await api("POST", "/bots/rex/versions", { url: `${BOT_URL}two` }, page.token);
  await play("Second");

  const listed = () => page.getByRole("link", { name: "Replay" }).evaluateAll((links) => links.map((link) => link.pathname));
  await page.goto("/bots/rex?version=1");
  assert.deepEqual(await listed(), [`/matches/${first}`]);
  await Promise.all([page.waitForEvent("load"), page.getByRole("link", { name: "All its matches" }).click()]);
  assert.deepEqual(await listed(), [`/matches/${first}`]);

  await page.goto(`/bots/rex/calls?match=${first}`);
  assert.doesNotMatch(await page.content(), /webhook-signature/, "a signature from now would be out of date when it is used");
  assert.match(await page.locator(".call .move").first().innerText(), /^\d+\/(\d+|off)/);
  await page.locator(".call summary").first().click();
  await press(page, "Copy as curl to version 1");
  await sees(page, "Copied. It goes to the URL of version 1");
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /^curl .*\/one' .*webhook-signature/);
  await press(page, "Send again to version 2");
  await sees(page, /^Version 2 played \d+\//);
});
