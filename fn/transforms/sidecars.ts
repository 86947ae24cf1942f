// `sidecars` and `initContainers`: added last in their list, or merged by name. This comes before the image rules and
// all else, which then reach the new containers. Their lists with no key are replaced.
// A sidecar with `restartPolicy: Always` is a native one, which Kubernetes keeps among the init containers.
// A new sidecar of a Job is always one, since the Job could not finish while a plain one runs.

import { asMap, asText, child, groupBy, type JsonMap } from "../core/json.ts";
import { suggestOrList } from "../core/suggest.ts";
import type { Context } from "../engine/context.ts";
import { upsertEntry } from "../engine/merge.ts";
import { withRoom } from "../engine/room.ts";
import { selectsContainer, vendorContainer } from "../engine/select/containers.ts";
import { locate, workloadEntries } from "../engine/select/entries.ts";
import { findWorkloads } from "../engine/select/index.ts";
import { lastSegment, parseReference } from "../k8s/image-reference.ts";
import { isGlob } from "../k8s/names.ts";
import { type Container, containersOf, isMeantToEnd, runsToCompletion, type Workload } from "../k8s/workloads.ts";

type Addition = ReturnType<typeof additionsOf>[number];

/** Each entry of either list, once for each of its workloads. */
function additionsOf(context: Context) {
  return workloadEntries(context.config.spec).flatMap(({ entry, cause: entryCause }) =>
    (["sidecars", "initContainers"] as const).flatMap((field) =>
      locate(entry[field], [...entryCause, field]).flatMap(({ entry: { before, ...fields }, cause }) => {
        const isSidecar = field === "sidecars";
        const list = isSidecar && fields.restartPolicy !== "Always" ? "containers" : "initContainers";
        return withRoom(context, findWorkloads(context, entry), { field: list, value: [fields], cause }).map(
          (workload) => ({ workload, name: String(fields.name), fields, isSidecar, before, cause }),
        );
      }),
    ),
  );
}

export function addSidecars(context: Context): void {
  const additions = additionsOf(context);
  for (const addition of additions) add(context, addition);
  const ordered = additions.filter(({ before }) => before !== undefined);
  for (const sameEntry of groupBy(ordered, ({ cause }) => cause).values()) reportMissedAnchor(context, sameEntry);
  for (const [workload, own] of groupBy(ordered, (addition) => addition.workload))
    for (const list of ["containers", "initContainers"]) reorder(context, workload, list, own);
}

function containerOf({ workload, name }: Addition): Container | undefined {
  return containersOf(workload).find((container) => container.name === name);
}

function add(context: Context, addition: Addition): void {
  const { workload, isSidecar, cause } = addition;
  const { resource, podSpec: path } = workload;
  const upsert = (list: string, container: JsonMap) =>
    upsertEntry(context, { resource, path }, ["V1PodSpec", list], container, "replace", cause);
  const present = containerOf(addition);
  if (present) reportOtherProgram(context, present, addition);
  const wouldBlock = isSidecar && !present && !addition.fields.restartPolicy && isMeantToEnd(workload);
  const fields = wouldBlock ? { ...addition.fields, restartPolicy: "Always" } : addition.fields;
  if (wouldBlock) {
    const message = "is added as a native sidecar, since the pod could not finish while a plain one runs";
    context.report("info", "sidecar-blocks-job", message, cause, { resource });
  }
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
function reportMissedAnchor(context: Context, additions: readonly [Addition, ...Addition[]]): void {
  const [{ before = "*", name, cause }] = additions;
  if (before === "*") return;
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

/** A program is told by the last part of its repository, which a new tag or a mirror leaves as it is. */
function reportOtherProgram(context: Context, container: Container, { name, fields, cause }: Addition): void {
  const [theirs, ours] = [child(vendorContainer(context, container), "image"), fields.image].map((image) => {
    const reference = parseReference(asText(image) ?? "");
    return reference && lastSegment(reference);
  });
  if (!theirs || !ours || theirs === ours) return;
  const message = `the vendor has a container named ${name}, which runs ${theirs}, and this would replace it; give yours another name, or change the vendor's under pod.containers`;
  context.report("stop", "ambiguous", message, cause, container);
}
