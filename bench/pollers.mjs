// Polling bots that each think THINK_MS about one decision at a time. The address that it prints gives their counts.
import { Agent, createServer, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

const { SERVER, TOKEN, BOTS, THINK_MS } = process.env;
const agent = new Agent({ keepAlive: true });
const counts = { decisions: 0, refusals: 0 };

function call(method, path, body) {
  return new Promise((resolve) => {
    const options = { method, agent, headers: { authorization: `Bearer ${TOKEN}` } };
    const sent = request(`${SERVER}/api/v1${path}`, options, (response) => {
      let text = "";
      response.on("data", (chunk) => (text += chunk));
      response.on("end", () => resolve(response.statusCode === 200 ? JSON.parse(text) : null));
    });
    sent.on("error", () => resolve(null));
    sent.end(body);
  });
}

async function play(bot) {
  for (;;) {
    const page = await call("GET", `/me/turns?bot=${bot}&wait=30`);
    if (!page) {
      counts.refusals += 1;
      await sleep(1000);
    }
    for (const { match, turn, steps } of page?.items ?? []) {
      await sleep(Number(THINK_MS));
      const index = Math.floor(Math.random() * steps.length);
      const accepted = await call("POST", `/matches/${match}/turns/${turn}`, JSON.stringify({ index }));
      counts[accepted ? "decisions" : "refusals"] += 1;
    }
  }
}

BOTS.split(",").forEach(play);
const counter = createServer((_, response) => response.end(JSON.stringify(counts)));
counter.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${counter.address().port}/`));
