// A bot's files in the editor. Each has a `name`, and either `text`, which can be edited, or a `blob`.

const LANGUAGES = { js: "javascript", mjs: "javascript", py: "python" };
/** A longer file of code was generated, and would make the editor slow. */
const MOST_EDITED_BYTES = 1 << 20;
const DEFINES_A_BOT = /\bdef choose_move\b|\bchooseMove\b|\bexport\s+default\s*\{[^]*\bfetch\b/;

const extensionOf = (name) => name.split(".").pop().toLowerCase();
const isEditable = (name, bytes) => Object.hasOwn(LANGUAGES, extensionOf(name)) && bytes <= MOST_EDITED_BYTES;
export const isEntryPoint = ({ name }) => /^bot\.(m?js|py)$/i.test(name);

function read(blob, how) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(new Error(`${blob.name ?? "A file"} cannot be read. For a folder, make a zip of it.`));
    reader[how](blob);
  });
}

/** The content is copied, so that a draft does not depend on the file staying as it is. */
export async function fromDisk(file) {
  if (isEditable(file.name, file.size)) return { name: file.name, text: await read(file, "readAsText") };
  return { name: file.name, blob: new Blob([await read(file, "readAsArrayBuffer")]) };
}

export function fromApi({ name, text, base64 }) {
  if (text !== undefined && isEditable(name, text.length)) return { name, text };
  return { name, blob: new Blob([text ?? Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))]) };
}

export async function toApi({ name, text, blob }) {
  return blob ? { name, base64: (await read(blob, "readAsDataURL")).split(",")[1] ?? "" } : { name, text };
}

/** The language that opened files belong to, and those files. One that is a bot under another name becomes `bot.*`. */
export function sortOut(opened, currentLanguage) {
  if (opened.some(({ name }) => ["zip", "wasm"].includes(extensionOf(name)))) return { language: "other", files: opened };
  const entry = opened.find(isEntryPoint) ?? opened.find(({ text }) => text && DEFINES_A_BOT.test(text));
  if (!entry) return { language: currentLanguage, files: opened };
  const language = LANGUAGES[extensionOf(entry.name)];
  const renamed = { ...entry, name: language === "python" ? "bot.py" : "bot.js" };
  return { language, files: [renamed, ...opened.filter((file) => file !== entry)] };
}
