// Keeps the values of a Secret out of a diff.
import { asMap, equal, isMap, type Json, type Path } from "../core/json.ts";
import { Manifest } from "../kio/resource.ts";

const SECRET_PATHS: readonly Path[] = [
  ["data"],
  ["stringData"],
  ["metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"],
];

const MASK = "(hidden)";

/** The Secret with its values hidden; one that differs from `earlier` says so. Comments go too. */
export function masked(secret: Manifest | undefined, earlier?: Manifest): Manifest | undefined {
  if (!secret) return undefined;
  const hide = (path: Path, value: Json): Json => {
    if (isMap(value) && path.length === 1)
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, hide([...path, key], item)]));
    const old = earlier?.get(path);
    return old === undefined || equal(old, value) ? MASK : "(hidden, changed)";
  };
  const hidden = SECRET_PATHS.reduce((result, path) => {
    const value = secret.get(path);
    return value === undefined ? result : result.with(path, hide(path, value));
  }, secret);
  return Manifest.of(asMap(hidden.get([])), secret.document.origin);
}
