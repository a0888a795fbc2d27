// Two people meet in the lobby of dark chess, and neither they nor a spectator are sent what they may not see.

import assert from "node:assert/strict";

import { PASSWORD, api, clickMove, matchPath, ownTurn, person, press, shownTurns, skipAnalysis, stranger, test } from "./site.mjs";

/** Gives a function that gives every page, answer and event that `page` has been sent. */
async function eavesdrop(page) {
  await skipAnalysis(page);
  const heard = [];
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Network.enable");
  devtools.on("Network.eventSourceMessageReceived", ({ data }) => heard.push(data));
  page.on("response", (response) => {
    if (["document", "fetch"].includes(response.request().resourceType())) heard.push(response.text().catch(() => ""));
  });
  // Ids and hashes could spell a move by chance, and a game's illustration is the same for every match.
  return async () => (await Promise.all(heard)).join("\n").replace(/[0-9a-f-]{36,}|data-picture="[^"]*"/g, "");
}

await test(async () => {
  const [ada, bob, spectator] = await Promise.all([person("ada"), stranger(), stranger()]);
  await api("POST", "/users", { name: "bob", password: PASSWORD });
  const sentTo = new Map(await Promise.all([ada, bob, spectator].map(async (page) => [page, await eavesdrop(page)])));

  await bob.goto("/play/dark");
  await bob.getByRole("link", { name: "Launch" }).click();
  await bob.getByLabel("Name").fill("bob");
  await bob.getByLabel("Password").fill(PASSWORD);
  await press(bob, "Log in");
  await bob.waitForURL("**/play/dark");

  await ada.goto("/play/dark");
  await press(ada, "Launch");
  await ada.getByText("Waiting for an opponent").waitFor();
  await press(bob, "Join");
  await Promise.all([ada, bob].map((page) => page.waitForURL("**/matches/*")));
  assert.equal(ada.url(), bob.url());

  const { players } = await api("GET", matchPath(ada));
  const [white, black] = players[0] === "ada" ? [ada, bob] : [bob, ada];
  await clickMove(white, "g1", "f3");
  await spectator.goto("/play/dark");
  await spectator.getByRole("link", { name: "View" }).click();
  await shownTurns(spectator, 0);
  await clickMove(black, "b8", "c6");
  await ownTurn(white);
  await Promise.all([white, black, spectator].map((page) => page.reload()));
  await Promise.all([ownTurn(white), shownTurns(black, 2), shownTurns(spectator, 0)]);

  const [whites, blacks] = [/g1f3|Nf3|5N2|QKB/, /b8c6|Nc6|2n5|qkb/];
  for (const [page, known, secrets] of [[white, whites, [blacks]], [black, blacks, [whites]], [spectator, /"seen":\[\]/, [whites, blacks]]]) {
    const sent = await sentTo.get(page)();
    assert.match(sent, known);
    for (const secret of [...secrets, /"dice_seed":"/]) assert.doesNotMatch(sent, secret);
  }
  assert.deepEqual(await Promise.all([white, spectator].map((page) => page.locator(".man").count())), [16, 0]);

  await press(white, "Resign");
  for (const page of [white, black, spectator]) await page.locator(".moves").getByText("Nc6").waitFor();
  await Promise.all([white, black, spectator].map((page) => page.close()));

  const [player, watcher] = await Promise.all([person("eve"), stranger()]);
  const [sentToPlayer, sentToWatcher] = await Promise.all([player, watcher].map(eavesdrop));
  await player.goto("/play/mines?opponent=heuristic");
  await player.locator("#challenge select[name=seat]").selectOption("White");
  await player.locator("#challenge summary").click();
  await player.locator('#challenge [name="options.mines"]').fill("a4,h5");
  await press(player, "Challenge");
  await ownTurn(player);
  await watcher.goto(player.url());
  assert.equal(await player.locator(".mine").count(), 2);
  await clickMove(player, "a2", "a4");
  await watcher.locator(".crater").waitFor();
  assert.match(await sentToPlayer(), /"mines":\["h5"\]/);
  const sent = await sentToWatcher();
  assert.match(sent, /"exploded":\["a4"\]/);
  assert.doesNotMatch(sent, /"mines":\["|mines=|[",]h5/);
});
