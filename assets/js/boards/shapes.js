// The pieces that a scripted game's picture can have. Each is drawn around the origin, in a cell of 100.

import { svg } from "../dom.js";

/** For each colour: its body, its edge, and text on it. */
export const COLOURS = {
  white: ["#fbf6e9", "#8d8064", "#2b2a2c"],
  black: ["#2b2a2c", "#0c0c0d", "#fbf6e9"],
  red: ["#d5382c", "#851d15", "#fff8f0"],
  yellow: ["#f5c62f", "#a37a08", "#2b2a2c"],
  blue: ["#2f6fd0", "#173f80", "#fff8f0"],
  green: ["#3a9a5c", "#1d5a33", "#fff8f0"],
  orange: ["#ec8a2b", "#96500e", "#2b2a2c"],
  purple: ["#8a55c4", "#4e2a78", "#fff8f0"],
  grey: ["#9a9f9c", "#565b58", "#17191a"],
};

const CORNERS = [[-1, -1], [1, 1], [1, -1], [-1, 1]];
const pips = (face) => [...CORNERS.slice(0, Math.min(4, face & 6)), ...(face % 2 ? [[0, 0]] : []), ...(face === 6 ? [[-1, 0], [1, 0]] : [])];

/** Text shrinks until it fits in `width`. */
export function fittedText(text, { size, width, ...attributes }) {
  return svg("text", { "font-size": Math.min(size, (1.7 * width) / [...text].length), ...attributes }, text);
}

function disc([fill, stroke], isPlain) {
  return [
    svg("circle", { class: "shade", cy: 4, r: 41 }),
    svg("circle", { r: 40, fill, stroke, "stroke-width": 2.5 }),
    isPlain && svg("circle", { r: 28, fill: "none", stroke, "stroke-width": 2, opacity: 0.55 }),
    svg("path", { class: "gleam", d: "M-31-13A34 34 0 0 1-9-32" }),
  ];
}

const box = (width, height, rx, paint) => [
  svg("rect", { class: "shade", x: -width / 2, y: 3 - height / 2, width, height, rx }),
  svg("rect", { x: -width / 2, y: -height / 2, width, height, rx, "stroke-width": 1.5, ...paint }),
];

/** A line with an edge, so that a light one shows on a light board. */
const outlined = (tag, attributes, [body, edge]) =>
  [[edge, 17], [body, 13]].map(([stroke, width]) => svg(tag, { ...attributes, fill: "none", stroke, "stroke-width": width, "stroke-linecap": "round" }));

const SHAPES = {
  disc: (colour, text) => disc(colour, !text),
  king: (colour) => [...disc(colour, true), svg("path", { class: "crown", d: "M-18 13-21-11-9-1 0-17 9-1 21-11 18 13z" })],
  square: ([fill, stroke]) => box(82, 82, 10, { fill, stroke }),
  cross: (colour) => outlined("path", { d: "M-25-25 25 25M25-25-25 25" }, colour),
  ring: (colour) => outlined("circle", { r: 28 }, colour),
  die: ([fill, stroke]) => box(78, 78, 15, { fill, stroke }),
  card: (_, text) =>
    text ? box(68, 94, 7, { fill: "#fffdf6", stroke: "#8d8064" }) : [
      ...box(68, 94, 7, { fill: "#8c2f2a", stroke: "#fffdf6" }),
      svg("path", { class: "card-back", d: "M-27-40h54v80h-54zM0-30 20 0 0 30-20 0zM0-15 10 0 0 15-10 0z" }),
    ],
};

export function drawShape({ shape, colour, text, size = 1 }) {
  const [body, edge, ink] = COLOURS[colour];
  const inscription = () => {
    if (shape === "die" && /^[1-6]$/.test(text)) return pips(Number(text)).map(([x, y]) => svg("circle", { cx: 21 * x, cy: 21 * y, r: 7.5, fill: ink }));
    if (shape === "card") return fittedText(text, { size: 36, width: 52, fill: ["white", "yellow"].includes(colour) ? ink : body });
    return fittedText(text, { size: 44, width: 60, fill: ["cross", "ring"].includes(shape) ? edge : ink });
  };
  return svg("g", { transform: `scale(${size})` }, SHAPES[shape](COLOURS[colour], text), text && inscription());
}
