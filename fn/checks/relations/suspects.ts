// Tells from a run's recorded changes which resources may have lost a relation, so that the others are never parsed for
// it. A config that changes no name, label, port or key has no suspects, and the check then costs nothing.

import { canonical, stringsIn } from "../../core/json.ts";
import type { Change } from "../../engine/context.ts";
import { Draft } from "../../engine/draft.ts";
import { groupDefinedBy } from "../../k8s/bundle.ts";
import { isCrd, isSecret } from "../../k8s/kinds.ts";
import type { Resource } from "../../kio/resource.ts";
import { MAY_HOLD_CERTIFICATE } from "../../relations/certificates.ts";
import { mayChangeReference } from "../../relations/references.ts";
import { labelsOf, madeFrom, offersOf, targetsIn } from "../../relations/targets.ts";

/** Past this many words, reading every resource costs less than searching each for all of them. */
const MAX_SEARCHED_WORDS = 64;

/** The drafts whose references must be looked at. */
export function suspectsAmong(drafts: readonly Draft[]): Set<Draft> {
  const changed = drafts.filter(({ changes }) => changes.length > 0);
  const reduced = new Set(changed.filter(hasLostOffer));
  const isLost = (draft: Draft) => hasLeft(draft) || reduced.has(draft);
  const words = new Set(changed.flatMap((draft) => wordsAtRisk(draft, isLost(draft))));
  if (words.size > MAX_SEARCHED_WORDS) return new Set(drafts);
  // A probe refers to the ports of its own pod.
  const referring = changed.filter((draft) => reduced.has(draft) || draft.changes.some(mayChangeReference));
  if (words.size === 0) return new Set(referring);

  const pattern = new RegExp([...words].map((word) => word.replace(/\W/g, "\\$&")).join("|"));
  const hasLostAddress = changed.some(
    (draft) => /^Service(?:Account)?$/.test(draft.upstream.ref.kind) && isLost(draft),
  );
  // The address in a certificate or a Secret is encoded, so no search for a word finds it.
  const mayHideAddress = (resource: Resource) => isSecret(resource) || mayMention(resource, MAY_HOLD_CERTIFICATE);
  const mentioning = drafts.filter(
    ({ upstream }) => mayMention(upstream, pattern) || (hasLostAddress && mayHideAddress(upstream)),
  );
  return new Set([...referring, ...mentioning]);
}

/** Every resource has labels, and they refer to nothing, so of its metadata only the annotations count. */
function mayMention(resource: Resource, pattern: RegExp): boolean {
  const isInAnnotations = () =>
    resource.mayMention("metadata", "annotations") &&
    stringsIn(resource.get(["metadata", "annotations"])).some(([, text]) => pattern.test(text));
  return resource.keys().some((key) => resource.mayMention(key, pattern) && (key !== "metadata" || isInAnnotations()));
}

function hasLeft({ isRemoved, upstream: { ref: old }, ref }: Draft): boolean {
  return isRemoved || old.name !== ref.name || old.namespace !== ref.namespace || old.kind !== ref.kind;
}

/** Additions, metadata, and new text for an image or a variable take away nothing that a reference finds. */
function keepsOffers({ field, before, after }: Change): boolean {
  const isNewText = typeof before === "string" && typeof after === "string";
  return (
    before === undefined || field[0] === "metadata" || (isNewText && /^(?:image|value)$/.test(String(field.at(-1))))
  );
}

function hasLostOffer(draft: Draft): boolean {
  if (draft.changes.every(keepsOffers)) return false;
  const offers = new Set(offersOf(draft));
  return offersOf(new Draft(draft.upstream)).some((offer) => !offers.has(offer));
}

/** The key of each label on a resource or its pods, under a text that also holds its place and value. */
function labelKeysIn(resource: Resource): Map<string, string> {
  return new Map(
    targetsIn(resource).flatMap((target) =>
      Object.entries(labelsOf(target)).map((label) => [canonical([target.workload?.name ?? null, label]), label[0]]),
    ),
  );
}

/** Words of which a resource must hold one, if the changes to this draft can break its reference. */
function wordsAtRisk(draft: Draft, isLost: boolean): string[] {
  const mayRelabel = draft.changes.some(
    ({ field, before }) => field.includes("metadata") || typeof before === "object",
  );
  if (!isLost && !mayRelabel) return [];
  const earlier = new Draft(draft.upstream);
  // A custom resource holds its definition's group, and not its name.
  if (isLost && isCrd(earlier)) return [groupDefinedBy(earlier)];
  const [old, now] = [labelKeysIn(earlier), labelKeysIn(draft)];
  const labelKeys = [...old, ...now].flatMap(([label, key]) =>
    isLost || old.has(label) !== now.has(label) ? key : [],
  );
  if (!isLost) return labelKeys;
  // A selector that only rules some out holds no word of what it selects.
  const operators = earlier.ref.namespace === draft.ref.namespace ? [] : ["NotIn", "DoesNotExist"];
  return [earlier.ref.name, ...madeFrom(earlier).map(({ name }) => name), ...operators, ...labelKeys];
}
