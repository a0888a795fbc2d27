// The benchmark's bot: it parses each request and answers a random index, after DELAY_MS and with any NOTE.
import { createServer } from "node:http";

const delayMs = Number(process.env.DELAY_MS ?? 0);
const note = process.env.NOTE ? `,"note":${JSON.stringify(process.env.NOTE)}` : "";
let calls = 0;

const server = createServer((request, response) => {
  if (request.method === "GET") return response.end(String(calls));
  let body = "";
  request.on("data", (chunk) => (body += chunk));
  request.on("end", () => {
    const index = Math.floor(Math.random() * JSON.parse(body).steps.length);
    const answer = () => response.end(`{"index":${index}${note}}`);
    calls += 1;
    if (delayMs > 0) setTimeout(answer, delayMs);
    else answer();
  });
});
server.listen({ host: "127.0.0.1", port: 0, backlog: 8192 }, () => {
  console.log(`http://127.0.0.1:${server.address().port}/`);
});
