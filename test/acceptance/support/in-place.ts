// Renders a package in place as kpt would, with no need for kpt.
import { expect } from "vitest";
import { execWith, kptfile } from "../../support/hosts.ts";
import { run } from "./run.ts";

function inFile(path, index, resource) {
  const annotations = { ...resource.metadata?.annotations };
  for (const prefix of ["config.kubernetes.io", "internal.config.kubernetes.io"]) {
    annotations[`${prefix}/path`] = path;
    annotations[`${prefix}/index`] = String(index);
  }
  return { ...resource, metadata: { ...resource.metadata, annotations } };
}

/** Runs each config as a step of its own. Gives the items, or the stderr of the step that failed. */
async function renderPipeline(steps, input, options) {
  let items = input;
  for (const functionConfig of steps) {
    const list = { apiVersion: "config.kubernetes.io/v1", kind: "ResourceList", items, functionConfig };
    const { status, stdout, stderr } = await run(["--no-strict"], { ...options, input: JSON.stringify(list) });
    if (status !== 0) return { stderr };
    items = JSON.parse(stdout).items;
  }
  return { items };
}

const identity = ({ kind, metadata }) => JSON.stringify([kind, metadata.namespace, metadata.name]);
const sorted = (items) => items.toSorted((a, b) => identity(a).localeCompare(identity(b)));

/** If a first render in place succeeds, a second must succeed and change nothing. */
export async function expectIdempotentInPlace(configs, resources, options) {
  const paths = configs.map((_, index) => `config-${index}.yaml`);
  const steps = configs.map((config, index) => inFile(paths[index], 0, config));
  const items = [
    inFile("Kptfile", 0, kptfile(...paths.map(execWith))),
    ...steps,
    ...resources.filter(({ kind }) => kind !== "Kptfile").map((one, index) => inFile("input.yaml", index, one)),
  ];
  const first = await renderPipeline(steps, items, options);
  if (!first.items) return;
  const second = await renderPipeline(steps, first.items, options);
  expect(second.items, `a second render in place fails: ${second.stderr}`).toBeDefined();
  expect(sorted(second.items), "a second render in place").toStrictEqual(sorted(first.items));
}
