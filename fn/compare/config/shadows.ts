// Finds the changes of a release that a config hides. Four values stand at each place: upstream's old and new one, and
// what the config makes of each. A change is lost where upstream's value changes and the output does not.

import { entryStep, type Field, formatPath, overlaps } from "../../core/field.ts";
import { asList, child, equal, groupBy, holds, isList, isMap, type Json, keysOfBoth, plain } from "../../core/json.ts";
import { nameOf } from "../../core/list-entries.ts";
import type { Cause } from "../../core/result.ts";
import type { History, Outcome } from "../../engine/outcome.ts";
import { parseReference, suffixOf } from "../../k8s/image-reference.ts";
import { flagName, groupArguments } from "../../k8s/merge/arguments.ts";
import { pairEntries } from "../../pairing/pair-entries.ts";
import { pairResources } from "../../pairing/pair-resources.ts";
import { MASK } from "../../redaction/credentials.ts";
import type { Masker } from "../../redaction/mask.ts";
import { openEmbedded } from "../../yaml/embedded.ts";
import type { Finding } from "../findings.ts";
import { routineNounOf } from "../routine.ts";
import { type Histories, isConfigsOwn } from "../upgrade.ts";

/** What stands at one place in each release, and in the config's output for each. */
type Versions<Value = Json | undefined> = Record<"oldUpstream" | "newUpstream" | "oldOutput" | "newOutput", Value>;

/** A place where upstream's change does not reach the output, and the entry that is in its way. */
type Shadow = { field: Field; values: Versions; cause: Cause; isSecret: boolean };

function mapVersions<From, To>(versions: Versions<From>, convert: (value: From) => To): Versions<To> {
  return {
    oldUpstream: convert(versions.oldUpstream),
    newUpstream: convert(versions.newUpstream),
    oldOutput: convert(versions.oldOutput),
    newOutput: convert(versions.newOutput),
  };
}

/** Whether the entry works on whatever upstream ships, as a mirror does, and so can hide none of its changes. */
function followsUpstream({ path: [, section, field] }: Cause): boolean {
  return (
    section === "checksums" ||
    (section === "namespace" && field === "name") ||
    (section === "registry" && (field === "mirrors" || field === "digests"))
  );
}

/** The words of a text, of which an image counts by its tag and digest. */
function wordsOf(text: Json | undefined): string[] {
  const words = String(text).split(/[^\w./:@-]+/);
  return words.map((word) => {
    const reference = /[/:]/.test(word) ? parseReference(word) : undefined;
    return reference ? suffixOf(reference) : word;
  });
}

/** Whether upstream has changed one word of a text, or an image's version, while the output keeps the config's. */
function hidesChangedWord(values: Versions): boolean {
  if (!Object.values(values).every((value) => typeof value === "string")) return false;
  const { oldUpstream, newUpstream, oldOutput, newOutput } = mapVersions(values, wordsOf);
  // Words are compared by position, which says nothing once a word has come or gone.
  if (![oldUpstream, oldOutput, newOutput].every((words) => words.length === newUpstream.length)) return false;
  return newUpstream.some(
    (word, at) => oldUpstream[at] !== word && word !== newOutput[at] && oldOutput[at] === newOutput[at],
  );
}

/** A command line as a map, from the name of each flag to its words. */
function argumentsByFlag(words: Json | undefined): Json {
  const groups = groupBy(groupArguments(asList(words).map(String)), ([word]) => flagName(word) ?? "");
  return Object.fromEntries(Array.from(groups, ([name, uses]) => [name, uses.flat().join(" ")]));
}

