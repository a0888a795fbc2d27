// A school term in a scripted game: a roster, Python bots, a deadline, a final, an appeal, a late entry and the grades.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";

import { PASSWORD, PHONE, allowRefusal, api, person, press, restartServer, sees, stranger, test } from "./site.mjs";

const ROSTER = "Year 10\r\nФамилия;Имя;Student ID;Shoe size\r\nLovelace;Ada;007;38\r\nТаль;<b>Михаил;0120;42\r\nTuring;Alan;3;44\r\nHopper;Grace;4;39\r\n";
const MIDDLE = 'def choose_move(request):\n    return len(request["steps"]) // 2\n';
const RANDOM = 'import random\n\ndef choose_move(request):\n    return random.randrange(len(request["steps"]))\n';
const CRASHES = 'def choose_move(request):\n    print("thinking")\n    return [0][request["turn"] in (4, 5)]\n';

const heading = (page, name) => page.getByRole("heading", { name }).waitFor();
const link = (page, name) => page.getByRole("link", { name, exact: true }).first();

/** Also waits for the next page's scripts, without which its forms do nothing. */
const follow = (page, name) => Promise.all([page.waitForEvent("load"), link(page, name).click()]);
const submit = (page, name) => Promise.all([page.waitForEvent("load"), press(page, name)]);

async function download(page, name) {
  const [file] = await Promise.all([page.waitForEvent("download"), link(page, name).click()]);
  const [header, ...rows] = (await readFile(await file.path(), "utf8")).replace(/^\uFEFF/, "").trim().split("\r\n").map((line) => line.split(","));
  return rows.map((cells) => Object.fromEntries(header.map((column, index) => [column, cells[index]])));
}

async function setPassword(address, device) {
  const page = await stranger(device);
  await page.goto(address);
  await page.getByLabel("Choose a password").fill(PASSWORD);
  await page.getByLabel("The same again").fill(PASSWORD);
  await submit(page, "Set the password");
  await page.locator("#next").waitFor();
  return page;
}

async function upload(page, bot, source, button) {
  await follow(page, "Write or upload a bot");
  await page.locator(".workshop.ready").waitFor();
  await page.getByText("can read the versions that you enter").waitFor();
  await page.getByLabel("Files to open").setInputFiles({ name: "bot.py", mimeType: "text/x-python", buffer: Buffer.from(source) });
  await page.waitForFunction((text) => document.querySelector(".code textarea").value === text, source);
  await page.getByLabel(/^Name/).fill(bot);
  await submit(page, button);
  await heading(page, "Your entry");
}

/** Each bot's points and matches in a tournament, from the records that no ruling has set aside. */
async function recount(id) {
  const setAside = (await api("GET", `/tournaments/${id}/rulings`)).items.flatMap((ruling) => ruling.set_aside);
  const totals = {};
  for (const { id: match, players, result } of (await api("GET", `/matches?tournament=${id}&limit=500`)).items) {
    for (const seat of setAside.includes(match) ? [] : [0, 1]) {
      const total = (totals[players[seat]] ??= { points: 0, score: 0, matches: 0 });
      total.points += result.points[seat];
      total.score += result.winner === null ? 0.5 : Number(result.winner === seat);
      total.matches += 1;
    }
  }
  return totals;
}

