// Sends each `form[data-api]` to the API as JSON, once, and shows what it did. `src/web/parts/form.rs` writes those forms.

import * as answers from "./answers.js";
import { call, sleep } from "./api.js";
import { html } from "./dom.js";
import { bodyOf, namesIn } from "./fields.js";
import { refresh, refreshPage } from "./live.js";
import { errorLine } from "./messages.js";

/** After a success a form stays busy for this long, so that the second tap of a double tap does nothing. */
const SETTLING_MS = 600;

function setBusy(form, isBusy) {
  if (isBusy) form.setAttribute("aria-busy", "true");
  else form.removeAttribute("aria-busy");
  for (const button of form.querySelectorAll("button:not([type])")) button.disabled = isBusy;
}

/** A field with `data-each` takes several names, and makes a request for each. It keeps those that are still to do. */
async function request(form, { method, api }, body) {
  const several = form.querySelector("[data-each]");
  if (!several) return call(method, api, body);
  const names = namesIn(several.value);
  for (const [done, name] of names.entries()) {
    await call(method, api, { ...body, [several.name]: name }).catch((error) => {
      if (done > 0) error.message += `. It is done for ${names.slice(0, done).join(", ")}; the rest are still in the field`;
      throw error;
    });
    several.value = names.slice(done + 1).join(", ");
  }
  return undefined;
}

/** Whether the person wants to go ahead. */
async function isConfirmed(form) {
  if (form.dataset.askAfresh) await refresh([form.dataset.askAfresh]);
  return form.isConnected && (!form.dataset.ask || confirm(form.dataset.ask));
}

/** The page comes first, so that an answer is never shown beside what it has made untrue. */
async function showSuccess(form, output, { method, show, say }, { answer, body }) {
  const isUpToDate = method === "GET" || (await refreshPage());
  if (!isUpToDate && !show && !say) location.reload();
  if (isUpToDate && !("keepsFields" in form.dataset)) form.reset();
  if (say) output.prepend(html("p", { class: "success said" }, say));
  if (show) output.prepend(...(await answers[show](answer, form, body)));
  output.firstElementChild?.scrollIntoView({ block: "nearest" });
}

/** Returns whether the browser is now on its way to another page. A form's second button may go to another route. */
async function send(form, submitter) {
  if (!(await isConfirmed(form))) return false;
  const [action, output] = [{ ...form.dataset, ...submitter?.dataset }, form.querySelector(".answer")];
  for (const old of [...output.querySelectorAll(":scope > :not(.kept)"), ...document.querySelectorAll(".said, .left-over")]) old.remove();
  try {
    const hasBody = action.method !== "GET" && (action.method !== "DELETE" || form.querySelector("[name]"));
    const body = hasBody ? bodyOf(form) : undefined;
    const answer = await request(form, action, body);
    if (action.then) {
      location.assign(action.then.replace(/\{(\w+)\}/g, (_, key) => encodeURIComponent(answer[key])));
      return true;
    }
    await Promise.all([showSuccess(form, output, action, { answer, body }), sleep(SETTLING_MS)]);
  } catch (error) {
    output.prepend(errorLine(error, form));
    output.scrollIntoView({ block: "nearest" });
  }
  return false;
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter, defaultPrevented } = event;
  // A search may be repeated, and a widget looks after its own forms.
  if (defaultPrevented || form.getAttribute("method") !== "post") return;
  const wasBusy = form.hasAttribute("aria-busy");
  if (wasBusy || form.dataset.api) event.preventDefault();
  if (wasBusy) return;
  setBusy(form, true);
  if (form.dataset.api && !(await send(form, submitter))) setBusy(form, false);
});

// The first click of a double click may have put another button there, as Resume in place of Pause.
document.addEventListener("click", (event) => event.detail > 1 && event.target.closest("form.action button") && event.preventDefault());

// The Back button can bring a page back as it was left, with its form still busy.
window.addEventListener("pageshow", ({ persisted }) => persisted && document.querySelector("[aria-busy]") && location.reload());

document.addEventListener("input", ({ target }) => target.form?.querySelector(".said")?.remove());

// A browser cannot point at a field in a closed section, and would refuse the form without a word.
document.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
