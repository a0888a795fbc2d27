// Turns a part of the page into a newer copy of it, node by node. So whatever the reader has done there stays: typed
// text, the focus, open sections, scroll positions, and the answers under forms.

/** Scripts fill these, so the server's copy says nothing about their contents. */
const FILLED_IN_BROWSER = ".answer, [data-widget], noscript";
const LEFT_OVER_MS = 20_000;

/** Only a node of the same kind is reused. So a form never becomes one that does something else. */
function kindOf(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  const { method, api, body, widget, id, picture } = node.dataset;
  const purpose = node.matches(".action") ? body : node.matches("option") ? node.value : node.getAttribute("name");
  return [node.nodeName, node.getAttribute("id"), node.classList[0], method, api, purpose, widget, id, picture].join();
}

/** Rows and cards can change places, so they are told apart by the first form or field in them. */
function identityOf(node) {
  const inner = node.querySelector?.("form, [name]");
  return inner ? `${kindOf(node)} ${kindOf(inner)}` : kindOf(node);
}

function copyAttributes(old, fresh) {
  const isTheReaders = (name) => ["open", "aria-busy"].includes(name) || (name === "disabled" && old.closest("[aria-busy]"));
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !isTheReaders(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !isTheReaders(name)) old.setAttribute(name, value);
  }
}

const isLeftOver = (node) => node.classList?.contains("left-over");

function morphChildren(old, fresh) {
  const unused = new Set([...old.childNodes].filter((node) => !isLeftOver(node)));
  const [wanted, reused] = [[...fresh.childNodes], new Map()];
  for (const keyOf of [identityOf, kindOf]) {
    const candidates = Map.groupBy(unused, keyOf);
    for (const node of wanted.filter((each) => !reused.has(each))) {
      const found = candidates.get(keyOf(node))?.shift();
      if (unused.delete(found)) reused.set(node, found);
    }
  }
  for (const node of unused) node.remove();
  let next = [...old.childNodes].find((node) => !isLeftOver(node)) ?? null;
  for (const node of wanted) {
    const placed = reused.get(node) ?? node;
    if (placed === next) next = next.nextSibling;
    else old.insertBefore(placed, next);
    if (placed !== node) morphNode(placed, node);
  }
}

function morphNode(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) old.nodeValue = fresh.nodeValue;
  else if (!old.matches(FILLED_IN_BROWSER)) {
    copyAttributes(old, fresh);
    morphChildren(old, fresh);
  }
}

/** A refusal that says why its form is about to go, as when entry has just closed, stays at the top of `old` for a while. */
export function morph(old, fresh) {
  const [focused, refusals] = [document.activeElement, [...old.querySelectorAll(".answer > .conflict")]];
  morphNode(old, fresh);
  const refusal = refusals.find((each) => !each.isConnected);
  if (refusal) {
    refusal.classList.add("left-over");
    (old.querySelector("main") ?? old).prepend(refusal);
    setTimeout(() => refusal.remove(), LEFT_OVER_MS);
  }
  // Moving an element takes its focus away.
  if (focused !== document.activeElement && focused?.isConnected) focused.focus({ preventScroll: true });
}
