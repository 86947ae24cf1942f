// The labels that a Service or a workload's pods lose. Monitors and network policies in other bundles select by them.

import { formatPath } from "../core/field.ts";
import { asMap } from "../core/json.ts";
import { isService } from "../k8s/kinds.ts";
import { templatesIn } from "../k8s/workloads.ts";
import type { Finding } from "./findings.ts";
import { routineNounOf } from "./routine.ts";
import type { Pair } from "./upgrade.ts";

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
