// The tabs of a bot's files, and a text area with line numbers for the one that is open.

import { html, pluralised } from "../dom.js";
import { isEntryPoint } from "./files.js";

export class CodePane {
  #files = [];
  #open;
  #lines = 0;
  #tabLeaves = false;

  /** `onChange` is called after each edit. The files are changed in place. */
  constructor(root, onChange) {
    this.tabs = root.querySelector(".files");
    this.area = root.querySelector(".code textarea");
    this.gutter = root.querySelector(".gutter");
    this.placeholder = root.querySelector(".code .empty");
    this.onChange = onChange;
    this.area.addEventListener("input", () => {
      this.#open.text = this.area.value;
      this.#numberLines();
      onChange();
    });
    this.area.addEventListener("scroll", () => (this.gutter.scrollTop = this.area.scrollTop));
    this.area.addEventListener("keydown", (event) => this.#indent(event));
  }

  show(files, open = files.find(isEntryPoint) ?? files[0]) {
    [this.#files, this.#open] = [files, open];
    this.tabs.replaceChildren(...files.map((file) => this.#tab(file)));
    const isText = open?.text !== undefined;
    this.area.hidden = this.gutter.hidden = !isText;
    this.placeholder.hidden = isText;
    this.placeholder.textContent = open?.blob
      ? `${open.name}: ${pluralised(open.blob.size, "byte")}. It is sent as it is.`
      : "Drop a zip or a .wasm file here, or press “Open files”.";
    this.area.value = open?.text ?? "";
    this.area.scrollTop = 0;
    this.#numberLines();
  }

  clearMark() {
    this.gutter.querySelector(".marked")?.classList.remove("marked");
  }

  /** Opens the file and selects the line, if the editor has them. */
  mark(name, line) {
    const file = this.#files.find((each) => each.name === name && each.text !== undefined);
    if (!file || !line) return;
    if (file !== this.#open) this.show(this.#files, file);
    const lines = this.area.value.split("\n");
    const index = Math.min(line, lines.length) - 1;
    const start = lines.slice(0, index).reduce((sum, text) => sum + text.length + 1, 0);
    this.area.setSelectionRange(start, start + lines[index].length);
    const number = this.gutter.children[index];
    number.classList.add("marked");
    this.area.scrollTop = number.offsetTop - this.area.clientHeight / 2;
  }

  #tab(file) {
    const tab = html("button", { type: "button", class: "small", "aria-pressed": file === this.#open }, file.name);
    tab.addEventListener("click", () => this.show(this.#files, file));
    if (file !== this.#open || isEntryPoint(file)) return tab;
    const remove = html("button", { type: "button", class: "small danger", "aria-label": `Remove ${file.name}` }, "×");
    remove.addEventListener("click", () => {
      if (!confirm(`Remove ${file.name} from the bot?`)) return;
      this.#files.splice(this.#files.indexOf(file), 1);
      this.show(this.#files);
      this.onChange();
    });
    return html("span", { class: "buttons" }, tab, remove);
  }

  #numberLines() {
    this.clearMark();
    const lines = this.area.value.split("\n").length;
    for (; this.#lines < lines; this.#lines++) this.gutter.append(html("div", {}, String(this.#lines + 1)));
    for (; this.#lines > lines; this.#lines--) this.gutter.lastChild.remove();
  }

  /** Enter keeps the indentation, and Tab changes it. After Escape, Tab moves the focus as it does elsewhere. */
  #indent(event) {
    const tabLeaves = this.#tabLeaves;
    this.#tabLeaves = event.key === "Escape" || (tabLeaves && event.key === "Shift");
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const { value, selectionStart: start, selectionEnd: end } = this.area;
    const lineStart = start === 0 ? 0 : value.lastIndexOf("\n", start - 1) + 1;
    const unit = this.#open.name.endsWith(".py") ? "    " : "  ";
    // Unlike setting the value, this can be undone.
    const insert = (text) => document.execCommand("insertText", false, text);
    if (event.key === "Enter") {
      const before = value.slice(lineStart, start);
      insert(`\n${before.match(/^[ \t]*/)[0]}${/[:{]$/.test(before) ? unit : ""}`);
    } else if (event.key !== "Tab" || tabLeaves) {
      return;
    } else if (start === end && !event.shiftKey) {
      insert(unit);
    } else {
      const lines = value.slice(lineStart, end).split("\n");
      const shifted = lines.map((line) => (event.shiftKey ? line.replace(new RegExp(`^ {1,${unit.length}}`), "") : line && unit + line)).join("\n");
      this.area.setSelectionRange(lineStart, end);
      insert(shifted);
      if (start !== end) this.area.setSelectionRange(lineStart, lineStart + shifted.length);
    }
    event.preventDefault();
  }
}
