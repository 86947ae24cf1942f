// The resources that are new upstream, and that an entry reaches although its author never saw them.

import { equal, getIn, isMap, type Json, type Path } from "../core/json.ts";
import type { Cause } from "../core/result.ts";
import type { History, Outcome } from "../engine/outcome.ts";
import { isGlob } from "../k8s/names.ts";
import type { Config } from "../spec/config.ts";
import type { Finding } from "./findings.ts";
import { isConfigsOwn } from "./outputs.ts";

/** For each section whose entries select, the path in an entry to the name by which it does. */
const NAME_IN_ENTRY: Readonly<Record<string, readonly string[]>> = {
  workloads: ["name"],
  deployments: ["name"],
  services: ["name"],
  podDisruptionBudgets: ["name"],
  remove: ["name"],
  env: ["workload"],
  envvar: ["workload"],
  resources: ["container"],
  patches: ["target", "name"],
  edits: ["target", "name"],
};

export function reachedResources(
  after: Outcome,
  successors: ReadonlyMap<History, History>,
  configs: readonly Config[],
): Finding[] {
  const known = new Set(successors.values());
  return after.histories
    .filter((history) => !known.has(history) && !isConfigsOwn(history))
    .flatMap(({ shipped, after: output, changes }) => {
      const globs = changes.flatMap(({ cause }) => globBehind(cause, configs) ?? []);
      const resource = (output ?? shipped)?.ref;
      const distinct = new Map(globs.map((glob) => [JSON.stringify(glob.cause), glob]));
      return resource ? [...distinct.values()].map((glob) => ({ rule: "reached", resource, ...glob })) : [];
    });
}

/** The entry that holds a cause, if it selects by a glob or by no name at all. */
function globBehind(cause: Cause, configs: readonly Config[]): Pick<Finding, "cause" | "params"> | undefined {
  const [, section = "", key = ""] = cause.path;
  const path = cause.path.slice(1, section === "envvar" ? 4 : 3);
  const config = configOf(cause, configs);
  const entry = getIn(config?.spec as Json, path);
  if (!config || entry === undefined) return undefined;
  const namePath = NAME_IN_ENTRY[section];
  const name = namePath && isMap(entry) ? getIn(entry, namePath) : undefined;
  let isWide = section === "high-availability" || (section === "config" && isGlob(String(key)));
  if (namePath) isWide = name === undefined || isGlob(String(name));
  return isWide ? { cause: config.causeAt(path), params: entry } : undefined;
}

function configOf({ path, origin }: Cause, configs: readonly Config[]): Config | undefined {
  return configs.find((config) => equal({ ...config.causeAt(path.slice(1)).origin }, { ...origin }));
}

const SELECTING_KEY = /^(?:target|path|container|workload|deployment|name|kind|namespace|labelSelector|from)$/;

/** A cause's path, with what each list entry selects in place of its index, so that it outlasts a new order of entries. */
export function entryParams(cause: Cause, configs: readonly Config[]): Json {
  const spec = configOf(cause, configs)?.spec as Json;
  const selectorAt = (path: Path) => {
    const entry = getIn(spec, path) ?? null;
    const selecting = isMap(entry) ? Object.entries(entry).filter(([key]) => SELECTING_KEY.test(key)) : [];
    return selecting.length > 0 ? Object.fromEntries(selecting) : entry;
  };
  return cause.path.map((step, depth) =>
    typeof step === "string" ? step : selectorAt(cause.path.slice(1, depth + 1)),
  );
}
