// The resources that are new upstream, and that an entry reaches although its author never saw them.

import { equal, getIn, isMap, type Json, type Path } from "../../core/json.ts";
import type { Cause } from "../../core/result.ts";
import type { History, Outcome } from "../../engine/outcome.ts";
import { isGlob } from "../../k8s/names.ts";
import type { Config } from "../../spec/config.ts";
import { sectionNamed } from "../../spec/schema/index.ts";
import type { Finding } from "../findings.ts";
import { isConfigsOwn } from "../outputs.ts";

export function reachedResources(
  after: Outcome,
  successors: ReadonlyMap<History, History>,
  configs: readonly Config[],
): Finding[] {
  const known = new Set(successors.values());
  return after.histories
    .filter((history) => !known.has(history) && !isConfigsOwn(history))
    .flatMap(({ upstream, after: output, changes }) => {
      const globs = changes.flatMap(({ cause }) => globBehind(cause, configs) ?? []);
      const resource = (output ?? upstream)?.ref;
      const distinct = new Map(globs.map((glob) => [JSON.stringify(glob.cause), glob]));
      return resource ? [...distinct.values()].map((glob) => ({ rule: "reached", resource, ...glob })) : [];
    });
}

/** The entry that holds a cause, if it selects by a glob or by no name at all. */
function globBehind(cause: Cause, configs: readonly Config[]): Pick<Finding, "cause" | "params"> | undefined {
  const config = configOf(cause, configs);
  const path = config?.pathOf(cause).slice(0, 2) ?? [];
  const [section, key] = path;
  const entry = getIn(config?.spec as Json, path);
  if (!config || entry === undefined) return undefined;
  const namePath = sectionNamed(section)?.selectsBy;
  const name = namePath && isMap(entry) ? getIn(entry, namePath) : undefined;
  let isWide = section === "high-availability" || (section === "config" && isGlob(String(key)));
  if (namePath) isWide = name === undefined || isGlob(String(name));
  return isWide ? { cause: config.causeAt(path), params: entry } : undefined;
}

export function configOf(cause: Cause, configs: readonly Config[]): Config | undefined {
  return configs.find((config) => equal({ ...config.causeAt(config.pathOf(cause)).origin }, { ...cause.origin }));
}

const SELECTING_KEY = /^(?:target|path|container|workload|deployment|name|kind|namespace|labelSelector|from)$/;

/** A cause's path, with what each list entry selects in place of its index, so that it outlasts a new order of entries. */
export function entryParams(cause: Cause, configs: readonly Config[]): Json {
  const config = configOf(cause, configs);
  const inner = config?.pathOf(cause) ?? cause.path.slice(1);
  const selectorAt = (path: Path) => {
    const entry = getIn(config?.spec as Json, path) ?? null;
    const selecting = isMap(entry) ? Object.entries(entry).filter(([key]) => SELECTING_KEY.test(key)) : [];
    return selecting.length > 0 ? Object.fromEntries(selecting) : entry;
  };
  return inner.map((step, depth) => (typeof step === "string" ? step : selectorAt(inner.slice(0, depth + 1))));
}
