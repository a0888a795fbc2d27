// A nardy bot that is nothing but an evaluator. It needs `after` in its requests.
import weights from "./weights.js";

const KINDS = 7;

// The sum over `features` in train.py.
function value({ white, black }) {
  const mine = new Map(white);
  const theirs = black.map(([point]) => (point + 12) % 24);
  let sum = 0;
  for (const [point, count] of mine) {
    const blocked = theirs.filter((other) => point < other && other <= point + 6).length;
    const blocking = theirs.filter((other) => (point - other + 23) % 24 < 6).length;
    const kinds = [count, 1, count > 1, mine.has(point + 1), mine.has(point + 1) && mine.has(point + 2), blocked, blocking];
    kinds.forEach((times, kind) => (sum += times * weights[point * KINDS + kind]));
  }
  return sum;
}

export default {
  async fetch(request) {
    if (request.method !== "POST") return new Response("This is a botyard bot: POST a position.", { status: 405 });
    const { after } = await request.json();
    if (!after) return new Response("This bot needs `after` in its requests.", { status: 400 });
    const values = after.map(value);
    return Response.json({ index: values.indexOf(Math.max(...values)) });
  },
};
