// The resources that are new upstream, and that an entry reaches although its author never saw them.

import { equal, getIn, groupBy, isMap, type Json } from "../core/json.ts";
import type { Cause, ResourceRef } from "../core/result.ts";
import type { History, Outcome } from "../engine/outcome.ts";
import { isGlob } from "../k8s/names.ts";
import type { Config } from "../spec/config.ts";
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
): { resource: ResourceRef; cause: Cause; entry: Json }[] {
  const known = new Set(successors.values());
  return after.histories
    .filter((history) => !known.has(history) && !isConfigsOwn(history))
    .flatMap(({ shipped, after: output, changes }) => {
      const globs = changes.flatMap(({ cause }) => globBehind(cause, configs) ?? []);
      const resource = (output ?? shipped)?.ref;
      return [...groupBy(globs, ({ cause }) => JSON.stringify(cause)).values()].flatMap(([first]) =>
        first && resource ? { resource, ...first } : [],
      );
    });
}

/** The entry that holds a cause, if it selects by a glob or by no name at all. */
function globBehind(cause: Cause, configs: readonly Config[]): { cause: Cause; entry: Json } | undefined {
  const [, section = "", key = ""] = cause.path;
  const path = cause.path.slice(1, section === "envvar" ? 4 : 3);
  const config = configs.find((candidate) =>
    equal({ ...candidate.causeAt(cause.path.slice(1)).origin }, { ...cause.origin }),
  );
  const entry = getIn(config?.spec as Json, path);
  if (!config || entry === undefined) return undefined;
  const namePath = NAME_IN_ENTRY[section];
  const name = namePath && isMap(entry) ? getIn(entry, namePath) : undefined;
  let isWide = section === "high-availability" || (section === "config" && isGlob(String(key)));
  if (namePath) isWide = name === undefined || isGlob(String(name));
  return isWide ? { cause: config.causeAt(path), entry } : undefined;
}
