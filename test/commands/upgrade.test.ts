// `compare` as a gate: its flags, and the job of the upgrade guide.
import { chmodSync, cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { COMMAND, cli, exec, folder, ROOT, write } from "../support/command.ts";

const EXAMPLE = join(ROOT, "examples/upgrade");
const read = (name) => readFileSync(join(EXAMPLE, name), "utf8");
const compare = (...args) => cli(["compare", "upstream.yaml", "next.yaml", ...args], { cwd: EXAMPLE });

test("the example gives its comment", async () => {
  const { stdout, status } = await compare("-c", "overrides.yaml", "-o", "markdown");
  await expect(stdout).toMatchFileSnapshot(join(EXAMPLE, "expected.md"));
  expect(status).toBe(0);
});

test.each([
  [["--exit-code"], 3],
  [["--fail-on", "privileges"], 3],
  [["--fail-on", "broken,shadowed"], 0],
  [["--exit-code", "--fail-on", "immutable"], 3],
  [["--fail-on", "datalos"], 2],
])("with no config, %j exits with %d", async (args, status) => expect((await compare(...args)).status).toBe(status));

test("a gate on broken fails on a need too", async () => {
  const cwd = folder({
    "old.yaml": read("upstream.yaml"),
    "new.yaml": `${read("upstream.yaml")}---\n{apiVersion: example.com/v1, kind: Store, metadata: {name: s}}\n`,
  });
  const statusOf = async (kind) => (await cli(["compare", "old.yaml", "new.yaml", "--fail-on", kind], { cwd })).status;
  expect(await Promise.all(["needs", "broken", "dataLoss"].map(statusOf))).toEqual([3, 3, 0]);
});

test("an accepted finding stays in the JSON, and a stale id is an info", async () => {
  const [{ id }] = JSON.parse((await compare("-o", "json")).stdout).dataLoss;
  const { stdout, stderr, status } = await compare("-o", "json", "--exit-code", "--accept", `${id},00000000`);
  expect([status, JSON.parse(stdout).dataLoss]).toMatchObject([0, [{ id, accepted: true }]]);
  expect(stderr).toMatch(/^info .*00000000/);
});

test("with one release on both sides, the report shows what a change of config does", async () => {
  const changed = read("overrides.yaml").replace(
    "  config:",
    "  remove: [{kind: PersistentVolumeClaim}]\n  workloads: [{name: achive, replicas: 2}]\n  config:",
  );
  const cwd = folder({
    "upstream.yaml": read("upstream.yaml"),
    "was.yaml": read("overrides.yaml"),
    "is.yaml": changed,
  });
  const { stdout } = await cli(
    ["compare", "--old-config", "was.yaml", "-c", "is.yaml", "upstream.yaml", "upstream.yaml", "-o", "json"],
    { cwd },
  );
  const { dataLoss, broken, unmatched, warnings, redundant } = JSON.parse(stdout);
  expect([dataLoss, broken, unmatched, warnings, redundant].map(({ length }) => length)).toEqual([1, 1, 1, 0, 0]);
});

test("an old miss is known by what its entry selects, wherever that stands in the old config", async () => {
  const withEntries = (entries) => read("overrides.yaml").replace("  config:", `  workloads: [${entries}]\n  config:`);
  const cwd = folder({
    "upstream.yaml": read("upstream.yaml"),
    "was.yaml": withEntries("{name: gone, replicas: 2}"),
    "is.yaml": withEntries("{name: other, replicas: 2}, {name: gone, replicas: 3}"),
  });
  const args = ["compare", "--old-config", "was.yaml", "-c", "is.yaml", "upstream.yaml", "upstream.yaml", "-o", "json"];
  const { unmatched } = JSON.parse((await cli(args, { cwd })).stdout);
  expect(unmatched).toMatchObject([{ message: expect.stringContaining("other") }]);
});

test("the guide's job reports on each application that is touched, and turns green once its findings are decided", async () => {
  const tools = folder({
    gh: '#!/bin/sh\nfor last; do :; done\ncat "$last"\n',
    "apply-overrides": `#!/bin/sh\nexec "${process.execPath}" "${COMMAND}" "$@"\n`,
  });
  for (const name of ["gh", "apply-overrides"]) chmodSync(join(tools, name), 0o755);
  const files = ["archive", "retired", "untouched"].flatMap((app) => [
    [`apps/${app}/vendor/all.yaml`, read("upstream.yaml")],
    [`apps/${app}/overrides.yaml`, read("overrides.yaml")],
  ]);
  const cwd = folder(Object.fromEntries(files));
  cpSync(join(EXAMPLE, "compare.sh"), join(cwd, "compare.sh"));
  await exec(
    "sh",
    ["-c", "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm old"],
    { cwd },
  );
  const job = () =>
    exec("./compare.sh", [], { cwd, env: { PATH: `${tools}:${process.env.PATH}`, BASE: "HEAD", PULL_REQUEST: "1" } });

  write(cwd, { "apps/archive/vendor/all.yaml": read("next.yaml") });
  const red = await job();
  expect([red.status, red.stdout]).toEqual([
    3,
    expect.stringContaining("To decide: 1 dataLoss, 1 broken, 1 shadowed."),
  ]);

  const [, id] = /PersistentVolumeClaim.*<sub>(\w+)/.exec(red.stdout);
  const mended = read("overrides.yaml")
    .replace("service: { name: archive,", "service: { name: archive-web,")
    .replace("sandbox", "kube-node-lease,sandbox");
  write(cwd, { "apps/archive/overrides.yaml": mended, "accepted.txt": `${id} # the index is rebuilt at start\n` });
  const green = await job();
  expect([green.status, green.stdout]).toEqual([0, expect.stringContaining("Accepted: 1.")]);

  rmSync(join(cwd, "apps/retired"), { recursive: true });
  write(cwd, { "apps/archive/overrides.yaml": "[", "accepted.txt": "" });
  const both = await job();
  expect([both.status, both.stdout.match(/^## .*\n\n\*\*[^:]*/gm)]).toEqual([
    3,
    ["## apps/archive\n\n**The comparison failed", "## apps/retired\n\n**To decide"],
  ]);
});

test("the guide's lines for Flux compare what the renderer prints for each tree", async () => {
  const [lines] = /^render\(\) .*?(?=^```)/ms.exec(readFileSync(join(ROOT, "docs/guides/upgrade.md"), "utf8"));
  const cwd = folder({ "base/kubernetes/all.yaml": read("upstream.yaml"), "kubernetes/all.yaml": read("next.yaml") });
  const tools = `flate() { cat "$4/all.yaml"; }; apply-overrides() { "${process.execPath}" "${COMMAND}" "$@"; }`;
  const { status } = await exec("bash", ["-ec", `${tools}; work=.\n${lines}exit "$status"`], { cwd });
  expect([status, readFileSync(join(cwd, "report.md"), "utf8")]).toEqual([3, expect.stringContaining("1 dataLoss")]);
});
