// A form does one thing, once, and shows what it did.

import assert from "node:assert/strict";

import { allowRefusal, api, ownTurn, person, press, sees, skipAnalysis, test } from "./site.mjs";

const count = async (page, list) => (await api("GET", list, undefined, page.token)).items.length;

/** Presses a button, and goes on clicking it while the next page is held back. */
async function pressImpatiently(page, name, nextPage) {
  const button = page.getByRole("button", { name, exact: true });
  await page.route(nextPage, async (route) => {
    for (let clicks = 0; clicks < 20; clicks++) await page.waitForEvent("console", (message) => message.text() === "click");
    await route.continue();
  }, { times: 1 });
  await button.evaluate((element) => element.form.addEventListener("submit", () => setInterval(() => {
    element.click();
    console.debug("click");
  }, 50), { once: true }));
  await Promise.all([page.waitForEvent("load"), button.click({ noWaitAfter: true })]);
}

async function aSecondClickMakesNothing(page) {
  await page.goto("/play/chess");
  await pressImpatiently(page, "Launch", (url) => url.pathname.startsWith("/offers/"));
  await page.goto("/play/chess?opponent=random");
  await pressImpatiently(page, "Challenge", (url) => url.pathname.startsWith("/matches/"));
  await page.goto("/new/code?game=nardy");
  await page.locator(".workshop.ready").waitFor();
  await page.getByLabel(/^Name/).fill("typed");
  let uploads = 0;
  page.on("request", (request) => (uploads += Number(request.method() === "POST")));
  await pressImpatiently(page, "Submit to the ladder", (url) => url.pathname === "/bots/typed");
  assert.deepEqual([await count(page, "/offers"), await count(page, "/matches?person=me"), uploads], [1, 1, 1]);
}

async function theTournamentFormKeepsWhatWasTyped(page) {
  await page.goto("/new/tournament?game=nardy");
  await page.getByLabel(/^Name/).fill("Kept");
  await page.getByLabel(/^Bots\s*In seeding/).fill("random, heuristic");
  await page.getByLabel("Matches per pair").fill("1");
  await page.getByText("Rules, time and faults").click();
  await page.getByRole("link", { name: "Chess", exact: true }).click();
  await page.getByLabel(/^Openings/).fill("1. e4 e5 *\n\n1. e4 e4 *");
  await sees(page, /Openings that cannot be read are left out: .*e4/);
  await pressImpatiently(page, "Launch the tournament", (url) => url.pathname.startsWith("/tournaments/"));
  const { items } = await api("GET", "/tournaments");
  assert.deepEqual(items.map(({ name, game, entrants, openings }) => [name, game, entrants, openings]), [["Kept", "chess", 2, 1]]);
}

async function aRefreshKeepsWhatWasTyped(page) {
  const { id } = await api("POST", "/tournaments", { game: "nardy", format: "swiss", matches_per_pair: 1, closes_at: "2999-01-01T00:00:00Z" });
  await page.goto(`/tournaments/${id}`);
  const field = page.getByLabel("Bot", { exact: true });
  await field.fill("nobody");
  allowRefusal(422);
  await press(page, "Enter");
  await sees(page, 'Bot: there is no bot "nobody"');
  await field.fill("poller");
  await field.blur();
  await api("PATCH", `/tournaments/${id}`, { closes_at: "2998-01-01T12:00:00Z" });
  await sees(page.locator("#entry"), "2998");
  assert.equal(await field.inputValue(), "poller");
  await sees(page, 'there is no bot "nobody"');

  // Entry closes just before the button is pressed, and the next refresh takes the form away.
  let release;
  const held = new Promise((resolve) => (release = resolve));
  await page.route(page.url(), (route) => held.then(() => route.continue()));
  await page.waitForRequest(page.url());
  await api("POST", `/tournaments/${id}/cancel`);
  allowRefusal(409);
  await press(page, "Enter");
  await sees(page, "entry to this tournament has closed");
  release();
  await field.waitFor({ state: "detached" });
  await sees(page, "entry to this tournament has closed");
}

async function thePageShowsWhatWasStored(page) {
  await page.goto("/new/bot?game=nardy");
  await page.getByLabel(/^Name/).fill("poller");
  await page.getByText("Limits and shares").click();
  assert.equal(await page.getByLabel("Calls at once").inputValue(), "");
  await page.getByLabel("Calls at once").fill("8");
  await press(page, "Check and register");
  await sees(page, "poller is registered");

  await page.goto("/bots/poller/settings");
  assert.equal(await page.getByLabel("Calls at once").inputValue(), "8");
  await page.getByLabel("Guests' share").fill("");
  await press(page, "Save");
  assert.ok(await page.getByLabel("Guests' share").evaluate((field) => field.matches(":invalid:focus")));
  await page.getByRole("button", { name: "Add a version" }).dblclick();
  await sees(page, "Version 2 was added");
  assert.match(await page.locator(".profile").innerText(), /version 2/);
  await page.getByLabel("Guests' share").fill("0");
  await page.getByLabel("Calls a day").fill("");
  await press(page, "Pause");
  await page.locator("#bot-state .paused").waitFor();
  await press(page, "Save");
  await sees(page, "Saved.");
  assert.match(await page.locator(".figure").first().innerText(), /no limit/);
  const { version, guest_share } = await api("GET", "/bots/poller", undefined, page.token);
  assert.deepEqual([version, guest_share], [2, 0]);
}

async function anAdministratorIsToldTheConsequences(ada) {
  const admin = await person("root");
  await api("PATCH", "/users/root", { admin: true });
  await admin.goto("/admin");
  await admin.getByLabel("Duty bot").first().fill("poller");
  await press(admin, "Appoint");
  await sees(admin, "poller is paused, so a built-in player stands in for it.");
  await ada.goto("/play/nardy");
  assert.match(await ada.locator("#duty").innerText(), /engine plays at once[^]*poller is paused/);

  await admin.goto("/admin?show=users");
  for (const name of ["first", "second"]) {
    await admin.getByLabel("User name").fill(name);
    await press(admin, "Add, and make a link");
    await sees(admin, `The link for ${name}`);
  }
  assert.equal(await admin.locator(".once").count(), 2);
  await admin.getByRole("row", { name: "second" }).getByText("Manage").click();
  await press(admin, "Ban");
  await admin.locator(".tag.banned").waitFor();
  assert.match(admin.lastQuestion, /deletes their entries/);
}

async function optionsAreNeverDropped(page) {
  await api("POST", "/offers", { game: "mines", options: { mines: "d4,e5" } });
  await page.goto("/play/mines");
  await sees(page, "mines chosen by hand, and hidden");
  await page.locator("#duty summary").click();
  await page.locator('#duty [name="options.mines"]').fill("a4,h5");
  await press(page, "Play against AI");
  await ownTurn(page);
  await press(page, "Resign");
  await Promise.all([page.waitForEvent("load"), press(page, "Play again")]);
  await sees(page, "mines=a4,h5");
}

await test(async () => {
  const page = await person("ada");
  await skipAnalysis(page);
  await aSecondClickMakesNothing(page);
  await theTournamentFormKeepsWhatWasTyped(page);
  await thePageShowsWhatWasStored(page);
  await aRefreshKeepsWhatWasTyped(page);
  await anAdministratorIsToldTheConsequences(page);
  await optionsAreNeverDropped(page);
});
