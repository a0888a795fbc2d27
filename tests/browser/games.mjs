// Scripted games: added on the site, and played by touch, by keyboard and without a picture.

import assert from "node:assert/strict";
import { PHONE, allowRefusal, api, ownTurn, person, press, shownTurns, spot, startMatch, stranger, test } from "./site.mjs";

const NIM = `export const info = { name: "nim", title: "Nim", rules: [] };
export const start = () => ({ stones: 5, seat: 0, note: "<b>bold</b>" });
export const status = (state) => (state.stones > 0 ? { seat: state.seat } : { winner: 1 - state.seat });
export const moves = (state) => [1, 2, 3].filter((count) => count <= state.stones);
export const play = (state, count) => ({ ...state, stones: state.stones - count, seat: 1 - state.seat });
`;

async function addGames() {
  const admin = await person("teacher");
  await api("PATCH", "/users/teacher", { admin: true });
  await admin.goto("/admin?show=games");
  await admin.getByLabel("Start from a sample").selectOption("connect-four");
  await press(admin, "Check");
  await admin.locator(".preview svg.holes").waitFor();
  await press(admin, "Check and add");
  await admin.locator("#games").getByRole("link", { name: "Connect Four" }).waitFor();

  const script = admin.locator("[name=source]");
  await admin.getByLabel("Or open a file").setInputFiles({ name: "nim.js", mimeType: "text/javascript", buffer: Buffer.from(NIM.replace("<= state.stones", "<= stones")) });
  await admin.waitForFunction(() => document.querySelector("[name=source]").value.includes("Nim"));
  await press(admin, "Check");
  await admin.getByText("moves, line 4: ReferenceError").waitFor();
  assert.match(await script.evaluate((area) => area.value.slice(area.selectionStart, area.selectionEnd)), /^export const moves/);
  allowRefusal(422);
  await press(admin, "Check and add");
  await admin.getByText("the script is refused").waitFor();
  await script.fill(`${NIM}\nexport const draw = () => ({ columns: 3, rows: 2, lines: [{ from: [0, 0], to: [2, 1], seat: 1 }] });`);
  await press(admin, "Check");
  await admin.locator('.preview .picture-line line[x1="50"][y1="50"][x2="250"][y2="150"][stroke="#2b2a2c"]').waitFor();
  await script.fill(NIM);
  await press(admin, "Check and add");
  await admin.getByText("Nim is at version 1.").waitFor();

  await admin.getByRole("row", { name: "Dark chess" }).getByRole("button", { name: "Retire" }).click();
  await admin.getByRole("row", { name: "Dark chess" }).getByRole("button", { name: "Restore" }).waitFor();
  await Promise.all(["russian-draughts", "pig"].map((sample) => api("POST", "/games", { sample })));
}

async function connectFourByTouch(phone) {
  const friend = await person("friend", PHONE);
  const offer = await api("POST", "/offers", { game: "connect-four" }, phone.token);
  const { id, players } = await api("POST", `/offers/${offer.id}/join`, {}, friend.token);
  const seated = players[0] === "friend" ? [friend, phone] : [phone, friend];
  await Promise.all(seated.map((page) => page.goto(`/matches/${id}`)));
  for (const [turn, column] of [3, 0, 3, 0, 3, 1, 3].entries()) {
    const page = seated[turn % 2];
    await shownTurns(page, turn);
    await ownTurn(page);
    await spot(page, `${column},0,1,6`).tap();
  }
  await phone.getByText("wins by four in a row").waitFor();
  await shownTurns(phone, 7);
  assert.equal(await phone.locator(".board .man").count(), 7);
  assert.deepEqual(await phone.locator(".mark-landed").evaluate((ring) => [ring.cx.baseVal.value, ring.cy.baseVal.value]), [350, 250]);
  assert.ok(await phone.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  // The second player should have blocked the column.
  await phone.locator(".chances").waitFor();
  await phone.locator('[data-turn="5"] .grade').waitFor();
}

async function draughtsCaptureByTouch(phone) {
  const pieces = { 18: "w", 22: "w", 27: "b", 43: "b", 45: "b", 63: "b" };
  const squares = [...Array(64).keys()].map((square) => pieces[square] ?? ".").join("");
  const id = await startMatch(phone, { game: "russian-draughts", players: ["me", "random"], start: { seat: 0, quiet: 0, squares } });
  const offered = () => phone.locator(".spot[data-offer=target]").evaluateAll((spots) => spots.map(({ ariaLabel }) => ariaLabel).sort());
  assert.deepEqual(await offered(), ["c3"]);
  for (const place of ["2,5", "4,3"]) await spot(phone, place).tap();
  assert.deepEqual(await offered(), ["c7", "g7"]);
  await phone.getByRole("button", { name: "Undo" }).tap();
  assert.deepEqual(await offered(), ["e5"]);
  for (const place of ["4,3", "2,1"]) await spot(phone, place).tap();
  await phone.locator('[data-turn="0"]').getByText("c3:e5:c7").waitFor();
  assert.equal((await api("GET", `/matches/${id}`)).turns[0].move, "c3:e5:c7");
}

async function pigAndNimByButtons(page) {
  const id = await startMatch(page, { game: "pig", players: ["me", "heuristic"] });
  await press(page, "Roll");
  await page.locator('[data-turn="0"] .roll').waitFor();
  await ownTurn(page);
  await press(page, "Hold");
  await page.locator('li[data-seat="0"] .move').getByText("hold").waitFor();
  await api("POST", `/matches/${id}/resign`, {}, page.token);

  await startMatch(page, { game: "nim", players: ["me", "engine"] });
  await page.locator(".board-text").getByText('note: "<b>bold</b>"').waitFor();
  await page.getByLabel("Type a move").fill("4");
  await page.keyboard.press("Enter");
  await page.getByText("4 is not legal here. Choose from 1, 2, 3.").waitFor();
  await press(page, "1");
  await shownTurns(page, 2);
}

async function connectFourByKeyboard(page) {
  const id = await startMatch(page, { game: "connect-four", players: ["me", "random"] });
  await spot(page, "0,0,1,6").focus();
  for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
  await shownTurns(page, 2);
  await page.locator(".spot:focus").waitFor();
  await page.keyboard.press(" ");
  await shownTurns(page, 4);
  await ownTurn(page);
  await page.getByLabel("Type a move").fill("6");
  await page.keyboard.press("Enter");
  await shownTurns(page, 6);
  const { turns } = await api("GET", `/matches/${id}`);
  assert.deepEqual(turns.filter(({ seat }) => seat === 0).map(({ move }) => move), [1, 0, 6]);
}

await test(async () => {
  await addGames();
  const [phone, desktop] = await Promise.all([person("pupil", PHONE), person("typist")]);
  await connectFourByTouch(phone);
  await draughtsCaptureByTouch(phone);
  await pigAndNimByButtons(desktop);
  await connectFourByKeyboard(desktop);
  const visitor = await stranger();
  await visitor.goto("/games");
  await visitor.locator("svg.picture.holes").waitFor();
  assert.equal(await visitor.getByText("Dark chess").count(), 0);
});
