// `sidecars` and `initContainers`: added last in their list, or merged by name. This comes before the image rules and
// all else, which then reach the new containers. Their lists with no key are replaced.
// A sidecar with `restartPolicy: Always` is a native one, which Kubernetes keeps among the init containers.

import { asList, asMap, child, groupBy, type JsonMap, type Path } from "../core/json.ts";
import { suggestOrList } from "../core/suggest.ts";
import type { Context, Transform } from "../engine/context.ts";
import { locate, workloadEntries } from "../engine/entries.ts";
import { upsertEntry } from "../engine/merge.ts";
import { findWorkloads } from "../engine/select.ts";
import { selectsContainer } from "../engine/select-containers.ts";
import { isGlob } from "../k8s/names.ts";
import { type Container, containersOf, runsToCompletion, type Workload } from "../k8s/workloads.ts";

/** One entry of either list, for one workload. */
interface Addition {
  readonly workload: Workload;
  readonly name: string;
  readonly fields: JsonMap;
  readonly isSidecar: boolean;
  readonly before: string | undefined;
  readonly cause: Path;
}

export const sidecars: Transform = {
  sections: ["workloads", "deployments"],
  run(spec, context) {
    const additions = workloadEntries(spec).flatMap(({ entry, cause: entryCause }) =>
      (["sidecars", "initContainers"] as const).flatMap((field) =>
        locate(entry[field], [...entryCause, field]).flatMap(({ entry: { before, ...fields }, cause }) =>
          findWorkloads(context, entry).map((workload): Addition => {
            return { workload, name: String(fields.name), fields, isSidecar: field === "sidecars", before, cause };
          }),
        ),
      ),
    );
    for (const addition of additions) add(context, addition);
    const ordered = additions.filter(({ before }) => before !== undefined);
    for (const sameEntry of groupBy(ordered, ({ cause }) => cause).values()) reportMissedAnchor(context, sameEntry);
    for (const [workload, own] of groupBy(ordered, (addition) => addition.workload))
      for (const list of ["containers", "initContainers"]) reorder(context, workload, list, own);
    for (const addition of additions) reportEndlessPod(context, addition);
  },
};

function containerOf({ workload, name }: Addition): Container | undefined {
  return containersOf(workload).find((container) => container.name === name);
}

function add(context: Context, addition: Addition): void {
  const { workload, fields, isSidecar, cause } = addition;
  const { resource, podSpec: path } = workload;
  const upsert = (list: string, container: JsonMap) =>
    upsertEntry(context, { resource, path }, ["V1PodSpec", list], container, "replace", cause);
  const present = containerOf(addition);
  const becomesNative = isSidecar && fields.restartPolicy === "Always";
  if (becomesNative && present && !present.isInit) {
    const moved = asMap(resource.get(present.path));
    context.set(resource, present.path, undefined, cause);
    upsert("initContainers", moved);
  }
  const isNative = becomesNative || (present?.isInit && !runsToCompletion(present));
  upsert(isSidecar && !isNative ? "containers" : "initContainers", fields);
}

/** A bare `*` never misses. An init container starts before every other container, so it may name one of those too. */
function reportMissedAnchor(context: Context, additions: readonly Addition[]): void {
  const [first] = additions;
  if (first?.before === undefined || first.before === "*") return;
  const { before, name, cause } = first;
  const candidates = additions.flatMap((addition) => {
    const isInit = containerOf(addition)?.isInit;
    return containersOf(addition.workload).filter((other) => other.name !== name && (isInit || !other.isInit));
  });
  if (candidates.some((container) => selectsContainer(before, container))) return;
  const names = candidates.map((container) => container.name);
  const message = `no container that ${name} could stand before is named "${before}"; ${suggestOrList(before, names)}`;
  context.unmatched(message, [...cause, "before"]);
}

/**
 * Puts each container right before the first that its `before` fits. A glob passes over the containers that have a
 * `before` themselves, so that those keep the order of the config.
 */
function reorder(context: Context, workload: Workload, list: string, additions: readonly Addition[]): void {
  const { resource, podSpec } = workload;
  const containers = containersOf(workload).filter(({ path }) => path.at(-2) === list);
  const winners = new Map(additions.map((addition) => [addition.name, addition]));
  const moves = [...winners.values()].flatMap(({ name, before, cause }) => {
    const container = containers.find((other) => other.name === name);
    const anchor = containers.find(
      (other) => other !== container && !(isGlob(before) && winners.has(other.name)) && selectsContainer(before, other),
    );
    return container && anchor ? { container, anchor, cause: [...cause, "before"] } : [];
  });
  const withLeaders = (container: Container): Container[] => [
    ...moves.filter(({ anchor }) => anchor === container).flatMap((move) => withLeaders(move.container)),
    container,
  ];
  const order = containers.filter((other) => !moves.some(({ container }) => container === other)).flatMap(withLeaders);
  const circular = moves.find(({ container }) => !order.includes(container));
  if (circular) {
    const message = "leads to containers that must each stand before the other; drop one before";
    context.report("error", "invalid-config", message, circular.cause, { resource });
  } else if (moves[0]) {
    const values = order.map(({ path }) => resource.get(path) ?? null);
    context.set(resource, [...podSpec, list], values, moves[0].cause);
  }
}

/** A pod that is not restarted is done only when all its containers have ended. Native sidecars do not count. */
function reportEndlessPod(context: Context, addition: Addition): void {
  const { workload, name, isSidecar, cause } = addition;
  const { resource, podSpec, kind } = workload;
  const isMeantToEnd =
    /^(?:Cron)?Job$/.test(kind) || /^(?:Never|OnFailure)$/.test(String(resource.get([...podSpec, "restartPolicy"])));
  const container = isSidecar && isMeantToEnd ? containerOf(addition) : undefined;
  if (!container || container.isInit) return;
  const shipped = asList(context.journal.original(resource)?.get([...podSpec, "containers"]));
  if (shipped.some((other) => child(other, "name") === name)) return;
  const message = `the ${kind} cannot finish while ${name} runs; give the sidecar restartPolicy: Always, or leave the ${kind} out with except`;
  context.report("warning", "sidecar-blocks-job", message, cause, { resource, path: container.path });
}
