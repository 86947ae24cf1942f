// What the API server would refuse in a resource. test/hosts holds the rules against a real one, in validation.test.ts
// and random-changes.test.ts.

import { fieldAt, formatPath } from "../core/field.ts";
import { asText, groupBy, type Json, type Path, startsWith } from "../core/json.ts";
import type { ResultCode } from "../core/result.ts";
import { formatViolation, type Violation } from "../core/violation.ts";
import { templatesIn } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";

/** Its rule may speak of the `{field}` or last `{key}` of its path, and of the `{container}` or `{workload}` around it. */
export interface Refusal extends Violation {
  readonly code: ResultCode;
  readonly hint: string;
  /** Where else a change could have caused it. */
  readonly related: readonly Path[];
  /** Set where versions of Kubernetes differ, so that it is no hard error: `warning` if the newest is known to accept it. */
  readonly level?: "stop" | "warning";
}

export function refusal(path: Path, rule: string, hint: string, ...params: (Json | undefined)[]): Refusal {
  return { code: "invalid-config", path, rule, params, hint, related: [] };
}

/** For the name of a Service at `path`. */
export function digitFirst(path: Path, name: Json | undefined): Refusal[] {
  if (!/^\d/.test(asText(name) ?? "")) return [];
  const rule = 'the Service name "{}" starts with a digit, which needs Kubernetes 1.36';
  const found = refusal(path, rule, "for an older cluster, put a letter first", name);
  return [{ ...found, code: "version-mismatch", level: "warning" }];
}

/** What is wrong, without the hint. */
export function formatRefusal(resource: Resource, found: Refusal): string {
  const { path } = found;
  const workload = templatesIn(resource).find(({ base }) => startsWith(path, base));
  // A pod's field is named from its spec, so it reads the same in every kind.
  const depth =
    workload && !workload.room && startsWith(path.slice(0, -1), workload.podSpec) ? workload.podSpec.length : 0;
  const list = path.findIndex((step) => /^(?:c|initC|ephemeralC)ontainers$/.test(String(step)));
  return formatViolation(found, {
    field: formatPath(fieldAt(path, (part) => resource.get(part)).slice(depth)),
    key: String(path.at(-1)),
    container: `container ${asText(resource.get([...path.slice(0, list + 2), "name"])) ?? ""}`,
    workload: workload?.name ?? "",
  });
}

/** The texts that stand more than once. */
export function repeatsIn(values: readonly (Json | undefined)[]): string[] {
  return [...groupBy(values, asText)].flatMap(([text, same]) => (text && same.length > 1 ? text : []));
}
