// Puts the times that the server wrote in UTC into the reader's own time zone.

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
