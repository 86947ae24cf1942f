// `copy` beside `xargs -P8 crane copy`, for 87 small images between two registries on loopback, in one alternating run.
//   npm run bench:copy     needs crane, docker-registry, openssl and perl on PATH
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startRegistry } from "../rigs/registry.ts";
import { config, deployment } from "../support/manifests.ts";
import { stream } from "../support/yaml.ts";
import { COMMAND } from "./measure.ts";

const COUNT = 87;
/** A multiple of the number of ways to copy, since each round starts with another. */
const ROUNDS = 3;
const cwd = mkdtempSync(join(tmpdir(), "bench-"));
const [upstream, mirror] = await Promise.all([startRegistry(cwd), startRegistry(cwd, { isSecure: true })]);
const { NODE_EXTRA_CA_CERTS: _, ...inherited } = process.env;

function timed(script) {
  const begun = performance.now();
  const env = { ...inherited, ...mirror.env };
  const { status, stderr } = spawnSync("sh", ["-c", script], { cwd, env, encoding: "utf8", maxBuffer: 2 ** 26 });
  if (status !== 0) throw new Error(`${script}: ${stderr}`);
  return (performance.now() - begun) / 1000;
}

/** A call whose config mirrors to a place of its own. */
const ours = (call, place) =>
  `"${process.execPath}" "${COMMAND}" ${call} -c c.yaml in.yaml --set 'registry.mirrors.${upstream.host}=${mirror.host}/${place}'`;
const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];

try {
  const names = Array.from({ length: COUNT }, (_, index) => `app-${index}`);
  for (const [index, name] of names.entries())
    await (index % 4 === 0 ? upstream.pushIndex : upstream.push)(`lib/${name}:1`);
  writeFileSync(
    join(cwd, "in.yaml"),
    stream(names.map((name) => deployment(name, [{ name, image: `${upstream.host}/lib/${name}:1` }]))),
  );
  writeFileSync(join(cwd, "c.yaml"), config({ registry: { pin: true } }));
  const lock = timed(ours("lock", "unused"));
  const rounds = Array.from({ length: ROUNDS }, (_, round) => {
    timed(`${ours("images -o pairs", `crane${round}`)} > pairs`);
    const copies = [
      "xargs -P8 -n2 crane copy < pairs",
      ours("copy", `a${round}`),
      ours("copy --no-attachments", `b${round}`),
    ];
    const inTurn = () => {
      const times = [];
      for (const step of copies.keys()) {
        const index = (step + round) % copies.length;
        times[index] = timed(copies[index]);
      }
      return times;
    };
    const others = [ours("verify", `a${round}`), ours(`copy --to folder${round}`, "unused")];
    return [...inTurn(), ...inTurn(), ...others.map(timed)];
  });
  const times = rounds[0].map((_, column) => median(rounds.map((round) => round[column])));
  console.log("| | `xargs -P8 crane copy` | `copy` | `copy --no-attachments` |\n| --- | --- | --- | --- |");
  for (const [title, [crane, ...own]] of [
    ["A first copy", times.slice(0, 3)],
    ["Nothing to do", times.slice(3, 6)],
  ])
    console.log(
      `| ${title} | ${crane.toFixed(1)} s | ${own.map((time) => `${time.toFixed(1)} s, ${(time / crane).toFixed(2)}×`).join(" | ")} |`,
    );
  console.log(`\nlock ${lock.toFixed(1)} s, verify ${times[6].toFixed(1)} s, copy --to ${times[7].toFixed(1)} s`);
} finally {
  await Promise.all([upstream.stop(), mirror.stop()]);
  rmSync(cwd, { recursive: true });
}
