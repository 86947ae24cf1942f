// `compile --to`: a run as the files of a kustomize Component.

import type { Json } from "../core/json.ts";
import type { History } from "../engine/outcome.ts";
import { toReadableYaml } from "../yaml/write/emit.ts";
import { obstaclesTo } from "./obstacles.ts";
import { patchesOf } from "./patches.ts";
import { planOf, secretChangesIn } from "./plan.ts";
import { fileNamer, type GeneratedFiles, resourceFiles, secretWarning } from "./resource-files.ts";

/** The folders that a Component has below its own. */
export const COMPONENT_FOLDERS = ["patches", "resources"];

const USAGE = `# Use it from a kustomization of its own, which lists only upstream under resources, and this folder under components.
`;

export function componentFiles(histories: readonly History[]): GeneratedFiles {
  const plan = planOf(histories);
  const added = resourceFiles(
    plan.added.map(({ resource }) => resource),
    "resources/",
  );
  const nameOf = fileNamer();
  const patches = patchesOf(plan).map((patch) => ({
    ...patch,
    path: patch.subject && `patches/${nameOf(patch.subject)}`,
  }));
  const kustomization: Json = {
    apiVersion: "kustomize.config.k8s.io/v1alpha1",
    kind: "Component",
    ...(added.files.size > 0 && { resources: [...added.files.keys()] }),
    patches: patches.map(
      ({ target, path, text }): Json => ({ ...(target && { target }), ...(path ? { path } : { patch: text }) }),
    ),
  };
  const secrets = new Set(secretChangesIn(plan).map(({ before }) => before));
  return {
    files: new Map([
      ["kustomization.yaml", USAGE + toReadableYaml(kustomization, (key) => key === "target")],
      ...patches.flatMap(({ path, text }) => (path ? [[path, text] as const] : [])),
      ...added.files,
    ]),
    results: [
      ...obstaclesTo(plan, histories),
      ...added.results,
      ...patches.flatMap(({ subject, path = "" }) =>
        subject && secrets.has(subject) ? secretWarning(subject, path) : [],
      ),
    ],
  };
}
