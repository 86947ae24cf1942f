// The Flux guide's job for a bot's branch, against a Git repository on this disk.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkout, folder, ok } from "../support/command.ts";
import { blocksOf } from "../support/docs.ts";
import { deployment } from "../support/manifests.ts";
import { parse, toText } from "../support/yaml.ts";

test("the job pushes fresh patches once, and nothing when its own push starts it again", async () => {
  const [, workflow] = blocksOf("yaml").find(([, text]) => text.includes("workflows/compile.yaml"));
  const { run } = parse(workflow).jobs.compile.steps.at(-1);
  const [origin, cwd] = [folder(), join(checkout(), "examples/flux")];
  const shell = (script) => ok("bash", ["-ec", script], { cwd });
  appendFileSync(join(cwd, "backups/upstream.yaml"), `---\n${toText(deployment("new"))}`);
  await shell(`git init --bare ${origin}; git init -b renovate/backups; git remote add origin ${origin}; git add .
    git -c user.name=bot -c user.email=bot@example.com commit -m Bump`);

  await shell(run);
  await shell(run);
  expect(await shell(`git -C ${origin} log --format=%ae renovate/backups`)).toBe(
    "compile@example.com\nbot@example.com\n",
  );
  expect(await shell(`git -C ${origin} show renovate/backups`)).toContain("registry.corp/mirror/example.com/acme/");
});
