// The one place that knows where each kind keeps its pods.
import { asList, asMap, asText, child, equal, getIn, isList, type JsonMap, type Path } from "../core/json.ts";
import { getRare, groupOf, type Resource } from "../kio/resource.ts";
import type { Bundle } from "./bundle.ts";
import { podPlacesIn } from "./custom-pods/index.ts";
import { NO_ROOM, type Room } from "./custom-pods/room.ts";
import { isClusterServiceVersion, isCrd } from "./kinds.ts";
import { mayShareNamespace, namesOf } from "./names.ts";

/**
 * Something that runs pods. Its paths lead into `resource`; an absent one means that the kind has no such field. A custom
 * resource is one workload for each place where it describes pods, all under its own name.
 */
export interface Workload {
  readonly resource: Resource;
  readonly kind: string;
  readonly name: string;
  readonly names: readonly string[];
  /** Empty, except for a deployment inside a ClusterServiceVersion. */
  readonly base: Path;
  readonly labels: Path;
  readonly annotations?: Path;
  readonly podMetadata: Path;
  readonly podSpec: Path;
  readonly replicas?: Path;
  readonly selector?: Path;
  /** Absent for a pod template in its usual place, which takes everything. */
  readonly room?: Room;
  /** Set if it scales the pods of another workload, and has no template itself. */
  readonly workloadRef?: { readonly kind: string; readonly name: string };
}

export interface Container {
  readonly workload: Workload;
  readonly resource: Resource;
  readonly name: string;
  readonly path: Path;
  readonly isInit: boolean;
}

const TEMPLATE = ["spec", "template"];
const REPLICAS = ["spec", "replicas"];
const SCALED_KINDS = ["Deployment", "StatefulSet", "ReplicaSet", "ReplicationController", "Rollout"];
/** The kinds that keep their pod's template elsewhere than at `TEMPLATE`. */
const OTHER_TEMPLATES = new Map<string, Path>([
  ["CronJob", ["spec", "jobTemplate", ...TEMPLATE]],
  ["Pod", []],
  ["PodTemplate", ["template"]],
]);
export const WORKLOAD_KINDS: readonly string[] = [...SCALED_KINDS, "DaemonSet", "Job", ...OTHER_TEMPLATES.keys()];
const BUILT_IN_GROUPS = new Set(["", "apps", "batch", "extensions"]);
/** Some operators have a group under `k8s.io` too, so that ending does not tell. */
const KUBERNETES_GROUP =
  /(?:^|\.)(?:admissionregistration|api\w+|authorization|certificates|coordination|networking|resource|storage)\.k8s\.io$/;
const CSV_DEPLOYMENTS = ["spec", "install", "spec", "deployments"];

/** The workloads of a resource that have a pod's whole spec, with its containers. No CRD is needed to find those. */
export function templatesIn(resource: Resource): Workload[] {
  const mayHaveMore = isCustom(resource) && resource.mayMention("spec", "containers");
  return mayHaveMore ? workloadsIn(resource).filter(({ room }) => room?.isWhole ?? true) : usualWorkloads(resource);
}

/** All the workloads of a resource. */
export function workloadsIn(resource: Resource, bundle?: Bundle): Workload[] {
  const usual = usualWorkloads(resource);
  if (!isCustom(resource)) return usual;
  const spec = asMap(resource.get(["spec"]));
  const own = { ...identify(resource), podMetadata: ["spec", "podMetadata"] };
  const { kind, name } = asMap(spec.workloadRef);
  const mayBorrow = usual.length === 0 && SCALED_KINDS.includes(resource.ref.kind);
  if (mayBorrow && typeof kind === "string" && typeof name === "string")
    return [{ ...own, podSpec: ["spec"], replicas: REPLICAS, room: NO_ROOM, workloadRef: { kind, name } }];
  const others = podPlacesIn(spec, bundle?.schemaOf(resource.ref))
    .filter(({ podSpec, room }) => usual.every((one) => room !== NO_ROOM && !equal(one.podSpec, podSpec)))
    .map((place, index) => ({
      ...own,
      ...place,
      podMetadata: place.room.labels?.slice(0, -1) ?? own.podMetadata,
      replicas: usual.length + index === 0 && typeof spec.replicas === "number" ? REPLICAS : undefined,
    }));
  return [...usual, ...others];
}

/** Whether the kind is one whose pods have to be searched for. */
export function isCustom(resource: Resource): boolean {
  const group = groupOf(resource);
  return group.includes(".") && !KUBERNETES_GROUP.test(group) && !isClusterServiceVersion(resource);
}

/** The resource itself, if it has a template where Kubernetes' kinds do, or the deployments of a ClusterServiceVersion. */
function usualWorkloads(resource: Resource): Workload[] {
  if (isClusterServiceVersion(resource)) {
    return asList(resource.get(CSV_DEPLOYMENTS)).map((deployment, index) => {
      const [base, name] = [[...CSV_DEPLOYMENTS, index], asText(child(deployment, "name")) ?? ""];
      const identity = { resource, kind: "Deployment", name, names: [name], labels: [...base, "label"] };
      return { ...identity, ...podPaths(base, TEMPLATE, true) };
    });
  }
  const { kind } = resource.ref;
  const [template, isKnown] = [OTHER_TEMPLATES.get(kind) ?? TEMPLATE, WORKLOAD_KINDS.includes(kind)];
  const hasTemplate = BUILT_IN_GROUPS.has(groupOf(resource))
    ? isKnown
    : !isCrd(resource) && isList(getRare(resource, [...template, "spec", "containers"]));
  if (!hasTemplate) return [];
  const scales = isKnown ? SCALED_KINDS.includes(kind) : resource.get(REPLICAS) !== undefined;
  return [{ ...identify(resource), ...podPaths([], template, scales) }];
}

