// A flag that `args` removes, and that the config adds again, goes to the end of its line. On a second run it would
// pass the flags that were added after it, and the bytes would change. So a line that comes out with the words that it
// had keeps their order. This runs last, since any step may add to a line.

import type { Json, Path } from "../../core/json.ts";
import { asList, asText, child, equal } from "../../core/json.ts";
import type { Context, Transform } from "../../engine/context.ts";
import { entriesByWorkload } from "../../engine/select.ts";
import { overtakenWords } from "../../k8s/arguments.ts";
import { selects } from "../../k8s/names.ts";
import { type Container, containersOf } from "../../k8s/workloads.ts";

export const argumentOrder: Transform = {
  sections: ["workloads", "deployments"],
  run(_, context) {
    for (const workload of context.workloads) {
      const cause = context.journal.causesIn(workload.resource).find(isArgumentsItem);
      if (cause) for (const container of containersOf(workload)) keepOrder(context, container, cause);
    }
  },
};

function isArgumentsItem([section, , field]: Path): boolean {
  return (section === "workloads" || section === "deployments") && field === "args";
}

function keepOrder(context: Context, container: Container, cause: Path): void {
  const { resource } = container.workload;
  const path = [...container.path, "args"];
  const containers = asList(context.journal.original(resource)?.get(container.path.slice(0, -1)));
  const original = containers.find((other) => (child(other, "name") ?? "") === container.name);
  const [before, after] = [asList(child(original, "args")), asList(resource.get(path))];
  if (equal(before, after) || isSetWhole(context, context.journal.causeOf(resource, path))) return;
  const overtaken = overtakenWords(before.map(String), after.map(String));
  if (!overtaken) return;
  // To move a flag behind the vendor's subcommand, or behind the vendor's own use of it, changes what the line means.
  const added = addedWords(context, container).map(String);
  if (overtaken.every((word) => added.includes(word))) context.set(resource, path, before, cause);
}

/** Whether the entry is a patch or an edit that states the whole line, and so its order too. */
function isSetWhole({ config: { spec } }: Context, [section, index]: Path = []): boolean {
  return section === "patches" || (section === "edits" && spec.edits?.[Number(index)]?.set !== undefined);
}

/** The words that `args` and `pod` add to the container's line. */
function addedWords(context: Context, { workload, name }: Container): Json[] {
  return (context.index(entriesByWorkload).get(workload) ?? []).flatMap(({ args = [], pod }) => [
    ...args.flatMap((item) => (selects(item.container, name) ? (item.args ?? []) : [])),
    ...[...asList(pod?.containers), ...asList(pod?.initContainers)].flatMap((item) =>
      selects(asText(child(item, "name")), name) ? asList(child(item, "args")) : [],
    ),
  ]);
}
