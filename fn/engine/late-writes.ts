// What a config writes, and where, after its image rules, replica counts and container globs have had their turn.
//
// On a second run those values are in the input. An earlier step that took them for upstream's would act on them, and
// the output would change again. So such a step asks here whether a value is the config's own.

import { asList, asText, child, groupBy, type Json, type JsonMap, type Path, startsWith } from "../core/json.ts";
import { mayLeadAlong, parsePath } from "../core/path.ts";
import { isConfigMap } from "../k8s/kinds.ts";
import { isGlob, namesOf, selects } from "../k8s/names.ts";
import { workloadsIn } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";
import type { Edit, OverrideSpec, WorkloadEntry } from "../spec/schema.ts";
import { CONFIG_PREFIX } from "./config-maps.ts";
import type { Context } from "./context.ts";
import { envEntries, partsOfEnvEntry, workloadEntries } from "./entries.ts";
import { type Selector, selectsResource, selectsWorkload } from "./select.ts";

/** One entry of the config, as the values that it holds for a field. */
interface Writer {
  /** The name or glob of what it writes to. */
  readonly name: string | undefined;
  valuesAt(resource: Resource, path: Path): Json[];
}

/** Gives the values that a config holds for a field. For a field whose text an edit enters, they are parts of that text. */
export type LateWrites = (resource: Resource, path: Path) => Json[];

/** The values of every section that comes after the image rules. */
export function lateWritesOf(spec: OverrideSpec): LateWrites {
  const variables = envEntries(spec).map(({ entry }) => partsOfEnvEntry(entry));
  return indexWriters([
    ...Object.entries(spec.config ?? {}).flatMap(([name, data]) =>
      [name, CONFIG_PREFIX + name].map((full) => configWriter(full, data)),
    ),
    ...variables.map(({ selector, container, variable: { name, value } }) =>
      podWriter(selector, { containers: [{ name: container, env: [{ name, value: value ?? null }] }] }),
    ),
    ...workloadEntries(spec).flatMap(({ entry }) => podsWrittenBy(entry).map((pod) => podWriter(entry, pod))),
    ...patchAndEditWriters(spec),
  ]);
}

/** What the config's patches and edits hold for a field. They come last of all. */
export function patchedValues(context: Context, target: Resource, path: Path): Json[] {
  return context.index(indexPatchesAndEdits)(target, path);
}

function indexPatchesAndEdits({ config }: Context): LateWrites {
  return indexWriters(patchAndEditWriters(config.spec));
}

function indexWriters(writers: readonly Writer[]): LateWrites {
  if (writers.length === 0) return () => [];
  const byName = groupBy(writers, ({ name }) => (isGlob(name) ? undefined : name));
  return (resource, path) => {
    const names = new Set([undefined, ...namesOf(resource), ...workloadsIn(resource).map(({ name }) => name)]);
    return [...names].flatMap((name) => byName.get(name) ?? []).flatMap((writer) => writer.valuesAt(resource, path));
  };
}

function patchAndEditWriters({ patches = [], edits = [] }: OverrideSpec): Writer[] {
  const patchWriters = patches.map(
    ({ target, merge }): Writer => ({
      name: target.name,
      valuesAt: (resource, path) => (selectsResource(target, resource) ? valuesIn(merge, resource, [], path) : []),
    }),
  );
  return [...patchWriters, ...edits.map(editWriter)];
}

function editWriter({ target, path: pathText, set, add, default: fallback, replace }: Edit): Writer {
  const steps = parsePath(pathText) ?? [];
  const value = set ?? add ?? fallback;
  return {
    name: target.name,
    valuesAt(resource, path) {
      if (!mayLeadAlong(steps, path) || !selectsResource(target, resource)) return [];
      const isText = typeof resource.get(path) === "string";
      if (replace) return isText ? [replace.to] : [];
      if (value === undefined) return [];
      if (steps.length > path.length) return isText ? [value] : [];
      return valuesIn(value, resource, path.slice(0, steps.length), path);
    },
  };
}

function configWriter(name: string, data: JsonMap): Writer {
  return {
    name,
    valuesAt: (resource, path) =>
      isConfigMap(resource) && selects(name, ...namesOf(resource)) ? valuesIn({ data }, resource, [], path) : [],
  };
}

/** The fields of a workload's entry that hold free text, each in the shape of a pod's spec. */
function podsWrittenBy({ pod, podDefaults, args = [], env = [] }: WorkloadEntry): JsonMap[] {
  const containers = [
    ...args.map(({ container = "*", args: words = [] }) => ({ name: container, args: words, command: words })),
    ...env.map(({ container = "*", envVars = [] }) => ({ name: container, env: envVars })),
  ];
  return [pod, podDefaults, containers.length > 0 ? { containers } : undefined].filter((spec) => spec !== undefined);
}

function podWriter(selector: Selector, pod: JsonMap): Writer {
  // Under `containers`, a name reaches init containers too.
  const views = [pod, { initContainers: pod.containers ?? [] }];
  return {
    name: selector.name,
    valuesAt: (resource, path) =>
      workloadsIn(resource)
        .filter((workload) => startsWith(path, workload.podSpec) && selectsWorkload(selector, workload))
        .flatMap(({ podSpec }) => views.flatMap((view) => valuesIn(view, resource, podSpec, path))),
  };
}

/** The parts of a value, written at `base`, that land at `path`. List entries pair up by name, or freely if they have none. */
function valuesIn(written: Json | undefined, resource: Resource, base: Path, path: Path): Json[] {
  const step = path[base.length];
  if (written === undefined) return [];
  if (step === undefined) return [written];
  const next = [...base, step];
  if (typeof step === "string") return valuesIn(child(written, step), resource, next, path);
  const name = asText(resource.get([...next, "name"]));
  return asList(written)
    .filter((entry) => selects(asText(child(entry, "name")), name))
    .flatMap((entry) => valuesIn(entry, resource, next, path));
}
