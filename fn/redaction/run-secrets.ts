// The Secret data of a run: what its resources hold or held, and what its configs mean to write.

import type { Difference } from "../core/differences.ts";
import { child, type Json } from "../core/json.ts";
import { isByName, isWhere, parsePath, type Step, wordOf } from "../core/path.ts";
import { attempt } from "../core/result.ts";
import { isCrd, isSecret } from "../k8s/kinds.ts";
import { isGlob, namesOf, selects } from "../k8s/names.ts";
import type { Manifest } from "../kio/resource.ts";
import { SECRET_DATA_KEYS, type SecretValue, valuesIn, valuesOfSecret, valuesOfSecretsIn } from "./secret-values.ts";

/** The parts of the engine's history of a resource that may hold Secret data. */
export interface History {
  readonly before?: Manifest;
  readonly upstream?: Manifest;
  readonly after?: Manifest;
  readonly changes: readonly Change[];
}

/** The parts of a config that may hold Secret data. */
export interface Config {
  readonly spec: {
    readonly additionalManifests?: readonly { inline?: Json }[];
    readonly patches?: readonly { target: Selector; merge?: Json }[];
    readonly edits?: readonly Edit[];
  };
}

type Change = Difference & { readonly target: Selector };
type Selector = { readonly kind?: string; readonly name?: string };
type Edit = Partial<Record<"set" | "default" | "add" | "remove", Json>> & {
  readonly target: Selector;
  readonly path: string;
  readonly replace?: { from: Json; to: Json };
};

export function secretValuesOf(histories: readonly History[], configs: readonly Config[]): SecretValue[] {
  const secrets = versionsIn(histories).filter(isSecret);
  const mayBeSecret = secretTargetTest(secrets);
  // A resource that cannot be parsed has an error of its own, and no message has read its values.
  const collect = (values: Iterable<SecretValue>) => attempt([], () => [...values]) ?? [];
  return [
    ...histories.flatMap((history) => collect(valuesInHistory(history))),
    ...configs.flatMap((config) => collect(valuesInConfig(config, mayBeSecret))),
  ];
}

/** Each resource as it came, as it was loaded and as it ends. */
export function versionsIn(histories: readonly History[]): Manifest[] {
  return histories.flatMap(({ before, upstream, after }) => [
    ...new Set([before ?? [], upstream ?? [], after ?? []].flat()),
  ]);
}

function* valuesInHistory(history: History): Generator<SecretValue> {
  for (const version of versionsIn([history])) {
    if (isSecret(version)) yield* valuesOfSecretsIn(version.peek([]));
    // What a run adds to any other resource is among its changes. A schema only describes Secrets.
    else if ((version === history.before || version === history.upstream) && !isCrd(version))
      for (const key of version.keys())
        if (version.mayMention(key, "Secret") && version.mayMention(key, /\bSecret\b/))
          yield* valuesOfSecretsIn(version.peek([key]));
  }
  for (const change of history.changes) yield* valuesInChange(change);
}

/** A later write may have replaced the value, so that no version of the resource holds it. */
function valuesInChange({ target, field: [top, key], after }: Change): Iterable<SecretValue> {
  const name = wordOf(top) ?? "";
  if (target.kind !== "Secret" || !SECRET_DATA_KEYS.includes(name) || after === undefined)
    return valuesOfSecretsIn(after);
  return valuesOfSecret({ [name]: key === undefined ? after : { [wordOf(key) ?? ""]: after } });
}

function secretTargetTest(secrets: readonly Manifest[]): (target: Selector) => boolean {
  const names = new Set(secrets.flatMap(namesOf));
  return ({ kind, name = "*" }) =>
    kind === "Secret" || (selects(kind, "Secret") && (isGlob(name) ? selects(name, ...names) : names.has(name)));
}

/** An entry that fails or misses writes nothing, but its message may still quote it. */
function* valuesInConfig({ spec }: Config, mayBeSecret: (target: Selector) => boolean): Generator<SecretValue> {
  const isSecretData = (key: string, target: Selector) =>
    key === "stringData" || (key === "data" && mayBeSecret(target));
  for (const { inline } of spec.additionalManifests ?? []) yield* valuesOfSecretsIn(inline);
  for (const { target, merge } of spec.patches ?? [])
    for (const key of SECRET_DATA_KEYS)
      if (isSecretData(key, target)) yield* valuesOfSecret({ [key]: child(merge, key) ?? null });
  for (const { target, path, set, default: fallback, add, remove, replace } of spec.edits ?? []) {
    const [top, ...steps] = parsePath(path) ?? [];
    if (typeof top !== "string" || !isSecretData(top, target)) continue;
    const key = steps.findLast((step) => typeof step === "string");
    const values: (Json | undefined)[] = [set, fallback, add, remove, replace?.from, replace?.to];
    for (const value of values)
      if (value !== undefined) yield* valuesOfSecret({ [top]: key === undefined ? value : { [key]: value } });
    yield* valuesIn(steps.slice(1).flatMap(pickedValue), "", 1);
  }
}

/** The value by which a step picks an entry of a list. */
function pickedValue(step: Step): string[] {
  return isByName(step) ? [step.name] : isWhere(step) ? [step.value] : [];
}
