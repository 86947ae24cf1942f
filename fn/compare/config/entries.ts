// The entries of a config that match less of a new release than of the old one, or more.

import { asMap, distinctBy, equal, getIn, isList, type Json, type Path, startsWith } from "../../core/json.ts";
import { type Cause, describeRef } from "../../core/result.ts";
import { listSome } from "../../core/suggest.ts";
import type { Outcome } from "../../engine/outcome.ts";
import { isGlob } from "../../k8s/names.ts";
import type { Config } from "../../spec/config.ts";
import { sectionNamed } from "../../spec/schema/index.ts";
import { SELECTOR_FIELDS } from "../../spec/schema/selector.ts";
import type { Finding } from "../findings.ts";
import { type Histories, isConfigsOwn } from "../upgrade.ts";

/** The configs of each run. They differ under `--old-config`. */
export type Configs = Readonly<Record<"old" | "now", readonly Config[]>>;

/** The config that holds a cause, the cause's path in its spec, and a reader of that spec. */
export function locate(cause: Cause, configs: readonly Config[]) {
  const config = configs.find((each) => equal({ ...each.causeAt(each.pathOf(cause)).origin }, { ...cause.origin }));
  const read = (path: Path) => getIn(config?.spec as Json, path);
  return { config, path: config?.pathOf(cause) ?? cause.path.slice(1), read };
}

/** A cause's path, with what each list entry selects in place of its index, so that it outlasts a new order of entries. */
export function entryParams(cause: Cause, configs: readonly Config[]): Json[] {
  const { path, read } = locate(cause, configs);
  return path.map((step, depth) => {
    if (typeof step === "string") return step;
    const entry = read(path.slice(0, depth + 1)) ?? null;
    // An entry stays the same one when its `except` changes, or its list of variables.
    const selecting = Object.entries(asMap(entry)).filter(
      ([key, value]) => SELECTOR_FIELDS.includes(key) && !isList(value),
    );
    return selecting.length > 0 ? Object.fromEntries(selecting) : entry;
  });
}

export function missesOf({ results }: Outcome): { cause: Cause; message: string }[] {
  return results.flatMap(({ code, cause, message }) => (code === "unmatched" && cause ? { cause, message } : []));
}

/** Whether one cause is the other, or lies inside it. */
export function causesOverlap(a: Cause, b: Cause): boolean {
  return a.origin?.file === b.origin?.file && (startsWith(a.path, b.path) || startsWith(b.path, a.path));
}

/** What an edit replaces. Several edits of one path differ in no more than this. */
function textSought(cause: Cause, configs: readonly Config[]): Json | undefined {
  const { path, read } = locate(cause, configs);
  return read([...path.slice(0, 2), "replace", "from"]);
}

/** The misses in the new release of entries that matched the old one. */
export function newMisses(before: Outcome, after: Outcome, configs: Configs) {
  function isSameEntry(old: Cause, now: Cause): boolean {
    if (old.origin?.file === now.origin?.file) return causesOverlap(old, now);
    // In the config as it was, the same entry stands in another file, and perhaps at another index.
    const [a, b] = [entryParams(old, configs.old), entryParams(now, configs.now)];
    return (startsWith(a, b) || startsWith(b, a)) && equal(textSought(old, configs.old), textSought(now, configs.now));
  }
  const oldMisses = missesOf(before);
  return missesOf(after).filter((miss) => !oldMisses.some((old) => isSameEntry(old.cause, miss.cause)));
}

/** The new misses, each with the renames that may explain it. */
export function unmatchedEntries(before: Outcome, after: Outcome, histories: Histories, configs: Configs): Finding[] {
  return newMisses(before, after, configs).map(({ cause, message }) => {
    const entry = { ...cause, path: cause.path.slice(0, 3) };
    const lasting = [...histories].filter(([old]) => old.changes.some((change) => causesOverlap(change.cause, entry)));
    const renames = lasting.flatMap(([{ upstream: old }, { upstream: now }]) =>
      old && now && old.ref.name !== now.ref.name ? `${describeRef(old.ref)} may have become ${now.ref.name}` : [],
    );
    const isObsolete = cause.path[1] === "remove" && lasting.length === 0;
    const hint = isObsolete ? "if upstream has dropped it too, delete the entry" : listSome(renames);
    const params = entryParams(cause, configs.now);
    return { rule: "unmatched", params, cause, message: hint ? `${message} (${hint})` : message };
  });
}

/** The resources that are new upstream, and that an entry reaches although its author never saw them. */
export function reachedResources(after: Outcome, histories: Histories, configs: readonly Config[]): Finding[] {
  const known = new Set(histories.values());
  return after.histories
    .filter((history) => !known.has(history) && !isConfigsOwn(history))
    .flatMap(({ upstream, after: output, changes }) => {
      const globs = changes.flatMap(({ cause }) => globBehind(cause, configs) ?? []);
      const resource = (output ?? upstream)?.ref;
      return resource
        ? distinctBy(globs, ({ cause }) => cause).map((glob) => ({ rule: "reached", resource, ...glob }))
        : [];
    });
}

/** The entry that holds a cause, if it selects by a glob or by no name at all. */
function globBehind(cause: Cause, configs: readonly Config[]): Pick<Finding, "cause" | "params"> | undefined {
  const { config, path, read } = locate(cause, configs);
  const [[section, key], entry] = [path, read(path.slice(0, 2))];
  if (!config || entry === undefined) return undefined;
  const namePath = sectionNamed(section)?.selectsBy;
  const isWide = namePath
    ? isGlob(String(getIn(entry, namePath) ?? "*"))
    : section === "high-availability" || (section === "config" && isGlob(String(key)));
  return isWide ? { cause: config.causeAt(path.slice(0, 2)), params: entry } : undefined;
}
