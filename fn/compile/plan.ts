// `compile`: what a run has done, as steps that kustomize can take with no plugin.

import type { Path } from "../core/json.ts";
import type { Cause } from "../core/result.ts";
import type { History } from "../engine/outcome.ts";
import { maskerOf } from "../engine/run-secrets.ts";
import { isSecret } from "../k8s/kinds.ts";
import { identityOf, type Manifest } from "../kio/resource.ts";
import { holdsSecretData, SECRET_DATA_KEYS, secretDataIn } from "../redaction/secret-values.ts";
import { causeFinder } from "../report/explain.ts";
import type { Guard } from "./guards.ts";
import { operationsBetween, type Write } from "./operations.ts";

/** Resources that come or go whole, each with the entry behind that. */
type WholeResources = Map<Manifest, Cause | undefined>;

export interface ChangedResource {
  readonly before: Manifest;
  readonly after: Manifest;
  readonly guards: readonly Guard[];
  readonly writes: readonly (Write & { readonly causes: readonly Cause[] })[];
}

export type Plan = ReturnType<typeof planOf>;

/** The histories as if the run had added these resources, which the host will not have among upstream's. */
export function asAdded(histories: readonly History[], resources: readonly Manifest[]): History[] {
  const own = new Set(resources);
  return histories.map((history) =>
    history.before && own.has(history.before) ? { ...history, before: undefined } : history,
  );
}

/** `present` is what the patches meet after the removals: the rest of upstream, and what is added. Each has a successor. */
export function planOf(histories: readonly History[]) {
  const masker = maskerOf(histories);
  const predecessorOf = predecessorsIn(histories);
  const continued = new Set(histories.map(predecessorOf));
  const removed: WholeResources = new Map();
  const changed: ChangedResource[] = [];
  const added: WholeResources = new Map();
  const successors = new Map<Manifest, Manifest>();
  for (const history of histories) {
    const { after, changes } = history;
    const whole = changes.findLast(({ field }) => field.length === 0) ?? changes.at(-1);
    const cause = whole && masker.cause(whole.cause);
    if (history.before && !continued.has(history.before)) removed.set(history.before, cause);
    if (!after) continue;
    const before = predecessorOf(history);
    const { guards = [], writes = [] } = before && before !== after ? operationsBetween(before, after) : {};
    successors.set(before ?? after, after);
    if (!before) added.set(after, cause);
    else if (writes.length > 0) {
      const causesAt = causeFinder(changes);
      const explained = writes.map((write) => {
        const causes = causesAt(write.field).map((found) => masker.cause(found));
        return { ...write, causes: causes.length === 0 && cause ? [cause] : causes };
      });
      changed.push({ before, after, guards, writes: explained });
    }
  }
  return { removed, changed, added, present: [...successors.keys()], successors };
}

/**
 * The resource of the input that each one of the output is made from. kustomize never holds two resources of one
 * identity, so one that takes the name of another is made from that other.
 */
function predecessorsIn(histories: readonly History[]): (history: History) => Manifest | undefined {
  const moving = histories.filter(({ before, after }) => !before || !after || identityOf(before) !== identityOf(after));
  const vacated = new Map(moving.map(({ before }) => [before && identityOf(before), before]));
  const namesakes = new Map(
    moving.map((history) => [history, history.after && vacated.get(identityOf(history.after))]),
  );
  const taken = new Set(namesakes.values());
  return (history) =>
    namesakes.get(history) ?? (taken.has(history.before) ? undefined : history.after && history.before);
}

export function patchedIn({ changed, removed }: Plan): Manifest[] {
  return [...changed.map(({ before }) => before), ...removed.keys()];
}

/** Whether the patch holds a Secret's data, be it the new value or the guard of the old one. */
export function holdsSecretChange({ before, after, guards, writes }: ChangedResource): boolean {
  const data = [before, after].flatMap(secretDataIn);
  const mayBeData = (path: Path) =>
    data.length > 0 && (!isSecret(before) || SECRET_DATA_KEYS.includes(String(path[0])));
  return [...guards, ...writes].some(({ path, value }) => mayBeData(path) && holdsSecretData(value, data));
}
