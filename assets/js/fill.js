// A file chooser or a list with `data-fills` puts its text into the text area of that name.

/** What each text area was last filled with. */
const filled = new WeakMap();

async function fill(control) {
  const area = control.form.elements[control.dataset.fills];
  const text = control.files ? control.files[0] && (await readText(control.files[0])) : control.selectedOptions[0].dataset.text;
  const wasEdited = area.value.trim() !== "" && area.value !== filled.get(area);
  if (text !== undefined && (!wasEdited || confirm("Replace what you have written?"))) {
    area.value = text;
    filled.set(area, area.value);
  }
  // So that the same file can be opened again after it has changed.
  if (control.files) control.value = "";
}

/** Unlike `file.text()`, a reader follows a byte-order mark. */
function readText(file) {
  return new Promise((resolve) => Object.assign(new FileReader(), { onload: ({ target }) => resolve(target.result) }).readAsText(file));
}

document.addEventListener("change", ({ target }) => target.dataset.fills && fill(target));
