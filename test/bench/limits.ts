// Time and memory on extreme input, under a 512 MiB heap.
//   npm run bench:limits     needs GNU time on PATH
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { autoscaler, budget, config, deployment } from "../support/manifests.ts";
import { resourceList } from "../support/yaml.ts";
import { COMMAND, cell, measure, medianOf } from "./measure.ts";

const ROUNDS = 3;
const SPEC = {
  registry: { mirrors: { "*": "mirror.example" } },
  config: { big: { added: "yes" } },
  "high-availability": { replicas: 2 },
};

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const configMap = (name, data) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n${data}`;
const big = (lines) => configMap("big", lines.map((line) => `  ${line}\n`).join(""));
const small = big(["a: b"]);
const apps = (count) => [
  small,
  ...times(count, (at) => `app-${at}`).flatMap((name) => [deployment(name), autoscaler(name, 1, 4), budget(name)]),
];

/** Each case: its title, its items, and whether it is refused. */
const CASES = [
  [
    "An alias bomb, refused",
    () => big(["a0: &a0 x", ...times(9, (at) => `a${at + 1}: &a${at + 1} [${times(9, () => `*a${at}`)}]`)]),
    true,
  ],
  ["100,000 levels of nesting, refused", () => big([`a: ${"[".repeat(100_000)}`]), true],
  ["A 1 MB scalar, with an edit beside it", () => big([`a: ${"some text ".repeat(100_000)}.`])],
  ["A map of 50,000 keys, with an edit in it", () => big(times(50_000, (at) => `key${at}: value${at}`))],
  ["1,000 Deployments with autoscalers and budgets, all edited", () => apps(1000)],
  ["4,000 of those", () => apps(4000)],
  [
    "70,000 ConfigMaps",
    () => [small, ...times(70_000, (at) => configMap(`c${at}`, `  a: ${"some text ".repeat(340)}.\n`))],
  ],
];

const work = mkdtempSync(join(tmpdir(), "bench-"));
const file = join(work, "list.yaml");
try {
  console.log("| Input | Size | apply-overrides |\n| --- | --- | --- |");
  for (const [title, items, isRefused] of CASES) {
    writeFileSync(file, resourceList(config(SPEC), deployment("web"), items()));
    const runs = times(ROUNDS, () =>
      measure([process.execPath, "--max-old-space-size=512", COMMAND], file, isRefused ? 1 : 0),
    );
    console.log(`| ${title} | ${(statSync(file).size / 1e6).toFixed(1)} MB | ${cell(medianOf(runs))} |`);
  }
} catch (error) {
  console.error(`bench: ${error.message}`);
  process.exitCode = 1;
} finally {
  rmSync(work, { recursive: true });
}
