import leven from "leven";

const MAX_LISTED = 6;
/** Longer text is compared by its start, which bounds the work. */
const MAX_COMPARED = 128;

/** The first few of a list, and how many more there are. */
export function listSome(items: Iterable<string>, limit = MAX_LISTED): string {
  const all = [...new Set(items)];
  const more = all.length > limit ? ` and ${all.length - limit} more` : "";
  return all.slice(0, limit).join(", ") + more;
}

/** The end of a message: the near misses among the candidates, else the nearest that exist. */
export function suggest(wanted: string, candidates: Iterable<string>): string {
  const plain = wanted.replaceAll("*", "").toLowerCase().slice(0, MAX_COMPARED);
  const ranked = [...new Set(candidates)]
    .filter((name) => name !== "")
    .map((name) => {
      const other = name.toLowerCase().slice(0, MAX_COMPARED);
      const overlaps = Math.min(plain.length, other.length) > 3 && (other.includes(plain) || plain.includes(other));
      return { name, distance: Math.min(leven(plain, other), overlaps ? 2.5 : Number.POSITIVE_INFINITY) };
    })
    .sort((a, b) => a.distance - b.distance);
  const best = ranked[0]?.distance;
  if (best === undefined) return "there are none";
  if (best > Math.max(2.5, plain.length / 4)) return `the nearest are ${listSome(ranked.map(({ name }) => name))}`;
  const near = ranked.filter(({ distance }) => distance === best).slice(0, 3);
  return `did you mean ${near.map(({ name }) => `"${name}"`).join(" or ")}?`;
}
