// Finds the resources of the fork that a derived config gets wrong, and says why.

import { differences } from "../core/differences.ts";
import { formatPath } from "../core/field.ts";
import { asMap, asText, canonical, equal, type Json } from "../core/json.ts";
import { errorResult, type Result } from "../core/result.ts";
import { NameIndex } from "../engine/select/name-index.ts";
import { selects } from "../k8s/names.ts";
import { modelOf } from "../k8s/types/index.ts";
import { rewriteTyped } from "../k8s/types/walk.ts";
import type { Manifest } from "../kio/resource.ts";
import { ownValue } from "../pairing/meaning.ts";
import type { Pairing } from "../pairing/pair-resources.ts";
import type { Config } from "../spec/config.ts";
import { dataIn } from "./changes.ts";
import { fieldType, normalForm } from "./normal-form.ts";
import type { Remainder, ResourcePair } from "./recogniser.ts";

function error(fork: Manifest, message: string, field?: string): [Manifest, Result] {
  return [fork, errorResult("not-derivable", message, { resourceRef: fork.ref, field, file: fork.locate([]) })];
}

/** The value with each text of YAML or JSON in one layout. */
function withoutLayout(value: Json | undefined): Json {
  return rewriteTyped(value ?? null, "any", ({ value: part }) => {
    const data = typeof part === "string" && dataIn(part);
    return data ? canonical(data) : part;
  });
}

/** The first field in which the two differ in meaning. An edit by path keeps upstream's layout, so after one that is ignored. */
function wrongField({ upstream, current, fork }: ResourcePair): string | undefined {
  for (const key of current.keysChangedIn(fork)) {
    const type = fieldType(modelOf(fork.ref), key);
    const own = [ownValue(current, key), ownValue(fork, key)];
    const [actual, wanted] = upstream && current !== upstream ? own.map(withoutLayout) : own;
    if (equal(normalForm(actual, type), normalForm(wanted, type))) continue;
    const [difference] = differences(actual, wanted, [key]);
    return formatPath(difference?.field ?? [key]);
  }
  return undefined;
}

export function wrongResources({ pairs, gone }: Remainder, pairing: Pairing): Map<Manifest, Result> {
  const made = new Set(pairs.map(({ fork }) => fork));
  const missing = [...pairing.pairs.values(), ...pairing.added].filter((fork) => !made.has(fork));
  const message = "no config gives this value; quote it if it is text, or keep the resource in a file of its own";
  return new Map([
    ...missing.map((fork) => error(fork, "no config gives this resource; keep it in a file of its own")),
    ...gone.map(({ current }) => error(current, "no config drops this resource; take it out of upstream's files")),
    ...pairs.flatMap((pair) => {
      const field = wrongField(pair);
      return field === undefined ? [] : [error(pair.fork, message, field)];
    }),
  ]);
}

/** The changed resources that the errors name, or that the entries behind them select. */
export function blame(errors: readonly Result[], { pairs }: Pairing, config?: Config): Map<Manifest, Result> {
  const changed = new NameIndex<readonly [Manifest, Manifest]>();
  for (const [upstream, fork] of pairs)
    if (!upstream.equals(fork)) changed.add([upstream, fork], [upstream.ref.name, fork.ref.name]);
  const blamed = errors.flatMap(({ resourceRef, cause, field, message }) => {
    const entry = asMap(config?.source.get(cause?.path.slice(0, 3) ?? []));
    const { kind, name } = resourceRef ?? asMap(entry.target ?? entry);
    return changed
      .find(asText(name))
      .filter(([upstream, fork]) => selects(asText(kind), upstream.ref.kind, fork.ref.kind))
      .map(([, fork]) => error(fork, `the config for this fails: ${message}`, field));
  });
  return new Map(blamed);
}
