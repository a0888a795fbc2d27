// What both boards share: layers, men that slide, and spots that can be pointed at.

import { svg } from "../dom.js";

export class Surface {
  flipped = false;
  #men = [];
  #held = null;

  constructor(element, width, height) {
    this.element = element;
    this.layers = Object.fromEntries(["ground", "under", "offers", "men", "over", "hints", "spots"].map((name) => [name, svg("g")]));
    this.svg = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Board" }, Object.values(this.layers));
    element.replaceChildren(this.svg);
  }

  /** `boxes` maps each spot to its rectangle. */
  laySpots(boxes) {
    const spot = ([name, box]) => svg("rect", { class: "spot", "data-spot": name, ...box });
    this.layers.spots.replaceChildren(...Object.entries(boxes).map(spot));
  }

  /** Puts men at `{kind, spot, x, y}`. One that has left a place slides to the nearest new place of its kind. */
  placeMen(wanted, draw) {
    const free = new Set(this.#men);
    const claim = (man, fits) => {
      const distance = (old) => Math.hypot(old.x - man.x, old.y - man.y);
      const [old] = [...free].filter((old) => old.kind === man.kind && fits(old)).sort((a, b) => distance(a) - distance(b));
      free.delete(old);
      man.element = old?.element;
    };
    for (const man of wanted) claim(man, (old) => old.spot === man.spot && old.level === man.level);
    const arrivals = wanted.filter((man) => !man.element);
    for (const man of arrivals) claim(man, () => true);
    for (const old of free) old.element.remove();
    for (const man of arrivals) this.layers.men.append((man.element ??= svg("g", { class: "man" }, draw(man.kind))));
    // An element that was moved in the document slides only once it has been laid out there.
    if (this.#men.length > 0) this.svg.getBoundingClientRect();
    for (const man of wanted) moveTo(man.element, man);
    this.#men = wanted;
  }

  topOf(spot) {
    return this.#men.findLast((man) => man.spot === spot);
  }

  /** Makes the top man of `spot` follow the pointer. */
  drag(spot, event) {
    if (!this.#held) {
      this.#held = this.topOf(spot);
      this.#held.element.classList.add("held");
      this.layers.men.append(this.#held.element);
    }
    moveTo(this.#held.element, new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse()));
  }

  /** The man slides back, unless a new position is shown at once. */
  drop() {
    if (!this.#held) return;
    this.#held.element.classList.remove("held");
    const { element } = this.#held;
    this.#held = null;
    queueMicrotask(() => this.#men.filter((man) => man.element === element).forEach((man) => moveTo(element, man)));
  }

  spotAt(event) {
    return document.elementFromPoint(event.clientX, event.clientY)?.dataset.spot;
  }

  /** Marks where a step can start and end, and lets the keyboard reach those spots. */
  offer({ sources = [], selected, targets = [] }) {
    this.element.classList.toggle("playable", sources.length > 0);
    for (const element of this.layers.spots.children) {
      const { spot } = element.dataset;
      const role = targets.includes(spot) ? "target" : sources.includes(spot) ? "source" : null;
      const isInTabOrder = selected === undefined || role === "target" || spot === selected;
      const label = `${role === "target" ? "Move to" : "Move from"} ${this.label(spot)}`;
      const attributes = { "data-offer": role, role: "button", tabindex: isInTabOrder ? 0 : -1, "aria-label": label };
      for (const [name, value] of Object.entries(attributes)) {
        if (role) element.setAttribute(name, value);
        else element.removeAttribute(name);
      }
    }
    this.drawOffer(sources, selected, targets);
  }
}

function moveTo(element, { x, y }) {
  element.style.transform = `translate(${x}px, ${y}px)`;
}

export function arrow(from, to) {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const degrees = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
  return svg("g", { class: "arrow", transform: `translate(${from.x} ${from.y}) rotate(${degrees})` },
    svg("line", { x2: Math.max(0, length - 34) }),
    svg("polygon", { points: `${length},0 ${length - 34},-21 ${length - 34},21` }));
}
