// Stops where an entry's own scheduling fields, which replace, lose the vendor's entries, and where no node can fit a pod.

import { asList, asMap, child, isEmpty, isList, isMap, type Json, type JsonMap } from "../core/json.ts";
import { listSome } from "../core/suggest.ts";
import type { Context } from "../engine/context.ts";
import { winningEntries } from "../engine/select/index.ts";
import { contradictedLabel } from "../k8s/merge/scheduling.ts";
import type { Workload } from "../k8s/workloads.ts";
import { toFlowYaml } from "../yaml/write/emit.ts";

/** For each field that replaces, what of the old value the new one lacks. */
const LOSSES = {
  nodeSelector: lostKeys,
  tolerations: lostTolerations,
  affinity: lostKeys,
  topologySpreadConstraints: lostConstraints,
};

export function checkScheduling(context: Context): void {
  for (const [workload] of winningEntries(context, ({ pod }) => pod?.affinity || pod?.nodeSelector))
    reportContradiction(context, workload);
  if (context.conventions.keepsOperatorResults) return;
  for (const field of Object.keys(LOSSES) as (keyof typeof LOSSES)[]) {
    const winners = winningEntries(context, (entry) => !isEmpty(entry[field]));
    for (const [{ resource, podSpec }, { entry, cause }] of winners) {
      const path = [...podSpec, field];
      const lost = LOSSES[field](context.journal.original(resource)?.get(path), resource.get(path));
      if (lost.length === 0) continue;
      const message = `replaces the vendor's ${field}, which drops ${listSome(lost)}; to keep that, write pod.${field} instead: pod: ${toFlowYaml({ [field]: entry[field] ?? null })}`;
      context.report("stop", "replaced", message, [...cause, field], { resource, path });
    }
  }
}

function reportContradiction(context: Context, { resource, podSpec }: Workload): void {
  const label = contradictedLabel(asMap(resource.get(podSpec)));
  if (!label || contradictedLabel(asMap(context.journal.original(resource)?.get(podSpec)))) return;
  const path = [...podSpec, "affinity", "nodeAffinity"];
  const cause = context.journal.causeOf(resource, path, [...podSpec, "nodeSelector"]);
  const message = `no node can meet all that the pod now asks of the label ${label}; leave the workload out with except, or change the vendor's rule with edits`;
  context.report("stop", "selector-mismatch", message, cause, { resource, path });
}

function lostKeys(old: Json | undefined, now: Json | undefined): string[] {
  return Object.entries(asMap(old)).flatMap(([key, value]) => (isKept(value, child(now, key), key) ? [] : key));
}

/** Whether all that the old value is about is still there. A new value for a label is what was asked for. */
function isKept(old: Json, now: Json | undefined, key: string): boolean {
  if (isMap(old)) return lostKeys(old, now).length === 0;
  if (old === null || key === "values") return true;
  if (isList(old)) return old.every((term) => asList(now).some((other) => isKept(term, other, key)));
  return key === "key" || key === "topologyKey" ? old === now : now !== undefined;
}

function lostConstraints(old: Json | undefined, now: Json | undefined): string[] {
  const keysOf = (list: Json | undefined) => asList(list).map((constraint) => child(constraint, "topologyKey"));
  const count = (keys: readonly unknown[], key: unknown) => keys.filter((other) => other === key).length;
  const lost = keysOf(old).filter((key, _, all) => count(all, key) > count(keysOf(now), key));
  return lost.map((key) => `the one for ${key}`);
}

function lostTolerations(before: Json | undefined, now: Json | undefined): string[] {
  const covers = ({ key, operator, value, effect }: JsonMap, old: JsonMap) =>
    (!key || key === old.key) &&
    (!effect || effect === old.effect) &&
    (operator === "Exists" || (old.operator !== "Exists" && (value ?? "") === (old.value ?? "")));
  const lost = asList(before).filter((old) => !asList(now).some((kept) => covers(asMap(kept), asMap(old))));
  return lost.map((old) => `the one for ${child(old, "key") || "every taint"}`);
}
