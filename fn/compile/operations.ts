// The JSON Patch that turns an upstream resource into the one that a run has made of it.

import { align } from "../core/align.ts";
import { entryStep, type Field } from "../core/field.ts";
import type { Json, Path } from "../core/json.ts";
import { canonical, child, equal, isList, isMap, keysOfBoth, plain, startsWith } from "../core/json.ts";
import { nameOf } from "../core/list-entries.ts";
import { templatesIn } from "../k8s/workloads.ts";
import type { Manifest } from "../kio/resource.ts";
import { type Guard, lengthGuards, valueGuards } from "./guards.ts";

export interface Write {
  readonly op: "add" | "replace" | "remove";
  /** Its indexes hold once the writes before it are done. A last step of `-` appends. */
  readonly path: Path;
  readonly value?: Json;
  /** Where it replaces a value: that value, and its path in the upstream resource. */
  readonly replaces?: Guard;
  /** The same place as the run's changes name it. */
  readonly field: Field;
}

/** One place in both states of the resource. The paths differ behind an entry that a list has gained or lost. */
interface Position {
  readonly upstream: Path;
  readonly current: Path;
  readonly field: Field;
}

const ANNOTATIONS = ["metadata", "annotations"];

/** The guards run first, so that all of them see the resource unchanged. */
export function operationsBetween(before: Manifest, after: Manifest): { guards: Guard[]; writes: Write[] } {
  const guards = new Map<string, Guard>();
  const writes: Write[] = [];

  function guard(more: readonly Guard[]): void {
    for (const { path, value } of more) {
      const isCovered = path.some((_, length) => guards.has(canonical(path.slice(0, length))));
      if (!isCovered) guards.set(canonical(path), { path, value });
    }
  }

  function patchValue(old: Json | undefined, now: Json | undefined, at: Position): void {
    if (equal(old, now)) return;
    // kustomize keeps annotations of its own there while it patches, so that map always exists, and is changed by key.
    const isAnnotations = equal(at.upstream, ANNOTATIONS);
    if (isAnnotations || (isMap(old) && isMap(now))) {
      for (const key of keysOfBoth(old, now)) patchValue(child(old, key), child(now, key), below(at, key));
    } else if (isList(old) && isList(now)) {
      patchList(old, now, at);
    } else {
      guard(valueGuards(before, at.upstream));
      const op = now === undefined ? "remove" : old === undefined ? "add" : "replace";
      const replaces = old === undefined ? undefined : { path: at.upstream, value: old };
      writes.push({ op, path: at.current, value: plain(now), replaces, field: at.field });
    }
  }

  function patchList(old: readonly Json[], now: readonly Json[], at: Position): void {
    guard(lengthGuards(before, at.upstream));
    const namesNow = new Set(now.map(nameOf));
    let [index, left] = [0, old.length];
    for (const { before: from, after: to } of align(old, now)) {
      const [was, is] = [old[from ?? -1], now[to ?? -1]];
      const step = entryStep(to ?? from ?? 0, is ?? was);
      if (from === undefined) {
        const path = [...at.current, left === 0 ? "-" : index];
        writes.push({ op: "add", path, value: plain(is), field: [...at.field, step] });
      } else if (!equal(was, is)) {
        const entry = below(at, from, index, step);
        if (child(was, "name") !== undefined) guard(valueGuards(before, [...entry.upstream, "name"]));
        // An entry that only moves is added again as it is now, so all of it must still be so.
        if (to === undefined && namesNow.has(nameOf(was))) guard(valueGuards(before, entry.upstream));
        if (to === undefined) writes.push({ op: "remove", path: entry.current, field: entry.field });
        else patchValue(was, is, entry);
      }
      if (from !== undefined) left--;
      if (to !== undefined) index++;
    }
  }

  const root: Position = { upstream: [], current: [], field: [] };
  for (const key of before.keysChangedIn(after)) patchValue(before.peek([key]), after.peek([key]), below(root, key));

  // What a config does to one container of a pod, it would most often do to a new one too.
  for (const { podSpec } of templatesIn(before))
    if (writes.some(({ path }) => startsWith(path, podSpec)))
      for (const list of ["containers", "initContainers"]) guard(lengthGuards(before, [...podSpec, list]));
  return { guards: [...guards.values()], writes };
}

function below(at: Position, upstream: string | number, current = upstream, step: Field[number] = upstream): Position {
  return { upstream: [...at.upstream, upstream], current: [...at.current, current], field: [...at.field, step] };
}
