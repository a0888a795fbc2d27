// People sign in through a real OpenID provider: a pupil on a roster, somebody with an old account, and a guest.

import assert from "node:assert/strict";

import { startProvider } from "./provider.mjs";
import { allowOrigin, allowRefusal, api, PASSWORD, person, PHONE, press, stranger, test } from "./site.mjs";

const { SERVER, ADMIN_TOKEN, BOT_URL: ISSUER } = process.env;

async function allow(page, id) {
  await page.getByLabel("Campus id").fill(id);
  await press(page, "Allow");
}

const signIn = (page) => page.getByRole("link", { name: "Sign in with Campus" }).click();
const hasSession = async (page) => (await page.context().cookies()).some(({ name }) => name === "botyard_session");

const stopProvider = await startProvider(ISSUER, SERVER);
allowOrigin(ISSUER);

await test(async () => {
  const contest = await api("POST", "/contests", {
    name: "Autumn term", game: "nardy", closes_at: "2999-01-01T00:00:00Z", joining: "roster", hidden: true, final: { format: "round_robin", matches_per_pair: 2 },
  });
  const roster = { method: "POST", headers: { authorization: `Bearer ${ADMIN_TOKEN}` }, body: "name,email\nAda Lovelace,s1001@campus.example\n" };
  assert.ok((await fetch(`${SERVER}/api/v1/contests/${contest.id}/roster`, roster)).ok);

  const ada = await stranger(PHONE);
  await ada.goto(`/contests/${contest.id}`);
  await ada.getByText("This site is private.").waitFor();
  await signIn(ada);
  await allow(ada, "s1001");
  await ada.getByLabel("User name").fill("ada");
  await ada.getByLabel("Display name").fill("Ада");
  await press(ada, "Continue");
  await ada.getByRole("heading", { name: "Write your bot" }).waitFor();
  assert.equal((await api("GET", `/contests/${contest.id}/members/ada`)).full_name, "Ada Lovelace");

  await ada.getByRole("link", { name: "Ада" }).click();
  await ada.getByText("It has verified s1001@campus.example").waitFor();
  await ada.getByLabel("Label").fill("laptop");
  await press(ada, "Make a token");
  assert.equal((await api("GET", "/me", undefined, await ada.locator(".once").innerText())).name, "ada");
  await press(ada, "Log out");
  await signIn(ada);
  await ada.getByRole("link", { name: "Ада" }).waitFor();

  const bob = await person("bob");
  await bob.goto("/account");
  await bob.getByLabel("Password of this account").fill(PASSWORD);
  await press(bob, "Connect");
  await allow(bob, "staff7");
  await bob.getByText("You sign in with Campus.").waitFor();
  await press(bob, "Delete my account");
  await bob.getByText("Your account has been deleted.").waitFor();

  const guest = await stranger();
  const { link } = await api("POST", "/links", { user: "guest", new_account: true });
  allowRefusal(403);
  await guest.goto("/login");
  await signIn(guest);
  await press(guest, "Deny");
  await guest.getByText("Campus did not sign you in (you said no).").waitFor();
  await guest.getByRole("link", { name: "Try again" }).click();
  await signIn(guest);
  await allow(guest, "visitor");
  await guest.getByText("sign-up is closed, and no roster lists visitor@campus.example").waitFor();
  await guest.getByRole("link", { name: "Try again" }).click();
  await guest.getByRole("link", { name: "Sign in as somebody else" }).click();
  await guest.getByLabel("Campus id").waitFor();
  await guest.goto("/login/oidc/callback?state=forged&code=any");
  await guest.getByText("is not that of a sign-in from this browser").waitFor();
  assert.equal(await hasSession(guest), false);
  await guest.goto(link);
  await press(guest, "Sign in with Campus");
  await guest.getByRole("link", { name: "guest", exact: true }).waitFor();

  stopProvider();
  allowRefusal(502);
  await press(guest, "Log out");
  await signIn(guest);
  await guest.getByText("Campus is down").waitFor();
  assert.equal(await hasSession(guest), false);
}).finally(stopProvider);
