// Plays kpt for the pure core: a package is a list of documents by file, and a render runs each step over all of them.

import { expect } from "vitest";
import { readConfigs } from "../../fn/configs.ts";
import { applyUnderKpt } from "../../fn/hosts/kpt/render-step.ts";
import { formatResult } from "../../fn/index.ts";
import { readResourceList } from "../../fn/kio/resource-list.ts";
import { toYaml } from "../../fn/yaml/write/emit.ts";
import { config, resource } from "./manifests.ts";
import { parse } from "./yaml.ts";

export const RECORD = "apply-overrides-record.yaml";
const [PATH, INDEX] = ["path", "index"].map((name) => `internal.config.kubernetes.io/${name}`);

function withAnnotations(item, annotations) {
  const { annotations: _, ...metadata } = item.metadata;
  return { ...item, metadata: Object.keys(annotations).length > 0 ? { ...metadata, annotations } : metadata };
}

function itemsOf(files) {
  return Object.entries(files).flatMap(([path, items]) =>
    items.map((item, index) =>
      withAnnotations(item, { ...item.metadata.annotations, [PATH]: path, [INDEX]: `${index}` }),
    ),
  );
}

function filesOf(items) {
  const files = {};
  const indexOf = ({ metadata }) => Number(metadata.annotations?.[INDEX] ?? 0);
  for (const item of items.toSorted((a, b) => indexOf(a) - indexOf(b))) {
    const { annotations = {}, name } = item.metadata;
    const path = annotations[PATH] ?? `${item.kind}_${name}.yaml`;
    const own = Object.entries(annotations).filter(([key]) => !/config\.kubernetes\.io\/(?:path|index)$/.test(key));
    files[path] = [...(files[path] ?? []), withAnnotations(item, Object.fromEntries(own))];
  }
  return files;
}

/**
 * Renders with a pipeline of specs, by file name. A function in place of a spec is another function's step. Newer versions
 * of kpt find a config by `sends: "configRef"`, or keep it out of its own step's items, as with `sends: "others"`.
 */
export function renderPackage(given, pipeline, { sends = "all", ...kptfile } = {}) {
  const steps = Object.entries(pipeline);
  const mutators = steps.map(([name]) => ({
    exec: name,
    ...(sends === "configRef" ? { configRef: { kind: "Overrides", name } } : { configPath: `${name}.yaml` }),
  }));
  const configs = steps
    .filter(([, spec]) => typeof spec !== "function")
    .map(([name, spec]) => [`${name}.yaml`, [parse(config(spec, "Overrides", { name }))]]);
  const own = { Kptfile: [resource("kpt.dev/v1", "Kptfile", "package", { ...kptfile, pipeline: { mutators } })] };
  let files = { ...given, ...own, ...Object.fromEntries(configs) };
  const results = [];
  for (const [name, spec] of steps) {
    const items = itemsOf(files);
    if (typeof spec === "function") {
      files = filesOf(
        items.map((item) =>
          /^(?:Kptfile|Overrides|RenderRecord)$/.test(item.kind) ? item : spec(structuredClone(item)),
        ),
      );
      continue;
    }
    const functionConfig = items.find(({ metadata }) => metadata.annotations[PATH] === `${name}.yaml`);
    const held = sends === "others" ? [functionConfig] : [];
    const sent = items.filter((item) => !held.includes(item));
    const list = readResourceList(toYaml({ kind: "ResourceList", items: sent, functionConfig }));
    const read = readConfigs([list.functionConfig], {});
    const outcome = applyUnderKpt(list.items, read.configs[0], { results: read.results });
    results.push(...outcome.results);
    if (outcome.results.some(({ severity }) => severity === "error")) return summarise(given, results, true);
    files = filesOf([...parse(list.print(outcome.resources, []).join("")).items, ...held]);
  }
  const isInput = ([name]) => name === "Kptfile" || configs.some(([file]) => file === name);
  return summarise(Object.fromEntries(Object.entries(files).filter((file) => !isInput(file))), results, false);
}

function summarise(files, results, failed) {
  const { [RECORD]: [record] = [], ...manifests } = files;
  const report = results.filter(({ severity }) => severity !== "info").map(formatResult);
  return { files, manifests, record, results, failed, report: report.join("\n") };
}

/** Expects a render with no warning, and that a second one changes nothing. */
export function settled(files, pipeline, kptfile) {
  const first = renderPackage(files, pipeline, kptfile);
  expect(first.report).toBe("");
  expect(renderPackage(first.files, pipeline, kptfile)).toMatchObject({ report: "", files: first.files });
  return first;
}
