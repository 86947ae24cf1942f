// What the API server refuses in the new output and did not in the old, by the rules that hold a config's writes.

import { Bundle } from "../k8s/bundle.ts";
import { isCrd } from "../k8s/kinds.ts";
import { holdsPlaceholder } from "../k8s/variables.ts";
import { Manifest, type Resource } from "../kio/resource.ts";
import type { Masker } from "../redaction/mask.ts";
import { checkType } from "../validation/check-types.ts";
import { introduced } from "../validation/introduced.ts";
import { violationsOf } from "../validation/resources.ts";
import { allViolations } from "../validation/structure.ts";
import { formatViolation, type Violation } from "../validation/violation.ts";
import { type Finding, placeIn } from "./findings.ts";
import { removalOf } from "./removed-apis.ts";
import type { Upgrade } from "./upgrade.ts";

/** A resource that had such a version in the old output too was broken before, or the cluster still serves it. */
export function removedApis({ added, changed }: Upgrade): Finding[] {
  const upgraded = changed.flatMap(({ old, now }) => (old.ref.apiVersion === now.ref.apiVersion ? [] : now));
  return [...added, ...upgraded].flatMap(({ ref }) => {
    const { release, successor } = removalOf(ref) ?? {};
    const remedy = successor ? `move it to ${successor} with edits` : "drop it with remove";
    const message = `Kubernetes ${release} removed the ${ref.kind} of ${ref.apiVersion}; ${remedy}, or accept this for an older cluster`;
    return release ? { rule: "removed-api", params: ref.apiVersion, resource: ref, field: "apiVersion", message } : [];
  });
}

export function invalidFields({ before, after, touched, predecessors }: Upgrade, masker: Masker): Finding[] {
  const [oldBundle, newBundle] = [new Bundle(before), new Bundle(after)];
  const suspects = new Set<Resource | undefined>(touched);
  return after.flatMap((now) => {
    if (!suspects.has(now) && !suspects.has(newBundle.crdOf(now.ref))) return [];
    // Each state meets its own CRD, so the two must be told apart even where both runs share one manifest.
    const old = predecessors.get(now);
    const earlier = old && new Manifest(old.document, old.base, old.edits);
    const found = introduced(now, earlier, (state) => violationsIn(state, state === now ? newBundle : oldBundle));
    return found.map((violation) => {
      const { path, problem, code } = violation;
      const message = formatViolation(violation, now);
      const value = masker.manifest(now).get(path) ?? null;
      const shown = typeof value === "object" || message.includes(String(value)) ? "" : `${JSON.stringify(value)}: `;
      return { rule: "invalid", params: [problem ?? code, value], ...placeIn(now, path), message: shown + message };
    });
  });
}

function violationsIn(resource: Resource, bundle: Bundle): Violation[] {
  // A CRD's schema is costly to parse, and the rules have nothing on it.
  const found = isCrd(resource)
    ? violationsOf(resource)
    : [...checkType(resource.get([]) ?? null, bundle.typeOf(resource.ref)), ...allViolations(resource, bundle)];
  return found.filter(({ path }) => path[0] !== "status" && !holdsPlaceholder(resource.get(path)));
}
