// What the architecture page promises of the source itself.
import { cpSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, posix } from "node:path";
import { Script } from "node:vm";
import { expect, test } from "vitest";
import { cli, exec, folder, ROOT, write } from "../support/command.ts";
import { undocumented } from "../support/docs.ts";

const SOURCES = readdirSync(join(ROOT, "fn"), { recursive: true }).filter((file) => file.endsWith(".ts"));

/** The first column of the architecture page's first table: the folders and files of each layer, the lowest first. */
const LAYERS = /^\| In `fn\/`.*\n.*\n((?:\|.*\n)+)/m
  .exec(readFileSync(join(ROOT, "docs/architecture.md"), "utf8"))[1]
  .trim()
  .split("\n")
  .map((row) => row.split("|")[1].match(/[\w.-]+/g))
  .concat([["index.ts", "build"]]);

const layerOf = (file) => LAYERS.findIndex((names) => names.includes(file.split("/")[0]));

/** The rule that an import breaks, if any. `file` is relative to fn/. */
function brokenRule(file, specifier) {
  if (/^yaml(?:\/|$)/.test(specifier) && !file.startsWith("yaml/")) return "only fn/yaml uses this package";
  if (!specifier.startsWith(".")) return undefined;
  const target = posix.join(posix.dirname(file), specifier);
  if (layerOf(target) > layerOf(file)) return "imports go one way";
  if (/^operators\/[^/]+\//.test(target) && !file.startsWith("operators/")) return "go through operators/index.ts";
  return undefined;
}

test("each source is in a layer of the architecture page, and imports only what its layer may", () => {
  expect(SOURCES.filter((file) => layerOf(file) === -1)).toEqual([]);
  const imports = SOURCES.flatMap((file) =>
    Array.from(
      readFileSync(join(ROOT, "fn", file), "utf8").matchAll(/\b(?:from |import[ (]|require\()\s*"([^"]+)"/g),
      ([, specifier]) => [file, specifier],
    ),
  );
  expect(imports).toContainEqual(["k8s/merge/pod-merge.ts", "../../core/json.ts"]);
  const faults = imports.map(([file, specifier]) => ({ file, specifier, rule: brokenRule(file, specifier) }));
  expect(faults.filter(({ rule }) => rule)).toEqual([]);
});

test.each([
  ["core/json.ts", "../yaml/tree.ts", "imports go one way"],
  ["transforms/edits/index.ts", "../../apply.ts", "imports go one way"],
  ["render.ts", "./report/diff.ts", "imports go one way"],
  ["io/files.ts", "../commands/cli.ts", "imports go one way"],
  ["commands/cli.ts", "../operators/knative/plan.ts", "go through operators/index.ts"],
  ["kio/stream.ts", "yaml", "only fn/yaml uses this package"],
  ["kio/stream.ts", "../yaml/tree.ts", undefined],
])("in %s, an import of %s breaks: %s", (file, specifier, rule) => expect(brokenRule(file, specifier)).toBe(rule));

test("outside fn/operators, only help text and schema descriptions name Knative", () => {
  const sources = SOURCES.filter((file) => !file.startsWith("operators"));
  const lines = sources.flatMap((file) =>
    readFileSync(join(ROOT, "fn", file), "utf8")
      .split("\n")
      .filter((line) => /knative/i.test(file.startsWith("spec/") ? line.replace(/"Knative's [^"]*"/, "") : line))
      .map((line) => `${file}: ${line.trim()}`),
  );
  expect(
    lines.filter((line) => !/^(?:spec|commands)\/\S+ (?:(?:help|description|details): )?["`].*["`],$/.test(line)),
  ).toEqual([]);
});

test("a field of a Kubernetes type that was not generated does not build", async () => {
  const cwd = folder();
  for (const name of ["fn", "package.json", "tsconfig.json"])
    cpSync(join(ROOT, name), join(cwd, name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(cwd, "node_modules"));
  const schema = readFileSync(join(ROOT, "fn/spec/schema/workload.ts"), "utf8");
  write(cwd, { "fn/spec/schema/workload.ts": schema.replace('model("V1Affinity")', 'model("V1Unheard")') });
  const { status, stdout } = await exec("npm", ["run", "build"], { cwd });
  expect([status, stdout]).toEqual([1, expect.stringMatching(/workload.ts.*V1Unheard/)]);
});

test("each command has a help of its own, and its flags are documented", async () => {
  const names = [...(await cli(["--help"])).stdout.matchAll(/^ {2}apply-overrides ([a-z]+)/gm)].map(([, name]) => name);
  expect(names).toContain("render");
  for (const name of names) {
    const { stdout } = await cli([name, "--help"]);
    expect(stdout).toMatch(new RegExp(`^Usage: apply-overrides ${name}\\b`));
    expect(undocumented(stdout.match(/--[\w-]+/g), name), name).toEqual([]);
  }
});

test("packages that few runs need are in bundles of their own", () => {
  const holders = (mark) =>
    readdirSync(join(ROOT, "dist")).filter(
      (name) => name.endsWith(".cjs") && readFileSync(join(ROOT, "dist", name), "latin1").includes(mark),
    );
  expect(["RE2JSSyntaxException", "ECOMPROMISED", "Invalid JSON Pointer"].map(holders)).toEqual([
    ["re2js.cjs"],
    ["proper-lockfile.cjs"],
    ["rfc6902.cjs"],
  ]);
});

test("the KRM function's bundle holds no other command, and both bundles start from their code cache", () => {
  const built = (name, encoding = "latin1") => readFileSync(join(ROOT, "dist", name), encoding);
  const entryPoints = /\b(?:deriveFrom|\w+Command)\b(?=:\(\)=>|\()/g;
  const namesIn = (bundle) => new Set(built(bundle).match(entryPoints));
  const others = [
    "deriveFrom",
    "compareCommand",
    "lockCommand",
    "copyCommand",
    "verifyCommand",
    "renderCommand",
    "compileCommand",
  ];
  expect(others.filter((name) => namesIn("commands.cjs").has(name))).toEqual(others);
  expect(others.filter((name) => namesIn("function.cjs").has(name))).toEqual([]);
  expect(["commands.cjs", "function.cjs"].map((name) => built(name).includes("compile again"))).toEqual([true, false]);
  for (const name of ["function", "commands"])
    expect(new Script(built(`${name}.cjs`), { cachedData: built(`${name}.cache`, null) }).cachedDataRejected).toBe(
      false,
    );
});
