// Random edits of a resource, and a way to compare the results.
import fc from "fast-check";
import { anyValue } from "./arbitraries.ts";

/** Compares through JSON with sorted keys, since `__proto__` is among the keys. */
export const canonical = (value) =>
  JSON.stringify(value, (_, item) =>
    item && typeof item === "object" && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );

function pathsIn(value, path = []) {
  if (value === null || typeof value !== "object") return [path];
  const fresh = Array.isArray(value) ? value.length : "fresh";
  return [
    path,
    [...path, fresh],
    ...Object.entries(value).flatMap(([key, item]) =>
      pathsIn(item, [...path, Array.isArray(value) ? Number(key) : key]),
    ),
  ];
}

export const edits = fc.array(fc.tuple(fc.nat(), fc.option(anyValue, { nil: undefined })), {
  minLength: 1,
  maxLength: 4,
});

export function edited(manifest, steps) {
  return steps.reduce((result, [pick, value]) => {
    const paths = pathsIn(result.get([])).filter(
      ([key]) => key !== undefined && !/^(?:apiVersion|kind|metadata)$/.test(key),
    );
    return result.with(paths[pick % paths.length], value);
  }, manifest);
}
