// Keeps parts of a page up to date by fetching the page again, so that only the server has to render them.

import { sleep } from "./api.js";

const INTERVAL_MS = 2000;

/** What the server last sent for each id. The element on the page may differ, because the user can type into it. */
const sent = new Map();

/** Replaces the elements with these ids. Returns whether the server answered. */
export async function refresh(ids, { always = false } = {}) {
  let page;
  try {
    const response = await fetch(location.href);
    if (response.redirected) location.replace(response.url);
    if (response.status === 404) location.reload();
    if (!response.ok || response.redirected) return false;
    page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    return false;
  }
  for (const id of ids) {
    const [old, fresh] = [document.getElementById(id), page.getElementById(id)];
    if (!old || !fresh || (!always && (sent.get(id) === fresh.outerHTML || isInUse(old)))) continue;
    sent.set(id, fresh.outerHTML);
    swap(old, fresh);
  }
  document.dispatchEvent(new Event("refreshed"));
  return true;
}

function isInUse(element) {
  const selection = getSelection();
  const isSelected = !selection.isCollapsed && element.contains(selection.anchorNode);
  return isSelected || element.querySelector(":focus-visible, :active, form[aria-busy]") !== null;
}

function swap(old, fresh) {
  const scrollers = (element) => [...element.querySelectorAll(".scroll, .bracket")];
  const offsets = scrollers(old).map((scroller) => scroller.scrollLeft);
  for (const { id } of old.querySelectorAll("details[id][open]")) fresh.querySelector(`#${id}`)?.setAttribute("open", "");
  old.replaceWith(fresh);
  scrollers(fresh).forEach((scroller, place) => (scroller.scrollLeft = offsets[place] ?? 0));
}

export async function refreshPeriodically() {
  const regions = () => [...document.querySelectorAll("[data-live]")];
  for (const region of regions()) sent.set(region.id, region.outerHTML);
  for (let took = 0; regions().length > 0; ) {
    // A busy server is asked less often.
    await sleep(INTERVAL_MS + Math.min(4 * took, 20_000));
    const started = performance.now();
    if (!document.hidden) await refresh(regions().map((region) => region.id));
    took = performance.now() - started;
  }
}
