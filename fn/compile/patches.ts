// A plan as a list of kustomize patches, in the order in which they must run.

import type { Resource } from "../kio/resource.ts";
import { allowListKinds, allowListPatches } from "./allow-list.ts";
import { causeLine, commentLine, documentText, operationText, type Patch } from "./patch-text.ts";
import type { ChangedResource, Plan, WholeResource } from "./plan.ts";
import { type Target, Targets } from "./targets.ts";

/** kustomize then reports: testing value (upstream changed, compile again) /spec/replicas failed. */
const GUARD_NOTE = "(upstream changed, compile again) ";

/** How the resources that the patches will meet may differ from those that they are compiled from. */
export interface PatchOptions {
  /** Annotation selectors. A resource that does not meet one of them may come and go. */
  readonly exemptions?: readonly string[];
  readonly namePatterns?: ReadonlyMap<Resource, string>;
  /** Whether the patches must also pass on a part of the resources. */
  readonly mayLackResources?: boolean;
}

export function patchesOf(plan: Plan, { exemptions = [], namePatterns, mayLackResources }: PatchOptions = {}): Patch[] {
  // A removal with a target passes where its resource is absent, so the allow-list must notice if that was renamed.
  const targeted = mayLackResources ? plan.removed.map(({ resource }) => resource) : [];
  const kinds = new Set([...allowListKinds(plan), ...targeted.map(({ ref }) => ref.kind).sort()]);
  const targets = new Targets([...plan.present, ...targeted], plan.changed, namePatterns);
  return [
    ...plan.removed.map((step) => removal(step, mayLackResources ? targets.of(step.resource) : undefined)),
    ...allowListPatches(plan, kinds, targets, exemptions),
    ...plan.changed.map((step) => ({ subject: step.before, target: targets.of(step.before), text: changeText(step) })),
  ];
}

function removal({ resource, cause }: WholeResource, target: Target | undefined): Patch {
  const { apiVersion, kind, name, namespace } = resource.ref;
  // Beside a target kustomize needs a name, but does not read it.
  const metadata = target ? { name: "any" } : { name, ...(namespace && { namespace }) };
  const hint = target ? "" : commentLine("If kustomize finds no such resource, upstream has changed: compile again.");
  const text = (cause ? causeLine(cause) : "") + hint + documentText({ $patch: "delete", apiVersion, kind, metadata });
  return { subject: resource, target, text };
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
