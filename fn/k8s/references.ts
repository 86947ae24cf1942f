// Where one resource names another, by Kubernetes' conventions for the names of such fields.

import type { Path } from "../core/json.ts";
import { stringsIn } from "../core/json.ts";
import type { Resource } from "../kio/resource.ts";

/** The fields that do not hold their kind's name. */
const OTHER_FIELDS = new Map([
  ["Secret", /^imagePullSecrets\.name$/],
  ["PersistentVolumeClaim", /\.claimName$/],
  ["ServiceAccount", /\.serviceAccount$/],
]);

/** Keys below which nothing is a reference. */
export function holdsNoReference(key: string): boolean {
  return /^(?:openAPIV3Schema|managedFields|status|kubectl\.kubernetes\.io\/last-applied-configuration)$/.test(key);
}

/**
 * Each name of a resource of this kind below `base`, with its path: `secretName`, `configMapKeyRef.name`, or the
 * `name` beside a `kind`, as in a `roleRef`.
 */
export function referencesTo(kind: string, resource: Resource, base: Path): [Path, string][] {
  const word = kind.replace(/\W/g, "");
  const conventional = new RegExp(`\\.${word}Name$|^${word}(?:s|Ref|KeyRef)?\\.name$`, "i");
  return [...stringsIn(resource.get(base), base, holdsNoReference)].filter(([path]) => {
    const field = path
      .filter((step) => typeof step === "string")
      .slice(-2)
      .join(".");
    if (conventional.test(field) || OTHER_FIELDS.get(kind)?.test(field)) return true;
    return path.at(-1) === "name" && resource.get([...path.slice(0, -1), "kind"]) === kind;
  });
}
