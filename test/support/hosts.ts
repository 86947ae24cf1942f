// kustomize, kpt and git, as the host tests call them.
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { exec, folder, ok, RELEASES, ROOT, snapshot } from "./command.ts";
import { resource } from "./manifests.ts";
import { parseAll } from "./yaml.ts";

export const WITH_RELEASES = { APPLY_OVERRIDES_RELEASES: RELEASES };
export const EXEC_FUNCTION = { "config.kubernetes.io/function": "exec: {path: apply-overrides}" };
export const BUILD = ["build", "--enable-alpha-plugins", "--enable-exec"];

export const kptfile = (...mutators) => resource("kpt.dev/v1", "Kptfile", "package", { pipeline: { mutators } });
export const execWith = (configPath) => ({ exec: "apply-overrides", configPath });
export const kptRender = (path, options) =>
  exec("kpt", ["fn", "render", "--allow-exec", "--truncate-output=false", path], {
    ...options,
    env: { ...WITH_RELEASES, ...options?.env },
  });

/** Renders three times, expects the second and third to change no file, and gives the files. */
export async function settle(path, options) {
  const snapshots = [];
  for (let round = 0; round < 3; round++) {
    const { status, stderr } = await kptRender(path, options);
    expect(status, stderr).toBe(0);
    snapshots.push(snapshot(path));
  }
  expect(snapshots.slice(1)).toEqual([snapshots[0], snapshots[0]]);
  return snapshots[0];
}

export const resourcesIn = (files) =>
  Object.entries(files).flatMap(([name, text]) => (/(?<!-record)\.yaml$/.test(name) ? parseAll(text) : []));

/** Eventing 1.23's core, in-memory channel and broker. */
export function eventingFiles() {
  const release = join(RELEASES, "knative-eventing/1.23.0");
  return Object.fromEntries(
    readdirSync(release)
      .filter((name) => /^[245]-/.test(name))
      .map((name) => [name, readFileSync(join(release, name), "utf8")]),
  );
}

/** The project's files as a fresh clone would have them, with any uncommitted work. */
export async function freshCopy() {
  const copy = folder();
  const files = (await ok("git", ["ls-files", "--cached", "--others", "--exclude-standard"])).trim().split("\n");
  for (const file of files.filter((name) => existsSync(join(ROOT, name)))) cpSync(join(ROOT, file), join(copy, file));
  return copy;
}

/** Resources in an order and form that do not depend on the host. */
export function comparable(resources) {
  const key = ({ kind, metadata }) => `${kind}/${metadata.namespace}/${metadata.name}`;
  return Object.fromEntries(
    resources.filter(({ kind }) => !/^(?:Overrides|Kptfile|Knative\w+)$/.test(kind)).map((one) => [key(one), one]),
  );
}

/** What `render` makes of an example's own manifests. */
export async function renderExample(name) {
  const cwd = join(ROOT, "examples", name);
  const input = name === "helm" ? await ok("helm", ["template", "chart"], { cwd }) : "";
  const paths = existsSync(join(cwd, "upstream.yaml")) ? ["upstream.yaml"] : [];
  return ok("apply-overrides", ["render", "--strict", "-c", "overrides.yaml", ...paths], {
    cwd,
    input,
    env: WITH_RELEASES,
  });
}

/** Go's two printers, each from a stream to a stream. They fold long text and pick quotes in their own ways. */
export const GO_PRINTERS = {
  async kubectl(input) {
    const args = ["patch", "--local", "-f", "-", "--type=json", "-p", "[]", "-o", "yaml"];
    return (await ok("kubectl", args, { input })).replace(/\n(?=apiVersion:)/g, "\n---\n");
  },
  /** Helm 4 prints with the same library. */
  kpt: (input) => ok("kpt", ["fn", "source", "--output", "unwrap", folder({ "all.yaml": input })]),
};

/** The resources that kubectl reads at a path. It skips a file that it refuses. */
export async function readByKubectl(path) {
  const { stdout } = await exec("kubectl", ["patch", "--local", "-f", path, "--type=json", "-p", "[]", "-o", "json"]);
  return stdout.split(/^(?=\{)/m).map((text) => JSON.parse(text));
}
