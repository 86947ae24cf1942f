// Reasons to skip a `podDefaults` value, beyond the API server's rules: the pod says the same thing by another field,
// or the server would accept the pod and it still would not run.

import { asList, asMap, child, getIn, isEmpty, type Json, type JsonMap, type Path } from "../../core/json.ts";
import { variablesFrom } from "../../engine/config-maps.ts";
import type { Context } from "../../engine/context.ts";
import { nodeRequirementsOf } from "../../k8s/merge/scheduling.ts";
import { isSchema } from "../../k8s/types/schema-type.ts";
import { podMapOf } from "../../k8s/workloads.ts";
import type { PodUpdate } from "./pod-spec.ts";

/** One value of an update. An entry of a keyed list is a list of that entry alone. */
export interface Default extends PodUpdate {
  /** The keys from the container or the pod's spec down to the value. */
  readonly keys: readonly string[];
}

/** The fields of a pod that it should not have side by side, since one is the other's older spelling or follows from it. */
const RELATED_FIELDS: Readonly<Record<string, readonly string[]>> = {
  serviceAccountName: ["serviceAccount"],
  serviceAccount: ["serviceAccountName"],
  priorityClassName: ["priority"],
  priority: ["priorityClassName"],
  preemptionPolicy: ["priorityClassName"],
};

const PROFILE_ANNOTATION_PREFIXES: Readonly<Record<string, string>> = {
  seccompProfile: "container.seccomp.security.alpha.kubernetes.io/",
  appArmorProfile: "container.apparmor.security.beta.kubernetes.io/",
};

const OS_LABEL = "kubernetes.io/os";
const LINUX_POD_FIELDS = ["hostPID", "hostIPC", "hostUsers", "shareProcessNamespace", "resources"];
const PORTABLE_SECURITY_FIELDS = ["runAsNonRoot", "windowsOptions"];

function isSet(value: Json | undefined): boolean {
  return !isEmpty(value) && value !== "";
}

/** The containers that a default at `owner` takes effect in. */
function containersAt(spec: JsonMap, owner: Path): readonly Json[] {
  return owner.length > 0 ? [asMap(getIn(spec, owner))] : [...asList(spec.containers), ...asList(spec.initContainers)];
}

/** Whether a custom resource lacks the field only because it takes it from its CRD's default, or from further up. */
export function isInherited({ bundle, journal }: Context, { workload, container, owner, key }: Default): boolean {
  const { resource, podSpec, room } = workload;
  const holder = [...podSpec, ...owner];
  if (!room || !isEmpty(resource.get([...holder, key]))) return false;
  const type = bundle.typeAt(resource, [...holder, key]);
  if (isSchema(type) && !isEmpty(type.keyword("default"))) return true;
  const isComplete = owner.length > 0 && resource.get([...holder, "image"]) !== undefined;
  if (!container || isComplete || !/^(?:resources|env|volumeMounts)$/.test(key)) return false;
  const upstream = journal.original(resource) ?? resource;
  return holder.some((_, depth) => depth > 0 && !isEmpty(upstream.get([...holder.slice(0, depth), key])));
}

/** Whether the pod already settles, by another field, what the default would. */
export function isSetElsewhere(context: Context, spec: JsonMap, given: Default): boolean {
  const [field = "", key = ""] = given.keys;
  if (field === "securityContext") return hasSecuritySetting(spec, given);
  if (field === "resources") return hasResource(spec, given);
  if (field === "env") return hasVariable(context, spec, given);
  if (field === "nodeSelector") return constrainsNodeLabel(spec, key);
  if (field === "os") return constrainsNodeLabel(spec, OS_LABEL) && systemOf(spec) !== given.value;
  return (RELATED_FIELDS[field] ?? []).some((other) => isSet(spec[other]));
}

function hasSecuritySetting(spec: JsonMap, { workload, owner, keys, value }: Default): boolean {
  const [, setting = "", list] = keys;
  // A container's setting would beat the pod's.
  if (owner.length > 0 && isSet(getIn(spec, keys))) return true;
  const containers = containersAt(spec, owner);
  if (setting === "capabilities") {
    const own = getIn(containers[0], ["securityContext", "capabilities", list === "add" ? "drop" : "add"]);
    return asList(own).some((name) => name === "ALL" || asList(value).includes(name));
  }
  const path = podMapOf(workload, "annotations");
  const annotations = asMap(path && workload.resource.get(path));
  if (setting === "seccompProfile" && isSet(annotations["seccomp.security.alpha.kubernetes.io/pod"])) return true;
  const prefix = PROFILE_ANNOTATION_PREFIXES[setting];
  return prefix !== undefined && containers.some((container) => isSet(annotations[prefix + child(container, "name")]));
}