await test(async () => {
  await api("POST", "/games", { sample: "connect-four" });
  const teacher = await person("teacher", { timezoneId: "Europe/Berlin" });
  await api("PATCH", "/users/teacher", { organiser: true });
  await teacher.goto("/contests");
  await follow(teacher, "Create a contest");
  await teacher.getByLabel("Name").fill("Autumn term");
  await link(teacher, "Connect Four").click();
  await teacher.locator(".tabs [aria-current]").getByText("Connect Four").waitFor();
  await teacher.getByLabel(/^Deadline/).fill("2999-01-01T12:00");
  await teacher.getByLabel("Who may join").selectOption("roster");
  await teacher.getByLabel("Rules and description").fill("# Marking\n\nWork **alone**. <script>alert(1)</script>");
  await teacher.getByLabel("Matches per pair").fill("4");
  await teacher.getByLabel(/^Benchmarks/).fill("random");
  await submit(teacher, "Create the contest");
  await heading(teacher, "Marking");
  const contest = new URL(teacher.url()).pathname;

  await follow(teacher, "Settings");
  assert.equal(await teacher.getByLabel(/^Deadline/).inputValue(), "2999-01-01T12:00");
  await teacher.getByLabel(/^Deadline/).fill("2999-01-02T12:00");
  await submit(teacher, "Save");
  await follow(teacher, "Import a roster");
  const importRoster = async (text) => {
    await teacher.getByLabel(/^Roster/).setInputFiles({ name: "class.csv", mimeType: "text/csv", buffer: Buffer.from(`\uFEFF${text}`, "utf16le") });
    await press(teacher, "Import");
  };
  allowRefusal(422);
  await importRoster(`${ROSTER};;9;\r\n`);
  await teacher.getByText("row 7: it has no name").waitFor();
  await importRoster(ROSTER);
  await teacher.getByText("their columns were left out: Shoe size").waitFor();
  await sees(teacher.locator("#members"), "0120");
  const links = (await download(teacher, "Download the links")).map((row) => row.link);

  const ada = await setPassword(links[0], { ...PHONE, timezoneId: "Asia/Tokyo", locale: "en-GB" });
  await heading(ada, "Write your bot");
  await ada.locator(".deadline").getByText(/2 Jan 2999, 20:00 GMT\+9/).waitFor();
  await upload(ada, "middle", MIDDLE, "Submit and enter");
  await ada.locator("#entry").getByText(/1st among the entries, rating/).waitFor();
  assert.ok(await ada.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "the page fits a phone");

  // Mikhail has an account already.
  const misha = await person("misha");
  await misha.goto(links[1]);
  await submit(misha, "Take part as misha");
  await upload(misha, "crasher", CRASHES, "Submit and enter");
  await heading(misha, "Fix your bot");
  await misha.locator("#entry").getByText(/bot\.py, line 3: IndexError/).waitFor();
  const alan = await setPassword(links[2]);

  await teacher.goto(contest);
  await teacher.locator("#failing").getByText("<b>Михаил Таль").waitFor();
  assert.deepEqual(await teacher.locator("#not-entered .name").allInnerTexts(), ["Alan Turing", "Grace Hopper"]);

  // The pages that are open follow the deadline, across a restart, without being reloaded.
  await api("PATCH", contest, { closes_at: new Date(Date.now() + 3000).toISOString() });
  await restartServer();
  await heading(ada, /You placed [12]/);
  await heading(alan, "Entries have closed");

  await teacher.locator("#failing").getByRole("link").click();
  await teacher.locator(".call summary").first().click();
  await teacher.locator(".call[open]").getByText("thinking").last().waitFor();
  const { tournament, benchmark_tournaments: [benchmark] } = await api("GET", contest);
  const appealed = (await api("GET", `/matches?tournament=${tournament}`)).items[0].id;
  await follow(teacher, "Final");
  await teacher.getByText("Make a ruling").click();
  await teacher.getByRole("textbox", { name: /^Match/ }).fill(`${process.env.SERVER}/matches/${appealed}`);
  await teacher.getByLabel(/^Reason/).fill("The server was restarted.");
  await press(teacher, "Make the ruling");
  await teacher.locator(".ruling").getByText("The server was restarted.").waitFor();
  await teacher.getByText("The table before it").click();
  await teacher.locator(".ruling").getByRole("cell", { name: "crasher" }).waitFor();

  await upload(alan, "enigma", RANDOM, "Submit and offer it late");
  await heading(alan, "Wait for the organiser");
  await follow(teacher, "its contest");
  await teacher.locator("#offers").getByLabel("Reason").fill("An extension was agreed.");
  await press(teacher, "Admit enigma");
  await heading(alan, /You placed [123]/);

  await follow(teacher, "Members and grades");
  const [grades, final, againstRandom] = [await download(teacher, "Grade sheet (CSV)"), await recount(tournament), await recount(benchmark)];
  assert.deepEqual(grades.map((row) => [row.full_name, row.student_id, row.bot, row.status]), [
    ["Ada Lovelace", "007", "middle", "played"],
    ["<b>Михаил Таль", "0120", "crasher", "played"],
    ["Alan Turing", "3", "enigma", "played_late"],
    ["Grace Hopper", "4", "", "no_entry"],
  ]);
  for (const row of grades.slice(0, 3)) {
    const [own, benchmarked] = [final[row.bot], againstRandom[row.bot]];
    assert.deepEqual([own.matches, benchmarked.matches], [8, 4]);
    assert.deepEqual([Number(row.points), Number(row.random_score)], [own.points, benchmarked.score / 4]);
    assert.ok(grades.every((other) => other.rank === "" || Number(other.points) <= own.points || Number(other.rank) < Number(row.rank)));
    assert.equal(await teacher.getByRole("row", { name: row.full_name }).locator("td.right").first().innerText(), row.rank);
  }
});
