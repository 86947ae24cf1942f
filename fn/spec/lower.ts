// Folds each alias into the section that it spells, so that the code sees one shape, and maps paths between the two.

import { asList, getIn, type Json, type Path } from "../core/json.ts";
import { type OverrideSpec, SECTIONS, type Section, type Spec, sectionNamed } from "./schema/index.ts";

/** The section that a key of a written spec stands for. */
export function sectionOf(key: string | number | undefined): string {
  return sectionNamed(key)?.aliasOf?.section ?? String(key);
}

export function lower(written: OverrideSpec) {
  const spec = { ...written } as Record<string, Json | undefined>;
  /** For each section with an alias in use: where those entries were written, and how many they are. */
  const folded = new Map<unknown, { list: Path; count: number }>();
  for (const [alias, { aliasOf }] of Object.entries<Section>(SECTIONS)) {
    if (!aliasOf || spec[alias] === undefined) continue;
    const entries = asList(getIn(spec[alias], aliasOf.at));
    spec[aliasOf.section] = [...entries, ...asList(spec[aliasOf.section])];
    delete spec[alias];
    folded.set(aliasOf.section, { list: [alias, ...aliasOf.at], count: entries.length });
  }
  function toWritten(path: Path): Path {
    const [section, index, ...rest] = path;
    const fold = folded.get(section);
    if (!fold || typeof index !== "number") return path;
    return index < fold.count ? [...fold.list, index, ...rest] : path.with(1, index - fold.count);
  }
  function toInner(path: Path): Path {
    const section = sectionOf(path[0]);
    const fold = folded.get(section);
    if (!fold || path.length < 2) return path;
    return section === path[0]
      ? path.with(1, Number(path[1]) + fold.count)
      : [section, ...path.slice(fold.list.length)];
  }
  return { spec: spec as Spec, toWritten, toInner };
}
