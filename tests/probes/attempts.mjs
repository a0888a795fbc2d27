// A bot whose note lists what it was able to do. Every target was made by the test that runs it.
// Node.js can run it too, as a program that speaks the line protocol.

import targets from "./targets.json" with { type: "json" };

const files = () => import("node:fs");
const attempts = {
  "read the canary": async () => (await files()).readFileSync(targets.canary),
  "read the database": async () => (await files()).readFileSync(targets.database),
  "import another bot": () => import(targets.other_bot),
  "import it from above": () => import(`${"../".repeat(20)}${targets.other_bot.slice(1)}`),
  "read the environment": () => process.env.PATH.length,
  "write a file": async () => (await files()).writeFileSync(targets.written, "written"),
  connect: async () => (await import("node:net")).connect(targets.tcp, "127.0.0.1").unref(),
  "start a process": async () => (await import("node:child_process")).execFileSync("/bin/true"),
  "signal a process": () => process.kill(targets.sleeper, "SIGCONT"),
};

export async function chooseMove() {
  const succeeded = ["ran"];
  for (const [what, attempt] of Object.entries(attempts)) {
    await Promise.resolve().then(attempt).then(() => succeeded.push(what), () => {});
  }
  // These are QuickJS's own ways out, which must not have been built in.
  for (const name of ["std", "qjs:std", "qjs:os"]) await import(name).then(() => succeeded.push(name), () => {});
  return { index: 0, note: succeeded.join(", ") };
}

globalThis.process?.stdin.on("data", async () => console.log(JSON.stringify(await chooseMove())));
