// What goes wrong only when the new output is applied over the old. Each of them would install on its own.

import { formatPath } from "../core/field.ts";
import { asList, asMap, asText, child, equal, getIn } from "../core/json.ts";
import { isConfigMap, isCrd, isService } from "../k8s/kinds.ts";
import { containersIn, templatesIn } from "../k8s/workloads.ts";
import { isKind, type Resource } from "../kio/resource.ts";
import { repeatsIn } from "../validation/refusal.ts";
import { defineRule, type Finding, identityParams } from "./findings.ts";
import type { Outputs } from "./outputs.ts";

/** Client-side apply copies a resource into an annotation, and those may hold this many bytes. */
const MAX_ANNOTATION_BYTES = 256 * 1024;

const keptAccount = defineRule(
  "kept-account",
  (name: string) =>
    `no longer names the ServiceAccount ${name}, which goes, but the API server keeps it in the field serviceAccount, so no new pod starts; set serviceAccountName to default with an edit`,
);
const keptRollingUpdate = defineRule(
  "kept-rolling-update",
  (type: string) =>
    `changes from RollingUpdate to ${type}, which server-side apply refuses, since the server keeps its default rollingUpdate; first set the type and remove rollingUpdate with kubectl patch`,
);
const repeatedKey = defineRule(
  "repeated-key",
  ({ container, list, key }: Record<"container" | "list" | "key", string>) =>
    `the container ${container} has ${key} twice in its ${list}, which server-side apply refuses; remove one with an edit`,
);
const tooLarge = defineRule(
  "too-large",
  (limit: number) =>
    `is now over ${limit / 1024} KiB, which client-side apply refuses; use server-side apply, or accept this if you do`,
);
const lostPort = defineRule(
  "lost-port",
  ({ port, offered }: { port: string; offered: string[] }) =>
    `no longer offers ${port}, and now has ${offered.join(", ") || "no port"}; move the callers outside these manifests, or accept this if there are none`,
);

/** `relations` are those that the upgrade loses. One that asks for a port says all that there is to say about it. */
export function breaksOnApply(outputs: Outputs, relations: readonly Finding[]): Finding[] {
  const found = outputs.changed.flatMap(({ earlier, output }) =>
    [
      ...keptAccounts(earlier, output, outputs.removed),
      ...keptRollingUpdates(earlier, output),
      ...repeatedKeys(output).filter(({ params }) => !repeatedKeys(earlier).some((old) => equal(old.params, params))),
      ...lostPorts(earlier, output, relations),
    ].map((finding) => ({ resource: output.ref, ...finding })),
  );
  return [...found, ...outgrown(outputs)];
}

function keptAccounts(earlier: Resource, output: Resource, removed: readonly Resource[]): Finding[] {
  // A Job or a Pod is made afresh, or else is an immutable change.
  if (/^(?:Job|Pod)$/.test(output.ref.kind) || output.ref.kind === "ClusterServiceVersion") return [];
  return templatesIn(output).flatMap(({ podSpec }) => {
    const accountIn = (state: Resource) =>
      asText(state.get([...podSpec, "serviceAccountName"]) ?? state.get([...podSpec, "serviceAccount"]));
    const name = accountIn(earlier);
    const isAccount = ({ ref }: Resource) =>
      ref.kind === "ServiceAccount" &&
      ref.name === name &&
      (ref.namespace ?? earlier.ref.namespace) === earlier.ref.namespace;
    if (!name || name === "default" || accountIn(output) || !removed.some(isAccount)) return [];
    return { field: formatPath([...podSpec, "serviceAccountName"]), ...keptAccount(name) };
  });
}

/** Server-side apply removes only the fields that the old manifest stated. A StatefulSet gets its default only with no type. */
function keptRollingUpdates(earlier: Resource, output: Resource): Finding[] {
  const isDeployment = isKind(output, "apps", "Deployment");
  if (!isDeployment && !isKind(output, "apps", "StatefulSet")) return [];
  const key = isDeployment ? "strategy" : "updateStrategy";
  const [old, type] = [asMap(earlier.get(["spec", key])), asText(output.get(["spec", key, "type"]))];
  const isDefaulted = !old.rollingUpdate && (!old.type || (isDeployment && old.type === "RollingUpdate"));
  return isDefaulted && type && type !== "RollingUpdate"
    ? [{ field: `spec.${key}.type`, ...keptRollingUpdate(type) }]
    : [];
}

function repeatedKeys(resource: Resource): Finding[] {
  if (!resource.ref.apiVersion.match(/^(?:apps|batch)\//)) return [];
  return containersIn(resource).flatMap(({ name, path }) => {
    const entries = (list: string) => asList(resource.get([...path, list])).map(asMap);
    const keys = {
      env: entries("env").map((variable) => variable.name),
      ports: entries("ports").map(({ containerPort, protocol }) => `${containerPort}/${protocol ?? "TCP"}`),
    };
    return Object.entries(keys).flatMap(([list, all]) =>
      repeatsIn(all).map((key) => repeatedKey({ container: name, list, key })),
    );
  });
}

function lostPorts(earlier: Resource, output: Resource, relations: readonly Finding[]): Finding[] {
  if (!isService(output) || output.get(["spec", "type"]) === "ExternalName") return [];
  const portsOf = (service: Resource) =>
    asList(service.get(["spec", "ports"]))
      .map(asMap)
      .map(({ port, protocol }) => `${port}/${protocol ?? "TCP"}`);
  const isAskedFor = (port: string) =>
    relations.some(
      ({ params }) =>
        equal(child(params, 0), identityParams(earlier.ref)) && port.startsWith(`${getIn(params, [1, "part"])}/`),
    );
  const offered = portsOf(output).sort();
  return portsOf(earlier).flatMap((port) =>
    offered.includes(port) || isAskedFor(port) ? [] : { field: "spec.ports", ...lostPort({ port, offered }) },
  );
}

/** Go's JSON escapes `<`, `>` and `&`, in six bytes each. */
function sizeInAnnotation(resource: Resource): number {
  const json = JSON.stringify(resource.get([]));
  return new TextEncoder().encode(json).length + 5 * (json.match(/[<>&]/g)?.length ?? 0);
}

/** Whoever could apply one such resource of the old release has server-side apply already. */
function outgrown({ before, added, changed }: Outputs): Finding[] {
  const isTooLarge = (resource: Resource) =>
    (isCrd(resource) || isConfigMap(resource)) && sizeInAnnotation(resource) > MAX_ANNOTATION_BYTES;
  const large = [...added, ...changed.map(({ output }) => output)].filter(isTooLarge);
  if (large.length === 0 || before.some(isTooLarge)) return [];
  return large.map(({ ref }) => ({ resource: ref, ...tooLarge(MAX_ANNOTATION_BYTES) }));
}
