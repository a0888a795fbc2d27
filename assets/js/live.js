// Keeps a page up to date by fetching it again, so that only the server has to render it.

import { sleep } from "./api.js";
import { errorLine } from "./messages.js";
import { morph } from "./morph.js";
import { localiseTimes } from "./times.js";

const INTERVAL_MS = 2000;
const PATIENCE_MS = 20_000;

/** Rises with each refresh that follows a change, which makes any periodic one that is under way out of date. */
let changes = 0;
/** The number of the change after which the whole page was last updated. */
let lastShown = 0;

/** Says so at the top of the page, which is otherwise left as it is, so that nothing on it is lost. */
function hasLostSession(fresh) {
  const isLost = Boolean(document.querySelector(".visitor .user") && fresh.querySelector(".visitor") && !fresh.querySelector(".visitor .user"));
  const [main, shown] = [document.querySelector("main"), document.querySelector(".session-ended")];
  if (!isLost) shown?.remove();
  else if (!shown) {
    main.prepend(errorLine({ status: 401 }, main));
    main.firstChild.classList.add("session-ended");
  }
  return isLost;
}

/** The page as the server has it now. It is `undefined` if the server did not answer, or has another page to show. */
async function fetchPage({ onMoved } = {}) {
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (response.status < 500 && hasLostSession(page)) return undefined;
    if (response.redirected || response.status === 404) onMoved?.(response);
    if (!response.ok || response.redirected) return undefined;
    localiseTimes(page);
    return page;
  } catch {
    return undefined;
  }
}

function update(page, ids) {
  for (const id of ids) {
    const [old, fresh] = [document.getElementById(id), page.getElementById(id)];
    if (old && fresh) morph(old, fresh);
  }
  document.dispatchEvent(new Event("refreshed"));
}

/** Updates the elements with these ids. Returns whether it could. */
export async function refresh(ids) {
  changes++;
  const page = await fetchPage();
  if (page) update(page, ids);
  return page !== undefined;
}

/** Updates everything but the widgets. Returns whether it could. */
export async function refreshPage() {
  const own = ++changes;
  const page = await fetchPage();
  if (!page) return false;
  // A later one has newer news.
  if (own < lastShown) return true;
  lastShown = own;
  document.title = page.title;
  morph(document.body, page.body);
  document.dispatchEvent(new Event("refreshed"));
  return true;
}

/** Updates the elements that have `data-live`, for as long as the page is open. */
export async function refreshPeriodically() {
  const follow = (response) => (response.redirected ? location.replace(response.url) : location.reload());
  for (let took = 0; ; ) {
    // A busy server is asked less often.
    await sleep(INTERVAL_MS + Math.min(4 * took, 20_000));
    const [ids, started, seen] = [[...document.querySelectorAll("[data-live]")].map(({ id }) => id), performance.now(), changes];
    const isQuiet = () => seen === changes && !document.querySelector("form[aria-busy]");
    const page = ids.length > 0 && !document.hidden && isQuiet() && (await fetchPage({ onMoved: (response) => isQuiet() && follow(response) }));
    if (page && isQuiet()) update(page, ids);
    took = performance.now() - started;
  }
}

// The tabs above a form.
document.addEventListener("click", async (event) => {
  const tab = event.target.closest("[data-in-place] a");
  if (!tab || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.replaceState(null, "", tab.href);
  if (!(await refreshPage())) location.reload();
});
