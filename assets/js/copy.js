// Buttons with `data-copy` put that text on the clipboard.

const CONFIRMATION_MS = 1500;

/** Returns whether it could. Pages that are served over plain HTTP have no clipboard. */
export const copyText = async (text) => Boolean(await navigator.clipboard?.writeText(text).then(() => true, () => false));

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  if (!(await copyText(button.dataset.copy))) return void prompt("Copy this:", button.dataset.copy);
  const label = button.textContent;
  if (label === "Copied") return;
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = label), CONFIRMATION_MS);
});
