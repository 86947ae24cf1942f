// The ports that a Service stops offering, and those that two containers come to share.

import { asList, asMap, child, equal, getIn, groupsBy, type Json } from "../core/json.ts";
import { isService } from "../k8s/kinds.ts";
import { containersOf, runsToCompletion, templatesIn } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";
import { type Finding, identityParams, placeIn } from "./findings.ts";
import type { Pair } from "./upgrade.ts";

/** The entries of a list of ports, each as `NUMBER/PROTOCOL`. */
export function portsOf(list: Json | undefined, key: "port" | "containerPort" | "hostPort"): string[] {
  return asList(list).map((entry) => `${child(entry, key)}/${asMap(entry).protocol ?? "TCP"}`);
}

/** `relations` are those that the upgrade loses. One that asks for a port says all that there is to say about it. */
export function lostPorts({ old, now }: Pair, relations: readonly Finding[]): Finding[] {
  if (!isService(now) || now.get(["spec", "type"]) === "ExternalName") return [];
  const asking = relations.filter(({ params }) => equal(child(params, 0), identityParams(old.ref)));
  const isAskedFor = (port: string) => asking.some(({ params }) => port.startsWith(`${getIn(params, [1, "part"])}/`));
  const offered = portsOf(now.get(["spec", "ports"]), "port").sort();
  return portsOf(old.get(["spec", "ports"]), "port").flatMap((port) => {
    if (offered.includes(port) || isAskedFor(port)) return [];
    const message = `no longer offers ${port}, and now has ${offered.join(", ") || "no port"}; move the callers outside these manifests, or accept this if there are none`;
    return { rule: "lost-port", params: { port, offered }, field: "spec.ports", message };
  });
}

/** Upstream may come to listen where a sidecar of the config does. The API server accepts that, and one of them then fails. */
export function portClashes({ old, now }: Pair): Finding[] {
  const known = new Set(sharedPorts(old).map(({ key }) => key));
  return sharedPorts(now).flatMap(({ key, port, containers, path }) => {
    const message = `the containers ${containers.join(" and ")} now both take the port ${port}, and only one can listen on it; drop one, or give it another port`;
    return known.has(key) ? [] : { rule: "port-clash", params: { containers, port }, ...placeIn(now, path), message };
  });
}

/** The ports that two containers of one pod both declare, each with the last one's path. */
function sharedPorts(resource: Resource) {
  return templatesIn(resource).flatMap((workload) => {
    const running = containersOf(workload).filter((container) => !runsToCompletion(container));
    const declared = running.flatMap(({ name, path }) => {
      const list = [...path, "ports"];
      return portsOf(resource.get(list), "containerPort").map((port, at) => ({ name, port, path: [...list, at] }));
    });
    return groupsBy(declared, ({ port }) => port).flatMap((users) => {
      const [{ port, path }, containers] = [users.at(-1) ?? users[0], [...new Set(users.map(({ name }) => name))]];
      return containers.length > 1 ? { key: `${workload.name} ${port}`, port, containers, path } : [];
    });
  });
}
