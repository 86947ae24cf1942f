// What kustomize would refuse, or would build otherwise than `render` does.

import { asList, asText, child, groupBy, type Json, type Path, scalarsIn } from "../core/json.ts";
import { describeRef, errorResult, type Result } from "../core/result.ts";
import { Bundle } from "../k8s/bundle.ts";
import { isCrd } from "../k8s/kinds.ts";
import { hasName } from "../k8s/names.ts";
import { modelOf } from "../k8s/types/index.ts";
import { identityOf, type Manifest, printedField, type Resource } from "../kio/resource.ts";
import { lostRelations } from "../relations/lost.ts";
import { allowListKinds } from "./allow-list.ts";
import type { Plan } from "./plan.ts";
import { isHook } from "./targets.ts";

export const WAY_ROUND = "write plain files with render --to";
/** The text of any value that a JSON Patch corrupts: it has a tab, or as many digits as 2^53. */
const SUSPECT_TEXT = /\t|\\t|\d{16}/;

/**
 * An error for each thing that no kustomize patch can do, on any host. With `splitsHooks`, Helm's hooks never go
 * through kustomize together with the rest.
 */
export function obstaclesTo(plan: Plan, splitsHooks = false): Result[] {
  const resources = [...plan.removed.keys(), ...plan.present];
  const patchedKinds = allowListKinds(plan);
  return [
    ...refusals(resources, splitsHooks),
    ...plan.present.flatMap((resource) => {
      const keys = patchedKinds.has(resource.ref.kind) ? resource.keys() : [];
      const suspect = keys.filter((key) => resource.mayMention(key, SUSPECT_TEXT));
      return suspect.flatMap((key) => valuesLostInJsonPatch(resource, resource.peek([key]), [key]));
    }),
    ...plan.changed.flatMap(({ after, writes }) =>
      writes.flatMap(({ value, path }) => valuesLostInJsonPatch(after, value, path)),
    ),
    ...followedReferences(plan, resources),
  ];
}

function obstacle(resource: Resource, message: string, path: Path = []): Result {
  const field = printedField(resource, path) || undefined;
  return errorResult("not-compilable", message, { resourceRef: resource.ref, field, file: resource.locate(path) });
}

/** kustomize reads all resources before any patch runs, so no patch can fix these. */
function refusals(resources: readonly Manifest[], splitsHooks: boolean): Result[] {
  const bundle = new Bundle(resources);
  const byIdentity = groupBy(resources.filter(hasName), (resource) => {
    const { apiVersion, kind, name, namespace = "default" } = resource.ref;
    const scope = bundle.isClusterScoped(resource) ? "" : namespace;
    return [apiVersion, kind, name, scope, splitsHooks && isHook(resource)].join(" ");
  });
  return [
    ...resources
      .filter((resource) => !hasName(resource))
      .map((resource) => obstacle(resource, `kustomize refuses a resource that has only generateName; ${WAY_ROUND}`)),
    ...[...byIdentity.values()].flatMap(([first, second]) => {
      if (!second) return [];
      const fix = isHook(first) === isHook(second) ? "" : "in a HelmRelease set spec.postRenderStrategy: separate, or ";
      const message = `kustomize refuses two resources of one name; ${fix}take one of them out of upstream's files`;
      return obstacle(second, message);
    }),
  ];
}

/** A JSON Patch takes its whole resource through JSON and back, which these values do not survive. */
function valuesLostInJsonPatch(resource: Manifest, value: Json | undefined, base: Path): Result[] {
  return [...scalarsIn(value, base)].flatMap(([path, scalar]) => {
    const lost = (reason: string) => obstacle(resource, `${reason}; ${WAY_ROUND}`, path);
    if (/^\t.*\n/s.test(asText(scalar) ?? ""))
      return lost("kustomize cannot patch beside lines of text that start with a tab");
    // In a definition such numbers are the bounds of a schema, which the API server reads as doubles too.
    const isLarge = typeof scalar === "number" && Math.abs(scalar) > Number.MAX_SAFE_INTEGER && !isCrd(resource);
    const isRounded = isLarge && !/[.eE]/.test(resource.spelling(path) ?? "");
    return isRounded ? lost("a JSON Patch would round this number, which is past 2^53") : [];
  });
}

/** After a rename or a move, kustomize updates the references of built-in kinds, also those that the config has left. */
function followedReferences(plan: Plan, resources: readonly Manifest[]): Result[] {
  if (plan.changed.every(({ before, after }) => identityOf(before) === identityOf(after))) return [];
  const before = resources.filter((resource) => !plan.added.has(resource));
  const successors: ReadonlyMap<Resource, Resource> = plan.successors;
  const lost = lostRelations(
    { before, after: [...successors.values()], successors },
    ({ ref }) => modelOf(ref) !== undefined,
  );
  return lost.flatMap(({ by, target, source, path }) => {
    const { name, namespace } = (successors.get(target) ?? target).ref;
    const isLeftBehind =
      namespace !== target.ref.namespace &&
      source.get([...path.slice(0, -1), "namespace"]) === target.ref.namespace &&
      followsInto(source, namespace);
    const isLeft = source.get(path) === target.ref.name && (name !== target.ref.name || isLeftBehind);
    const message = `the config renames or moves the ${describeRef(target.ref)} and leaves this reference, which kustomize would follow; set it with an edit, or ${WAY_ROUND}`;
    return by === "name" && isLeft && !path.includes("annotations") ? obstacle(source, message, path) : [];
  });
}

/** Whether kustomize would write this namespace into a reference. A RoleBinding sees only the namespaces that it names. */
function followsInto(source: Resource, namespace: string | undefined): boolean {
  const { kind } = source.ref;
  if (kind !== "RoleBinding") return kind === "ClusterRoleBinding" || kind.endsWith("WebhookConfiguration");
  const ofSubjects = asList(source.get(["subjects"])).map((subject) => child(subject, "namespace"));
  return [source.ref.namespace, ...ofSubjects].includes(namespace);
}
