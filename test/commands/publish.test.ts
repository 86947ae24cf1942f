// The order of a release, with stand-ins for the programs that would publish it.
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ENV, exec, folder, ROOT } from "../support/command.ts";
import { readPage } from "../support/docs.ts";

const { version } = JSON.parse(readPage("package.json"));
/** Logs each call that succeeds, and answers from that log, as the real service would from its state. */
const STAND_IN = `#!/bin/bash
call="$(basename "$0") $*"
[[ -n $FAIL && $call == *"$FAIL"* ]] && exit 1
case $call in
  "gh release view"*) grep -q "release create" "$LOG" || exit 1; grep -q draft=false "$LOG" && echo false || echo true ;;
  "npm view"*) grep -q "npm publish" "$LOG" && echo ${version} ;;
  "npm pack"*) echo package > "$3/apply-overrides-${version}.tgz" ;;
  "docker buildx build"*) echo "{\\"containerimage.digest\\": \\"sha256:$5\\"}" > "$9" ;;
esac
echo "$call" >> "$LOG"
`;

function release() {
  const programs = ["npm", "gh", "docker"];
  const bin = folder({ log: "", ...Object.fromEntries(programs.map((name) => [name, STAND_IN])) });
  for (const name of programs) chmodSync(join(bin, name), 0o755);
  const files = folder({ "apply-overrides-linux-amd64.tar.gz": "executable" });
  const env = {
    PATH: `${bin}:${ENV.PATH}`,
    LOG: join(bin, "log"),
    GITHUB_SERVER_URL: "https://git.example",
    GITHUB_REPOSITORY: "Team/Tool",
    GITHUB_SHA: "abc",
    IMAGE_REGISTRY: "registry.example",
  };
  const log = () => readFileSync(env.LOG, "utf8");
  return {
    files,
    log,
    publish: async (FAIL = "") => (await exec(join(ROOT, ".ci/publish"), [files], { env: { ...env, FAIL } })).status,
    visible: () => log().match(/npm publish|(?<=--tag ).*|draft=false/g) ?? [],
  };
}

const WHOLE = [
  "npm publish",
  `registry.example/team/tool:${version} registry.example/team/tool@sha256:function`,
  `registry.example/team/tool:${version}-sidecar registry.example/team/tool@sha256:sidecar`,
  "draft=false",
];

test.each(["--target sidecar", "release create", "release upload", "npm publish", "imagetools"])(
  "a failure at %s shows no release, and a second run finishes it",
  async (step) => {
    const { publish, visible } = release();
    expect([await publish(step), visible()]).toEqual([1, step === "imagetools" ? ["npm publish"] : []]);
    expect([await publish(), visible()]).toEqual([0, WHOLE]);
  },
);

test("a release has its checksums and its repository, and is never replaced", async () => {
  const { publish, visible, files, log } = release();
  expect([await publish(), await publish(), visible()]).toEqual([0, 1, WHOLE]);
  expect(log()).toContain("repository.url=git+https://git.example/Team/Tool.git");
  const { stdout } = await exec("sha256sum", ["--check", "SHA256SUMS"], { cwd: files });
  expect(stdout).toBe(`apply-overrides-${version}.tgz: OK\napply-overrides-linux-amd64.tar.gz: OK\n`);
});

test.each([
  "Dockerfile",
  "docs/containers.md",
  "docs/helm.md",
  "docs/install.md",
  "docs/kustomize.md",
  "examples/argocd/repo-server-patch.yaml",
  "examples/helm/apply-overrides/plugin.yaml",
])("%s names the package's version", (file) => {
  const named = readPage(file).match(/(?<=apply-overrides[:-]|#v|VERSION=|^version: )\d+\.\d+\.\d+/gm);
  expect([...new Set(named)]).toEqual([version]);
});
