// Tells from a run's recorded changes which resources may have lost a relation, so that the others are never parsed for
// it. A config that changes no name, label, port or key has no suspects, and the check then costs nothing.

import { asMap, isMap, stringsIn } from "../../core/json.ts";
import type { Change } from "../../engine/context.ts";
import { Draft } from "../../engine/draft.ts";
import { isCrd, isSecret } from "../../k8s/kinds.ts";
import { podLabels } from "../../k8s/selectors.ts";
import { workloadsIn } from "../../k8s/workloads.ts";
import type { Resource } from "../../kio/resource.ts";
import { MAY_HOLD_CERTIFICATE } from "../../relations/certificates.ts";
import { MAKERS } from "../../relations/table.ts";

/** Past this many words, reading every resource costs less than searching each for all of them. */
const MAX_SEARCHED_WORDS = 64;
/** The fields in which another value makes a resource refer to something else. */
const REFERRING_FIELD =
  /(?:name|key|port|number|secrets?|account|kind|subPath|apiVersion|inject-ca-from.*)"?\]?$|selector|namespace/i;
/** The fields in which a new value can do so: it narrows a selector, or sends a name to another namespace. */
const NARROWING_FIELD = /(?<!node)selector|\.namespaces?\b/i;
const DATA_FIELD = /^\.(?:data|binaryData|stringData)\b/;
/** Ports and what holds them, the versions of a definition, and the names that a controller gives to what it makes. */
const OFFERING_FIELD =
  /\.ports\b|(?:ontainers|\.deployments|\.spec|\.template|\.jobTemplate)(?:\[[^\]]*\])?$|^\.spec\.(?:versions|names|secretName|target)\b/;

/** The drafts whose references must be looked at. */
export function suspectsAmong(drafts: readonly Draft[]): Set<Draft> {
  const changed = drafts.filter(({ changes }) => changes.length > 0);
  const words = new Set(changed.flatMap(wordsAtRisk));
  if (words.size > MAX_SEARCHED_WORDS) return new Set(drafts);
  const referring = changed.filter(({ changes }) => changes.some(changesReference) || changes.some(mayLosePart));
  if (words.size === 0) return new Set(referring);

  const pattern = new RegExp([...words].map((word) => word.replace(/\W/g, "\\$&")).join("|"));
  const hasLostAddress = changed.some(
    (draft) =>
      /^Service(?:Account)?$/.test(draft.shipped.ref.kind) && (hasLeft(draft) || draft.changes.some(mayLosePart)),
  );
  // The address in a certificate or a Secret is encoded, so no search for a word finds it.
  const mayHideAddress = (resource: Resource) => isSecret(resource) || mayMention(resource, MAY_HOLD_CERTIFICATE);
  const mentioning = drafts.filter(
    ({ shipped }) => mayMention(shipped, pattern) || (hasLostAddress && mayHideAddress(shipped)),
  );
  return new Set([...referring, ...mentioning]);
}

/** Every resource has labels, and they refer to nothing, so of its metadata only the annotations count. */
function mayMention(resource: Resource, pattern: RegExp): boolean {
  const isInAnnotations = () =>
    resource.mayMention("metadata", "annotations") &&
    [...stringsIn(resource.get(["metadata", "annotations"]))].some(([, text]) => pattern.test(text));
  return resource.keys().some((key) => resource.mayMention(key, pattern) && (key !== "metadata" || isInAnnotations()));
}

function changesReference({ field, before, after }: Change): boolean {
  const printed = field.join("");
  if (before === undefined) return NARROWING_FIELD.test(printed) && printed !== ".metadata.namespace";
  // An entry in a list of names refers as the list does.
  const list = printed.replace(/\[[^\]]*\]$/, "");
  return (
    [printed, list].some((text) => REFERRING_FIELD.test(text)) ||
    (typeof after === "object" && !DATA_FIELD.test(printed))
  );
}

function hasLeft({ isRemoved, shipped: { ref: old }, ref }: Draft): boolean {
  return isRemoved || old.name !== ref.name || old.namespace !== ref.namespace || old.kind !== ref.kind;
}

function mayLosePart({ field, before, after }: Change): boolean {
  const printed = field.join("");
  return before !== undefined && (DATA_FIELD.test(printed) ? after === undefined : OFFERING_FIELD.test(printed));
}

/** The keys of the labels that a change has set or removed, on a resource or on its pods. */
function changedLabelKeys({ field, before, after }: Change): string[] {
  const at = field.indexOf(".metadata", field[0] === ".metadata" ? 0 : 1);
  const [map, key] = field.slice(at + 1);
  if (at === -1 || (map !== undefined && map !== ".labels")) return [];
  if (key !== undefined) return [key.replace(/^\.|^\["|"\]$/g, "")];
  return [before, after]
    .map((value) => (map === undefined ? asMap(value).labels : value))
    .filter(isMap)
    .flatMap(Object.keys);
}

/** Words of which a resource must hold one, if the changes to this draft can break its reference. */
function wordsAtRisk(draft: Draft): string[] {
  const labelKeys = draft.changes.flatMap(changedLabelKeys);
  if (!hasLeft(draft) && !draft.changes.some(mayLosePart)) return labelKeys;
  const earlier = new Draft(draft.shipped);
  const { kind, name } = earlier.ref;
  // A custom resource holds its definition's group, and not its name.
  if (isCrd(earlier)) return [name.slice(name.indexOf(".") + 1)];
  const labels = [asMap(earlier.get(["metadata", "labels"])), ...workloadsIn(earlier).map(podLabels)];
  const made = MAKERS.filter(({ from }) => from === kind).flatMap(({ at }) =>
    at.flatMap((path) => earlier.spelling(path) ?? []),
  );
  // A selector that only rules some out holds no word of what it selects.
  const operators = earlier.ref.namespace === draft.ref.namespace ? [] : ["NotIn", "DoesNotExist"];
  return [name, ...made, ...operators, ...labelKeys, ...labels.flatMap(Object.keys)];
}
