// Stands between botyard and PostgreSQL on loopback, as a network would: it delays each round trip by about 5 ms.
// It prints its own port for PostgreSQL, and an address that tells how many round trips it has carried.
import { createServer as createHttpServer } from "node:http";
import { connect, createServer } from "node:net";

const READY_FOR_QUERY = "Z".charCodeAt(0);
let roundTrips = 0;

function relay(from, to, delayMs) {
  from.setNoDelay(true);
  from.on("data", (chunk) => setTimeout(() => to.write(chunk), delayMs));
  from.on("close", () => setTimeout(() => to.destroy(), delayMs));
  from.on("error", () => {});
}

// Each message is a type, a length and a body, and PostgreSQL ends every exchange with "ready for query".
function countRoundTrips(database) {
  let unread = Buffer.alloc(0);
  database.on("data", (chunk) => {
    unread = Buffer.concat([unread, chunk]);
    while (unread.length >= 5 && unread.length > unread.readInt32BE(1)) {
      if (unread[0] === READY_FOR_QUERY) roundTrips += 1;
      unread = unread.subarray(1 + unread.readInt32BE(1));
    }
  });
}

const proxy = createServer((client) => {
  const database = connect(Number(process.env.DATABASE_PORT), "127.0.0.1");
  relay(client, database, 2);
  relay(database, client, 3);
  countRoundTrips(database);
});
const counter = createHttpServer((_, response) => response.end(JSON.stringify({ port: proxy.address().port, roundTrips })));
proxy.listen(0, "127.0.0.1", () =>
  counter.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${counter.address().port}/`)),
);
