// What the API server refuses in the new output and did not in the old, by the rules that hold a config's writes.

import { fieldAt, formatPath } from "../core/field.ts";
import { formatViolation, type Violation } from "../core/violation.ts";
import { Bundle } from "../k8s/bundle.ts";
import { isCrd } from "../k8s/kinds.ts";
import { checkType } from "../k8s/types/check-types.ts";
import { holdsPlaceholder } from "../k8s/variables.ts";
import { Manifest, type Resource } from "../kio/resource.ts";
import type { Masker } from "../redaction/mask.ts";
import { introduced } from "../validation/introduced.ts";
import { formatRefusal } from "../validation/refusal.ts";
import { refusalsOf } from "../validation/resources.ts";
import { customRefusals, missingFieldRefusals } from "../validation/structure.ts";
import type { Finding } from "./findings.ts";
import type { Outputs } from "./outputs.ts";

export function invalidFields({ before, after, added, changed, successors }: Outputs, masker: Masker): Finding[] {
  const [oldBundle, newBundle] = [new Bundle(before), new Bundle(after)];
  const predecessors = new Map([...successors].map(([earlier, output]) => [output, earlier]));
  const touched = new Set<Resource | undefined>([...added, ...changed.map(({ output }) => output)]);
  return after.flatMap((output) => {
    if (!touched.has(output) && !touched.has(newBundle.crdOf(output.ref))) return [];
    // Each state meets its own CRD, so the two must be told apart even where both runs share one manifest.
    const old = predecessors.get(output);
    const earlier = old && new Manifest(old.document, old.base, old.edits);
    const found = introduced(output, earlier, (state) => violationsIn(state, state === output ? newBundle : oldBundle));
    return found.map(({ path, code, message }) => {
      const value = masker.manifest(output).get(path) ?? null;
      const field = formatPath(fieldAt(path, (part) => output.get(part)));
      const shown = typeof value === "object" || message.includes(String(value)) ? "" : `${JSON.stringify(value)}: `;
      return { rule: "invalid", params: [code, value], resource: output.ref, field, message: shown + message };
    });
  });
}

function violationsIn(resource: Resource, bundle: Bundle): (Violation & { code: string; message: string })[] {
  // A CRD's schema is costly to parse, and the rules have nothing on it.
  const keys = isCrd(resource) ? [] : resource.keys();
  const refusals = [
    ...refusalsOf(resource),
    ...missingFieldRefusals(resource, keys),
    ...customRefusals(resource, bundle),
  ];
  const wrongValues = isCrd(resource) ? [] : checkType(resource.get([]) ?? null, bundle.typeOf(resource.ref));
  return [
    ...wrongValues.map((found) => ({ ...found, code: found.problem, message: formatViolation(found) })),
    ...refusals.map((found) => ({ ...found, message: `${formatRefusal(resource, found)}; ${found.hint}` })),
  ].filter(({ path }) => path[0] !== "status" && !holdsPlaceholder(resource.get(path)));
}
