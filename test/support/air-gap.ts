// A config that mirrors one registry into another, and images that are written to a registry byte for byte.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { digestOf } from "../rigs/front.ts";
import { cli, folder, ok } from "./command.ts";
import { config, deployment } from "./manifests.ts";
import { stream } from "./yaml.ts";

export const FILES = ["-c", "overrides.yaml", "upstream.yaml"];

/** No one listens at port 0, so whatever is not for loopback fails. */
export const NO_INTERNET = Object.fromEntries(
  ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"]
    .map((name) => [name, "http://127.0.0.1:0"])
    .concat([
      ["NO_PROXY", ""],
      ["no_proxy", ""],
    ]),
);

export const running = (...images) =>
  deployment(
    "web",
    images.map((image, index) => ({ name: `c${index}`, image })),
  );

let projects = 0;

/** A config that pins, and mirrors the source to a place of its own in the mirror. */
export function mirrorProject(input, source, mirror, more = {}) {
  const target = `${mirror.host}/p${++projects}`;
  const text = `# Kept.\n${config({ registry: { mirrors: { [source.host]: target }, pin: true, ...more } })}`;
  const cwd = folder({ "overrides.yaml": text, "upstream.yaml": stream(input) });
  const run = (args, env) =>
    cli([...args.split(" "), ...FILES], { cwd, env: { ...NO_INTERNET, ...mirror.env, ...env } });
  async function succeed(...calls) {
    let last;
    for (const args of calls) {
      last = await run(args);
      expect([last.status, last.stderr], args).toEqual([0, expect.not.stringMatching(/^warning/m)]);
    }
    return last;
  }
  return { cwd, target, text, run, succeed, config: () => readFileSync(join(cwd, "overrides.yaml"), "utf8") };
}

/** Builds an earlier release from the history, and gives a function that runs it on a project's files. */
export async function earlierRelease(commit) {
  const root = folder();
  await ok("bash", ["-c", 'git archive "$1" | tar -x -C "$0" && cd "$0" && npm ci --no-audit --no-fund', root, commit]);
  return (args, cwd) =>
    ok(join(root, "dist/apply-overrides.cjs"), [...args.split(" "), ...FILES], { cwd, env: NO_INTERNET });
}

export const OCI = "application/vnd.oci.image";

export function blob(content, mediaType = `${OCI}.layer.v1.tar`) {
  return { mediaType, digest: digestOf(content), size: Buffer.byteLength(content) };
}

/** Writes a manifest under a tag, or by its digest, after these blobs. Gives its descriptor. */
export async function putManifest({ host }, name, manifest, contents = []) {
  const [repository, tag] = name.split(":");
  const base = `http://${host}/v2/${repository}`;
  const put = async (url, body, type) => {
    const response = await fetch(url, { method: "PUT", body, headers: { "content-type": type } });
    expect(response.status, await response.text()).toBe(201);
  };
  for (const content of contents) {
    const location = (await fetch(`${base}/blobs/uploads/`, { method: "POST" })).headers.get("location");
    await put(`${location}&digest=${digestOf(content)}`, content, "application/octet-stream");
  }
  const whole = { schemaVersion: 2, mediaType: `${OCI}.manifest.v1+json`, ...manifest };
  const text = JSON.stringify(whole);
  await put(`${base}/manifests/${tag ?? digestOf(text)}`, text, whole.mediaType);
  return blob(text, whole.mediaType);
}

/** An image whose layers hold these texts. */
export function putImage(registry, name, layers = [name], more = {}) {
  const settings = JSON.stringify({
    os: "linux",
    architecture: "amd64",
    rootfs: { type: "layers", diff_ids: layers.map(digestOf) },
  });
  const manifest = {
    config: blob(settings, `${OCI}.config.v1+json`),
    layers: layers.map((layer) => blob(layer)),
    ...more,
  };
  return putManifest(registry, name, manifest, [settings, ...layers]);
}
