// Runs before the page is shown. On a slow connection a form can be sent before `forms.js` has arrived, and the browser
// would post it to the page itself. So such a form is held, and sent once the modules have run.

{
  const held = new Map();
  const hold = (event) => {
    if (!event.target.dataset.api) return;
    event.preventDefault();
    held.set(event.target, event.submitter);
  };
  document.addEventListener("submit", hold);
  document.addEventListener("DOMContentLoaded", () => {
    document.removeEventListener("submit", hold);
    for (const [form, button] of held) form.requestSubmit(button);
  });
}