function identify(resource: Resource) {
  const { kind, name } = resource.ref;
  const maps = { labels: ["metadata", "labels"], annotations: ["metadata", "annotations"] };
  return { resource, kind, name, names: namesOf(resource), base: [], ...maps };
}

function podPaths(base: Path, template: Path, scales: boolean) {
  return {
    base,
    podMetadata: [...base, ...template, "metadata"],
    podSpec: [...base, ...template, "spec"],
    replicas: scales ? [...base, ...REPLICAS] : undefined,
    selector: template === TEMPLATE ? [...base, "spec", "selector"] : undefined,
  };
}

/** Where the labels or annotations of the pods are, if there is room for them. */
export function podMapOf({ room, podMetadata }: Workload, map: "labels" | "annotations"): Path | undefined {
  return room ? room[map] : [...podMetadata, map];
}

/** Whether one workload scales the pods of the other's template. */
export function runsPodsOf({ workloadRef, resource }: Workload, other: Workload): boolean {
  return (
    workloadRef?.kind === other.kind &&
    other.names.includes(workloadRef.name) &&
    mayShareNamespace(resource, other.resource)
  );
}

/** The containers as they are now, init containers included. */
export function containersOf(workload: Workload): Container[] {
  return ["containers", "initContainers", "ephemeralContainers"].flatMap((list) =>
    asList(workload.resource.get([...workload.podSpec, list])).map((container, index) => ({
      workload,
      resource: workload.resource,
      name: asText(child(container, "name")) ?? "",
      path: [...workload.podSpec, list, index],
      isInit: list !== "containers",
    })),
  );
}

/** As `containersOf`, with the main container of a custom resource that has its fields flat. That one has no name. */
export function withFlatContainer(workload: Workload): Container[] {
  const { resource, podSpec, room } = workload;
  const flat = room?.containerFields.length ? [{ workload, resource, name: "", path: podSpec, isInit: false }] : [];
  return [...flat, ...containersOf(workload)];
}

/** The one container of a resource whose `spec` is both its pod and its container, such as an image cache. */
export function specAsContainer(resource: Resource): Container {
  const workload = { ...identify(resource), podMetadata: ["metadata"], podSpec: ["spec"] };
  return { workload, resource, name: workload.names.at(-1) ?? "", path: ["spec"], isInit: false };
}

/** The containers of a resource's templates, less those that only adjust one whose image an operator chooses. */
export function containersIn(resource: Resource): Container[] {
  return templatesIn(resource)
    .flatMap(containersOf)
    .filter(({ workload, path }) => !workload.room || resource.get([...path, "image"]) !== undefined);
}

export function volumesOf({ resource, podSpec }: Workload): JsonMap[] {
  return asList(resource.get([...podSpec, "volumes"])).map(asMap);
}

/** The volume mounts of all the containers, each with its path. */
export function mountsOf(workload: Workload): { container: Container; mount: JsonMap; path: Path }[] {
  return containersOf(workload).flatMap((container) => {
    const list = [...container.path, "volumeMounts"];
    const mounts = asList(workload.resource.get(list)).map(asMap);
    return mounts.map((mount, at) => ({ container, mount, path: [...list, at] }));
  });
}

/** The ServiceAccount that the pods name, in either of the two fields for it. */
export function serviceAccountOf({ resource, podSpec }: Workload): string | undefined {
  const { serviceAccountName, serviceAccount } = asMap(resource.get(podSpec));
  return asText(serviceAccountName) || asText(serviceAccount) || undefined;
}

/** The names of a StatefulSet's claim templates, each of which is a volume of its pods. */
export function claimTemplatesOf({ resource, base }: Workload): string[] {
  const templates = asList(resource.get([...base, "spec", "volumeClaimTemplates"]));
  return templates.map((template) => String(getIn(template, ["metadata", "name"])));
}

export function describeContainer({ workload, name }: Container): string {
  return `${workload.name}/${name}`;
}

/** Whether the pod is done once its containers have ended. Native sidecars do not count. */
export function isMeantToEnd({ resource, podSpec, kind }: Workload): boolean {
  if (kind === "Job" || kind === "CronJob") return true;
  return /^(?:Never|OnFailure)$/.test(String(resource.get([...podSpec, "restartPolicy"])));
}

/** A probe has exactly one of these. */
export const PROBE_HANDLERS = ["exec", "httpGet", "tcpSocket", "grpc"];

/** Whether this is an init container that ends before the pod starts. Such a one may have no probes or hooks. */
export function runsToCompletion({ isInit, resource, path }: Container): boolean {
  return isInit && resource.get([...path, "restartPolicy"]) !== "Always";
}
