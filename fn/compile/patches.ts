// A plan as a list of kustomize patches, in the order in which they must run.

import { causeLine, commentLine, documentText, operationText, type Patch } from "./patch-text.ts";
import type { ChangedResource, Steps, WholeResource } from "./plan.ts";
import { rollCall } from "./roll-call.ts";
import { Targets } from "./targets.ts";

/** kustomize then reports: testing value (upstream changed, compile again) /spec/replicas failed. */
const GUARD_NOTE = "(upstream changed, compile again) ";

/** `exemptions` are annotation selectors. A resource that does not meet one of them may come and go. */
export function patchesOf(steps: Steps, exemptions: readonly string[] = []): Patch[] {
  const targets = new Targets([
    ...steps.changed.map(({ before, after }) => [before, after]),
    ...steps.added.map(({ resource }) => [resource]),
    ...steps.unchanged.map((resource) => [resource]),
  ]);
  return [
    ...steps.removed.map(removal),
    ...rollCall(steps, targets, exemptions),
    ...steps.changed.map((step) => ({ subject: step.before, target: targets.of(step.before), text: changeText(step) })),
  ];
}

function removal({ resource, cause }: WholeResource): Patch {
  const { apiVersion, kind, name, namespace } = resource.ref;
  const document = { $patch: "delete", apiVersion, kind, metadata: { name, ...(namespace && { namespace }) } };
  const hint = commentLine("If kustomize finds no such resource, upstream has changed: compile again.");
  return { subject: resource, text: (cause ? causeLine(cause) : "") + hint + documentText(document) };
}

function changeText({ guards, writes }: ChangedResource): string {
  const tests = guards.map(({ path, value }) => operationText("test", path, value, GUARD_NOTE));
  const comments = writes.map(({ causes }) => causes.map(causeLine).join(""));
  const changes = writes.map(
    ({ op, path, value }, index) =>
      (comments[index] === comments[index - 1] ? "" : comments[index]) + operationText(op, path, value),
  );
  // kustomize trims the text, which would take the last newline off a block scalar at its end.
  const end = changes.at(-1)?.includes("\n  ") ? commentLine("End of the patch.") : "";
  const head = tests.length > 0 ? commentLine("Guards, which fail the build on a release that this does not fit") : "";
  return [head, ...tests, ...changes, end].join("");
}
