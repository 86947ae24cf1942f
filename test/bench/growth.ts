// How time grows when config and input both grow tenfold, and what large plain input does to a 512 MiB heap.
//   npm run bench:growth     ends with exit code 1 if a bound is broken
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { COMMAND } from "./measure.ts";

const MAX_GROWTH = 12;

const times = (count, text) => Array.from({ length: count }, (_, index) => text(index)).join("");
const configHead = (name) =>
  `---\napiVersion: apply-overrides.dev/v1alpha1\nkind: Overrides\nmetadata: {name: ${name}}\nspec:\n`;
const HEAD = configHead("site");

const named = (apiVersion, kind, body) => (at) =>
  `---\napiVersion: ${apiVersion}\nkind: ${kind}\nmetadata:\n  name: web-${at}\n${body(at)}`;
const podSpec = (at) => `      containers:\n      - name: c-${at}\n        image: quay.io/org${at}/app:1\n`;
const deployment = named("apps/v1", "Deployment", (at) => `spec:\n  template:\n    spec:\n${podSpec(at)}`);
const service = named("v1", "Service", (at) => `spec:\n  selector:\n    app: web-${at}\n`);
const configMap = named("v1", "ConfigMap", () => "data:\n  k: v\n");
const ONE_CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c, namespace: vendor}\ndata:\n";
const ONE_FILE = `${ONE_CONFIG_MAP}  a.yaml: |\n`;

/** A text that grows: its start, and then one entry for each of `count`. */
const growing =
  (start, entry = () => "") =>
  (count) =>
    start + times(count, entry);

/** Each has a usual count, and its config and input for a count. */
const RENDERS = {
  mirrors: {
    count: 200,
    config: growing(`${HEAD}  registry:\n    mirrors:\n`, (at) => `      quay.io/org${at}: m.example/m${at}\n`),
    input: growing("", deployment),
  },
  overrides: {
    count: 200,
    config: growing(
      `${HEAD}  registry:\n    overrides:\n`,
      (at) => `    - {from: quay.io/org${at}/app, image: "m.example/m${at}:1"}\n`,
    ),
    input: growing("", deployment),
  },
  unmatched: {
    count: 200,
    config: growing(`${HEAD}  workloads:\n`, (at) => `  - {name: wbe-${at}, replicas: 2}\n`),
    input: growing("", deployment),
    status: 1,
  },
  services: {
    count: 200,
    config: growing(`${HEAD}  services:\n`, (at) => `  - {name: web-${at}, labels: {a: b}}\n`),
    input: growing("", service),
  },
  config: {
    count: 200,
    config: growing(`${HEAD}  config:\n`, (at) => `    web-${at}: {k: w}\n`),
    input: growing("", configMap),
  },
  remove: {
    count: 200,
    config: growing(`${HEAD}  remove:\n`, (at) => `  - {kind: Deployment, name: web-${at}}\n`),
    input: growing("", (at) => deployment(at) + service(at)),
  },
  edits: {
    count: 200,
    config: growing(
      `${HEAD}  edits:\n`,
      (at) => `  - {target: {kind: ConfigMap, name: web-${at}}, path: data.k, set: w}\n`,
    ),
    input: growing("", configMap),
  },
  renames: {
    count: 200,
    config: growing(
      `${HEAD}  edits: [{target: {kind: ConfigMap}, path: metadata.name, replace: {from: web, to: app}}]\n`,
    ),
    input: growing("", configMap),
  },
  embedded: {
    count: 40,
    config: growing(`${HEAD}  edits: [{target: {name: web-0}, path: 'data.k.items[*].v', set: 2}]\n`),
    input: growing(configMap(0).replace("v\n", "|\n    items:\n"), (at) => `    - {name: n${at}, v: 1}\n`),
  },
  accepts: {
    count: 20,
    config: growing(
      `${HEAD}  namespace: {name: mine, from: [vendor]}\n  accept:\n`,
      (at) => `  - {code: dangling-reference, target: {name: c}, path: data.k${at}}\n`,
    ),
    input: growing(ONE_CONFIG_MAP, (at) => `  k${at}: vendor\n`),
  },
  "edits in one file": {
    count: 40,
    config: growing(`${HEAD}  edits:\n`, (at) => `  - {target: {name: c}, path: 'data["a.yaml"].k${at}', set: x}\n`),
    input: growing(
      ONE_FILE,
      (at) => `    k${at}: a value that is as long as many are\n    j${at}: and one more that stays as it is\n`,
    ),
  },
  flags: {
    count: 120,
    config: growing(`${HEAD}  workloads:\n  - name: web-0\n    args:\n    - args:\n`, (at) => `      - --f${at}=x\n`),
    input: growing(`${deployment(0)}        args:\n`, (at) => `        - --f${at}=y\n`),
  },
  configs: {
    count: 50,
    config: growing("", (at) => `${configHead(`site-${at}`)}  workloads: [{name: web-${at}, replicas: 3}]\n`),
    input: growing("", deployment),
  },
};

