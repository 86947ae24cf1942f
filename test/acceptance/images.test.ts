// Mirrors each labelled bundle with one rule. Every labelled image must be reached, and no other text changed.
import { basename } from "node:path";
import { expect, test } from "vitest";
import { folder, HAS_SHARED } from "../support/command.ts";
import { config } from "../support/manifests.ts";
import { parseAll } from "../support/yaml.ts";
import { bundles, dataPath, readData, testEach } from "./support/data.ts";
import { brief, differences, expectNone } from "./support/differences.ts";
import { outputOf, run, runLeniently } from "./support/run.ts";

const MIRROR = "mirror.example/";
const INSERTED = /^mirror\.example\/(docker\.io\/(library\/)?)?/;
const registry = { mirrors: { "*": "mirror.example" } };
const cwd = folder({
  "alone.yaml": config({ registry }),
  // A moved image in a ConfigMap would add a checksum to the pods that read it.
  "overrides.yaml": config({ registry, checksums: false }),
});

function mirrored(reference) {
  const [first, ...rest] = reference.split("/");
  const hasHost = rest.length > 0 && (/[.:]/.test(first) || first === "localhost");
  const [host, path] = hasHost ? [first, rest.join("/")] : ["docker.io", reference];
  const library = host === "docker.io" && !path.includes("/") ? "library/" : "";
  return `${MIRROR}${host.replace(":", "-")}/${library}${path}`;
}

/** Walks a changed string beside its original. Gives the labels reached, and the other edits made. */
function align(before, after, labels) {
  if (typeof before !== "string" || typeof after !== "string") return { reached: [], damage: [after] };
  const [reached, damage] = [[], []];
  let [old, now] = [0, 0];
  while (old < before.length || now < after.length) {
    const label = labels.find(({ offset, ref }) => offset === old && after.startsWith(mirrored(ref), now));
    if (label) {
      reached.push(label);
      old += label.ref.length;
      now += mirrored(label.ref).length;
    } else if (after.startsWith(MIRROR, now)) {
      // A label with a reason marks text that may be mirrored or left.
      if (!labels.some(({ offset, why }) => offset === old && why)) damage.push(after.slice(now, now + 80));
      const [inserted] = INSERTED.exec(after.slice(now, now + 40));
      now += before.startsWith("docker.io/", old) ? MIRROR.length : inserted.length;
    } else if (before[old++] !== after[now++]) {
      damage.push(after.slice(Math.max(0, now - 20), now + 60));
      break;
    }
  }
  return { reached, damage };
}

testEach("one mirror reaches every image, and changes nothing else", bundles(), async (file) => {
  const { images, ignore } = JSON.parse(readData("images", `${basename(file, ".yaml")}.occurrences.json`));
  expect(images).not.toEqual([]);
  const output = outputOf(await runLeniently(["render", "-c", "overrides.yaml", dataPath("images", file)], { cwd }));
  const missed = new Set(images);
  const damaged = [];
  for (const { path, expected, actual } of differences(parseAll(readData("images", file)), parseAll(output))) {
    const place = path.join(" > ");
    const labels = [...images, ...ignore].filter((label) => [label.doc, ...label.path].join(" > ") === place);
    const { reached, damage } = align(expected, actual, labels);
    for (const label of reached) missed.delete(label);
    damaged.push(...damage.map((text) => `${place}: ${brief(text)}`));
  }
  expectNone(damaged, "damaged");
  expectNone(
    Array.from(missed, ({ kind, name, path, ref }) => `${kind}/${name} ${path.join(".")}: ${ref}`),
    "missed",
  );
});

test.skipIf(!HAS_SHARED)("one mirror alone stops on at most two bundles", { timeout: 300_000 }, async () => {
  const stops = [];
  for (const file of bundles()) {
    const { status, stderr } = await run(["render", "-c", "alone.yaml", dataPath("images", file)], { cwd });
    if (status !== 0) stops.push(`${file}: ${stderr}`);
  }
  expect(stops.length, stops.join("\n")).toBeLessThanOrEqual(2);
});
