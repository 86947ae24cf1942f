// An `inline` resource is the config's own writing, so it is fitted to its type and checked as the value of an edit is.
// It is written whole all the same, and a violation is an error only under `strict`: it may be a copy of someone else's.

import type { Path } from "../../core/json.ts";
import { asMap, child, equal } from "../../core/json.ts";
import type { Bundle } from "../../k8s/bundle.ts";
import { checkType } from "../../k8s/types/check-types.ts";
import type { Config } from "../../spec/config.ts";
import type { Context } from "../context.ts";
import { fitToType, reportViolation } from "../type-check.ts";
import type { Loaded } from "./library.ts";

/** Where the resource of a source stands in the spec; undefined unless it is inline. */
export function inlinePath({ spec }: Config, { cause }: Loaded): Path | undefined {
  return (cause[0] === "manifests" || cause[0] === "additionalManifests") && spec[cause[0]]?.[Number(cause[1])]?.inline
    ? [...cause, "inline"]
    : undefined;
}

/** Reports the wrong names and values. What the API server would refuse is judged once the config has done its work. */
export function checkInline(context: Context, loaded: readonly Loaded[], bundle: Bundle): Loaded[] {
  return loaded.map((source) => {
    const cause = inlinePath(context.config, source);
    if (!cause) return source;
    let { manifest } = source;
    const type = bundle.of(manifest.ref);
    const written = asMap(manifest.get([]));
    const value = fitToType(context.config, written, type, cause);
    const replaced = context
      .named(manifest.ref.name)
      .find((given) => bundle.identityOf(given) === bundle.identityOf(manifest));
    const violations = type
      ? checkType(value, type, replaced?.get([]))
      : checkType(child(value, "metadata") ?? null, "V1ObjectMeta", replaced?.get(["metadata"]), ["metadata"]);
    for (const violation of violations)
      reportViolation(context, violation, [...cause, ...violation.path], undefined, context.config.strict);
    for (const [key, item] of Object.entries(written))
      if (!equal(child(value, key), item)) manifest = manifest.with([key], child(value, key));
    return { ...source, manifest };
  });
}
