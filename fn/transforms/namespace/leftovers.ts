// Reports each use of the old namespace that is still there when the config ends, and that is not plainly something else.

import { fieldAt, overlaps } from "../../core/field.ts";
import { isList, isMap, type Json, type Path } from "../../core/json.ts";
import type { Context } from "../../engine/context.ts";
import { certifiedNames, MAY_HOLD_CERTIFICATE } from "../../k8s/certificates.ts";
import { decodeSecretValue, isCrd, isSecret } from "../../k8s/kinds.ts";
import type { MovePlan } from "../../k8s/move/plan.ts";
import { textsIn } from "../../k8s/move/texts.ts";
import { type Use, usesIn } from "../../k8s/move/uses.ts";
import type { Text } from "../../k8s/relations/texts.ts";
import type { Resource } from "../../kio/resource.ts";

const CAUSE = ["namespace", "name"];

export function reportLeftovers(context: Context, plan: MovePlan): void {
  for (const resource of context.resources) {
    const mayHold = (key: string) =>
      isSecret(resource) || [...plan.from, MAY_HOLD_CERTIFICATE].some((sign) => resource.mayMention(key, sign));
    for (const place of textsIn(resource, mayHold)) {
      const { path } = place;
      const { use, message } = leftoverIn(place, plan) ?? {};
      if (!use || !message || isWritten(context, place, use)) continue;
      const offset = use.start > 0 && !isSecret(resource) ? use.start : undefined;
      context.report("warning", "dangling-reference", message, CAUSE, { resource, path, offset });
    }
    for (const path of keysNaming(resource, plan)) {
      const message = `this key is the name of the namespace ${path.at(-1)}, which has moved; set the new key and remove this one with edits, or accept it`;
      context.report("warning", "dangling-reference", message, CAUSE, { resource, path });
    }
  }
}

/** What another entry has written is meant. */
function isWritten({ journal }: Context, { resource, path }: Text, { name }: Use): boolean {
  const [section] = journal.causeOf(resource, path) ?? ["namespace"];
  if (section === "namespace" || section === "registry") return false;
  const [field, uses] = [
    fieldAt(path, (part) => resource.get(part)),
    (value?: Json) => JSON.stringify(value ?? "").split(name).length,
  ];
  return journal
    .changesIn(resource)
    .some(
      (change) =>
        change.cause[0] === section && overlaps(change.field, field) && uses(change.after) > uses(change.before),
    );
}

function leftoverIn(place: Text, plan: MovePlan): { use: Use; message: string } | undefined {
  const { resource, path } = place;
  const isSecretData = isSecret(resource) && path[0] !== "metadata";
  const text = isSecretData && path[0] === "data" ? decodeSecretValue(place.text) : place.text;
  const openUseIn = (within: string) =>
    usesIn({ resource, path, text: within }, plan).find(({ verdict }) => verdict !== "stays" && verdict !== "spares");

  const certified = openUseIn(certifiedNames(text).join("\n"));
  if (certified) {
    const message = `this certificate is made out to an address in the namespace ${certified.name}, which has moved; have it issued for ${plan.to}, as Helm does with --namespace ${plan.to}`;
    return { use: { ...certified, start: 0 }, message };
  }
  const use = openUseIn(text);
  if (!use) return undefined;
  const { name, verdict } = use;
  if (isSecretData)
    return {
      use,
      message: `this Secret data names the namespace ${name}, which has moved; no move changes a Secret, so set it where the Secret is made`,
    };
  if (verdict === "shared")
    return {
      use,
      message: `this still picks the namespace ${name}, which the bundle has left and the cluster's own pods have not; if it is for the bundle's, add ${plan.to} with edits, else accept it`,
    };
  return {
    use,
    message: `this still names the namespace ${name}, which has moved; set it with edits or with namespace.everywhere: true, or accept it if it means something else`,
  };
}

/** The keys that are an old namespace's name, as in a map of settings by namespace. */
function keysNaming(resource: Resource, plan: MovePlan): Path[] {
  const names = isCrd(resource) ? [] : plan.from.filter((name) => !plan.isCommonWord(name));
  function search(value: Json | undefined, path: Path): Path[] {
    if (isList(value)) return value.flatMap((item, index) => search(item, [...path, index]));
    if (!isMap(value)) return [];
    return Object.keys(value).flatMap((key) =>
      names.includes(key) ? [[...path, key]] : search(value[key], [...path, key]),
    );
  }
  return resource
    .keys()
    .filter((key) => !/^(?:metadata|status)$/.test(key) && names.some((name) => resource.mayMention(key, name)))
    .flatMap((key) => search(resource.get([key]), [key]));
}
