// Whole-process time and peak memory, beside kustomize, Go's yq and bare Node, in one alternating run.
//   npm run bench [-- FOLDER-OR-FILE…]     needs kustomize, Go's yq and GNU time on PATH
// BENCH_AGAINST names another build's command, which then runs in turn with this one.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import { generateManifests } from "./generate.ts";
import { COMMAND, cell, measure, medianOf } from "./measure.ts";

const ROUNDS = new Map([
  [1, 21],
  [10, 21],
  [100, 3],
]);
/** kustomize's time grows with the square of the resource count. */
const MAX_KUSTOMIZE_SCALE = 10;
const work = mkdtempSync(join(tmpdir(), "bench-"));
const write = (name, text, mode) => writeFileSync(join(work, name), text, { mode });

function readManifests(paths) {
  const files = paths.flatMap((path) =>
    statSync(path).isDirectory()
      ? readdirSync(path)
          .filter((name) => /(?<!kustomization)\.ya?ml$/.test(name))
          .map((name) => join(path, name))
      : path,
  );
  return files.map((file) => readFileSync(file, "utf8")).join("\n---\n");
}

/** The ResourceList that kustomize hands a function for these manifests. */
function captureList(manifests) {
  const firstName = (kind) => new RegExp(`^kind: ${kind}\\n(?:.*\\n)*?  name: "?([\\w.-]+)`, "m").exec(manifests)?.[1];
  const spec = {
    registry: { mirrors: { "*": "mirror.example" } },
    config: { [firstName("ConfigMap")]: { "log-level": "debug" } },
    workloads: [{ name: firstName("Deployment"), replicas: 2 }],
  };
  const metadata = { name: "bench", annotations: { "config.kubernetes.io/function": "exec: {path: ./capture}" } };
  write("overrides.yaml", stringify({ apiVersion: "apply-overrides.dev/v1alpha1", kind: "Overrides", metadata, spec }));
  write("capture", "#!/bin/sh\nexec tee captured.yaml\n", 0o755);
  write("manifests.yaml", manifests);
  write("kustomization.yaml", "resources: [manifests.yaml]\ntransformers: [overrides.yaml]\n");
  execFileSync("kustomize", ["build", "--enable-alpha-plugins", "--enable-exec", work], {
    stdio: ["ignore", "ignore", "inherit"],
  });
  write("kustomization.yaml", "resources: [manifests.yaml]\n");
  return readFileSync(join(work, "captured.yaml"), "utf8");
}

/** The text `scale` times over, each copy under names of its own. `margin` is the indentation of `metadata.name`. */
function repeated(text, scale, margin) {
  const name = new RegExp(`^( {${margin}}name: "?)(?=\\w)`, "gm");
  return Array.from({ length: scale }, (_, copy) => (copy === 0 ? text : text.replace(name, `$1copy${copy}-`)));
}

function row(scale, rounds, size) {
  const commands = {
    ours: [process.execPath, COMMAND],
    kustomize: scale <= MAX_KUSTOMIZE_SCALE && ["kustomize", "build", work],
    yq: ["yq", "."],
    node: [process.execPath, "-e", "0"],
    other: process.env.BENCH_AGAINST && [process.execPath, process.env.BENCH_AGAINST],
  };
  const runs = Array.from({ length: rounds }, () =>
    Object.values(commands).map((command) => command && measure(command, join(work, "list.yaml"))),
  );
  const [ours, kustomize, yq, node, other] = Object.values(commands).map(
    (command, index) => command && medianOf(runs.map((run) => run[index])),
  );
  const ratio = (peer) => (peer ? (ours.ms / peer.ms).toFixed(2) : "-");
  return `| ${scale}× (${(size / 1e6).toFixed(2)} MB) | ${[ours, kustomize, yq, node].map(cell).join(" | ")} | ${ratio(kustomize)} | ${ratio(yq)} |${other ? ` ${ratio(other)} of the other build's ${cell(other)}` : ""}`;
}

try {
  const yq = execFileSync("yq", ["--version"], { encoding: "utf8" }).trim();
  if (!yq.includes("mikefarah")) throw new Error("the yq on PATH is not the Go one");
  const manifests = process.argv.length > 2 ? readManifests(process.argv.slice(2)) : generateManifests();
  const [head, items, tail] = captureList(manifests).split(/(?<=^items:\n)|(?=^functionConfig:)/m);
  const kustomize = execFileSync("kustomize", ["version"], { encoding: "utf8" }).trim();
  console.log(
    `${cpus().length} × ${cpus()[0].model}; Node ${process.version}, kustomize ${kustomize}, yq ${yq.split(" ").at(-1)}; medians\n`,
  );
  console.log(
    `| Input | apply-overrides | kustomize build | yq . | node -e 0 | ÷ kustomize | ÷ yq |\n${"| --- ".repeat(7)}|`,
  );
  for (const [scale, rounds] of ROUNDS) {
    const list = head + repeated(items, scale, 4).join("") + tail;
    write("list.yaml", list);
    if (scale <= MAX_KUSTOMIZE_SCALE) write("manifests.yaml", repeated(manifests, scale, 2).join("\n---\n"));
    console.log(row(scale, rounds, list.length));
  }
} catch (error) {
  console.error(`bench: ${error.message}`);
  process.exitCode = 1;
} finally {
  rmSync(work, { recursive: true });
}
