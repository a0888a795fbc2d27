// Puts the times that the server wrote in UTC into the reader's own time zone.

const FORMAT = new Intl.DateTimeFormat(undefined, {
  weekday: "short", year: "numeric", month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short",
});

/** As a `datetime-local` field wants it. */
const fieldValue = (time) => new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

export function localiseTimes() {
  for (const element of document.querySelectorAll("time[data-local]")) {
    element.textContent = FORMAT.format(new Date(element.dateTime));
    delete element.dataset.local;
  }
  for (const field of document.querySelectorAll("input[data-time]")) field.defaultValue = fieldValue(new Date(field.dataset.time));
}
