// Fails a Component's build where an image has come from another repository, and so has escaped `images`.
//
// A JSON Patch can test only a whole value, tag and all. The path of a replacement may hold a regular expression, and must
// find something. So each of these replacements looks for a new name, and puts nothing in place of the nothing before it.

import type { Json } from "../core/json.ts";
import type { Resource } from "../kio/resource.ts";
import type { Plan } from "./plan.ts";

/** The Component's `replacements`. `plan` is one that `withImageEntries` gives. */
export function imageGuards({ changed, present }: Plan): Json[] {
  const all = [...present.map((resource) => ({ before: resource, after: resource })), ...changed];
  const guarded = changed
    .filter((step) => step.renames?.length)
    .filter((step) => !all.some(({ before, after }) => before !== step.before && selects(step.after, after)))
    // The first one lends its kind as the source. A selector also matches earlier names, which are most often shorter.
    .sort((a, b) => b.after.ref.name.length - a.after.ref.name.length || (keyOf(a.after) < keyOf(b.after) ? -1 : 1));
  const source = guarded[0]?.after;
  if (!source) return [];
  const targets = guarded.flatMap(({ after, renames = [] }) =>
    renames.map(({ write, entry: { newName } }) => {
      const list = write.path.slice(0, -2).map((step) => String(step).replaceAll(".", "\\."));
      // kustomize matches the value with its quotes, and prints the path that finds nothing.
      const pattern = `^\\W?${newName}(:|@|\\W?$)|(${after.ref.kind} ${after.ref.name} changed, compile again)`;
      const fieldPaths = [[...list, `[image=${pattern}]`, "image"].join(".")];
      return { select: selectorOf(after), fieldPaths, options: { delimiter: newName } };
    }),
  );
  return [{ source: { ...selectorOf(source), fieldPath: "kind", options: { delimiter: source.ref.kind } }, targets }];
}

function selectorOf({ ref: { kind, namespace, name } }: Resource) {
  return { kind, ...(namespace && { namespace }), name };
}

function keyOf(resource: Resource): string {
  return JSON.stringify(selectorOf(resource));
}

/** Whether the selector of one resource matches the other too. */
function selects({ ref }: Resource, { ref: other }: Resource): boolean {
  return ref.kind === other.kind && ref.name === other.name && (!ref.namespace || ref.namespace === other.namespace);
}