/** The versions of each of upstream's list entries, with the step that leads to it. */
function versionsOfEntries(lists: Versions): { step: Field[number]; values: Versions }[] {
  const { oldUpstream, newUpstream, oldOutput, newOutput } = mapVersions(lists, asList);
  const pair = (from: readonly Json[], to: readonly Json[]) =>
    new Map(pairEntries(from, to, { key: "", isBuiltIn: false }).pairs);
  const predecessors = pair(newUpstream, oldUpstream);
  // An entry that has gained much is no longer like itself, but it still holds all that it had.
  function pairWithOutput(upstream: readonly Json[], output: readonly Json[]) {
    const grown = upstream.flatMap((entry, index) => {
      const written = output[index];
      return isMap(written) && holds(written, entry) ? [[entry, written] as const] : [];
    });
    return new Map<Json, Json>([...grown, ...pair(upstream, output)]);
  }
  const [inOldOutput, inNewOutput] = [pairWithOutput(oldUpstream, oldOutput), pairWithOutput(newUpstream, newOutput)];
  const kept = newUpstream.map((entry, index) => {
    const [old, written] = [predecessors.get(entry), inNewOutput.get(entry)];
    // An entry that is new upstream is in the old output too if the config was already adding it.
    const earlier = old === undefined ? oldOutput.find((other) => equal(other, written)) : inOldOutput.get(old);
    const values = { oldUpstream: old, newUpstream: entry, oldOutput: earlier, newOutput: written };
    return { step: entryStep(index, entry), values };
  });
  // The config may still write an entry that upstream has dropped.
  const lasting = new Set(predecessors.values());
  const dropped = oldUpstream.flatMap((entry) => {
    if (lasting.has(entry) || nameOf(entry) === undefined) return [];
    const namesakes = mapVersions(lists, (list) => asList(list).find((other) => nameOf(other) === nameOf(entry)));
    return { step: entryStep(0, entry), values: { ...namesakes, oldUpstream: entry, newUpstream: undefined } };
  });
  return [...kept, ...dropped];
}

/** The entry behind the output at a field. One that replaces a value is named before one that follows upstream. */
function causeAt(history: History, field: Field): Cause | undefined {
  const overlapping = history.changes.filter((change) => change.field.length > 0 && overlaps(change.field, field));
  const change = overlapping.findLast(({ cause }) => !followsUpstream(cause)) ?? overlapping.at(-1);
  if (change) return change.cause;
  // An entry with no name may have been written at another index, so the search widens towards its list.
  const isInNamelessEntry = typeof field.findLast((step) => typeof step !== "string") === "number";
  return isInNamelessEntry ? causeAt(history, field.slice(0, -1)) : undefined;
}

/** A resource that the config used to add, and that upstream now ships too, is one shadow: it has no old value to go by. */
function shadowOfWhole({ upstream, after, changes }: History): Shadow[] {
  const cause = changes.find((change) => change.cause.path[1] === "additionalManifests")?.cause;
  if (!cause || !upstream || !after) return [];
  const [newUpstream, newOutput] = [upstream.get([]), after.get([])];
  const values = { oldUpstream: undefined, oldOutput: undefined, newUpstream, newOutput };
  return equal(newUpstream, newOutput) ? [] : [{ field: [], values, cause, isSecret: upstream.ref.kind === "Secret" }];
}

