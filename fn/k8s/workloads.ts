// The one place that knows where each kind keeps its pods.
import { asList, asText, child, isList, type Path } from "../core/json.ts";
import { getRare, groupOf, type Resource } from "../kio/resource.ts";
import { isClusterServiceVersion, isCrd } from "./kinds.ts";
import { namesOf } from "./names.ts";

/** Something that runs pods. Its paths lead into `resource`; an absent one means that the kind has no such field. */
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
}

export interface Container {
  readonly workload: Workload;
  readonly name: string;
  readonly path: Path;
  readonly isInit: boolean;
}

const TEMPLATE = ["spec", "template"];
const SCALED = { template: TEMPLATE, scales: true };
const UNSCALED = { template: TEMPLATE, scales: false };
const KINDS = new Map<string, { template: Path; scales: boolean }>([
  ["Deployment", SCALED],
  ["StatefulSet", SCALED],
  ["ReplicaSet", SCALED],
  ["ReplicationController", SCALED],
  ["Rollout", SCALED],
  ["DaemonSet", UNSCALED],
  ["Job", UNSCALED],
  ["CronJob", { template: ["spec", "jobTemplate", ...TEMPLATE], scales: false }],
  ["Pod", { template: [], scales: false }],
  ["PodTemplate", { template: ["template"], scales: false }],
]);
export const WORKLOAD_KINDS: readonly string[] = [...KINDS.keys()];
const BUILT_IN_GROUPS = new Set(["", "apps", "batch", "extensions"]);
const CSV_DEPLOYMENTS = ["spec", "install", "spec", "deployments"];

/** The workloads of a resource: itself, none, or the deployments of a ClusterServiceVersion. */
export function workloadsIn(resource: Resource): Workload[] {
  if (isClusterServiceVersion(resource)) {
    return asList(resource.get(CSV_DEPLOYMENTS)).map((deployment, index) => {
      const [base, name] = [[...CSV_DEPLOYMENTS, index], asText(child(deployment, "name")) ?? ""];
      return {
        resource,
        kind: "Deployment",
        name,
        names: [name],
        labels: [...base, "label"],
        ...podPaths(base, SCALED),
      };
    });
  }
  const known = KINDS.get(resource.ref.kind);
  const isBuiltIn = BUILT_IN_GROUPS.has(groupOf(resource));
  if (isBuiltIn ? !known : !hasPodTemplate(resource, known?.template ?? TEMPLATE)) return [];
  const layout = known ?? (resource.get(["spec", "replicas"]) === undefined ? UNSCALED : SCALED);
  return [{ ...identify(resource), ...podPaths([], layout) }];
}

function hasPodTemplate(resource: Resource, template: Path): boolean {
  return !isCrd(resource) && isList(getRare(resource, [...template, "spec", "containers"]));
}

function identify(resource: Resource) {
  const { kind, name } = resource.ref;
  const [labels, annotations] = [
    ["metadata", "labels"],
    ["metadata", "annotations"],
  ];
  return { resource, kind, name, names: namesOf(resource), labels, annotations };
}

function podPaths(base: Path, { template, scales }: { template: Path; scales: boolean }) {
  return {
    base,
    podMetadata: [...base, ...template, "metadata"],
    podSpec: [...base, ...template, "spec"],
    replicas: scales ? [...base, "spec", "replicas"] : undefined,
    selector: template === TEMPLATE ? [...base, "spec", "selector"] : undefined,
  };
}

/** The containers as they are now, init containers included. */
export function containersOf(workload: Workload): Container[] {
  return ["containers", "initContainers", "ephemeralContainers"].flatMap((list) =>
    asList(workload.resource.get([...workload.podSpec, list])).map((container, index) => ({
      workload,
      name: asText(child(container, "name")) ?? "",
      path: [...workload.podSpec, list, index],
      isInit: list !== "containers",
    })),
  );
}

/** The one container of a resource whose `spec` is both its pod and its container, such as an image cache. */
export function specAsContainer(resource: Resource): Container {
  const workload = { ...identify(resource), base: [], podMetadata: ["metadata"], podSpec: ["spec"] };
  return { workload, name: workload.names.at(-1) ?? "", path: ["spec"], isInit: false };
}

export function containersIn(resource: Resource): Container[] {
  return workloadsIn(resource).flatMap(containersOf);
}

export function describeContainer({ workload, name }: Container): string {
  return `${workload.name}/${name}`;
}

/** Whether the pod is done once its containers have ended. Native sidecars do not count. */
export function isMeantToEnd({ resource, podSpec, kind }: Workload): boolean {
  return (
    /^(?:Cron)?Job$/.test(kind) || /^(?:Never|OnFailure)$/.test(String(resource.get([...podSpec, "restartPolicy"])))
  );
}

/** A probe has exactly one of these. */
export const PROBE_HANDLERS = ["exec", "httpGet", "tcpSocket", "grpc"];

/** Whether this is an init container that ends before the pod starts. Such a one may have no probes or hooks. */
export function runsToCompletion({ isInit, workload, path }: Container): boolean {
  return isInit && workload.resource.get([...path, "restartPolicy"]) !== "Always";
}
