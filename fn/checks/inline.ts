// Reports what the API server would refuse in an `inline` resource. An error that another entry brings is that entry's,
// and one that another entry fixes is not reported.

import type { Context, Transform } from "../engine/context.ts";
import type { Resource } from "../kio/resource.ts";
import { customRefusals } from "../validation/custom-resources.ts";
import type { Refusal } from "../validation/refusal.ts";
import { missingFieldRefusals, refusalsOf } from "../validation/resources.ts";

export const inlineCheck: Transform = {
  sections: ["manifests", "additionalManifests"],
  run(_, context) {
    const { journal } = context;
    const messagesIn = (state: Resource | undefined) =>
      new Set((state ? refusalsIn(context, state) : []).map(({ message }) => message));
    for (const [resource, cause] of journal.inline) {
      const found = journal.isRemoved(resource) ? [] : refusalsIn(context, resource);
      if (found.length === 0) continue;
      const written = messagesIn(journal.original(resource));
      const shipped = messagesIn(journal.isLoaded(resource) ? undefined : journal.shipped(resource));
      for (const { code, message, hint, paths, mayBeNewer } of found) {
        if (!written.has(message) || shipped.has(message)) continue;
        const level = context.config.strict && !mayBeNewer ? "error" : "stop";
        context.report(level, code, `${message}; ${hint}`, cause, { resource, path: paths[0] });
      }
    }
  },
};

function refusalsIn({ types }: Context, resource: Resource): Refusal[] {
  return [
    ...refusalsOf(resource),
    ...resource.keys().flatMap((key) => (key === "status" ? [] : missingFieldRefusals(resource, key))),
    ...customRefusals(resource, types),
  ];
}
