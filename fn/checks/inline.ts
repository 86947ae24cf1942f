// Reports what the API server would refuse in an `inline` resource. An error that another entry brings is that entry's,
// and one that another entry fixes is not reported.

import type { Transform } from "../engine/context.ts";
import type { Resource } from "../kio/resource.ts";
import { introduced, violationKey } from "../validation/introduced.ts";
import { formatRefusal } from "../validation/refusal.ts";
import { refusalsOf } from "../validation/resources.ts";
import { customRefusals, missingFieldRefusals } from "../validation/structure.ts";

export const inlineCheck: Transform = {
  sections: ["manifests", "additionalManifests"],
  run(_, context) {
    const { journal, types } = context;
    function validate(state: Resource) {
      const keys = state.keys().filter((key) => key !== "status");
      return [...refusalsOf(state), ...missingFieldRefusals(state, keys), ...customRefusals(state, types)];
    }
    for (const [resource, cause] of journal.inline) {
      if (journal.isRemoved(resource)) continue;
      const found = introduced(resource, journal.isLoaded(resource) ? undefined : journal.shipped(resource), validate);
      const byOthers = found.length > 0 ? introduced(resource, journal.original(resource), validate) : [];
      const theirs = new Set(byOthers.map((refusal) => violationKey(resource, refusal)));
      for (const refusal of found.filter((candidate) => !theirs.has(violationKey(resource, candidate)))) {
        const { code, hint, path, mayBeNewer } = refusal;
        const level = context.config.strict && !mayBeNewer ? "error" : "stop";
        context.report(level, code, `${formatRefusal(resource, refusal)}; ${hint}`, cause, { resource, path });
      }
    }
  },
};
