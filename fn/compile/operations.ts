// The JSON Patch that turns an upstream resource into the one that a run has made of it.

import { align } from "../core/align.ts";
import { entryStep, type Field } from "../core/field.ts";
import { child, equal, isList, isMap, type Json, keysOfBoth, type Path, plain, startsWith } from "../core/json.ts";
import { nameOf } from "../core/list-entries.ts";
import { templatesIn } from "../k8s/workloads.ts";
import type { Manifest } from "../kio/resource.ts";
import { type Guard, Guards } from "./guards.ts";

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

/** The guards come first, so that all of them see the resource unchanged. */
export interface Operations {
  readonly guards: readonly Guard[];
  readonly writes: readonly Write[];
}

/** One place in both states of the resource. The paths differ behind an entry that a list has gained or lost. */
interface Position {
  readonly upstream: Path;
  readonly current: Path;
  readonly field: Field;
}

const ANNOTATIONS = ["metadata", "annotations"];

export function operationsBetween(before: Manifest, after: Manifest): Operations {
  const guards = new Guards(before);
  const writes: Write[] = [];

  function patchValue(old: Json | undefined, now: Json | undefined, at: Position): void {
    if (equal(old, now)) return;
    // kustomize keeps annotations of its own there while it patches, so that map always exists, and is changed by key.
    const isAnnotations = equal(at.upstream, ANNOTATIONS);
    if (isAnnotations || (isMap(old) && isMap(now))) {
      for (const key of keysOfBoth(old, now)) patchValue(child(old, key), child(now, key), below(at, key, key, key));
    } else if (isList(old) && isList(now)) {
      patchList(old, now, at);
    } else {
      guards.value(at.upstream);
      const op = now === undefined ? "remove" : old === undefined ? "add" : "replace";
      const replaces = old === undefined ? undefined : { path: at.upstream, value: old };
      writes.push({ op, path: at.current, value: plain(now), replaces, field: at.field });
    }
  }

  function patchList(old: readonly Json[], now: readonly Json[], at: Position): void {
    guards.list(at.upstream);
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
        guards.entry(entry.upstream);
        // An entry that only moves is added again as it is now, so all of it must still be so.
        if (to === undefined && namesNow.has(nameOf(was))) guards.value(entry.upstream);
        if (to === undefined) writes.push({ op: "remove", path: entry.current, field: entry.field });
        else patchValue(was, is, entry);
      }
      if (from !== undefined) left--;
      if (to !== undefined) index++;
    }
  }

  const root: Position = { upstream: [], current: [], field: [] };
  for (const key of before.keysChangedIn(after))
    patchValue(before.peek([key]), after.peek([key]), below(root, key, key, key));

  // What a config does to one container of a pod, it would most often do to a new one too.
  for (const { podSpec } of templatesIn(before))
    if (writes.some(({ path }) => startsWith(path, podSpec)))
      for (const list of ["containers", "initContainers"]) guards.list([...podSpec, list]);
  return { guards: guards.all(), writes };
}

function below(at: Position, upstream: string | number, current: string | number, step: Field[number]): Position {
  return { upstream: [...at.upstream, upstream], current: [...at.current, current], field: [...at.field, step] };
}
