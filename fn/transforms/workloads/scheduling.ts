// An entry's own `nodeSelector`, `tolerations` and `affinity` replace what was shipped. Whoever writes one for a glob
// has seldom read every pod that it reaches, so a loss there is a warning. An operator's kinds stay as quiet as it is.

import { asList, asMap, child, equal, isEmpty, isList, isMap, type Json, type Path } from "../../core/json.ts";
import { listSome } from "../../core/suggest.ts";
import type { Context, Transform } from "../../engine/context.ts";
import { workloadEntries } from "../../engine/entries.ts";
import { findWorkloads } from "../../engine/select.ts";
import { isGlob } from "../../k8s/names.ts";
import type { Workload } from "../../k8s/workloads.ts";

const FIELDS = ["nodeSelector", "tolerations", "affinity"] as const;

export const schedulingCheck: Transform = {
  sections: ["workloads", "deployments"],
  run(spec, context) {
    if (context.config.source.ref.kind !== "Overrides") return;
    for (const field of FIELDS) {
      const replacing = workloadEntries(spec).filter(({ entry }) => !isEmpty(entry[field]));
      const winners = new Map(
        replacing.flatMap((located) => findWorkloads(context, located.entry).map((workload) => [workload, located])),
      );
      for (const [workload, { entry, cause }] of winners)
        if (isGlob(entry.name)) reportLoss(context, workload, field, [...cause, field]);
    }
  },
};

function reportLoss(context: Context, { resource, podSpec }: Workload, field: string, cause: Path): void {
  const path = [...podSpec, field];
  const [shipped, now] = [context.journal.original(resource)?.get(path), resource.get(path)];
  const lost = field === "tolerations" ? lostTolerations(shipped, now) : lostKeys(shipped, now);
  if (lost.length === 0) return;
  const message = `replaces the shipped ${field}, which drops ${listSome(lost)}; to keep that, write pod.${field} instead`;
  context.report("warning", "replaced", message, cause, { resource, path });
}

/** The keys under which something is gone. A new value for a key is what was asked for. */
function lostKeys(shipped: Json | undefined, now: Json | undefined): string[] {
  return Object.entries(asMap(shipped)).flatMap(([key, value]) => {
    const kept = child(now, key);
    if (isMap(value)) return lostKeys(value, kept).length > 0 ? key : [];
    if (isList(value)) return value.every((term) => asList(kept).some((other) => equal(term, other))) ? [] : key;
    return value !== null && kept === undefined ? key : [];
  });
}

function lostTolerations(shipped: Json | undefined, now: Json | undefined): string[] {
  const kept = asList(now).map(asMap);
  return asList(shipped)
    .map(asMap)
    .filter(
      (old) =>
        !kept.some(
          ({ key, operator, value, effect }) =>
            (!key || key === old.key) &&
            (!effect || effect === old.effect) &&
            (operator === "Exists" || (old.operator !== "Exists" && (value ?? "") === (old.value ?? ""))),
        ),
    )
    .map(({ key }) => `the one for ${key || "every taint"}`);
}
