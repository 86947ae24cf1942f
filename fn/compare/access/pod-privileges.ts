// What a workload's pods may do on their node that an earlier workload's could not.
// That includes each control of Pod Security's baseline level.

import { asList, asMap, asText, child, getIn, groupBy, type Json, type JsonMap, sortedBy } from "../../core/json.ts";
import { containersOf, mountsOf, volumesOf, type Workload } from "../../k8s/workloads.ts";
import { portsOf } from "../ports.ts";
import { onlyIn, type Privilege, privilegeIf } from "./privilege.ts";

/** What containerd and Docker give a container that asks for nothing. */
const DEFAULT_CAPABILITIES = [
  ...["AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE", "NET_RAW"],
  ...["SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"],
];

/** What the baseline level allows of the settings that confine a container. Each may also be left out. */
const BASELINE: Readonly<Record<string, RegExp>> = {
  "seccompProfile.type": /^(?:RuntimeDefault|Localhost)$/,
  "appArmorProfile.type": /^(?:RuntimeDefault|Localhost)$/,
  "seLinuxOptions.type": /^container(?:_init|_kvm|_engine)?_t$/,
  "seLinuxOptions.user": /^$/,
  "seLinuxOptions.role": /^$/,
  procMount: /^Default$/,
};
const APP_ARMOR_ANNOTATION = "container.apparmor.security.beta.kubernetes.io/";
const SAFE_SYSCTL =
  /^(?:kernel\.shm_rmid_forced|net\.ipv4\.(?:ip_local_(?:port_range|reserved_ports)|ip_unprivileged_port_start|ping_group_range|tcp_(?:syncookies|fin_timeout|keepalive_(?:time|intvl|probes)|[rw]mem)))$/;

/** The gravest first. With no earlier workload, the measure is a pod that asks for nothing. */
export function podPrivilegesGained(earlier: Workload | undefined, workload: Workload): Privilege[] {
  const [old, now] = [podOf(earlier), podOf(workload)];
  const names = new Set(now.containers.map(({ name }) => name));
  const byName = groupBy(old.containers, ({ name }) => name);
  const gone = old.containers.filter(({ name }) => !names.has(name));
  const found = now.containers.flatMap((container) => {
    // A container with a new name may be any of those that are gone, or else it is new.
    const candidates = byName.get(container.name) ?? [...gone, {}];
    const gains = candidates.map((other) => containerGains(privilegesOf(old, other), privilegesOf(now, container)));
    const [fewest = []] = sortedBy(gains, ({ length }) => length);
    const name = String(container.name);
    return fewest.map((gain) => ({ ...gain, container: name, text: `the container ${name} ${gain.text}` }));
  });
  found.sort((a, b) => (a.text < b.text ? -1 : 1));
  const startsToShare = (field: string, what: string) =>
    privilegeIf(field, now.spec[field] === true && old.spec[field] !== true, `shares the host's ${what}`);
  // A pod on the host's network has all of its ports.
  const hasAllPorts = old.spec.hostNetwork === true || now.spec.hostNetwork === true;
  return [
    ...found.filter(({ rule }) => rule === "privileged"),
    ...startsToShare("hostPID", "processes"),
    ...startsToShare("hostNetwork", "network"),
    ...startsToShare("hostIPC", "IPC"),
    ...hostPathsGained(earlier, workload),
    ...found.filter(({ rule }) => rule !== "privileged"),
    ...privilegeIf("hostPorts", !hasAllPorts && onlyIn(now.hostPorts, old.hostPorts), "takes the host's port(s) {}"),
    ...privilegeIf("sysctls", onlyIn(now.unsafeSysctls, old.unsafeSysctls), "sets the unsafe sysctl(s) {}"),
  ];
}

function podOf(workload: Workload | undefined) {
  const spec = asMap(workload?.resource.get(workload.podSpec));
  const containers = workload ? containersOf(workload).map(({ path }) => asMap(workload.resource.get(path))) : [];
  const ports = containers.flatMap((container) => asList(container.ports).filter((port) => asMap(port).hostPort));
  const sysctls = asList(getIn(spec, ["securityContext", "sysctls"])).map((sysctl) => String(asMap(sysctl).name));
  return {
    spec,
    containers,
    annotations: asMap(workload?.resource.get([...workload.podMetadata, "annotations"])),
    hostPorts: portsOf(ports, "hostPort"),
    unsafeSysctls: sysctls.map((name) => name.replaceAll("/", ".")).filter((name) => !SAFE_SYSCTL.test(name)),
  };
}

