// The labels that a Service or a workload's pods lose. Monitors and network policies in other bundles select by them.

import { formatPath } from "../core/field.ts";
import { asMap, type Path } from "../core/json.ts";
import { listSome } from "../core/suggest.ts";
import { isService } from "../k8s/kinds.ts";
import { templatesIn } from "../k8s/workloads.ts";
import { defineRule, type Finding } from "./findings.ts";
import type { Outputs } from "./outputs.ts";
import { routineNounOf } from "./routine.ts";

const lostLabel = defineRule(
  "lost-label",
  (labels: string[]) =>
    `no longer has ${listSome(labels, labels.length)}; move the monitors and policies outside these manifests that select by that`,
);

export function lostLabels({ changed }: Outputs): Finding[] {
  return changed.flatMap(({ earlier, output }) => {
    const holders: Path[] = isService(output)
      ? [["metadata"]]
      : templatesIn(output).map(({ podMetadata }) => podMetadata);
    return holders.flatMap((holder) => {
      const path = [...holder, "labels"];
      const now = asMap(output.get(path));
      const lost = Object.entries(asMap(earlier.get(path)))
        .filter(([key, before]) => now[key] !== before && !routineNounOf({ field: ["labels", key], before }))
        .map(([key, value]) => `${key}=${value}`);
      if (lost.length === 0) return [];
      const found = lostLabel(lost.sort());
      return { code: found.rule, resource: output.ref, field: formatPath(path), ...found };
    });
  });
}
