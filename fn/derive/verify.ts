// Finds the resources of the fork that a derived config gets wrong, and says why.

import { differences } from "../core/differences.ts";
import { formatPath } from "../core/field.ts";
import { asMap, asText, equal } from "../core/json.ts";
import { errorResult, type Result } from "../core/result.ts";
import { NameIndex } from "../engine/select/name-index.ts";
import { selects } from "../k8s/names.ts";
import { modelOf } from "../k8s/types/index.ts";
import type { Manifest } from "../kio/resource.ts";
import { ownValue } from "../pairing/meaning.ts";
import type { Pairing } from "../pairing/pair-resources.ts";
import type { Config } from "../spec/config.ts";
import { dataIn } from "./changes.ts";
import { fieldType, normalForm } from "./normal-form.ts";
import { type Remainder, textsUnder } from "./recogniser.ts";

function error(fork: Manifest, message: string, field?: string): [Manifest, Result] {
  return [fork, errorResult("not-derivable", message, { resourceRef: fork.ref, field, file: fork.locate([]) })];
}

/** The output with each text spelt as the fork spells the same YAML or JSON. Edits by path keep upstream's layout. */
function inLayoutOf(fork: Manifest, output: Manifest): Manifest {
  const keys = output.keysChangedIn(fork);
  const forkTexts = new Set(textsUnder(fork, keys).map(([, text]) => text));
  return textsUnder(output, keys).reduce((result, [path, text]) => {
    const data = forkTexts.has(text) ? undefined : dataIn(text);
    const spelling = data && [...forkTexts].find((other) => equal(dataIn(other), data));
    return spelling ? result.with(path, spelling) : result;
  }, output);
}

/** The first field in which two resources differ in meaning. */
function wrongField(made: Manifest, fork: Manifest): string | undefined {
  for (const key of made.keysChangedIn(fork)) {
    if (key === "status") continue;
    const type = fieldType(modelOf(fork.ref), key);
    const [actual, wanted] = [ownValue(made, key), ownValue(fork, key)];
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
    ...pairs.flatMap(({ upstream, current, fork }) => {
      const field = wrongField(upstream && current !== upstream ? inLayoutOf(fork, current) : current, fork);
      return field === undefined ? [] : [error(fork, message, field)];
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
