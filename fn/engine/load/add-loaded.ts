// Puts what was loaded beside what was given. A given resource is never marked, so it is never deleted later.

import { asMap } from "../../core/json.ts";
import { describeRef } from "../../core/result.ts";
import { listSome } from "../../core/suggest.ts";
import { Bundle } from "../../k8s/bundle.ts";
import { isNamespace } from "../../k8s/kinds.ts";
import { hasName, VERSION_LABEL } from "../../k8s/names.ts";
import { keepBookkeeping, type Mark, withMark } from "../../kio/bookkeeping.ts";
import type { Draft } from "../draft.ts";
import type { Workspace } from "../workspace.ts";
import { checkInline, inlinePath } from "./inline.ts";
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
  for (const one of checkInline(workspace, loaded, bundle)) {
    const { manifest, cause } = one;
    const existing = hasName(manifest) ? given.get(bundle.identityOf(manifest)) : undefined;
    let written: Draft | undefined;
    if (existing && isAdditional(one)) written = replaceInPlace(workspace, existing, one);
    else if (existing && isNamespace(existing)) mergeNamespace(workspace, existing, one);
    else if (existing || taken.has(bundle.identityOf(manifest))) yielded.push(one);
    else written = workspace.load(withMark(manifest, mark), cause);
    const inline = inlinePath(workspace.config, one);
    if (written && inline) workspace.inline.set(written, inline);
  }
  const names = listSome(yielded.map(({ manifest }) => describeRef(manifest.ref)));
  const message = `the input's own copy stays in place of the loaded one: ${names}`;
  if (yielded[0]) workspace.report("info", "replaced", message, yielded[0].cause);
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
