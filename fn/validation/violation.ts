// What the API server would refuse in a resource, as data. It becomes a sentence only when it is reported. test/hosts
// holds the rules against a real server, in validation.test.ts and random-changes.test.ts.

import { formatPath } from "../core/field.ts";
import { asText, groupBy, type Json, type Path, startsWith } from "../core/json.ts";
import type { ResultCode } from "../core/result.ts";
import { templatesIn } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";
import { fieldIn } from "../kio/resource.ts";

export interface Violation {
  readonly code: ResultCode;
  readonly path: Path;
  /**
   * Constant text, with `{}` for each parameter. It may speak of the `{field}` or last `{key}` of its path, and of the
   * `{container}` or `{workload}` around it.
   */
  readonly rule: string;
  readonly params: readonly (Json | undefined)[];
  /** Empty if the rule says it all. */
  readonly hint: string;
  /** Where else a change could have caused it. */
  readonly related: readonly Path[];
  /** Set where versions of Kubernetes differ, so that it is no hard error: `warning` if the newest is known to accept it. */
  readonly level?: "stop" | "warning";
  /** Set by `checkType`. `wrong-type` also stands for a value out of bounds. A `misspelt` field is nearly a known one. */
  readonly problem?: "wrong-type" | "misspelt" | "unknown";
}

export function violation(path: Path, rule: string, hint: string, ...params: (Json | undefined)[]): Violation {
  return { code: "invalid-config", path, rule, params, hint, related: [] };
}

/** For what a Kubernetes that is newer than our types may accept. */
export function perhapsNewer(error: Violation): Violation {
  return { ...error, code: "unknown-field", level: "stop" };
}

/** For the name of a Service at `path`. */
export function digitFirst(path: Path, name: Json | undefined): Violation[] {
  if (!/^\d/.test(asText(name) ?? "")) return [];
  const rule = 'the Service name "{}" starts with a digit, which needs Kubernetes 1.36';
  const found = violation(path, rule, "for an older cluster, put a letter first", name);
  return [{ ...found, code: "version-mismatch", level: "warning" }];
}

/** What is wrong, and the hint. A rule that names its place needs the resource. */
export function formatViolation({ path, rule, params, hint }: Violation, resource?: Resource): string {
  const [names, rest] = [resource && namesAt(resource, path), [...params]];
  const text = rule.replace(/\{(\w*)\}/g, (_, word: string) => String(word ? names?.[word] : rest.shift()));
  return hint ? `${text}; ${hint}` : text;
}

function namesAt(resource: Resource, path: Path): Record<string, string> {
  const workload = templatesIn(resource).find(({ base }) => startsWith(path, base));
  // A pod's field is named from its spec, so it reads the same in every kind.
  const depth =
    workload && !workload.room && startsWith(path.slice(0, -1), workload.podSpec) ? workload.podSpec.length : 0;
  const list = path.findIndex((step) => /^(?:c|initC|ephemeralC)ontainers$/.test(String(step)));
  return {
    field: formatPath(fieldIn(resource, path).slice(depth)),
    key: String(path.at(-1)),
    container: `container ${asText(resource.get([...path.slice(0, list + 2), "name"])) ?? ""}`,
    workload: workload?.name ?? "",
  };
}

/** The texts that stand more than once. */
export function repeatsIn(values: readonly (Json | undefined)[]): string[] {
  return [...groupBy(values, asText)].flatMap(([text, same]) => (text && same.length > 1 ? text : []));
}
