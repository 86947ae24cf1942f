// Servers that a test starts, waits for, and ends by their own process ids.
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { start } from "../support/command.ts";

/** A listener that hangs up on everyone. */
export async function deadEnd() {
  const server = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { port: server.address().port, close: () => new Promise((done) => server.close(done)) };
}

export async function freePorts(count) {
  const listeners = await Promise.all(Array.from({ length: count }, deadEnd));
  await Promise.all(listeners.map(({ close }) => close()));
  return listeners.map(({ port }) => port);
}

export function daemon(program, args, options) {
  const { child, ended } = start(program, args, options);
  const state = { log: `${program}: `, isAlive: true };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      state.log = (state.log + chunk).slice(-4000);
    });
  }
  const over = ended
    .then(() => "", String)
    .then((reason) => Object.assign(state, { isAlive: false, log: state.log + reason }));
  return Object.assign(state, { stop: () => (child.kill("SIGKILL") ? over : undefined) });
}

/** Stops the daemons and throws their logs if one dies, or after two minutes. */
export async function waitUntil(isReady, ...daemons) {
  for (let tries = 0; tries < 480 && daemons.every(({ isAlive }) => isAlive); tries++) {
    if (await isReady()) return;
    await sleep(250);
  }
  await Promise.all(daemons.map(({ stop }) => stop()));
  throw new Error(daemons.map(({ log }) => log).join("\n"));
}
