// Finds the resources of the fork that a derived config gets wrong, and says why.

import { differences } from "../core/differences.ts";
import { formatPath } from "../core/field.ts";
import { asMap, asText, equal, groupBy } from "../core/json.ts";
import { errorResult, type Result } from "../core/result.ts";
import type { Outcome } from "../engine/outcome.ts";
import { isGlob, selects } from "../k8s/names.ts";
import { modelOf } from "../k8s/types/index.ts";
import type { Manifest } from "../kio/resource.ts";
import { ownValue } from "../pairing/meaning.ts";
import type { Config } from "../spec/config.ts";
import { inLayoutOf } from "./data-text.ts";
import { type Sides, withForks } from "./draft-spec.ts";
import { fieldType, normalForm } from "./normal-form.ts";

function error(fork: Manifest, message: string, field?: string): [Manifest, Result] {
  return [fork, errorResult("not-derivable", message, { resourceRef: fork.ref, field, file: fork.locate([]) })];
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

export function wrongResources(outcome: Outcome, { pairing }: Sides): Map<Manifest, Result> {
  const missing = new Set([...pairing.pairs.values(), ...pairing.added]);
  const errors = withForks(outcome, pairing).flatMap(({ upstream, current, fork }) => {
    if (!fork) return [error(current, "no config drops this resource; take it out of upstream's files")];
    missing.delete(fork);
    const field = wrongField(upstream && current !== upstream ? inLayoutOf(fork, current) : current, fork);
    const message = "no config gives this value; quote it if it is text, or keep the resource in a file of its own";
    return field === undefined ? [] : [error(fork, message, field)];
  });
  return new Map([
    ...Array.from(missing, (fork) => error(fork, "no config gives this resource; keep it in a file of its own")),
    ...errors,
  ]);
}

/** The resources that errors name, or that the entries behind them select. */
export function blame(results: readonly Result[], { pairing }: Sides, config?: Config): Map<Manifest, Result> {
  const changed = [...pairing.pairs].filter(([upstream, fork]) => !upstream.equals(fork));
  const byName = groupBy(
    changed.flatMap((pair) => pair.map(({ ref }) => ({ name: ref.name, pair }))),
    ({ name }) => name,
  );
  const named = (name: string | undefined) =>
    name === undefined || isGlob(name) ? changed : (byName.get(name) ?? []).map(({ pair }) => pair);
  const errors = results
    .filter(({ severity }) => severity === "error")
    .flatMap((result) => {
      const entry = asMap(config?.source.get(result.cause?.path.slice(0, 3) ?? []));
      const { kind, name } = result.resourceRef ?? asMap(entry.target ?? entry);
      const isMeant = ({ ref }: Manifest) => selects(asText(kind), ref.kind) && selects(asText(name), ref.name);
      const meant = named(asText(name)).filter((pair) => pair.some(isMeant));
      const message = `the config for this fails: ${result.message}`;
      const errorAbout = ({ ref }: Manifest) =>
        errorResult("not-derivable", message, { resourceRef: ref, field: result.field });
      return meant.map(([, fork]) => [fork, errorAbout(fork)] as const);
    });
  return new Map(errors);
}
