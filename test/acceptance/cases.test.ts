// Runs every table in cases/ against the built command. cases/README.md has their format.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { folder, ROOT, sharedTest, write } from "../support/command.ts";
import { deployment, resource } from "../support/manifests.ts";
import { parse, parseAll, stream } from "../support/yaml.ts";
import { expectOutcome, list } from "./support/expectations.ts";
import { expectIdempotentInPlace } from "./support/in-place.ts";
import { run, runLeniently } from "./support/run.ts";

const TABLES = join(ROOT, "test/acceptance/cases");

/** `{workload: NAME, …}` stands for a Deployment whose other keys are its pod's. */
function expand(document) {
  if (!document.workload) return document;
  const { workload: name, meta, ...pod } = document;
  return deployment(name, [{ name, image: `example.com/${name}:2.0` }], { pod, metadata: meta });
}

const textOf = (documents) => stream(list(documents).map(expand));

function configsOf({ kind = "Overrides", spec }) {
  const apiVersion = kind === "Overrides" ? "apply-overrides.dev/v1alpha1" : "operator.knative.dev/v1beta1";
  return list(spec).map((one, index) => resource(apiVersion, kind, `site-${index}`, { spec: one }));
}

/** Undefined for input in Go's dialect, which `yaml` refuses. */
function resourcesOf(text) {
  try {
    return parseAll(text);
  } catch {
    return undefined;
  }
}

/** A case that wants a message, and names no exit code, takes a warning, or an error that `--no-strict` makes one. */
const takesWarningOrError = (expected) =>
  expected.exit === undefined &&
  [expected, ...list(expected.either)].some(({ says, exit }) => says && exit === undefined);

async function check(one) {
  const files = Object.fromEntries(Object.entries(one.files ?? {}).map(([path, content]) => [path, textOf(content)]));
  const [configs, input] = [configsOf(one), textOf(one.input)];
  const cwd = folder({ "overrides.yaml": stream(configs), "input.yaml": input, ...files });
  const options = { cwd, env: one.env };

  async function call(line, expected, runner) {
    const args = line.split(" ");
    const outcome = await runner(args, options);
    for (const path of list(expected.kept)) expect(readFileSync(join(cwd, path), "utf8"), path).toBe(files[path]);
    await expectOutcome(expected, outcome, args.includes("json"));
    return outcome;
  }

  const line = one.call ?? `${one.command ?? "render"} -c overrides.yaml input.yaml`;
  const first = await call(line, one.expect, takesWarningOrError(one.expect) ? runLeniently : run);
  write(cwd, { "printed.yaml": first.stdout });
  for (const next of list(one.next)) await call(next.call, next.expect, run);

  if (one.call || one.command || first.status !== 0) return;
  const resources = resourcesOf(input);
  if (resources) await expectIdempotentInPlace(configs, resources, options);
}

const needsKnativeReleases = (one) => /Knative(?:Serving|Eventing)/.test(JSON.stringify(one));

for (const file of readdirSync(TABLES).filter((name) => name.endsWith(".yaml"))) {
  describe.concurrent(`${basename(file, ".yaml")}:`, () => {
    for (const one of parse(readFileSync(join(TABLES, file), "utf8")).cases) {
      (needsKnativeReleases(one) ? sharedTest : test)(one.name, () => check(one));
    }
  });
}
