// Puts what was loaded beside what was given. A given resource is never marked, so it is never deleted later.

import { asMap, child, equal, getIn, type Json, type Path } from "../../core/json.ts";
import { describeRef } from "../../core/result.ts";
import { listSome } from "../../core/suggest.ts";
import { Bundle } from "../../k8s/bundle.ts";
import { isNamespace } from "../../k8s/kinds.ts";
import { hasName, VERSION_LABEL } from "../../k8s/names.ts";
import type { Type } from "../../k8s/types/index.ts";
import { type Mark, withMark } from "../../kio/bookkeeping.ts";
import type { Manifest, Resource } from "../../kio/resource.ts";
import { checkType } from "../../validation/check-types.ts";
import type { Context } from "../context.ts";
import { replaceContent } from "../merge.ts";
import { fitToType, reportViolation } from "../type-check.ts";
import { isAdditional, type Loaded } from "./library.ts";

/** `others` are the resources outside the config's scope: a loaded copy of one of them is left out. */
export function addLoaded(context: Context, loaded: readonly Loaded[], others: readonly Resource[], mark: Mark): void {
  if (loaded.length === 0) return;
  const bundle = new Bundle([...loaded.map(({ manifest }) => manifest), ...context.resources, ...context.otherCrds]);
  const given = new Map(context.resources.map((resource) => [bundle.identityOf(resource), resource]));
  const taken = new Set(others.map((resource) => bundle.identityOf(resource)));
  const skipped: Loaded[] = [];
  for (const source of withoutDuplicates(context, loaded, bundle)) {
    const { cause } = source;
    const existing = hasName(source.manifest) ? given.get(bundle.identityOf(source.manifest)) : undefined;
    const inline = getIn(context.config.spec as Json, [...cause, "inline"]) ? [...cause, "inline"] : undefined;
    const manifest = inline
      ? checkInline(context, source.manifest, bundle.typeOf(source.manifest.ref), existing, inline)
      : source.manifest;
    let written: Resource | undefined;
    if (existing && isAdditional(source)) {
      replaceContent(context, existing, asMap(manifest.get([])), cause);
      written = existing;
    } else if (existing && isNamespace(existing)) mergeNamespace(context, existing, manifest, cause);
    else if (existing || taken.has(bundle.identityOf(manifest))) skipped.push(source);
    else written = context.load(withMark(manifest, mark), cause);
    if (written && inline) context.journal.inline.set(written, inline);
  }
  reportReplaced(context, "the input's own copy stays in place of the loaded one", skipped);
}

/** Of two with one identity the later stays, in the place of the earlier, so that CRDs and Namespaces stay early. */
function withoutDuplicates(context: Context, loaded: readonly Loaded[], bundle: Bundle): Iterable<Loaded> {
  const byIdentity = new Map<unknown, Loaded>();
  const replaced: Loaded[] = [];
  for (const addition of loaded) {
    const identity = hasName(addition.manifest) ? bundle.identityOf(addition.manifest) : addition;
    const earlier = byIdentity.get(identity)?.manifest;
    // An ingress's own Namespace always lands on the component's; that is no news.
    const isExpected = isNamespace(addition.manifest) && !isAdditional(addition);
    if (earlier && !isExpected && !earlier.equals(addition.manifest)) replaced.push(addition);
    byIdentity.set(identity, addition);
  }
  reportReplaced(context, "loaded twice with different content, and the later stays", replaced);
  return byIdentity.values();
}

function reportReplaced(context: Context, what: string, loaded: readonly Loaded[]): void {
  const names = listSome(loaded.map(({ manifest }) => describeRef(manifest.ref)));
  if (loaded[0]) context.report("info", "replaced", `${what}: ${names}`, loaded[0].cause);
}

/**
 * An `inline` resource is the config's own writing, so it is fitted to its type and checked as the value of an edit is.
 * It is written whole all the same, and a violation is an error only under `strict`: it may be a copy of someone else's.
 * What the API server would refuse is judged once the config has done its work.
 */
function checkInline(
  context: Context,
  manifest: Manifest,
  type: Type | undefined,
  replaced: Resource | undefined,
  cause: Path,
): Manifest {
  const written = asMap(manifest.get([]));
  const value = fitToType(context.config, written, type, cause);
  const violations = type
    ? checkType(value, type, replaced?.get([]))
    : checkType(child(value, "metadata") ?? null, "V1ObjectMeta", replaced?.get(["metadata"]), ["metadata"]);
  for (const violation of violations)
    reportViolation(context, violation, [...cause, ...violation.path], undefined, context.config.strict);
  const refitted = Object.keys(written).filter((key) => !equal(child(value, key), written[key]));
  return refitted.reduce((result, key) => result.with([key], child(value, key)), manifest);
}

/** The given values win, but for the version label, which would go stale at the next upgrade. */
function mergeNamespace(context: Context, existing: Resource, manifest: Manifest, cause: Path): void {
  for (const map of ["labels", "annotations"]) {
    for (const [key, value] of Object.entries(asMap(manifest.get(["metadata", map])))) {
      const path = ["metadata", map, key];
      if (key === VERSION_LABEL || existing.get(path) === undefined) context.set(existing, path, value, cause);
    }
  }
}
