// Folds each older spelling into the field that it stands for, so that the code sees one shape, and maps paths between the two.

import { asList, getIn, type JsonMap, type Path } from "../core/json.ts";
import { type OverrideSpec, SECTIONS, type Section, type Spec, sectionNamed } from "./schema/index.ts";

/** The section that a key of a written spec stands for. */
export function sectionOf(key: string | number | undefined): string {
  return sectionNamed(key)?.aliasOf?.section ?? String(key);
}

export function lower(written: JsonMap) {
  const spec: Record<string, unknown> = { ...written };
  const { registry } = written as OverrideSpec;
  const overrides = registry?.overrides?.map(({ deployment, ...entry }) =>
    deployment ? { workload: deployment, ...entry } : entry,
  );
  if (overrides) spec.registry = { ...registry, overrides };
  /** For each section with an alias in use: where those entries were written, and how many they are. */
  const folded = new Map<unknown, { list: Path; count: number }>();
  for (const [alias, { aliasOf }] of Object.entries<Section>(SECTIONS)) {
    if (!aliasOf || written[alias] === undefined) continue;
    const entries = asList(getIn(written[alias], aliasOf.at));
    spec[aliasOf.section] = [...entries, ...asList(written[aliasOf.section])];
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
