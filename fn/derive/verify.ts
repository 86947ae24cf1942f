// Finds the resources of the fork that a derived config gets wrong, and says why.

import { differences } from "../core/differences.ts";
import { fieldStep, formatField } from "../core/field.ts";
import { asMap, asText } from "../core/json.ts";
import type { Result } from "../core/result.ts";
import { errorResult } from "../core/result.ts";
import type { Outcome } from "../engine/outcome.ts";
import { selects } from "../k8s/names.ts";
import type { Manifest } from "../kio/resource.ts";
import { differingKeys, ownValue } from "../pairing/meaning.ts";
import type { Config } from "../spec/config.ts";
import type { Sides } from "./draft-spec.ts";
import { remainderAfter } from "./draft-spec.ts";

export function wrongResources(outcome: Outcome, sides: Sides): Map<Manifest, Result> {
  const { pairs, gone } = remainderAfter(outcome, sides);
  const fault = (fork: Manifest, message: string, field?: string) =>
    [fork, errorResult("not-derivable", message, { resourceRef: fork.ref, field, file: fork.locate([]) })] as const;
  const made = new Set(pairs.map(({ fork }) => fork));
  return new Map([
    ...[...sides.pairing.pairs.values(), ...sides.pairing.added]
      .filter((fork) => !made.has(fork))
      .map((fork) => fault(fork, "no config gives this resource; keep it in a file of its own")),
    ...gone.map(({ current }) => fault(current, "no config drops this resource; take it out of upstream's files")),
    ...pairs.flatMap(({ current, fork, differing: [key] }) => {
      if (key === undefined) return [];
      const [{ field } = { field: [] }] = differences(ownValue(current, key), ownValue(fork, key), [fieldStep(key)]);
      return [
        fault(
          fork,
          "no config gives this value; quote it if it is text, or keep the resource in a file of its own",
          formatField(field),
        ),
      ];
    }),
  ]);
}

/** The resources that errors name, or that the entries behind them select. */
export function blame(
  results: readonly Result[],
  { pairing }: Sides,
  config: Config | undefined,
): Map<Manifest, Result> {
  const faults = results
    .filter(({ severity }) => severity === "error")
    .flatMap((result) => {
      const entry = asMap(config?.source.get(result.cause?.path.slice(0, 3) ?? []));
      const { kind, name } = result.resourceRef ?? asMap(entry.target ?? entry);
      const isMeant = ({ ref }: Manifest) => selects(asText(kind), ref.kind) && selects(asText(name), ref.name);
      const meant = [...pairing.pairs].filter(
        ([upstream, fork]) => (isMeant(upstream) || isMeant(fork)) && differingKeys(upstream, fork).length > 0,
      );
      const message = `the config for this fails: ${result.message}`;
      return meant.map(
        ([, fork]) =>
          [fork, errorResult("not-derivable", message, { resourceRef: fork.ref, field: result.field })] as const,
      );
    });
  return new Map(faults);
}
