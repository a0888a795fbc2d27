// Messages are for people.

import assert from "node:assert/strict";

import { PASSWORD, allowRefusal, api, person, press, sees, shownTurns, skipAnalysis, startMatch, test, typeMove } from "./site.mjs";

async function refusalsNameTheField(page) {
  allowRefusal(422);
  await page.goto("/new/tournament?game=nardy");
  await page.getByLabel("Matches per pair").fill("2.5");
  await sees(page, /^Matches per pair: Please enter a valid value/);
  await page.getByLabel("Matches per pair").fill("99999999999");
  await page.getByLabel(/^Bots\s*In seeding/).fill("random,heuristic:head=2,block=3; engine:level=1");
  await sees(page, /^Matches per pair: give a whole number from 0/);
  await page.getByLabel("Matches per pair").fill("2");
  await page.getByText("Take entries").click();
  await page.getByLabel("Entry closes").fill("2001-01-01T12:00");
  await sees(page, /^Entry closes: that time has passed: it is now .* GMT\+9$/);
  await page.getByLabel("Entry closes").fill("2999-01-01T12:00");
  await page.getByText("Rules, time and faults").click();
  await page.getByLabel("Move time").fill("999999");
  await sees(page, /^Move time, ms cannot be 999999/);
  await page.getByLabel("Move time").fill("");
  await page.getByRole("textbox", { name: "Invited users" }).fill("ada, bob");
  await sees(page, "For 8 bots");
  await Promise.all([page.waitForEvent("load"), press(page, "Launch the tournament")]);
  assert.match(await page.locator("#entry").innerText(), /Entry closes in \d+ days \(.*1 Jan 2999, 12:00 GMT\+9\)/);
  await page.getByLabel(/^Users/).fill("eve, nobody, kim");
  await press(page, "Invite");
  await sees(page, /^Users: there is no user "nobody"/);
  assert.equal(await page.getByLabel(/^Users/).inputValue(), "nobody, kim");
  const { entrants, invited } = await api("GET", new URL(page.url()).pathname);
  assert.deepEqual([entrants, invited], [3, ["ada", "bob", "eve"]]);
  await page.goto("/tournaments");
  await sees(page, /Entry closes .*1 Jan 2999, 12:00/);
}

async function aTypoKeepsTheList(page) {
  await page.goto("/matches");
  await page.getByLabel("Bot", { exact: true }).fill("heurstic");
  await press(page, "Filter");
  await sees(page, 'there is no bot "heurstic"');
  assert.equal(await page.getByLabel("Bot", { exact: true }).inputValue(), "heurstic");
  for (const [path, message] of [["/bots?owner=adda", "there is no user"], ["/tournaments?status=opn", "Status: give one of open,"], ["/matches?bot=random&version=9", "random has no version 9"]]) {
    assert.equal((await page.goto(path)).status(), 200);
    await sees(page, message);
  }
}

async function movesAreTypedAsPeopleWriteThem(page) {
  const id = await startMatch(page, { game: "chess", players: ["me", "random"], start: "k7/p7/8/8/8/8/4P3/1N2K2R w K - 0 1" });
  for (const [turn, text] of ["e4", "O-O", "nc3"].entries()) {
    await typeMove(page, text);
    await shownTurns(page, 2 * turn + 2);
  }
  assert.deepEqual((await api("GET", `/matches/${id}`)).turns.filter(({ seat }) => seat === 0).map(({ move }) => move), ["e2e4", "e1g1", "b1c3"]);
  await startMatch(page, { game: "dark", players: ["me", "random"], start: "4r2k/8/8/8/8/8/8/4K3 w - - 0 1" });
  await sees(page, "Your turn: you are in check.");
  assert.deepEqual([await page.locator(".mark-check").count(), await page.locator(".man").count()], [1, 1]);
}

async function aMatchSaysWhatItWaitsFor(page, bob) {
  await api("POST", "/bots", { name: "sleeper", game: "chess" }, bob.token);
  const offer = await api("POST", "/offers", { game: "chess" }, bob.token);
  const { id, players } = await api("POST", `/offers/${offer.id}/join`, {}, page.token);
  const [white, black] = players[0] === "ada" ? [page, bob] : [bob, page];
  await api("GET", `/matches/${id}/choices`, undefined, white.token);
  await api("POST", `/matches/${id}/turns/0`, { index: 0 }, white.token);
  for (const [each, said] of [[white, "their turn"], [black, "your turn"]]) {
    await each.goto("/account");
    await each.getByRole("row").filter({ has: each.locator(`[href="/matches/${id}"]`) }).getByText(said).waitFor();
  }

  await page.goto("/play/chess?opponent=sleeper");
  await press(page, "Challenge");
  await sees(page, "sleeper is not connected. The match starts once it can play");
  await api("GET", "/me/turns?bot=sleeper", undefined, bob.token);
  await page.getByText("The match starts once").waitFor({ state: "detached" });
}

async function anEndedSessionLeadsToTheLogin(page) {
  allowRefusal(401);
  await page.goto("/new/bot");
  await page.getByLabel(/^Name/).fill("half-typed");
  await page.context().clearCookies();
  await press(page, "Check and register");
  const [login] = await Promise.all([page.context().waitForEvent("page"), page.locator(".error").getByRole("link", { name: "Log in" }).click()]);
  await login.getByLabel("Name").fill("ada");
  await login.getByLabel("Password").fill(PASSWORD);
  await press(login, "Log in");
  await login.waitForURL("**/new/bot");
  await press(page, "Check and register");
  await sees(page, "half-typed is registered");

  // A live page stays, and says what has happened.
  await page.goto("/account");
  await page.getByLabel("Display name").fill("Half typed");
  await page.context().clearCookies();
  await page.locator(".session-ended").getByRole("link", { name: "Log in" }).waitFor();
  assert.equal(await page.getByLabel("Display name").inputValue(), "Half typed");
}

await test(async () => {
  const [page, bob] = await Promise.all([person("ada", { timezoneId: "Asia/Tokyo", locale: "en-GB" }), person("bob")]);
  await Promise.all([skipAnalysis(page), api("POST", "/users", { name: "eve", password: PASSWORD })]);
  await refusalsNameTheField(page);
  await aTypoKeepsTheList(page);
  await movesAreTypedAsPeopleWriteThem(page);
  await aMatchSaysWhatItWaitsFor(page, bob);
  await anEndedSessionLeadsToTheLogin(page);
});
