// An edit's `remove` takes exactly the words that it lists. This warns where that leaves a flag's value behind as an
// argument of its own.

import { asList } from "../../core/json.ts";
import { parsePath } from "../../core/path.ts";
import type { Transform } from "../../engine/context.ts";
import { locate } from "../../engine/entries.ts";
import { followIn } from "../../engine/follow.ts";
import { findResources } from "../../engine/select.ts";
import { groupArguments, removeArgument } from "../../k8s/arguments.ts";

export const strayValueCheck: Transform = {
  sections: ["edits"],
  run(spec, context) {
    for (const { entry, cause } of locate(spec.edits, ["edits"])) {
      const removed = (entry.remove ?? []).map(String);
      for (const resource of removed.some((word) => word.startsWith("-")) ? findResources(context, entry.target) : []) {
        const lines = followIn(context.journal.shipped(resource), parsePath(entry.path) ?? []);
        for (const { path, value } of lines.filter((line) => /^(?:args|command)$/.test(String(line.path.at(-1))))) {
          const words = asList(value).map(String);
          for (const [flag = "", next] of groupArguments(words)) {
            const isValue = next !== undefined && removeArgument(words, flag).doubtful !== next;
            if (
              !isValue ||
              !removed.includes(flag) ||
              !asList(resource.get(path)).map(String).includes(next) ||
              removed.includes(next)
            )
              continue;
            const message = `${flag} goes, and "${next}" after it stays as an argument; if that is its value, list it too`;
            context.report("warning", "ambiguous", message, [...cause, "remove"], { resource, path });
          }
        }
      }
    }
  },
};
