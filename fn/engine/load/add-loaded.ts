// Puts what was loaded beside what was given. A given resource is never marked, so it is never deleted later.

import { asMap, child, equal, getIn, type Json, type Path } from "../../core/json.ts";
import { describeRef } from "../../core/result.ts";
import { listSome } from "../../core/suggest.ts";
import { Bundle } from "../../k8s/bundle.ts";
import { isNamespace } from "../../k8s/kinds.ts";
import { hasName, VERSION_LABEL } from "../../k8s/names.ts";
import { checkType } from "../../k8s/types/check-types.ts";
import type { Type } from "../../k8s/types/index.ts";
import { keepBookkeeping, type Mark, withMark } from "../../kio/bookkeeping.ts";
import type { Manifest } from "../../kio/resource.ts";
import type { Draft } from "../draft.ts";
import { fitToType, reportViolation } from "../type-check.ts";
import type { Workspace } from "../workspace.ts";
import { isAdditional, type Loaded } from "./library.ts";

/** `others` are the resources outside the config's scope: a loaded copy of one of them is left out. */
export function addLoaded(workspace: Workspace, loaded: readonly Loaded[], others: readonly Draft[], mark: Mark): void {
  if (loaded.length === 0) return;
  const bundle = new Bundle([
    ...loaded.map(({ manifest }) => manifest),
    ...workspace.resources,
    ...workspace.otherCrds,
  ]);
  const given = new Map(workspace.resources.map((draft) => [bundle.identityOf(draft), draft]));
  const taken = new Set(others.map((draft) => bundle.identityOf(draft)));
  const yielded: Loaded[] = [];
  for (const source of loaded) {
    const { cause } = source;
    const existing = hasName(source.manifest) ? given.get(bundle.identityOf(source.manifest)) : undefined;
    const inline = getIn(workspace.config.spec as Json, [...cause, "inline"]) ? [...cause, "inline"] : undefined;
    const manifest = inline
      ? checkInline(workspace, source.manifest, bundle.typeOf(source.manifest.ref), existing, inline)
      : source.manifest;
    const addition = { manifest, cause };
    let written: Draft | undefined;
    if (existing && isAdditional(addition)) written = replaceInPlace(workspace, existing, addition);
    else if (existing && isNamespace(existing)) mergeNamespace(workspace, existing, addition);
    else if (existing || taken.has(bundle.identityOf(manifest))) yielded.push(addition);
    else written = workspace.load(withMark(manifest, mark), cause);
    if (written && inline) workspace.inline.set(written, inline);
  }
  const names = listSome(yielded.map(({ manifest }) => describeRef(manifest.ref)));
  const message = `the input's own copy stays in place of the loaded one: ${names}`;
  if (yielded[0]) workspace.report("info", "replaced", message, yielded[0].cause);
}

/**
 * An `inline` resource is the config's own writing, so it is fitted to its type and checked as the value of an edit is.
 * It is written whole all the same, and a violation is an error only under `strict`: it may be a copy of someone else's.
 * What the API server would refuse is judged once the config has done its work.
 */
function checkInline(
  workspace: Workspace,
  manifest: Manifest,
  type: Type | undefined,
  replaced: Draft | undefined,
  cause: Path,
): Manifest {
  const written = asMap(manifest.get([]));
  const value = fitToType(workspace.config, written, type, cause);
  const violations = type
    ? checkType(value, type, replaced?.get([]))
    : checkType(child(value, "metadata") ?? null, "V1ObjectMeta", replaced?.get(["metadata"]), ["metadata"]);
  for (const violation of violations)
    reportViolation(workspace, violation, [...cause, ...violation.path], undefined, workspace.config.strict);
  const refitted = Object.keys(written).filter((key) => !equal(child(value, key), written[key]));
  return refitted.reduce((result, key) => result.with([key], child(value, key)), manifest);
}

function replaceInPlace(workspace: Workspace, existing: Draft, { manifest, cause }: Loaded): Draft {
  for (const key of new Set([...existing.keys(), ...manifest.keys()])) {
    const value = manifest.get([key]);
    workspace.set(existing, [key], key === "metadata" ? keepBookkeeping(existing, value) : value, cause);
  }
  return existing;
}

/** The given values win, but for the version label, which would go stale at the next upgrade. */
function mergeNamespace(workspace: Workspace, existing: Draft, { manifest, cause }: Loaded): void {
  for (const map of ["labels", "annotations"]) {
    for (const [key, value] of Object.entries(asMap(manifest.get(["metadata", map])))) {
      const path = ["metadata", map, key];
      if (key === VERSION_LABEL || existing.get(path) === undefined) workspace.set(existing, path, value, cause);
    }
  }
}