function privilegesOf({ spec, annotations }: ReturnType<typeof podOf>, container: JsonMap) {
  const setting = (...path: string[]) => getIn(container.securityContext, path) ?? getIn(spec.securityContext, path);
  const [added = [], dropped = []] = ["add", "drop"].map((list) =>
    asList(setting("capabilities", list)).map((name) => String(name).toUpperCase().replace(/^CAP_/, "")),
  );
  const isPrivileged = setting("privileged") === true || setting("windowsOptions", "hostProcess") === true;
  // The runtime adds ALL, drops ALL, adds the named ones and drops the named ones, in that order.
  const keepsAtFirst = (name: string) =>
    !dropped.includes("ALL") && (added.includes("ALL") || DEFAULT_CAPABILITIES.includes(name));
  const has = (name: string) =>
    isPrivileged || (!dropped.includes(name) && (added.includes(name) || keepsAtFirst(name)));
  const user = setting("runAsUser");
  const unconfined = Object.entries(BASELINE).flatMap(([field, allowed]) => {
    const value = asText(setting(...field.split(".")));
    return value && !allowed.test(value) ? `${field} to ${value}` : [];
  });
  if (annotations[APP_ARMOR_ANNOTATION + container.name] === "unconfined")
    unconfined.push("appArmorProfile.type to Unconfined");
  const { livenessProbe, readinessProbe, startupProbe, lifecycle } = container;
  const handlers = [livenessProbe, readinessProbe, startupProbe, ...Object.values(asMap(lifecycle))];
  const hostOf = (handler?: Json) => getIn(handler, ["httpGet", "host"]) ?? getIn(handler, ["tcpSocket", "host"]);
  return {
    unconfined,
    seccomp: asText(setting("seccompProfile", "type")),
    // A pod on the host's network can call whatever the kubelet can.
    probedHosts: spec.hostNetwork ? [] : handlers.flatMap((handler) => asText(hostOf(handler)) || []),
    isPrivileged,
    added,
    dropped,
    has,
    mayEscalate: setting("allowPrivilegeEscalation") !== false || isPrivileged,
    mayBeRoot: setting("runAsNonRoot") !== true && (user ?? 0) === 0,
    isRoot: user === 0,
  };
}

type Privileges = ReturnType<typeof privilegesOf>;

function containerGains(old: Privileges, now: Privileges): Privilege[] {
  const mayNowBeRoot = now.mayBeRoot && !old.mayBeRoot;
  const root = now.isRoot
    ? privilegeIf("root", mayNowBeRoot, "runs as root")
    : privilegeIf("mayBeRoot", mayNowBeRoot, "is no longer kept from running as root");
  if (now.isPrivileged) return [...privilegeIf("privileged", !old.isPrivileged, "is privileged"), ...root];
  const isGained = (name: string) => now.has(name) && !old.has(name);
  // Of the runtime's own capabilities, the baseline level forbids a pod to ask for this one.
  const asksForRaw = (name: string) => name === "NET_RAW" && !old.added.includes(name) && !old.isPrivileged;
  const added = now.added.filter((name) => isGained(name) || asksForRaw(name));
  const undropped = old.dropped.filter((name) =>
    (name === "ALL" ? DEFAULT_CAPABILITIES : [name]).some((each) => isGained(each) && !added.includes(each)),
  );
  const capabilities = (names: readonly string[]) =>
    names.includes("ALL") ? "all capabilities" : `the ${new Set(names).size > 1 ? "capabilities" : "capability"} {}`;
  const hadSeccomp = !old.isPrivileged && (old.seccomp ?? "Unconfined") !== "Unconfined";
  const probedHosts = onlyIn(now.probedHosts, old.probedHosts);
  return [
    ...privilegeIf("addedCapabilities", added, `adds ${capabilities(added)}`),
    ...privilegeIf("undroppedCapabilities", undropped, `no longer drops ${capabilities(undropped)}`),
    ...root,
    ...privilegeIf("escalation", now.mayEscalate && !old.mayEscalate, "may escalate its privileges"),
    ...privilegeIf("unconfined", !old.isPrivileged && onlyIn(now.unconfined, old.unconfined), "sets {}"),
    ...privilegeIf("noSeccomp", hadSeccomp && !now.seccomp, "no longer has a seccomp profile"),
    ...privilegeIf("probedHosts", probedHosts, "has the kubelet call {} in a probe or hook"),
  ];
}

/** The host's paths that a pod has volumes for, and those that some container mounts, each with a slash at its end. */
function hostPathsOf(workload: Workload) {
  const byVolume = new Map(volumesOf(workload).map(({ name, hostPath }) => [name, asText(child(hostPath, "path"))]));
  const mounts = mountsOf(workload).flatMap(({ mount: { name, subPath, readOnly } }) => {
    const path = `${byVolume.get(name)}/${asText(subPath) ?? ""}/`.replace(/\/+/g, "/");
    return byVolume.get(name) ? { path, isWritable: readOnly !== true } : [];
  });
  return { volumes: [...byVolume.values()].filter((path) => path !== undefined), mounts };
}

function hostPathsGained(earlier: Workload | undefined, workload: Workload): Privilege[] {
  const [old, now] = [earlier && hostPathsOf(earlier), hostPathsOf(workload)];
  const gained = now.mounts.filter(
    ({ path, isWritable }) => !old?.mounts.some((had) => path.startsWith(had.path) && (had.isWritable || !isWritable)),
  );
  const pathsOf = (writable: boolean) =>
    gained.flatMap(({ path, isWritable }) => (isWritable === writable ? path.slice(0, -1) || "/" : []));
  // The baseline level forbids such a volume even if nothing mounts it.
  const unmounted = now.mounts.length === 0 && !old?.volumes.length && now.volumes;
  return [
    ...privilegeIf("writableHostPaths", pathsOf(true), "mounts the host's {} for writing"),
    ...privilegeIf("readOnlyHostPaths", onlyIn(pathsOf(false), pathsOf(true)), "mounts the host's {} for reading"),
    ...privilegeIf("hostPathVolumes", unmounted, "has a volume for the host's {}"),
  ];
}
