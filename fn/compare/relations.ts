// The references and selectors that held in the old output, and do not in the new one.

import { formatPath, overlaps } from "../core/field.ts";
import { asMap, groupBy } from "../core/json.ts";
import { listSome } from "../core/suggest.ts";
import type { History } from "../engine/outcome.ts";
import { isService } from "../k8s/kinds.ts";
import { templatesIn } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";
import { fieldIn } from "../kio/resource.ts";
import { type LostRelation, lostRelations } from "../relations/lost.ts";
import { type Finding, identityParams } from "./findings.ts";
import { routineNounOf } from "./routine.ts";
import { isConfigsOwn, type Pair, type Upgrade } from "./upgrade.ts";

/** `histories` are those of the run on the new release. */
export function brokenRelations(upgrade: Upgrade, histories: readonly History[]): Finding[] {
  const historyOf = new Map<Resource | undefined, History>(histories.map((history) => [history.after, history]));
  // The resources of one family can take each other's place.
  const familyOf = (resource: Resource) => (templatesIn(resource).length > 0 ? "workload" : resource.ref.kind);
  const unpaired = upgrade.added.filter((resource) => !upgrade.predecessors.has(resource));
  const newcomers = groupBy(unpaired, familyOf);

  /** A relation's own remedy supposes that its target was changed on purpose. Here upstream did that, and the source must follow. */
  function remedyFor({ source, target, remedy }: LostRelation, isOwn: boolean): string {
    const successor = upgrade.successors.get(target);
    const names = successor ? [] : (newcomers.get(familyOf(target)) ?? []).map(({ ref }) => ref.name);
    if (names.length > 0)
      return `point it at whatever takes that place (the release adds ${listSome(names, 5)}), or accept this if nothing does`;
    if (!successor || !isOwn) return remedy;
    const home = successor.ref.namespace;
    if (home && source.ref.namespace === target.ref.namespace && source.ref.namespace !== home)
      return `move this to the namespace ${home} too`;
    return remedy.replace("add an edit that sets it", "set it in your manifest");
  }

  return lostRelations(upgrade).flatMap((relation) => {
    const { by, code, source, path, target, params, problem } = relation;
    const [history, field] = [historyOf.get(source), fieldIn(source, path)];
    const isWrittenByConfig = history?.changes.some((change) =>
      change.field.length === 0 ? change.cause.path[1] === "additionalManifests" : overlaps(change.field, field),
    );
    // A word that only looks like a name is upstream's own affair.
    if (by === "mention" && !isWrittenByConfig) return [];
    const cause = history && isConfigsOwn(history) ? history.changes[0]?.cause : undefined;
    const message = `${problem}; ${remedyFor(relation, cause !== undefined)}`;
    const place = { resource: source.ref, field: formatPath(field) };
    return { rule: code, params: [identityParams(target.ref), params], ...place, message, cause };
  });
}

/** Monitors and network policies in other bundles may select a Service or a workload's pods by a label that goes. */
export function lostLabels({ old, now }: Pair): Finding[] {
  const holders = isService(now) ? [["metadata"]] : templatesIn(now).map(({ podMetadata }) => podMetadata);
  return holders.flatMap((holder) => {
    const [path, code] = [[...holder, "labels"], "lost-label"];
    const labels = asMap(now.get(path));
    const lost = Object.entries(asMap(old.get(path)))
      .filter(([key, before]) => labels[key] !== before && !routineNounOf({ field: ["labels", key], before }))
      .map(([key, value]) => `${key}=${value}`);
    const message = `no longer has ${lost.sort().join(", ")}; move the monitors and policies outside these manifests that select by that`;
    return lost.length > 0 ? { rule: code, params: lost, code, field: formatPath(path), message } : [];
  });
}
