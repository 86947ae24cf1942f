// `compile --to`: a run as the files of a kustomize Component.

import type { Json } from "../core/json.ts";
import type { History } from "../engine/outcome.ts";
import type { Manifest } from "../kio/resource.ts";
import { toReadableYaml } from "../yaml/write/emit.ts";
import { obstaclesTo } from "./obstacles.ts";
import { patchesOf } from "./patches.ts";
import { holdsSecretChange, planOf } from "./plan.ts";
import { fileNamer, type GeneratedFiles, resourceFiles, secretWarning } from "./resource-files.ts";

/** The folders that a Component has below its own. */
export const COMPONENT_FOLDERS = ["patches", "resources"];

const USAGE = `# Use it from a kustomization of its own, which lists only upstream under resources, and this folder under components.
`;
const IMAGE_GUARDS = "# These change nothing. They fail the build on an image from another repository.\n";

const textOf = (value: Json) =>
  toReadableYaml(value, (key) => /^(?:target|source|select|fieldPaths|options)$/.test(String(key)));

export function componentFiles(histories: readonly History[]): GeneratedFiles {
  const plan = planOf(histories);
  const added = resourceFiles([...plan.added.keys()], "resources/");
  const nameOf = fileNamer();
  const { patches: unnamed, images, replacements } = patchesOf(plan);
  const patches = unnamed.map((patch) => ({ ...patch, path: patch.subject && `patches/${nameOf(patch.subject)}` }));
  const kustomization: Json = {
    apiVersion: "kustomize.config.k8s.io/v1alpha1",
    kind: "Component",
    ...(added.files.size > 0 && { resources: [...added.files.keys()].sort() }),
    patches: patches.map(
      ({ target, path, text }): Json => ({ ...(target && { target }), ...(path ? { path } : { patch: text }) }),
    ),
    ...(images.length > 0 && { images }),
  };
  const guards = replacements.length > 0 ? IMAGE_GUARDS + textOf({ replacements }) : "";
  const fileOf = (resource: Manifest) =>
    patches.find(({ subject }) => subject === resource)?.path ?? "kustomization.yaml";
  return {
    files: new Map([
      ["kustomization.yaml", USAGE + textOf(kustomization) + guards],
      ...patches.flatMap(({ path, text }) => (path ? [[path, text] as const] : [])),
      ...added.files,
    ]),
    results: [
      ...obstaclesTo(plan),
      ...added.results,
      ...plan.changed.filter(holdsSecretChange).map(({ before }) => secretWarning(before, fileOf(before))),
    ],
  };
}
