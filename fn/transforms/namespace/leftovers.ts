// Stops on each use of the old namespace that is still there when the config ends, and that is not plainly something else.

import { overlaps } from "../../core/field.ts";
import { asList, type Json } from "../../core/json.ts";
import { listSome } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { addToEdits } from "../../engine/edit-entry.ts";
import { decodeSecretValue, isNamespace, isSecret } from "../../k8s/kinds.ts";
import { NAME_OF_NAMESPACE } from "../../k8s/namespaces.ts";
import { fitsSelector, labelKeysOf } from "../../k8s/selectors.ts";
import type { Resource } from "../../kio/resource.ts";
import { fieldIn } from "../../kio/resource.ts";
import { certifiedNames, MAY_HOLD_CERTIFICATE } from "../../relations/certificates.ts";
import type { MovePlan } from "../../relations/move/plan.ts";
import { keysIn, type Use, usesIn } from "../../relations/move/uses.ts";
import { referencesOf } from "../../relations/references.ts";
import { labelsOf } from "../../relations/targets.ts";
import { type Text, textsIn } from "../../relations/texts.ts";

const CAUSE = ["namespace", "name"];
const MOVE_ALL = "to move every such word, add this under namespace: everywhere: true";

export function reportLeftovers(context: Context, plan: MovePlan): void {
  for (const resource of context.resources) {
    const mayHold = (key: string) =>
      isSecret(resource) || [...plan.from, MAY_HOLD_CERTIFICATE].some((sign) => resource.mayMention(key, sign));
    for (const place of textsIn(resource, mayHold)) checkText(context, place, plan);
    for (const { path } of keysIn(resource, plan)) {
      const message = `this key is the name of the namespace ${path.at(-1)}, which has moved; ${MOVE_ALL}`;
      context.report("stop", "dangling-reference", message, CAUSE, { resource, path });
    }
  }
  if (plan.keepsNamespaces) reportSelectors(context, plan);
}

function checkText(context: Context, place: Text, plan: MovePlan): void {
  const { resource, path } = place;
  const text = isSecret(resource) && path[0] === "data" ? decodeSecretValue(place.text) : place.text;
  const openUseIn = (within: string) =>
    usesIn({ resource, path, text: within }, plan).find(({ verdict }) => verdict !== "stays" && verdict !== "spares");
  const certified = openUseIn(certifiedNames(text).join("\n"));
  const use = certified ?? openUseIn(text);
  if (!use || isWritten(context, place, use.name)) return;
  const message = certified
    ? `this certificate is made out to an address in the namespace ${use.name}, which has moved; have it issued for ${plan.to}, as Helm does with --namespace ${plan.to}`
    : describeLeftover({ resource, path, text }, use, plan.to);
  const offset = use.start > 0 && !certified && !isSecret(resource) ? use.start : undefined;
  if (message) context.report("stop", "dangling-reference", message, CAUSE, { resource, path, offset });
}

/** What another entry has written is meant. */
function isWritten({ journal }: Context, { resource, path }: Text, name: string): boolean {
  const [section] = journal.causeOf(resource, path) ?? ["namespace"];
  if (section === "namespace" || section === "registry") return false;
  const field = fieldIn(resource, path);
  const uses = (value?: Json) => JSON.stringify(value ?? "").split(name).length;
  const own = journal.changesIn(resource).filter(({ cause }) => cause[0] === section);
  return own.some((change) => overlaps(change.field, field) && uses(change.after) > uses(change.before));
}

/** Undefined for an entry of a list that has the new namespace too. */
function describeLeftover({ resource, path, text }: Text, { name, start, verdict }: Use, to: string) {
  if (isSecret(resource) && path[0] !== "metadata") {
    const from = /^\.svc\b/.test(text.slice(start + name.length)) && text[start - 1] === "." ? `.${name}.svc` : name;
    const edit =
      path[0] === "stringData" && addToEdits(resource, path, { replace: { from, to: from.replace(name, to) } });
    const fix = edit || `set it where the Secret is made, as Helm does with --namespace ${to}`;
    return `this Secret data names the namespace ${name}, which has moved, and no move changes a Secret; ${fix}`;
  }
  if (verdict !== "shared") return `this still names the namespace ${name}, which has moved; ${MOVE_ALL}`;
  const list = typeof path.at(-1) === "number" ? path.slice(0, -1) : undefined;
  if (list && asList(resource.get(list)).includes(to)) return undefined;
  const fix = addToEdits(resource, list ?? path, list ? { add: [to] } : { set: to });
  return `this still picks the namespace ${name}, which the bundle has left and the cluster's own pods have not; if it is for the bundle's, ${fix}`;
}

/** A selector by the labels of a Namespace that has stayed behind, and that picks the new one otherwise. */
function reportSelectors(context: Context, plan: MovePlan): void {
  const left = context.resources.filter((item) => isNamespace(item) && plan.from.includes(item.ref.name));
  const own = context.resources.find((item) => isNamespace(item) && item.ref.name === plan.to);
  const labels = own ? labelsOf({ resource: own }) : { [NAME_OF_NAMESPACE]: plan.to };
  const labelsIfRenamed = (resource: Resource) => ({ ...labelsOf({ resource }), [NAME_OF_NAMESPACE]: plan.to });
  for (const resource of context.resources) {
    if (!resource.keys().some((key) => resource.mayMention(key, "namespaceSelector"))) continue;
    for (const reference of referencesOf(resource)) {
      if (reference.by !== "label" || reference.kind !== "Namespace") continue;
      const { selector, path } = reference;
      const keys = labelKeysOf(selector).filter((key) => key !== NAME_OF_NAMESPACE);
      const old = left.find((item) => fitsSelector(selector, labelsIfRenamed(item)) !== fitsSelector(selector, labels));
      if (!old) continue;
      const message = `this goes by labels of the Namespace ${old.ref.name} (${listSome(keys)}), and no Namespace is renamed to ${plan.to}; move to a namespace of its own, or label ${plan.to} yourself`;
      context.report("stop", "selector-mismatch", message, CAUSE, { resource, path });
    }
  }
}
