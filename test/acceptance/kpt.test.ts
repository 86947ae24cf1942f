// Takes real bundles through a kpt package's life, and holds each render in place against a fresh render.
// KPT_PACKAGES=all takes every fork that has a next release.
import { appendFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "vitest";
import { COMMAND, folder, ok, snapshot, write } from "../support/command.ts";
import { resource } from "../support/manifests.ts";
import { parseAll, toText } from "../support/yaml.ts";
import { forksWith, readData, testEach } from "./support/data.ts";
import { digest, expectNone, expectSame, isObject } from "./support/differences.ts";
import { outputOf, RUN_ENV, run } from "./support/run.ts";

const SAMPLE = [
  "argocd-ha", // StatefulSets and NetworkPolicies, with no namespace
  "capz-azl3", // only custom resources
  "ingress-nginx-aws-tls", // Jobs and a webhook
  "konflux-kubearchive", // CronJobs, certificates and Secrets
  "metallb-frr", // a DaemonSet and CRDs
];
const PACKAGES = process.env.KPT_PACKAGES === "all" ? forksWith("next-upstream.yaml") : SAMPLE;
const LOCAL = "config.kubernetes.io/local-config";

/** An application's config and a policy after it. Every value depends on `word`. */
const specsFor = (word, from) => ({
  "app.yaml": {
    namespace: { name: `team-${word}`, from },
    remove: [{ kind: word === "one" ? "Service" : "NetworkPolicy" }],
    workloads: [
      {
        name: "*",
        kind: "Deployment",
        pod: { tolerations: [{ key: word, operator: "Exists" }] },
        sidecars: [{ name: `log-${word}`, image: "example.com/log:1" }],
      },
    ],
    edits: [
      {
        target: { kind: "ClusterRole" },
        path: "rules",
        add: [{ apiGroups: [`${word}.example.com`], resources: ["things"], verbs: ["get"] }],
      },
    ],
  },
  "policy.yaml": {
    registry: { mirrors: { "*": `${word}.example/mirror` }, imagePullSecrets: [{ name: `pull-${word}` }] },
    labels: { [`era-${word}`]: "yes" },
    workloads: [
      { name: "*", podDefaults: { containers: [{ name: "*", env: [{ name: "SITE_PROXY", value: word }] }] } },
    ],
  },
});
const EMPTIED = { "app.yaml": { remove: [{ kind: "NetworkPolicy" }] }, "policy.yaml": {} };

function tool(cwd, program, ...args) {
  const author = { GIT_AUTHOR_NAME: "t", GIT_COMMITTER_NAME: "t", EMAIL: "t@example.com" };
  return ok(program, args, { cwd, env: { ...RUN_ENV, ...author, HOME: cwd, KPT_CACHE_DIR: folder() } });
}

/** Without kpt's annotations, or empty values. kpt's merge may reorder a list of named entries, so those are sorted. */
function normalise(value) {
  if (!isObject(value)) return value ?? undefined;
  if (Array.isArray(value)) {
    const items = value.map((item) => normalise(item) ?? {});
    if (items.length === 0) return undefined;
    const rank = (item) => `${item.name} ${digest(item)}`;
    return items.every((item) => item.name) ? items.sort((a, b) => rank(a).localeCompare(rank(b))) : items;
  }
  const entries = Object.entries(value)
    .map(([key, child]) => [key, normalise(child)])
    .filter(([key, child]) => child !== undefined && !key.startsWith("internal.kpt.dev/"));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function forTheCluster(texts) {
  const identity = ({ kind, metadata }) => `${kind} ${metadata.namespace ?? "-"}/${metadata.name}`;
  const resources = texts.flatMap(parseAll).filter(({ metadata }) => metadata.annotations?.[LOCAL] !== "true");
  return Object.fromEntries(resources.map((one) => [identity(one), normalise(one)]));
}

/**
 * A folder with two copies of a vendor's package. `site` has our pipeline. `control` gets the same releases and is
 * never rendered, so that what kpt's own merge does is not held against us.
 */
async function getPackages(name) {
  const cwd = folder({ "vendor/pkg/Kptfile": resource("kpt.dev/v1", "Kptfile", "pkg") });
  await tool(cwd, "git", "init", "-q", "-b", "main", "vendor");
  for (const [tag, file] of Object.entries({ v1: "upstream.yaml", v2: "next-upstream.yaml" })) {
    write(cwd, { "vendor/pkg/all.yaml": readData("forks", name, file) });
    await tool(cwd, "git", "-C", "vendor", "add", ".");
    await tool(cwd, "git", "-C", "vendor", "commit", "-q", "--allow-empty", "-m", tag);
    await tool(cwd, "git", "-C", "vendor", "tag", tag);
  }
  for (const copy of ["site", "control"])
    await tool(cwd, "kpt", "pkg", "get", `file://${cwd}/vendor/.git/pkg@v1`, copy);
  const mutators = Object.keys(EMPTIED).map((configPath) => ({ exec: `${process.execPath} ${COMMAND}`, configPath }));
  appendFileSync(join(cwd, "site/Kptfile"), toText({ pipeline: { mutators } }));
  return cwd;
}

/** Where workloads are in several namespaces, a move must name the one to leave. */
function namespacesToLeave(name) {
  const resources = parseAll(readData("forks", name, "upstream.yaml"));
  const workloads = resources.filter(({ spec }) => spec?.template ?? spec?.jobTemplate);
  const namespaces = [...new Set(workloads.map(({ metadata }) => metadata.namespace))];
  return namespaces.length > 1 ? namespaces.slice(0, 1) : undefined;
}

const siteFiles = (cwd) =>
  Object.fromEntries(Object.entries(snapshot(join(cwd, "site"))).filter(([file]) => /\.ya?ml$/.test(file)));
const renderInPlace = (cwd) => tool(cwd, "kpt", "fn", "render", "site", "--allow-exec", "--truncate-output=false");

async function expectSameAsFresh(cwd, specs) {
  for (const [file, spec] of Object.entries(specs)) {
    const config = resource("apply-overrides.dev/v1alpha1", "Overrides", basename(file, ".yaml"), {
      metadata: { annotations: { [LOCAL]: "true" } },
      spec: { strict: false, optional: true, ...spec },
    });
    write(join(cwd, "site"), { [file]: config });
  }
  await renderInPlace(cwd);
  const fresh = await run(["render", "-c", "site/app.yaml", "-c", "site/policy.yaml", "control/all.yaml"], { cwd });
  expectSame(forTheCluster([outputOf(fresh)]), forTheCluster(Object.values(siteFiles(cwd))));
}

testEach("a render in place equals a fresh one", PACKAGES, async (name) => {
  const cwd = await getPackages(name);
  const from = namespacesToLeave(name);
  const steps = {
    "first render": () => expectSameAsFresh(cwd, specsFor("one", from)),
    async "second render"() {
      const before = siteFiles(cwd);
      await renderInPlace(cwd);
      const changed = Object.entries(siteFiles(cwd)).filter(([file, text]) => before[file] !== text);
      expect(changed.map(([file]) => file)).toEqual([]);
    },
    "changed configs": () => expectSameAsFresh(cwd, specsFor("two", from)),
    async "next release"() {
      for (const copy of ["site", "control"]) await tool(cwd, "kpt", "pkg", "update", `${copy}@v2`);
      await expectSameAsFresh(cwd, specsFor("two", from));
    },
    "emptied configs": () => expectSameAsFresh(cwd, EMPTIED),
  };
  const failures = [];
  for (const [step, check] of Object.entries(steps)) {
    await check().catch((error) => failures.push(`== ${step}: ${error.message}`));
  }
  expectNone(failures, "steps that failed");
});
