// `namespace.name`: moves a bundle with its references. It comes first, so other entries match as after it.

import { asList, asMap, isEmpty } from "../../core/json.ts";
import { withEdits } from "../../core/text-edits.ts";
import type { Context } from "../../engine/context.ts";
import { findResources } from "../../engine/select/index.ts";
import { isNamespace, isSecret } from "../../k8s/kinds.ts";
import { isBookkeeping } from "../../kio/bookkeeping.ts";
import { type MovePlan, planMove } from "../../relations/move/plan.ts";
import { keysIn, usesIn } from "../../relations/move/uses.ts";
import { textsIn } from "../../relations/texts.ts";
import { reportLeftovers } from "./leftovers.ts";
import { checkedSources, defaultSources } from "./sources.ts";

const CAUSE = ["namespace", "name"];

export function moveNamespace(context: Context): void {
  const { name: to, from: listed = [], everywhere = false } = context.config.spec.namespace ?? {};
  const from = to && (listed.length > 0 ? checkedSources(context, listed, to) : defaultSources(context, to));
  if (!from) return;
  const namespaced = context.resources.filter((resource) => !context.bundle.isClusterScoped(resource));
  if (from.length > 0) {
    const plan = planMove(context.resources, context.bundle, from, to);
    moveUses(context, plan, everywhere);
    moveKeys(context, plan, everywhere);
    context.checkLater(() => reportLeftovers(context, plan));
  }
  for (const resource of namespaced.filter(({ ref }) => !ref.namespace))
    context.set(resource, ["metadata", "namespace"], to, CAUSE);
  joinNamespaces(context, to);
}

/** Every use is judged before the first is changed, since a verdict may rest on another field. A Secret's data stays. */
function moveUses(context: Context, plan: MovePlan, everywhere: boolean): void {
  const { from, to } = plan;
  const judged = context.resources.flatMap((resource) => {
    const mayHold = (key: string) =>
      (key === "metadata" || !isSecret(resource)) && from.some((name) => resource.mayMention(key, name));
    return textsIn(resource, mayHold).map((place) => ({ ...place, uses: usesIn(place, plan) }));
  });
  for (const { resource, path, text, uses } of judged) {
    const edits = uses
      .filter(({ verdict }) => verdict === "moves" || (everywhere && verdict === "doubtful"))
      .map(({ name, start }) => ({ start, end: start + name.length, text: to }));
    if (edits.length > 0) context.set(resource, path, withEdits(text, edits), CAUSE);
    if (uses[0]?.verdict !== "spares") continue;
    const spared = asList(resource.get(path.slice(0, -1)));
    if (!spared.includes(to)) context.set(resource, [...path.slice(0, -1), spared.length], to, CAUSE);
  }
}

function moveKeys(context: Context, plan: MovePlan, everywhere: boolean): void {
  for (const resource of context.resources) {
    for (const { path, verdict } of keysIn(resource, plan)) {
      const map = asMap(resource.get(path.slice(0, -1)));
      if ((verdict !== "moves" && !everywhere) || Object.hasOwn(map, plan.to)) continue;
      const entries = Object.entries(map).map(([key, value]) => [key === path.at(-1) ? plan.to : key, value]);
      context.set(resource, path.slice(0, -1), Object.fromEntries(entries), CAUSE);
    }
  }
}

/** Several Namespaces that have come to one name become the first of them, with the labels and annotations of all. */
function joinNamespaces(context: Context, name: string): void {
  const [kept, ...others] = findResources(context, { name }).filter(isNamespace);
  for (const other of others) {
    for (const map of ["labels", "annotations"]) {
      const path = ["metadata", map];
      const own = Object.entries(asMap(other.get(path))).filter(([key]) => !isBookkeeping(key));
      const joined = { ...Object.fromEntries(own), ...asMap(kept?.get(path)) };
      if (kept && !isEmpty(joined)) context.set(kept, path, joined, CAUSE);
    }
    context.remove(other, CAUSE);
  }
}
