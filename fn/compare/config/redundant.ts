// The entries of a config that a new release leaves with nothing to do, because it ships their values.

import { formatPath } from "../../core/field.ts";
import { equal, groupsBy, holds } from "../../core/json.ts";
import { EVERY, follow } from "../../core/path.ts";
import type { Change } from "../../engine/context.ts";
import type { Outcome } from "../../engine/outcome.ts";
import { isOptional } from "../../engine/select/entries.ts";
import type { Manifest } from "../../kio/resource.ts";
import type { Config } from "../../spec/config.ts";
import type { Histories } from "../upgrade.ts";
import { causesOverlap, locate, missesOf } from "./entries.ts";

/** Whether the new release ships what a change wrote into the old one, or lacks what it removed. */
function shipsChange(manifest: Manifest, { field, before, after, cause }: Change): boolean {
  // An entry with no name may be at another index in a new release, so every entry stands for it.
  const [top, ...steps] = field.map((step) => (typeof step === "number" ? EVERY : step));
  const arrivals = follow(manifest.peek([String(top)]), steps, () => undefined);
  const found = arrivals.flatMap(({ value, stuckAt }) => (value === undefined || stuckAt !== undefined ? [] : [value]));
  if (after === undefined) return !found.some((value) => typeof field.at(-1) !== "number" || equal(value, before));
  // The rest of an embedded text may differ between releases. That the edit no longer changes it is proof enough.
  const editsEmbeddedText = cause.path[1] === "edits" && typeof before === "string" && /\n|^\s*[[{]/.test(before);
  return found.some((value) => editsEmbeddedText || holds(value, after, "among"));
}

export function redundantEntries(before: Outcome, after: Outcome, histories: Histories, configs: readonly Config[]) {
  const keyOf = ({ cause: { path, origin } }: Change) => `${origin?.file}:${origin?.line} ${formatPath(path)}`;
  const stillChanging = new Set(after.histories.flatMap(({ changes }) => changes.map(keyOf)));
  // A miss stands at an entry's selecting field, such as `name`. Without that step, it overlaps the entry's changes.
  const misses = missesOf(after).map(({ cause }) => ({
    ...cause,
    path: cause.path.filter((step) => !/^(?:target|path|container|name)$/.test(String(step))),
  }));
  const written = before.histories.flatMap((history) =>
    history.changes.map((change) => ({ ...change, upstream: histories.get(history)?.upstream })),
  );
  return groupsBy(written, keyOf).flatMap((writes) => {
    const [{ cause }] = writes;
    if (stillChanging.has(keyOf(writes[0])) || misses.some((miss) => causesOverlap(miss, cause))) return [];
    // A resource that the new release has dropped says nothing either way.
    const verdicts = writes.flatMap((each) =>
      each.upstream ? each.field.length > 0 && shipsChange(each.upstream, each) : [],
    );
    if (verdicts.length === 0 || !verdicts.every(Boolean)) return [];
    // An optional entry is a policy's, and other applications may still need it.
    const { config, path } = locate(cause, configs);
    return config && isOptional(config.spec, path) ? [] : { rule: "redundant", params: cause.path, cause };
  });
}
