// Reports the relations that held among the resources as they came, and that the run has broken. It runs once, after
// the last config, since a later config may fix what an earlier one broke.

import { fieldAt, overlaps } from "../../core/field.ts";
import type { Path } from "../../core/json.ts";
import { type Cause, type Result, resultAt } from "../../core/result.ts";
import { resultPlaceOf } from "../../engine/context.ts";
import { Draft } from "../../engine/draft.ts";
import { addToEdits } from "../../engine/edit-entry.ts";
import { isNamespace } from "../../k8s/kinds.ts";
import type { Resource } from "../../kio/resource.ts";
import { type LostRelation, lostRelations } from "../../relations/lost.ts";
import { suspectsAmong } from "./suspects.ts";

export function checkRelations(drafts: readonly Draft[]): Result[] {
  const suspects: ReadonlySet<Resource | undefined> = suspectsAmong(drafts);
  if (suspects.size === 0) return [];
  // A resource that is as it came stands for itself in both states, so that it is read once.
  const earlierStates = drafts.map((draft): [Resource, Draft] => [
    draft.current === draft.upstream ? draft : new Draft(draft.upstream),
    draft,
  ]);
  const successors = new Map(earlierStates.filter(([, { isRemoved }]) => !isRemoved));
  const change = { before: earlierStates.map(([earlier]) => earlier), after: [...successors.values()], successors };
  const draftOf = new Map<Resource, Draft>([...earlierStates, ...drafts.map((draft) => [draft, draft] as const)]);

  return lostRelations(change, (earlier) => suspects.has(successors.get(earlier))).flatMap((relation) => {
    const { code, source, path, target, targetPaths, problem, remedy, edit } = relation;
    const causes = [
      causeAt(draftOf.get(source), [path]),
      causeAt(draftOf.get(target), targetPaths),
      causeAt(draftOf.get(source), [["metadata", "namespace"]]),
    ].filter((cause) => cause !== undefined);
    // A move keeps both ends together, so any other entry is the likelier cause.
    const cause = causes.find((other) => !isMove(other)) ?? causes[0];
    if (cause && isMove(cause) && isLeftToMove(relation, cause)) return [];
    const message = `${problem}; ${edit ? addToEdits(source, path, edit) : remedy}`;
    return resultAt("stop", code, message, { cause, ...resultPlaceOf({ resource: source, path }) });
  });
}

/** The move reports each text that still holds the old namespace, and knows which Namespace the cluster provides. */
function isLeftToMove({ by, target }: LostRelation, move: Cause): boolean {
  return isNamespace(target) ? move.path[2] === "name" : by === "address" || by === "certificate";
}

function isMove({ path }: Cause): boolean {
  return path[1] === "namespace";
}

/** The entry that removed the resource, or that last changed one of the fields, of which the first counts most. */
function causeAt(draft: Draft | undefined, paths: readonly Path[]): Cause | undefined {
  if (!draft) return undefined;
  if (draft.isRemoved) return draft.changes.at(-1)?.cause;
  return paths
    .flatMap((path) => [draft.current, draft.upstream].map((state) => fieldAt(path, (part) => state.peek(part))))
    .map((field) => draft.changes.findLast((change) => change.field.length > 0 && overlaps(change.field, field)))
    .find((change) => change !== undefined)?.cause;
}
