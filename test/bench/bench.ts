// Whole-process time and peak memory, beside kustomize, Go's yq and bare Node, in one alternating run.
//   npm run bench [-- FOLDER-OR-FILE…]     needs kustomize, Go's yq and GNU time on PATH
// BENCH_BUNDLE names other input for the row of the company policy.
// BENCH_AGAINST names another build's command, which then runs in turn with this one.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { generateManifests } from "./generate.ts";
import { alternate, COMMAND, cell } from "./measure.ts";

const ROUNDS = new Map([
  [1, 21],
  [10, 11],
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

const registry = { mirrors: { "*": "mirror.example" } };
const firstName = (manifests, kind) =>
  new RegExp(`^kind: ${kind}\\n(?:.*\\n)*?  name: "?([\\w.-]+)`, "m").exec(manifests)?.[1];

/** The configs, by the label of their rows. The globs are Knative Eventing's, and may miss on other input. */
const SPECS = {
  names: (manifests) => ({
    registry,
    config: { [firstName(manifests, "ConfigMap")]: { "log-level": "debug" } },
    workloads: [{ name: firstName(manifests, "Deployment"), replicas: 2 }],
  }),
  globs: () => ({
    strict: false,
    registry,
    config: { "config-logging*": { "loglevel.controller": "debug" } },
    workloads: [{ name: "imc-*", replicas: 2, nodeSelector: { pool: "system" } }],
  }),
};

/** The ResourceList that kustomize hands a function for these manifests. */
function captureList(manifests, spec) {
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

function row(label, manifests, spec, scale) {
  const [head, items, tail] = captureList(manifests, spec).split(/(?<=^items:\n)|(?=^functionConfig:)/m);
  const list = head + repeated(items, scale, 4).join("") + tail;
  write("list.yaml", list);
  if (scale <= MAX_KUSTOMIZE_SCALE) write("manifests.yaml", repeated(manifests, scale, 2).join("\n---\n"));
  const commands = [
    [process.execPath, COMMAND],
    scale <= MAX_KUSTOMIZE_SCALE && ["kustomize", "build", work],
    ["yq", "."],
    [process.execPath, "-e", "0"],
    // Every release knows the fields of this config.
    label === "names" && process.env.BENCH_AGAINST && [process.execPath, process.env.BENCH_AGAINST],
  ];
  const [ours, kustomize, yq, node, other] = alternate(commands, join(work, "list.yaml"), ROUNDS.get(scale));
  const ratio = (peer) => (peer ? (ours.ms / peer.ms).toFixed(2) : "-");
  return `| ${label}, ${scale}× (${(list.length / 1e6).toFixed(2)} MB) | ${[ours, kustomize, yq, node].map(cell).join(" | ")} | ${ratio(kustomize)} | ${ratio(yq)} |${other ? ` ${ratio(other)} of the other build's ${cell(other)}` : ""}`;
}

try {
  const yq = execFileSync("yq", ["--version"], { encoding: "utf8" }).trim();
  if (!yq.includes("mikefarah")) throw new Error("the yq on PATH is not the Go one");
  const manifests = process.argv.length > 2 ? readManifests(process.argv.slice(2)) : generateManifests();
  const kustomize = execFileSync("kustomize", ["version"], { encoding: "utf8" }).trim();
  console.log(
    `${cpus().length} × ${cpus()[0].model}; Node ${process.version}, kustomize ${kustomize}, yq ${yq.split(" ").at(-1)}; medians\n`,
  );
  console.log(
    `| Input | apply-overrides | kustomize build | yq . | node -e 0 | ÷ kustomize | ÷ yq |\n${"| --- ".repeat(7)}|`,
  );
  for (const scale of [1, 10]) console.log(row("globs", manifests, SPECS.globs(), scale));
  for (const scale of ROUNDS.keys()) console.log(row("names", manifests, SPECS.names(manifests), scale));
  const bundle = process.env.BENCH_BUNDLE ? readManifests([process.env.BENCH_BUNDLE]) : manifests;
  console.log(row("policy", bundle, parse(readFileSync("examples/policy/company/policy.yaml", "utf8")).spec, 1));
} catch (error) {
  console.error(`bench: ${error.message}`);
  process.exitCode = 1;
} finally {
  rmSync(work, { recursive: true });
}
