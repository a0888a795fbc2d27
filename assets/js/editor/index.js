// Writing a bot on the site: edit it, try it, submit it. `src/web/pages/editor.rs` writes the page.

import { faultLines } from "../answers.js";
import { API, call, callWithRetry } from "../api.js";
import { html } from "../dom.js";
import { errorLine, explain } from "../messages.js";
import { CodePane } from "./code-pane.js";
import { openDraft } from "./drafts.js";
import { fromApi, fromDisk, sortOut, toApi } from "./files.js";
import { TrialView } from "./trial.js";

/** The files to start from in each language, given the game's option and the choice of languages. */
async function startersFor({ value: game, dataset: { starter, script } }, languages) {
  const starters = Object.fromEntries([...languages.options].map(({ value, dataset }) => [value, JSON.parse(dataset[starter] ?? "[]")]));
  if (script) starters.javascript.push({ name: script, text: (await callWithRetry("GET", `${API}/games/${game}/script`)).source });
  return starters;
}

export async function mount(root) {
  const { user, bot, version, contest, mostBytes } = root.dataset;
  const find = (selector) => root.querySelector(selector);
  const [language, game, opponent, name, after] = ["language", "game", "opponent", "name", "after"].map((field) => find(`[name=${field}]`));
  const [problem, submission, picker, notice] = [".problem", ".submission", "[type=file]", ".stale"].map(find);
  const tell = (text) => void Object.assign(notice, { textContent: text, hidden: !text });

  const store = await openDraft(`${user}/${bot ?? ""}`, () => tell("This browser does not keep your draft, so a reload would lose it."));
  const stored = bot && (await callWithRetry("GET", `${API}/bots/${bot}/code?version=${version}`));
  const storedLanguage = stored && (stored.language === "webassembly" ? "other" : stored.language);
  /** Each language has its own files, so that looking at another loses nothing. */
  const draft = store.kept ?? { version, language: storedLanguage ?? language.value, files: {} };
  if (draft.version !== version) tell(`This draft began from version ${draft.version}. “Start over” loads version ${version}.`);

  // A draft may name a game that has been retired since.
  game.value = [root.dataset.game, draft.game, game.value].find((wanted) => [...game.options].some(({ value }) => value === wanted));
  let starters = await startersFor(game.selectedOptions[0], language);
  const originals = (key) => (key === storedLanguage ? stored.files.map(fromApi) : structuredClone(starters[key] ?? []));
  const filesOf = (key) => (draft.files[key] ??= originals(key));
  /** Untouched files are not kept, so that another game gets its own starter. */
  const changedFiles = () => {
    const texts = (files) => JSON.stringify(files.map((file) => [file.name, file.text]));
    return Object.fromEntries(Object.entries(draft.files).filter(([key, files]) => texts(files) !== texts(originals(key)) || files.some((file) => file.text === undefined)));
  };
  const wantsAfter = () => after?.checked ?? "after" in root.dataset;
  const save = () => store.save({ ...draft, files: changedFiles(), game: game.value, opponent: opponent.value, name: name?.value, after: wantsAfter() });
  const pane = new CodePane(root, save);
  const trial = new TrialView(find(".outcome"));

  function switchTo(key) {
    language.value = draft.language = key;
    pane.show(filesOf(key));
    problem.replaceChildren();
    trial.clear();
  }

  function showFault(fault) {
    pane.clearMark();
    problem.replaceChildren(...(fault ? faultLines(fault) : []));
    if (!fault) return;
    pane.mark(fault.file, fault.line);
    problem.scrollIntoView({ block: "nearest" });
  }

  /** Once the bot is submitted the page stays busy, or a second click would make a second version. */
  let isLeaving = false;

  /** Runs one request at a time. Its error is shown in `output`, unless it is a fault in the code. */
  async function busy(button, output, work) {
    if (root.hasAttribute("aria-busy")) return;
    root.setAttribute("aria-busy", "true");
    button.disabled = true;
    showFault(null);
    output.replaceChildren(html("p", { class: "muted" }, "The server is running the bot…"));
    try {
      await work({ files: await Promise.all(filesOf(draft.language).map(toApi)) });
    } catch (error) {
      output.replaceChildren(errorLine(error.fault ? new Error("The bot failed its check, and was not submitted.") : error, submission));
      if (error.fault) showFault(error.fault);
    }
    if (isLeaving) return;
    root.removeAttribute("aria-busy");
    button.disabled = false;
  }

  const tryIt = () =>
    busy(find("[data-do=try]"), problem, async (code) => {
      const { board } = game.selectedOptions[0].dataset;
      const tried = await call("POST", `${API}/trials`, { game: game.value, opponent: opponent.value, after: wantsAfter(), code });
      await trial.show(tried, board, (match) => showFault(match.fault));
      if (!problem.hasChildNodes()) trial.element.firstChild.scrollIntoView({ block: "nearest" });
    });

  /** If the deadline passed while the bot was being written, it is offered as late. */
  const enter = (botName) =>
    call("POST", `${API}/contests/${contest}/entries`, { bot: botName, late: true }).catch((error) => {
      throw new Error(`${botName} is saved, but was not entered: ${error.status === 401 ? "log in again" : explain(error)}`);
    });

  const submit = () =>
    busy(submission.querySelector("button"), submission.querySelector(".answer"), async (code) => {
      const added = bot
        ? await call("POST", `${API}/bots/${bot}/versions`, { code })
        : await call("POST", `${API}/bots`, { name: name.value.trim(), game: game.value, after: wantsAfter(), code });
      if (String(added.version) === version) throw new Error(`The code is the same as that of version ${version}, so no version was made.`);
      await store.discard();
      if (contest && !bot) await enter(added.name);
      isLeaving = true;
      location.assign(contest ? `/contests/${contest}` : `/bots/${encodeURIComponent(added.name)}`);
    });

  async function open(chosen) {
    try {
      if (chosen.reduce((sum, file) => sum + file.size, 0) > mostBytes) throw new Error(`That is over the ${mostBytes >> 20} MiB that this server takes.`);
      const { language: key, files } = sortOut(await Promise.all(chosen.map(fromDisk)), draft.language);
      if (!find(`option[value=${key}]`)) throw new Error("This server does not run that language.");
      const isReplaced = (old) => files.some((file) => file.name === old.name || (key === "other" && /\.(zip|wasm)$/i.test(file.name)));
      const isOwnWork = (old) => old.text !== undefined && !originals(key).some((file) => file.text === old.text);
      const lost = filesOf(key).filter((old) => isReplaced(old) && isOwnWork(old)).map((old) => old.name);
      if (lost.length > 0 && !confirm(`Replace your ${lost.join(", ")}?`)) return;
      draft.files[key] = [...files, ...filesOf(key).filter((old) => !isReplaced(old))];
      switchTo(key);
      save();
    } catch (error) {
      problem.replaceChildren(errorLine(error));
    }
  }

  function startOver() {
    if (!confirm("Throw away your changes to these files?")) return;
    delete draft.files[draft.language];
    draft.version = version;
    tell("");
    switchTo(draft.language);
    save();
  }

  async function changeGame() {
    const chosen = game.selectedOptions[0];
    const loaded = await startersFor(chosen, language);
    if (!chosen.selected) return;
    [draft.files, starters] = [changedFiles(), loaded];
    switchTo(draft.language);
  }

  function showGame() {
    find(".game-page").href = `/games/${game.value}`;
    for (const level of opponent.querySelectorAll("[data-engine]")) level.disabled = !("engine" in game.selectedOptions[0].dataset);
    if (opponent.selectedOptions[0]?.disabled !== false) opponent.selectedIndex = 0;
  }

  const actions = { try: tryIt, open: () => picker.click(), reset: startOver };
  root.addEventListener("click", ({ target }) => actions[target.dataset.do]?.());
  root.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && tryIt());
  game.addEventListener("change", showGame);
  game.addEventListener("change", changeGame);
  language.addEventListener("change", () => switchTo(language.value));
  for (const control of [language, game, opponent, name, after]) control?.addEventListener(control === name ? "input" : "change", save);
  picker.addEventListener("change", () => open([...picker.files]).then(() => (picker.value = "")));
  // A file that misses the editor would otherwise replace the page.
  document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  document.addEventListener("drop", (event) => {
    if (event.dataTransfer.files.length === 0) return;
    event.preventDefault();
    open([...event.dataTransfer.files]);
  });
  submission.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  // The page comes with its buttons disabled, since they would do nothing before this script has arrived.
  for (const button of root.querySelectorAll("[data-do], .submission button")) button.disabled = false;

  opponent.value = draft.opponent ?? opponent.value;
  showGame();
  if (after) after.checked = draft.after ?? false;
  if (name) name.value = draft.name ?? "";
  switchTo(draft.language);
  root.classList.add("ready");
}
