// A knockout that takes entries by invitation, watched as it is played; then the administrator's page.

import assert from "node:assert/strict";

import { api, person, press, test } from "./site.mjs";

await test(async () => {
  const [ada, bob] = await Promise.all(["ada", "bob"].map(person));
  await api("POST", "/bots", { name: "guest", game: "nardy", url: process.env.BOT_URL }, bob.token);

  await ada.goto("/new/tournament");
  await ada.locator("[name=format]").selectOption("knockout");
  await ada.getByLabel("Matches per pair").fill("1");
  await press(ada, "+ random");
  await ada.getByText("Take entries").click();
  await ada.getByLabel("Entry closes").fill("2999-01-01T12:00");
  await ada.getByRole("textbox", { name: "Invited users" }).fill("bob");
  await ada.getByText("For 8 bots. It is unrated").waitFor();
  await press(ada, "Launch the tournament");
  await ada.locator("#summary .tag.open").waitFor();

  await ada.waitForLoadState();
  await ada.getByText("Edit the tournament").click();
  await ada.getByLabel("Name", { exact: true }).fill("Spring cup");
  await ada.getByLabel("Rules and description").fill("Be **kind**.");
  await press(ada, "Save");
  await ada.getByText("Saved.").waitFor();
  const edited = await api("GET", new URL(ada.url()).pathname);
  assert.deepEqual([edited.name, edited.invitation_only, edited.closes_at.slice(0, 4)], ["Spring cup", true, "2999"]);
  await ada.locator(".description strong").getByText("kind").waitFor();
  await press(ada, "Take back");
  await ada.getByText("Nobody is invited yet.").waitFor();
  await ada.getByLabel(/^Users/).fill("bob");
  await press(ada, "Invite");
  await ada.getByRole("button", { name: "Take back" }).waitFor();

  await bob.goto(ada.url());
  await press(bob, "Enter");
  await bob.getByRole("button", { name: "Withdraw" }).waitFor();
  await ada.getByRole("link", { name: "guest" }).waitFor();
  await press(ada, "Start now");
  // Bob's page follows without being reloaded.
  await bob.locator(".bracket .ahead").waitFor();
  const [download] = await Promise.all([bob.waitForEvent("download"), bob.getByRole("link", { name: "CSV" }).first().click()]);
  assert.equal(download.suggestedFilename(), "standings.csv");
  await bob.close();

  await api("PATCH", "/users/ada", { admin: true });
  await ada.goto("/admin");
  await ada.getByLabel("Duty bot").first().fill("guest");
  await press(ada, "Appoint");
  await ada.getByText("Saved.").waitFor();
  assert.equal((await api("GET", "/games/nardy")).duty_bot, "guest");
  await ada.goto("/admin?show=bots");
  await press(ada, "Pause");
  await ada.locator(".tag.paused").waitFor();
  await ada.goto("/admin?show=users");
  await ada.getByRole("row", { name: "bob" }).getByText("Manage").click();
  await press(ada, "Ban");
  await ada.locator(".tag.banned").waitFor();
});
