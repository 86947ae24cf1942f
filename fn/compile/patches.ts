// A plan as a list of kustomize patches, in the order in which they must run.

import { distinctBy, equal, groupBy, sortedBy } from "../core/json.ts";
import type { Cause } from "../core/result.ts";
import { listSome } from "../core/suggest.ts";
import type { Manifest, Resource } from "../kio/resource.ts";
import { allowListKinds, allowListPatches, MARK, UNMARK } from "./allow-list.ts";
import { imageGuards, imageRenames } from "./images.ts";
import { type Change, splitByKind } from "./kind-changes.ts";
import { causeLines, commentLine, documentText, operationText, type Patch } from "./patch-text.ts";
import type { Plan } from "./plan.ts";
import { literally, type NamePatterns, type Target, targetsAmong } from "./targets.ts";

/** How the resources that the patches will meet may differ from those that they are compiled from. */
interface PatchOptions {
  /** Annotation selectors. A resource that does not meet one of them may come and go. */
  readonly exemptions?: readonly string[];
  readonly namePatterns?: NamePatterns;
  /** Whether the patches must also pass on a part of the resources. */
  readonly mayLackResources?: boolean;
}

/** The fields of a Component, in the order in which kustomize runs them. A post-renderer has no `replacements`. */
export function patchesOf(plan: Plan, { exemptions = [], namePatterns, mayLackResources }: PatchOptions = {}) {
  // A removal with a target passes where its resource is absent, so the allow-list must notice if that was renamed.
  const targeted = mayLackResources ? [...plan.removed.keys()] : [];
  const kinds = new Set([...allowListKinds(plan), ...targeted.map(({ ref }) => ref.kind).sort()]);
  const targetOf = targetsAmong([...plan.present, ...targeted], plan.changed, namePatterns);
  const renames = imageRenames(plan);
  const renamesIn = groupBy(renames, ({ step }) => step.before);
  const withoutRenames = plan.changed.map((step) => {
    const taken = (renamesIn.get(step.before) ?? []).map(({ write }) => write);
    const guards = step.guards.filter(({ path }) => !taken.some(({ replaces }) => equal(replaces?.path, path)));
    return { ...step, guards, writes: step.writes.filter((write) => !taken.includes(write)) };
  });
  const { shared, own } = splitByKind(withoutRenames, plan.present);
  const namesOf = (resources: readonly Resource[]) =>
    listSome(resources.map((resource) => namePatterns?.get(resource) ?? resource.ref.name).sort());
  const removals = Array.from(plan.removed, (step) => removal(...step, mayLackResources ? targetOf : undefined));
  const changes = own
    .filter(({ guards, writes }) => guards.length + writes.length > 0)
    .map(({ before, ...change }) => {
      const notes = renamesIn
        .get(before)
        ?.map(({ entry }) => commentLine(`image: ${entry.name} is renamed under images`));
      const text = [...new Set(notes), changeText(change, `${before.ref.kind} ${namesOf([before])}`)].join("");
      return { subject: before, target: targetOf(before), text };
    });
  const kindChanges = shared.map(({ kind, resources, ...change }) => ({
    target: { kind: literally(kind), annotationSelector: MARK },
    text: changeText(change, `a ${kind} among ${namesOf(resources)}`),
  }));
  const allowList = allowListPatches(plan, kinds, targetOf, exemptions);
  const patches: Patch[] = [...sorted(removals), ...allowList, ...sorted(changes), ...kindChanges, UNMARK];
  const images = distinctBy(renames, ({ entry }) => entry.name).map(({ entry }) => entry);
  return { patches, images: sortedBy(images, ({ name }) => name), replacements: imageGuards(renames, plan) };
}

/** In an order that owes nothing to the input's, nor to a name that varies. */
function sorted(patches: readonly Patch[]): Patch[] {
  const keyOf = ({ target, text }: Patch) => [target?.kind, target?.name, JSON.stringify(target), text].join(" ");
  return sortedBy(patches, keyOf);
}

function removal(resource: Manifest, cause: Cause | undefined, targetOf?: (resource: Resource) => Target): Patch {
  const target = targetOf?.(resource);
  const { apiVersion, kind, name, namespace } = resource.ref;
  // Beside a target kustomize needs a name, but does not read it.
  const metadata = target ? { name: "any" } : { name, ...(namespace && { namespace }) };
  const hint = target ? "" : commentLine("If kustomize finds no such resource, upstream has changed: compile again.");
  const text = causeLines(cause ? [cause] : []) + hint + documentText({ $patch: "delete", apiVersion, kind, metadata });
  return { subject: resource, target, text };
}

function changeText({ guards, writes }: Change, subject: string): string {
  // kustomize then reports: testing value (Deployment web changed, compile again) /spec/replicas failed.
  const note = `(${subject.replaceAll("/", " ")} changed, compile again) `;
  const tests = guards.map(({ path, value }) => operationText("test", path, value, note));
  const comments = writes.map(({ causes }) => causeLines(causes));
  const changes = writes.map(
    ({ op, path, value }, index) =>
      (comments[index] === comments[index - 1] ? "" : comments[index]) + operationText(op, path, value),
  );
  // kustomize trims the text, which would take the last newline off a block scalar at its end.
  const end = changes.at(-1)?.includes("\n  ") ? commentLine("End of the patch.") : "";
  return [...tests, ...changes, end].join("");
}