const keys = (count, value) => ONE_FILE + times(4 * count, (at) => `    k${at}: ${at % 4 ? "same" : value}\n`);

function tenants(count) {
  const rbac = "---\napiVersion: rbac.authorization.k8s.io/v1\n";
  const verbs = "[get, list, watch, create, update, patch, delete]";
  const rule = (at) =>
    `- {apiGroups: [g${at % 20}.example.com], resources: [r${at}s, r${at}s/status], verbs: ${verbs}}\n`;
  const binding = (at) => `${rbac}kind: RoleBinding
metadata: {name: b, namespace: t${at}}
roleRef: {kind: ClusterRole, name: r}
subjects: [{kind: ServiceAccount, name: s, namespace: v}]
`;
  return `${rbac}kind: ClusterRole\nmetadata: {name: r}\nrules:\n${times(count, rule)}${times(count, binding)}`;
}

/** Commands that take two sides, and those for a count. They run in a heap of 256 MiB. */
const PAIRS = {
  "derive in one file": { command: "derive", sides: (count) => [keys(count, "old"), keys(count, "new")] },
  "compare of one role in many namespaces": {
    command: "compare",
    sides: (count) => [configMap(0), configMap(0) + tenants(count)],
  },
};

const PROPERTIES = times(100, (at) => `  p${at}:\n    type: string\n    description: some text\n`);
/** Resources of which 30 MB must be rendered or refused, and never abort Node. */
const LARGE = {
  "tiny resources": configMap,
  "a key with a space": named("example.com/v1", "Thing", () => `spec:\n${PROPERTIES}  a b: c\n`),
};

const work = mkdtempSync(join(tmpdir(), "bench-"));

/** Runs a command on two texts, which it finds in a.yaml and b.yaml. */
function timed(args, [a, b], { heap, timeout = 60_000 } = {}) {
  writeFileSync(join(work, "a.yaml"), a);
  writeFileSync(join(work, "b.yaml"), b);
  const nodeFlags = heap ? [`--max-old-space-size=${heap}`] : [];
  const start = performance.now();
  const { status, stderr } = spawnSync(process.execPath, [...nodeFlags, COMMAND, ...args, "a.yaml", "b.yaml"], {
    cwd: work,
    encoding: "utf8",
    maxBuffer: 1 << 30,
    timeout,
  });
  return { status, stderr, seconds: (performance.now() - start) / 1000 };
}

function report(line, isWithinBounds) {
  console.log(isWithinBounds ? line : `${line}: OUT OF BOUNDS`);
  if (!isWithinBounds) process.exitCode = 1;
}

function reportGrowth(name, count, runAt, status = 0) {
  const [small, large] = [runAt(count), runAt(10 * count)];
  const growth = large.seconds / small.seconds;
  const seconds = `${small.seconds.toFixed(2)} s, then ${large.seconds.toFixed(2)} s`;
  const line = `${name}: ${seconds}, ${growth.toFixed(1)} times, exit code ${large.status}`;
  report(line, growth <= MAX_GROWTH && large.status === status);
}

try {
  for (const [name, { count, config, input, status }] of Object.entries(RENDERS)) {
    reportGrowth(name, count, (size) => timed(["render", "-c"], [config(size), input(size)]), status);
  }
  for (const [name, { command, sides }] of Object.entries(PAIRS)) {
    reportGrowth(name, 20, (size) => timed([command], sides(size), { heap: 256, timeout: 50_000 }));
  }
  for (const [name, resource] of Object.entries(LARGE)) {
    const input = times(Math.ceil(30e6 / resource(99_999).length), resource);
    const { status, stderr, seconds } = timed(["render", "-c"], [`${HEAD}  strict: true\n`, input], { heap: 512 });
    const isRefused = status === 1 && stderr.includes("invalid-input");
    report(`30 MB, ${name}: ${seconds.toFixed(1)} s, exit code ${status}`, status === 0 || isRefused);
  }
} finally {
  rmSync(work, { recursive: true });
}
