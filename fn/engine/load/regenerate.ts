// What a config loaded or made in an earlier run is set aside and made afresh, in the same place and file.

import { describeRef } from "../../core/result.ts";
import { listSome } from "../../core/suggest.ts";
import { hostAnnotations, hostOrigin, markOf, withHostAnnotations } from "../../kio/bookkeeping.ts";
import { packageOf } from "../../kio/kpt.ts";
import { identityOf, metadataText } from "../../kio/resource.ts";
import type { Config } from "../../spec/config.ts";
import type { Context } from "../context.ts";
import type { Draft } from "../draft.ts";

/** The config's own earlier output. That of a kpt subpackage is not, even if its config has the same name. */
export function earlierOutput(drafts: readonly Draft[], config: Config): Draft[] {
  const marked = drafts.filter((draft) => draft.derived(markOf)?.owner === config.owner);
  if (marked.length === 0) return [];
  const packages = [config.source, ...drafts.filter(({ ref }) => ref.kind === "Kptfile")].flatMap(
    (resource) => packageOf(resource) ?? [],
  );
  const [outermost] = packages.sort((a, b) => a.length - b.length);
  return marked.filter((draft) => outermost === undefined || (packageOf(draft) ?? outermost) === outermost);
}

/** The drafts with each earlier one replaced by its successor, or removed; new ones come last. */
export function withSuccessors(drafts: readonly Draft[], earlier: readonly Draft[], context: Context): Draft[] {
  const { config, journal } = context;
  const fresh = new Set(journal.added);
  const byIdentity = new Map([...fresh].reverse().map((draft) => [identityOf(draft), draft]));
  const successors = new Map<Draft, Draft>();
  for (const old of earlier) {
    const successor = byIdentity.get(identityOf(old));
    if (!successor || !fresh.delete(successor)) continue;
    successor.before = old.before;
    successor.current = withHostAnnotations(successor.current, hostAnnotations(old));
    successors.set(old, successor);
  }
  const dropped = earlier.filter((old) => !successors.has(old));
  for (const old of dropped) context.remove(old, []);
  // Under kpt this is routine. Elsewhere it points to a base and an overlay whose configs share a name.
  const isOutsideKpt = dropped.some(
    (old) => metadataText(old, "annotations", "kustomize.config.k8s.io/id") || !hostOrigin(old),
  );
  const names = listSome(dropped.map(({ ref }) => describeRef(ref)));
  const message = `this drops what ${config.owner} made earlier and no longer makes: ${names}; if another config made it, give the two different names`;
  if (config.kind === "Overrides" && isOutsideKpt) context.report("hazard", "replaced", message, []);
  return [...drafts.map((draft) => successors.get(draft) ?? draft), ...fresh];
}
