// The one relation inside a pod: the port that a probe or a lifecycle hook asks of its container.

import { asList, asMap, type JsonMap, type Path } from "../core/json.ts";
import { type Container, containersIn, containersOf } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";
import type { LostRelation } from "./lost.ts";
import { nameWithin } from "./targets.ts";

const CALLERS = ["livenessProbe", "readinessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop"];
const PORT_PATHS: readonly Path[] = CALLERS.flatMap((caller) =>
  ["httpGet", "tcpSocket", "grpc"].map((handler) => [...caller.split("."), handler, "port"]),
);

/** The edit that points `asked` at what the port `old` has become: the one of `ports` that has its name or its number. */
export function followPort(asked: string, old: JsonMap, ports: readonly JsonMap[]): JsonMap | undefined {
  const numberOf = (port: JsonMap) => port.containerPort ?? port.port;
  const port = ports.find((other) => (old.name && other.name === old.name) || numberOf(other) === numberOf(old));
  const set = port && (/^\d+$/.test(asked) ? numberOf(port) : (port.name ?? numberOf(port)));
  return set === undefined ? undefined : { set };
}

function portsOf({ workload, path }: Container): JsonMap[] {
  return asList(workload.resource.get([...path, "ports"])).map(asMap);
}

/** The probes that still ask for a port which their container had in the earlier state. */
export function lostProbePorts(earlier: Resource, source: Resource): LostRelation[] {
  if (earlier === source) return [];
  const keyOf = (container: Container) => `${nameWithin(container)}/${container.name}`;
  const oldContainers = new Map(containersIn(earlier).map((old) => [keyOf(old), old]));
  return containersIn(source).flatMap((container) => {
    const old = oldContainers.get(keyOf(container));
    if (!old) return [];
    return PORT_PATHS.flatMap((field): LostRelation | [] => {
      const path = [...container.path, ...field];
      const asked = source.get(path);
      if (asked === undefined) return [];
      const fits = ({ name, containerPort }: JsonMap) => name === asked || containerPort === asked;
      // A name must be the container's own. A number reaches whichever container of the pod listens there.
      const listeners = typeof asked === "number" ? containersOf(container.workload) : [container];
      const port = portsOf(old).find(fits);
      if (!port || listeners.flatMap(portsOf).some(fits)) return [];
      const caller = field[0] === "lifecycle" ? "hook" : "probe";
      return {
        by: "name",
        code: "dangling-reference",
        source,
        path,
        target: earlier,
        targetPaths: [[...old.path, "ports"]],
        params: { port: asked },
        problem: `this ${caller} asks for the port ${asked}, which the container ${container.name} no longer has`,
        remedy: `keep that port, or give the ${caller} another`,
        edit: followPort(String(asked), port, portsOf(container)),
      };
    });
  });
}