/** A limit with no request is the request too. The pod's amounts and its containers' bound each other. */
function hasResource(spec: JsonMap, { owner, keys: [, bound, name = ""] }: Default): boolean {
  const states = (holder: Json | undefined, key: string) => isSet(getIn(holder, ["resources", key, name]));
  if (bound === "requests" && states(getIn(spec, owner), "limits")) return true;
  const others = owner.length > 0 ? [spec] : containersAt(spec, owner);
  return others.some((holder) => states(holder, "requests") || states(holder, "limits"));
}

/** `env` beats `envFrom`, and programs read the proxy variables in either case. */
function hasVariable(context: Context, spec: JsonMap, { workload, owner, value }: Default): boolean {
  const { env, envFrom } = asMap(getIn(spec, owner));
  const fold = (name: Json | undefined) =>
    String(name).replace(/^(?:https?|all|no)_proxy$/, (all) => all.toUpperCase());
  const sourced = asList(envFrom).flatMap((source) => [...variablesFrom(context, workload.resource, source).keys()]);
  const names = [...asList(env).map((variable) => child(variable, "name")), ...sourced];
  return names.map(fold).includes(fold(getIn(value, [0, "name"])));
}

/** A well-known label of nodes under its present name. */
function presentLabel(key: Json | undefined): string {
  return String(key)
    .replace(/^failure-domain\.beta\./, "topology.")
    .replace(/^beta\.(?=kubernetes\.io\/instance-type$)/, "node.")
    .replace(/^beta\.(?=kubernetes\.io\/)/, "");
}

/** What the pod's node selector and its required affinity ask of one label of nodes. */
function nodeRequirements(spec: JsonMap, label: string): JsonMap[] {
  const { selected, terms } = nodeRequirementsOf(spec);
  return [...selected, ...terms.flat()].filter(({ key }) => presentLabel(key) === presentLabel(label));
}

function constrainsNodeLabel(spec: JsonMap, label: string): boolean {
  return nodeRequirements(spec, label).length > 0 || (presentLabel(label) === OS_LABEL && isSet(spec.os));
}

/** The one operating system that the pod is for, if it says. */
function systemOf(spec: JsonMap): Json | undefined {
  const required = nodeRequirements(spec, OS_LABEL).filter(({ operator }) => operator === "In");
  const allowed = required.flatMap(({ values }) => asList(values));
  return getIn(spec, ["os", "name"]) ?? (new Set(allowed).size === 1 ? allowed[0] : undefined);
}

/** Why the pod would not run with this default, if it would not. `spec` has all the defaults in it. */
export function whyPodWouldFail(spec: JsonMap, given: Default): string | undefined {
  const [field = "", setting = ""] = given.keys;
  const isForLinux =
    field === "securityContext"
      ? !PORTABLE_SECURITY_FIELDS.includes(setting)
      : given.owner.length === 0 && LINUX_POD_FIELDS.includes(field);
  if (isForLinux && systemOf(spec) === "windows") return "the pod runs on Windows";
  if (field !== "securityContext") return undefined;
  if (setting === "windowsOptions" && systemOf(spec) === "linux") return "the pod runs on Linux";
  for (const container of containersAt(spec, given.owner)) {
    const conflict = securityConflict({ ...asMap(spec.securityContext), ...securityOf(container) }, given);
    if (conflict) return `container ${child(container, "name")} ${conflict}`;
  }
  return undefined;
}

/** A null leaves the pod's setting in force. */
function securityOf(container: Json): JsonMap {
  const settings = Object.entries(asMap(child(container, "securityContext")));
  return Object.fromEntries(settings.filter(([, value]) => value !== null));
}

/** What, among the settings in force in a container, rules the default out. */
function securityConflict(settings: JsonMap, { keys, value }: Default): string | undefined {
  const setting = keys.slice(1).join(".");
  const { hostProcess, runAsUserName } = asMap(settings.windowsOptions);
  const isPrivileged = settings.privileged === true || hostProcess === true;
  // Root loses its power over other users' files with its capabilities, and that power is mostly why it is root.
  const rulesOutRoot =
    (setting === "runAsNonRoot" && value === true) ||
    (setting === "capabilities.drop" && asList(value).includes("ALL"));
  if (rulesOutRoot && (settings.runAsUser === 0 || runAsUserName === "ContainerAdministrator")) return "runs as root";
  if (rulesOutRoot && isPrivileged) return "is privileged";
  if (setting === "runAsUser" && value === 0 && settings.runAsUser === 0 && settings.runAsNonRoot === true)
    return "must not run as root";
  if (setting !== "allowPrivilegeEscalation" || value !== false) return undefined;
  if (isPrivileged) return "is privileged";
  const added = asList(child(settings.capabilities, "add"));
  return added.some((name) => /^(?:CAP_)?SYS_ADMIN$/.test(String(name))) ? "has CAP_SYS_ADMIN" : undefined;
}
