// Every stop on other projects' bundles is settled by the line that it prints, pasted as it is.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { folder, ROOT, sharedTest } from "../support/command.ts";
import { bundles, dataPath, scoring, testEach } from "./support/data.ts";
import { outputOf, run } from "./support/run.ts";

const HEAD = "apiVersion: apply-overrides.dev/v1alpha1\nkind: Overrides\nmetadata: {name: site}\nspec:\n";
const JOBS = {
  mirror: `${HEAD}  registry: {mirrors: {"*": registry.corp/mirror}}\n`,
  move: `${HEAD}  namespace:\n    name: platform\n`,
  policy: readFileSync(join(ROOT, "examples/policy/company/policy.yaml"), "utf8"),
};
const ACCEPT_LINE = /^ {2}accept: \[(.*)\]$/gm;
/** A move of several namespaces cannot be accepted, and prints this line for `namespace`. */
const FROM_LINE = /from: \[.*\]$/m;
const MAX_MIRROR_STOPS = 2;

const render = (config, name) =>
  run(["render", "-c", "overrides.yaml", dataPath("images", name)], { cwd: folder({ "overrides.yaml": config }) });

const mirrors = scoring(bundles(), (name) => render(JOBS.mirror, name));

for (const [job, plain] of Object.entries(JOBS)) {
  testEach(`a ${job} passes, or its printed lines settle it`, bundles(), async (name) => {
    let first = await (job === "mirror" ? mirrors.scoreOf(name) : render(plain, name));
    const [from] = first.stderr.match(FROM_LINE) ?? [];
    const config = from ? `${plain}    ${from}\n` : plain;
    if (from) first = await render(config, name);
    if (first.status === 0) return expect(first.stderr).not.toMatch(/^error/m);
    const entries = Array.from(first.stderr.matchAll(ACCEPT_LINE), ([, listed]) => listed);
    expect(entries.length, first.stderr).toBe(first.stderr.match(/^error/gm).length);
    expect(outputOf(await render(`${config}  accept: [${entries.join(", ")}]\n`, name))).not.toBe("");
  });
}

sharedTest("a mirror alone seldom stops", async () => {
  const stopped = (await mirrors.allScores()).filter(({ status }) => status !== 0);
  expect(stopped.length).toBeLessThanOrEqual(MAX_MIRROR_STOPS);
});
