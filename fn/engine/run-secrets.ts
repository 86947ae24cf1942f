// The Secret data of a run: what its resources hold or held, and what its configs mean to write.

import { asMap, type Json } from "../core/json.ts";
import { isByName, isWhere, parsePath, type Step } from "../core/path.ts";
import { attempt } from "../core/result.ts";
import { isCrd, isSecret } from "../k8s/kinds.ts";
import { isGlob, namesOf, selects } from "../k8s/names.ts";
import { rewriteTyped, type TypedValue } from "../k8s/types/walk.ts";
import type { Manifest } from "../kio/resource.ts";
import { Masker } from "../redaction/mask.ts";
import { type SecretValue, valuesIn, valuesOfSecret, valuesOfSecretsIn } from "../redaction/secret-values.ts";
import type { Config } from "../spec/config.ts";
import type { History } from "./outcome.ts";
import type { Selector } from "./select/index.ts";

/** A value that has been written, or was meant to be. */
type Write = { readonly target: Selector; readonly field: readonly Step[]; readonly after?: Json };

export function maskerOf(histories: readonly History[], configs: readonly Config[] = [], images?: string[]): Masker {
  return new Masker(
    () => histories.flatMap(versionsOf),
    () => secretValuesOf(histories, configs),
    images,
  );
}

/** For resources that no run has changed. */
export function maskerOfInput(resources: readonly Manifest[]): Masker {
  return maskerOf(resources.map((before) => ({ before, changes: [], moves: new Map() })));
}

function secretValuesOf(histories: readonly History[], configs: readonly Config[]): SecretValue[] {
  const names = new Set(histories.flatMap(versionsOf).filter(isSecret).flatMap(namesOf));
  const mayBeSecret = ({ kind, name = "*" }: Selector) =>
    kind === "Secret" || (selects(kind, "Secret") && (isGlob(name) ? selects(name, ...names) : names.has(name)));
  // A later write may have replaced a value, so that no version of the resource holds it.
  const writes = [...histories.flatMap(({ changes }) => changes), ...configs.flatMap(writesOf)];
  const all = [...histories.map(valuesInHistory), ...writes.map((write) => valuesWritten(write, mayBeSecret))];
  // A resource that cannot be parsed has an error of its own, and no message has read its values.
  return all.flatMap((values) => attempt([], () => [...values]) ?? []);
}

/** A resource as it came, as it was loaded and as it ends. */
function versionsOf({ before, upstream, after }: History): Manifest[] {
  return [...new Set([before, upstream, after])].filter((version) => version !== undefined);
}

function* valuesInHistory(history: History): Generator<SecretValue> {
  for (const version of versionsOf(history)) {
    if (isSecret(version)) yield* valuesOfSecretsIn(version.peek([]));
    // What a run adds to any other resource is among its changes. A schema only describes Secrets.
    else if ((version === history.before || version === history.upstream) && !isCrd(version))
      for (const key of version.keys())
        if (version.mayMention(key, "Secret") && version.mayMention(key, /\bSecret\b/))
          yield* valuesOfSecretsIn(version.peek([key]));
  }
}

/** An entry that fails or misses writes nothing, but its message may still quote it. A number counts as it was typed. */
function writesOf({ spec, spellingAt }: Config): Write[] {
  const spell = ({ value, path }: TypedValue) => (typeof value === "number" ? (spellingAt(path) ?? value) : value);
  const typed = rewriteTyped(spec as Json, undefined, spell) as Config["spec"];
  const { additionalManifests = [], patches = [], edits = [] } = typed;
  return [
    ...additionalManifests.map(({ inline }) => ({ target: {}, field: [], after: inline })),
    ...patches.flatMap(({ target, merge }) =>
      Object.entries(asMap(merge)).map(([key, after]) => ({ target, field: [key], after })),
    ),
    ...edits.flatMap(({ target, path, set, default: fallback, add, remove, replace }) => {
      const field = parsePath(path) ?? [];
      return [set, fallback, add, remove, replace?.from, replace?.to].map((after) => ({ target, field, after }));
    }),
  ];
}

function* valuesWritten({ target, field, after = null }: Write, mayBeSecret: (target: Selector) => boolean) {
  const [top, ...steps] = field;
  if (top !== "stringData" && !(top === "data" && mayBeSecret(target))) return yield* valuesOfSecretsIn(after);
  const key = steps.findLast((step) => typeof step === "string");
  yield* valuesOfSecret({ [top]: key === undefined ? after : { [key]: after } });
  // The value by which a step picks an entry of a list is data too.
  const picked = steps.slice(1).map((step) => (isByName(step) ? step.name : isWhere(step) ? step.value : null));
  yield* valuesIn(picked, "", 1);
}
