// Pig, a game of one die. It shows chance, an option, and several moves in a row. A move is "roll" or "hold", and a
// chance outcome is the die's face.

export const info = {
  name: "hog",
  title: "Pig",
  rules: [
    "Roll the die as often as you dare, adding up its faces. Hold to add that total to your score and pass the die on. If you roll a 1, the total is lost and the die passes on.",
    "The first to score 100 wins.",
  ],
  options: { target: { description: "The score that wins", values: [100, 50, 20] } },
};

export const start = ({ target }) => ({ seat: 0, scores: [0, 0], total: 0, target, die: null, rolling: false });

export function status({ seat, scores, target, rolling }) {
  if (rolling) return { chance: [1, 2, 3, 4, 5, 6].map((face) => [face, 1]) };
  const winner = scores.findIndex((score) => score >= target);
  return winner >= 0 ? { winner, reason: "reaching the target" } : { seat };
}

export const moves = ({ seat, scores, total, target }) => (scores[seat] + total >= target ? ["hold"] : ["roll", "hold"]);

export function play(state, move) {
  const { seat, scores, total } = state;
  if (move === "roll") return { ...state, rolling: true };
  if (move === "hold") return { ...state, seat: 1 - seat, scores: scores.with(seat, scores[seat] + total), total: 0, die: null };
  const rolled = { ...state, die: move, rolling: false };
  return move === 1 ? { ...rolled, seat: 1 - seat, total: 0 } : { ...rolled, total: total + move };
}

/** Holds at 20, where a roll is expected to lose as much as it gains. */
export const heuristic = ({ total }, steps) => steps.indexOf(total < 20 ? "roll" : "hold");

export const draw = ({ seat, scores, total, target, die }, steps) => ({
  columns: 5,
  rows: 4,
  style: "table",
  colours: ["white", "red"],
  // After a 1 the die has passed on, but it is still the other seat's roll.
  pieces: die === null ? [] : [{ x: 2, y: 1.1, shape: "die", text: die, seat: die === 1 ? 1 - seat : seat, size: 1.5 }],
  labels: [
    { x: 2, y: 2.5, text: `This turn: ${total}`, size: 1.2 },
    { x: 2, y: 3.1, text: `First to ${target}`, size: 0.7 },
  ],
  scores,
  clicks: steps.map((step) => [step === "roll" ? "Roll" : "Hold"]),
});
// The second version.
