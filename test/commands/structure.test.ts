// What the architecture page promises of the source itself.
import { cpSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";
import { expect, test } from "vitest";
import { cli, exec, folder, ROOT, write } from "../support/command.ts";

test("outside fn/operators, only help text and schema descriptions name Knative", () => {
  const sources = readdirSync(join(ROOT, "fn"), { recursive: true }).filter((file) =>
    /^(?!operators).*\.ts$/.test(file),
  );
  const lines = sources.flatMap((file) =>
    readFileSync(join(ROOT, "fn", file), "utf8")
      .split("\n")
      .filter((line) => /knative/i.test(line))
      .map((line) => `${file}: ${line.trim()}`),
  );
  expect(
    lines.filter((line) => !/^(?:spec|commands)\/\S+ (?:(?:help|description|details): )?".*",$/.test(line)),
  ).toEqual([]);
});

test("a field of a Kubernetes type that was not generated does not build", async () => {
  const cwd = folder();
  for (const name of ["fn", "package.json", "tsconfig.json"])
    cpSync(join(ROOT, name), join(cwd, name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(cwd, "node_modules"));
  const schema = readFileSync(join(ROOT, "fn/spec/workload-schema.ts"), "utf8");
  write(cwd, { "fn/spec/workload-schema.ts": schema.replace('model("V1Affinity")', 'model("V1Unheard")') });
  const { status, stdout } = await exec("npm", ["run", "build"], { cwd });
  expect([status, stdout]).toEqual([1, expect.stringMatching(/workload-schema.ts.*V1Unheard/)]);
});

test("each command has a help of its own, and its flags are documented", async () => {
  const names = [...(await cli(["--help"])).stdout.matchAll(/^ {2}apply-overrides ([a-z]+)/gm)].map(([, name]) => name);
  const manual = readFileSync(join(ROOT, "docs/commands.md"), "utf8");
  expect(names).toContain("render");
  for (const name of names) {
    const { stdout } = await cli([name, "--help"]);
    expect(stdout).toMatch(new RegExp(`^Usage: apply-overrides ${name}\\b`));
    expect(stdout.match(/--[\w-]+/g).filter((flag) => !manual.includes(flag))).toEqual([]);
  }
});

test("the KRM function's bundle holds no other command, and both bundles start from their code cache", () => {
  const built = (name, encoding = "latin1") => readFileSync(join(ROOT, "dist", name), encoding);
  const entryPoints = /\b(?:deriveFrom|\w+Command)\b(?=:\(\)=>|\()/g;
  const namesIn = (bundle) => new Set(built(bundle).match(entryPoints));
  const others = ["deriveFrom", "compareCommand", "lockCommand", "copyCommand", "verifyCommand", "renderCommand"];
  expect(others.filter((name) => namesIn("commands.cjs").has(name))).toEqual(others);
  expect(others.filter((name) => namesIn("function.cjs").has(name))).toEqual([]);
  for (const name of ["function", "commands"])
    expect(new Script(built(`${name}.cjs`), { cachedData: built(`${name}.cache`, null) }).cachedDataRejected).toBe(
      false,
    );
});
