// Each example gives its expected.diff. After a deliberate change, `npm test -- --update` rewrites them.
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, folder } from "../support/command.ts";
import { EXAMPLES, exampleFolder, isKnative } from "../support/examples.ts";
import { STORE } from "../support/releases.ts";

// The chart needs Helm, so test/hosts/helm.test.ts checks its diff.
test.each(EXAMPLES.filter((name) => !isKnative(name) && name !== "helm"))("%s", async (name) => {
  const cwd = exampleFolder(name);
  const { stdout, stderr } = await cli(["diff", "-c", "overrides.yaml", "upstream.yaml"], { cwd });
  expect(stderr).toBe("");
  await expect(stdout).toMatchFileSnapshot(join(cwd, "expected.diff"));
});

// A real release's diff would hold Knative's text; test/hosts renders these on the real ones.
test.each(EXAMPLES.filter(isKnative))("%s, on a miniature release", async (name) => {
  const { status, stderr } = await cli(["render", "--strict", "--releases", folder(STORE), "-c", "overrides.yaml"], {
    cwd: exampleFolder(name),
  });
  expect([status, stderr]).toEqual([0, expect.stringMatching(/^info \[summary\] loaded Knative \w+ 1.23.0.*\n$/)]);
});

test("the fork example's config is the derived one, and its next release gives the expected findings", async () => {
  const cwd = exampleFolder("fork");
  const derived = await cli(["derive", "upstream.yaml", "fork.yaml"], { cwd });
  await expect(derived.stdout).toMatchFileSnapshot(join(cwd, "overrides.yaml"));
  const { stdout, status } = await cli(
    ["compare", "-c", "overrides.yaml", "upstream.yaml", "next.yaml", "--exit-code"],
    { cwd },
  );
  await expect(stdout).toMatchFileSnapshot(join(cwd, "expected.compare"));
  expect([derived.stderr, status]).toEqual(["", 3]);
});
