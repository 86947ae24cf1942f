// What held together in the old output, and does not in the new one.

import { fieldAt, formatPath, overlaps } from "../core/field.ts";
import { asList, asMap, groupBy, type Path } from "../core/json.ts";
import { listSome } from "../core/suggest.ts";
import type { History } from "../engine/outcome.ts";
import { containersOf, runsToCompletion, templatesIn } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";
import { type BundleChange, type LostRelation, lostRelations } from "../relations/lost.ts";
import { defineRule, type Finding, identityParams } from "./findings.ts";
import { isConfigsOwn, type Outputs } from "./outputs.ts";
import { removalOf } from "./removed-apis.ts";

const portClash = defineRule(
  "port-clash",
  ({ containers, port }: { containers: string[]; port: string }) =>
    `the containers ${containers.join(" and ")} now both take the port ${port}, and only one can listen on it; drop one, or give it another port`,
);

/** `histories` are those of the run on the new release. */
export function breaksIn(outputs: Outputs, histories: readonly History[]): Finding[] {
  const historyOf = new Map<Resource | undefined, History>(histories.map((history) => [history.after, history]));
  const renamed = new Set(outputs.renamed.map(({ output }) => output));
  const newcomers = groupBy(
    outputs.added.filter((resource) => !renamed.has(resource)),
    familyOf,
  );
  const relations = lostRelations(outputs)
    // A word that only looks like a name is upstream's own affair, unless the config wrote it.
    .filter((relation) => relation.by !== "mention" || isWrittenByConfig(relation, historyOf.get(relation.source)))
    .map((relation) => {
      const history = historyOf.get(relation.source);
      const cause = history && isConfigsOwn(history) ? history.changes[0]?.cause : undefined;
      return {
        rule: relation.code,
        params: [identityParams(relation.target.ref), relation.params],
        resource: relation.source.ref,
        field: formatPath(fieldOf(relation)),
        message: `${relation.problem}; ${remedyFor(relation, outputs, newcomers, cause !== undefined)}`,
        cause,
      };
    });
  return [...relations, ...portClashes(outputs), ...removedApis(outputs)];
}

/** The resources of one family can take each other's place. */
function familyOf(resource: Resource): string {
  return templatesIn(resource).length > 0 ? "workload" : resource.ref.kind;
}

/** A relation's own remedy supposes that its target was changed on purpose. Here upstream did that, and the source must follow. */
function remedyFor(
  { source, target, remedy }: LostRelation,
  { successors }: BundleChange,
  newcomers: ReadonlyMap<string, readonly Resource[]>,
  isOwn: boolean,
): string {
  const successor = successors.get(target);
  if (!successor) {
    const names = (newcomers.get(familyOf(target)) ?? []).map(({ ref }) => ref.name);
    return names.length > 0
      ? `point it at whatever takes that place (the release adds ${listSome(names, 5)}), or accept this if nothing does`
      : remedy;
  }
  const home = successor.ref.namespace;
  if (isOwn && home && source.ref.namespace === target.ref.namespace && source.ref.namespace !== home)
    return `move this to the namespace ${home} too`;
  return isOwn ? remedy.replace("add an edit that sets it", "set it in your manifest") : remedy;
}

function fieldOf({ source, path }: Pick<LostRelation, "source" | "path">) {
  return fieldAt(path, (prefix) => source.get(prefix));
}

function isWrittenByConfig(relation: LostRelation, history: History | undefined): boolean {
  return (history?.changes ?? []).some(({ field, cause }) =>
    field.length === 0 ? cause.path[1] === "additionalManifests" : overlaps(field, fieldOf(relation)),
  );
}

/** The ports that two containers of one pod both declare, each with the second one's path. */
function sharedPorts(resource: Resource): { key: string; port: string; names: string[]; path: Path }[] {
  return templatesIn(resource).flatMap((workload) => {
    const declared = containersOf(workload)
      .filter((container) => !runsToCompletion(container))
      .flatMap(({ name, path }) =>
        asList(resource.get([...path, "ports"])).map((entry, index) => {
          const { containerPort, protocol = "TCP" } = asMap(entry);
          return { name, port: `${containerPort}/${protocol}`, path: [...path, "ports", index] };
        }),
      );
    return [...groupBy(declared, ({ port }) => port)].flatMap(([port, users]) => {
      const names = [...new Set(users.map(({ name }) => name))];
      const path = users.at(-1)?.path;
      return names.length > 1 && path ? { key: `${workload.name} ${port}`, port, names, path } : [];
    });
  });
}

/** Upstream may come to listen where a sidecar of the config does. The API server accepts that, and one of them then fails. */
function portClashes({ changed }: Outputs): Finding[] {
  return changed.flatMap(({ earlier, output }) => {
    const clashes = sharedPorts(output);
    const known = new Set((clashes.length > 0 ? sharedPorts(earlier) : []).map(({ key }) => key));
    return clashes
      .filter(({ key }) => !known.has(key))
      .map(({ port, names, path }) => ({
        resource: output.ref,
        field: formatPath(fieldOf({ source: output, path })),
        ...portClash({ containers: names, port }),
      }));
  });
}

/** A resource that had such a version in the old output too was broken before, or the cluster still serves it. */
function removedApis({ added, changed }: Outputs): Finding[] {
  const upgraded = changed.filter(({ earlier, output }) => earlier.ref.apiVersion !== output.ref.apiVersion);
  return [...added, ...upgraded.map(({ output }) => output)].flatMap(({ ref }) => {
    const { release, successor } = removalOf(ref) ?? {};
    const remedy = successor ? `move it to ${successor} with edits` : "drop it with remove";
    const message = `Kubernetes ${release} removed the ${ref.kind} of ${ref.apiVersion}; ${remedy}, or accept this for an older cluster`;
    return release ? { rule: "removed-api", params: ref.apiVersion, resource: ref, field: "apiVersion", message } : [];
  });
}
