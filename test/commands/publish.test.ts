// The order and the contents of a release, with stand-ins for the programs that would publish it.
import { chmodSync, cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ENV, exec, folder, ROOT } from "../support/command.ts";
import { readPage } from "../support/docs.ts";
import { parse } from "../support/yaml.ts";

const { version } = JSON.parse(readPage("package.json"));
/** Logs each call that succeeds, and answers from that log, as the real service would from its state. */
const STAND_IN = `#!/bin/bash
call="$(basename "$0") $*"
[[ -n $FAIL && $call == *"$FAIL"* ]] && exit 1
case $call in
  "gh release view"*) grep -q "release create" "$LOG" || exit 1; grep -q draft=false "$LOG" && echo false || echo true ;;
  "npm view"*) grep -q "npm publish" "$LOG" && echo ${version} ;;
  "npm pack"*) cp README.md "$3/apply-overrides-${version}.tgz" ;;
  "gh release edit"*) cp "$5" "$LOG.notes" ;;
  "docker buildx build"*) echo "{\\"containerimage.digest\\": \\"sha256:$5\\"}" > "$9" ;;
esac
echo "$call" >> "$LOG"
`;

function release(platforms = ["linux-amd64"]) {
  const programs = ["npm", "gh", "docker"];
  const bin = folder({ log: "", ...Object.fromEntries(programs.map((name) => [name, STAND_IN])) });
  for (const name of programs) chmodSync(join(bin, name), 0o755);
  const files = folder(Object.fromEntries(platforms.map((name) => [`apply-overrides-${name}.tar.gz`, "executable"])));
  const clone = folder();
  for (const name of [".ci", ".github", "README.md", "package.json"])
    cpSync(join(ROOT, name), join(clone, name), { recursive: true });
  const env = {
    PATH: `${bin}:${ENV.PATH}`,
    LOG: join(bin, "log"),
    GITHUB_SERVER_URL: "https://git.example",
    GITHUB_REPOSITORY: "Team/Tool",
    GITHUB_SHA: "abc",
    IMAGE_REGISTRY: "registry.example",
    CONTACT_EMAIL: "team@example.com",
  };
  const log = () => readFileSync(env.LOG, "utf8");
  return {
    files,
    log,
    notes: () => readFileSync(`${env.LOG}.notes`, "utf8"),
    publish: async (FAIL = "") => (await exec(join(clone, ".ci/publish"), [files], { env: { ...env, FAIL } })).status,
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
  expect(stdout).toBe(
    `apply-overrides-${version}.tgz: OK\napply-overrides-linux-amd64.tar.gz: OK\nmetadata.yaml: OK\n`,
  );
});

test("a release's notes, README and catalog entry hold its addresses", async () => {
  const { publish, files, notes } = release();
  expect(await publish()).toBe(0);
  const [readme, entry] = [`apply-overrides-${version}.tgz`, "metadata.yaml"].map((name) =>
    readFileSync(join(files, name), "utf8"),
  );
  expect(notes() + readme + entry).not.toMatch(/RELEASE_|GIT_URL/);
  for (const text of [notes(), readme]) {
    expect(text).toContain(`registry.example/team/tool:${version}-sidecar`);
    expect(text).toContain(`git+https://git.example/Team/Tool.git#v${version}`);
  }
  expect(notes()).toContain(`https://git.example/Team/Tool/releases/download/v${version}`);
  expect(parse(entry)).toEqual({
    image: "registry.example/team/tool",
    description: expect.any(String),
    tags: ["mutator"],
    sourceURL: `https://git.example/Team/Tool/tree/v${version}`,
    examplePackageURLs: [`https://git.example/Team/Tool/tree/v${version}/examples/kpt`],
    emails: ["team@example.com"],
    license: "Apache-2.0",
  });
});

test("a release goes without one platform and names the others, but not without all", async () => {
  const [some, none] = [release(["linux-arm64", "darwin-arm64"]), release([])];
  expect([await some.publish(), await none.publish(), none.log()]).toEqual([0, 1, ""]);
  expect(some.notes()).toContain("for linux-arm64, darwin-arm64 |");
});

test.each([
  "Dockerfile",
  "README.md",
  "docs/containers.md",
  "docs/helm.md",
  "docs/install.md",
  "docs/kustomize.md",
  "examples/argocd/repo-server-patch.yaml",
  "examples/helm/apply-overrides/plugin.yaml",
])("%s names the package's version", (file) => {
  const named = readPage(file).match(/(?<=apply-overrides[:-]|RELEASE_IMAGE:|VERSION=|^version: )\d+\.\d+\.\d+/gm);
  expect([...new Set(named)]).toEqual([version]);
});
