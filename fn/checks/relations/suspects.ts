// Tells from a run's recorded changes which resources may have lost a relation, so that the others are never parsed for
// it. A config that changes no name, label, port or key has no suspects, and the check then costs nothing.

import type { Field } from "../../core/field.ts";
import { asMap, equal, isMap, stringsIn } from "../../core/json.ts";
import { wordOf } from "../../core/path.ts";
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
/** The keys under which another value makes a resource refer to something else. */
const REFERRING_KEY = /(?:name|key|port|number|secrets?|account|kind|subPath|apiVersion|inject-ca-from.*)$/i;
/** The keys below which a new value can do so: it narrows a selector, or sends a name to another namespace. */
const NARROWING_KEY = /(?<!node)selector|(?:^|\.)namespaces?\b/i;
const DATA_KEY = /^(?:data|binaryData|stringData)$/;
/** What holds ports. */
const HOLDING_KEY = /ontainers$|^(?:deployments|spec|template|jobTemplate)$/;
/** Under `spec`: the versions of a definition, and the names that a controller gives to what it makes. */
const OFFERING_KEY = /^(?:versions|names|secretName|target)$/;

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

/** The keys of a field, and the names of its list entries. An index gives an empty word. */
function wordsOf(field: Field): string[] {
  return field.map((step) => wordOf(step) ?? "");
}

/** The last word of a field, and the one that it stands under if it is an entry of a list or a key with dots. */
function lastWordsOf(field: Field): string[] {
  const last = field.at(-1);
  return wordsOf(field.slice(typeof last === "string" && /^[\w-]+$/.test(last) ? -1 : -2));
}

function changesReference({ field, before, after }: Change): boolean {
  const words = wordsOf(field);
  if (before === undefined)
    return words.some((word) => NARROWING_KEY.test(word)) && !equal(field, ["metadata", "namespace"]);
  return (
    lastWordsOf(field).some((word) => REFERRING_KEY.test(word)) ||
    words.some((word) => /selector|namespace/i.test(word)) ||
    (typeof after === "object" && !DATA_KEY.test(words[0] ?? ""))
  );
}

function hasLeft({ isRemoved, shipped: { ref: old }, ref }: Draft): boolean {
  return isRemoved || old.name !== ref.name || old.namespace !== ref.namespace || old.kind !== ref.kind;
}

function mayLosePart({ field, before, after }: Change): boolean {
  const [top = "", second = ""] = wordsOf(field);
  if (before === undefined) return false;
  if (DATA_KEY.test(top)) return after === undefined;
  const isHolder = lastWordsOf(field).some((word) => HOLDING_KEY.test(word));
  return isHolder || field.includes("ports") || (top === "spec" && OFFERING_KEY.test(second));
}

/** The keys of the labels that a change has set or removed, on a resource or on its pods. */
function changedLabelKeys({ field, before, after }: Change): string[] {
  const at = field.indexOf("metadata");
  const [map, key] = field.slice(at + 1);
  if (at === -1 || (map !== undefined && map !== "labels")) return [];
  if (key !== undefined) return wordsOf([key]);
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