/** The shadows in one resource, from its history in the run on each release. */
function shadowsIn(oldRun: History, newRun: History): Shadow[] {
  function shadowsAt(values: Versions, field: Field, isSecret: boolean): Shadow[] {
    const { oldUpstream, newUpstream, oldOutput, newOutput } = values;
    if (equal(oldUpstream, newUpstream) || equal(newUpstream, newOutput)) return [];
    const underEachKey = (maps: Versions, fieldOf: (key: string) => Field) =>
      keysOfBoth(maps.oldUpstream, maps.newUpstream).flatMap((key) => {
        const below = mapVersions(maps, (map) => child(map, key));
        const isSecretData = child(newUpstream, "kind") === "Secret" && key !== "metadata";
        return shadowsAt(below, fieldOf(key), isSecret || isSecretData);
      });
    if (isMap(newUpstream) && isMap(newOutput)) return underEachKey(values, (key) => [...field, key]);
    const outputUnchanged = equal(oldOutput, newOutput);
    if (isList(newUpstream) && isList(newOutput)) {
      const isCommandLine = field.at(-1) === "args" || field.at(-1) === "command";
      if (isCommandLine) return underEachKey(mapVersions(values, argumentsByFlag), () => field);
      // A list with no names whose output has not changed was replaced whole, and is reported whole.
      const hasNames = [...newUpstream, ...newOutput].every((entry) => nameOf(entry) !== undefined);
      if (hasNames || !outputUnchanged)
        return versionsOfEntries(values).flatMap(({ step, values: entry }) =>
          typeof entry.newUpstream === "string" ? [] : shadowsAt(entry, [...field, step], isSecret),
        );
    }
    const cause = causeAt(newRun, field);
    if (!cause || followsUpstream(cause)) return [];
    // An edit of embedded YAML or JSON hides only the value that it sets, and not the whole text.
    const embedded = mapVersions(values, (text) =>
      cause.path[1] === "edits" && typeof text === "string" ? openEmbedded(text) : undefined,
    );
    const inside = embedded.newUpstream && embedded.newOutput ? shadowsAt(embedded, field, isSecret) : undefined;
    if (inside && (!outputUnchanged || inside.length === 1)) return inside;
    const isHidden = outputUnchanged || hidesChangedWord(values);
    return isHidden ? [{ field, values: mapVersions(values, (value) => plain(value)), cause, isSecret }] : [];
  }

  if (isConfigsOwn(oldRun) && !isConfigsOwn(newRun)) return shadowOfWhole(newRun);
  const [oldUpstream, newUpstream, newOutput] = [oldRun.upstream, newRun.upstream, newRun.after];
  if (!oldUpstream || !newUpstream || !newOutput) return [];
  const manifests = { oldUpstream, newUpstream, oldOutput: oldRun.after, newOutput };
  return oldUpstream.keysChangedIn(newUpstream).flatMap((key) => {
    const values = mapVersions(manifests, (manifest) => manifest?.peek([key]));
    return shadowsAt(values, [key], newUpstream.ref.kind === "Secret" && key !== "metadata");
  });
}

/** Gives each resource that the config removes, and brings again in another kind or place, that copy as its output. */
function withCopies(histories: readonly History[]): (history: History) => History {
  const removed = histories.flatMap(({ upstream, after }) => (upstream && !after ? upstream : []));
  const brought = new Map(histories.filter(isConfigsOwn).flatMap((own) => (own.after ? [[own.after, own]] : [])));
  const { pairs } = pairResources(removed, [...brought.keys()]);
  return (history) => {
    const { upstream, changes } = history;
    const after = upstream && pairs.get(upstream);
    const addition = after && brought.get(after)?.changes[0];
    if (!upstream || !after || !addition) return history;
    const writes = upstream.keys().map((key) => ({ ...addition, field: [key] }));
    return { ...history, after, changes: [...changes, ...writes] };
  };
}

export function shadowedValues(before: Outcome, after: Outcome, histories: Histories, masker: Masker): Finding[] {
  const [inOld, inNew] = [withCopies(before.histories), withCopies(after.histories)];
  return [...histories].flatMap(([old, now]) => shadowFindings(inOld(old), inNew(now), masker));
}

function shadowFindings(oldRun: History, newRun: History, masker: Masker): Finding[] {
  return shadowsIn(oldRun, newRun).flatMap(({ field, values, cause, isSecret }) => {
    // A config that drops a version label hides nothing that its author would want.
    const isRoutine = routineNounOf({ field, before: values.oldUpstream, after: values.newUpstream });
    if (!newRun.after || (values.newOutput === undefined && isRoutine)) return [];
    const [old, now, yours] = [values.oldUpstream, values.newUpstream, values.newOutput].map((value) =>
      value === undefined ? value : isSecret ? MASK : masker.valueAt(field, value),
    );
    const place = { resource: newRun.after.ref, field: masker.field(formatPath(field), isSecret), cause };
    return { rule: "shadowed", params: [old ?? null, now ?? null, yours ?? null], ...place, old, new: now, yours };
  });
}
