// An edit's `remove` takes exactly the words that it lists. This stops where that leaves a flag's value behind as an
// argument of its own.

import { asList } from "../core/json.ts";
import { parsePath } from "../core/path.ts";
import type { Check } from "../engine/context.ts";
import { locate } from "../engine/select/entries.ts";
import { followIn } from "../engine/select/follow.ts";
import { findResources } from "../engine/select/index.ts";
import { groupArguments, removeArgument } from "../k8s/merge/arguments.ts";

export const strayValueCheck: Check = {
  sections: ["edits"],
  run(spec, context) {
    for (const { entry, cause } of locate(spec.edits, ["edits"])) {
      const steps = parsePath(entry.path) ?? [];
      const removed = (entry.remove ?? []).map(String);
      for (const resource of removed.some((value) => value.startsWith("-"))
        ? findResources(context, entry.target)
        : []) {
        const lines = followIn(context.journal.upstream(resource), steps);
        for (const { path, value } of lines.filter((line) => /^(?:args|command)$/.test(String(line.path.at(-1))))) {
          const [words, kept] = [asList(value).map(String), asList(resource.get(path)).map(String)];
          for (const [flag = "", next] of groupArguments(words)) {
            const isGone = removed.includes(flag) && !kept.includes(flag);
            if (!isGone || next === undefined || removed.includes(next) || !kept.includes(next)) continue;
            if (removeArgument(words, flag).doubtful === next) continue;
            const message = `${flag} goes, and "${next}" after it stays as an argument; if that is its value, write remove: [${flag}, ${JSON.stringify(next)}]`;
            context.report("stop", "ambiguous", message, [...cause, "remove"], { resource, path });
          }
        }
      }
    }
  },
};
