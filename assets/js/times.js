// Puts the times that the server wrote in UTC into the reader's own time zone. The page's head loads this module before
// the others, since a time that changed its length later would move the buttons beside it from under a finger.

const FORMAT = new Intl.DateTimeFormat(undefined, {
  weekday: "short", year: "numeric", month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short",
});

export const localTime = (time) => FORMAT.format(new Date(time));

/** As a `datetime-local` field wants it. */
const fieldValue = (time) => new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

export function localiseTimes(page) {
  for (const element of page.querySelectorAll("time")) {
    if ("local" in element.dataset) element.textContent = localTime(element.dateTime);
    else element.title = localTime(element.dateTime);
  }
  for (const field of page.querySelectorAll("input[data-time]")) field.defaultValue = fieldValue(new Date(field.dataset.time));
}

localiseTimes(document);
if (document.readyState === "loading") {
  // The rest of the page is done as it arrives, before it is drawn.
  const observer = new MutationObserver(() => {
    localiseTimes(document);
    observer.takeRecords();
  });
  observer.observe(document, { childList: true, subtree: true });
  document.addEventListener("DOMContentLoaded", () => observer.disconnect());
}
