// What a workload's pods may do on their node that an earlier workload's could not.
// That includes each control of Pod Security's baseline level.

import { asList, asMap, asText, getIn, groupBy, type JsonMap } from "../../core/json.ts";
import { containersOf, type Workload } from "../../k8s/workloads.ts";

/** What containerd and Docker give a container that asks for nothing. */
const DEFAULT_CAPABILITIES =
  "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE NET_RAW SETFCAP SETGID SETPCAP SETUID SYS_CHROOT".split(
    " ",
  );

const capabilities = (names: readonly string[]) =>
  names.includes("ALL")
    ? "all capabilities"
    : `the ${names.length > 1 ? "capabilities" : "capability"} ${names.join(", ")}`;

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

/** How each rule words its values. */
const PHRASES = {
  privileged: () => "is privileged",
  hostPID: () => "shares the host's processes",
  hostNetwork: () => "shares the host's network",
  hostIPC: () => "shares the host's IPC",
  writableHostPaths: (paths) => `mounts the host's ${paths.join(", ")} for writing`,
  readOnlyHostPaths: (paths) => `mounts the host's ${paths.join(", ")} for reading`,
  addedCapabilities: (names) => `adds ${capabilities(names)}`,
  undroppedCapabilities: (names) => `no longer drops ${capabilities(names)}`,
  root: () => "runs as root",
  mayBeRoot: () => "is no longer kept from running as root",
  escalation: () => "may escalate its privileges",
  hostPorts: (ports) => `takes the host's port${ports.length > 1 ? "s" : ""} ${ports.join(", ")}`,
  unconfined: (settings) => `sets ${settings.join(", ")}`,
  noSeccomp: () => "no longer has a seccomp profile",
  probedHosts: (hosts) => `has the kubelet call ${hosts.join(", ")} in a probe or hook`,
  sysctls: (names) => `sets the unsafe sysctl${names.length > 1 ? "s" : ""} ${names.join(", ")}`,
  hostPathVolumes: (paths) => `has a volume for the host's ${paths.join(", ")}`,
} satisfies Record<string, (values: readonly string[]) => string>;

export type PodGain = { rule: keyof typeof PHRASES; values: string[]; container?: string };

export function describePodGain({ rule, values, container }: PodGain): string {
  return (container === undefined ? "" : `the container ${container} `) + PHRASES[rule](values);
}

/** No gain for `false` or for no values. */
function gainIf(rule: PodGain["rule"], found: boolean | readonly string[]): PodGain[] {
  const values = typeof found === "boolean" ? [] : [...new Set(found)].sort();
  return found === true || values.length > 0 ? [{ rule, values }] : [];
}

interface Pod {
  readonly spec: JsonMap;
  readonly annotations: JsonMap;
  readonly containers: readonly JsonMap[];
}

/** The gravest first. With no earlier workload, the measure is a pod that asks for nothing. */
export function podPrivilegesGained(earlier: Workload | undefined, workload: Workload): PodGain[] {
  const [old, now] = [podOf(earlier), podOf(workload)];
  const names = new Set(now.containers.map(({ name }) => name));
  const byName = groupBy(old.containers, ({ name }) => name);
  const gone = old.containers.filter(({ name }) => !names.has(name));
  const found = now.containers.flatMap((container) => {
    // A container with a new name may be any of those that are gone, or else it is new.
    const candidates = byName.get(container.name) ?? [...gone, {}];
    const [fewest = []] = candidates
      .map((candidate) => containerGains(privilegesOf(old, candidate), privilegesOf(now, container)))
      .sort((a, b) => a.length - b.length);
    return fewest.map((gain) => ({ ...gain, container: String(container.name) }));
  });
  found.sort((a, b) => (describePodGain(a) < describePodGain(b) ? -1 : 1));
  return [
    ...found.filter(({ rule }) => rule === "privileged"),
    ...(["hostPID", "hostNetwork", "hostIPC"] as const).flatMap((field) =>
      gainIf(field, now.spec[field] === true && old.spec[field] !== true),
    ),
    ...hostPathsGained(old, now),
    ...found.filter(({ rule }) => rule !== "privileged"),
    ...hostPortsGained(old, now),
    ...gainIf("sysctls", onlyIn(unsafeSysctlsOf(now), unsafeSysctlsOf(old))),
  ];
}

function onlyIn(values: readonly string[], others: readonly string[]): string[] {
  return values.filter((value) => !others.includes(value));
}

function unsafeSysctlsOf({ spec }: Pod): string[] {
  return asList(getIn(spec, ["securityContext", "sysctls"]))
    .map((sysctl) => String(asMap(sysctl).name).replaceAll("/", "."))
    .filter((name) => !SAFE_SYSCTL.test(name));
}

function podOf(workload: Workload | undefined): Pod {
  if (!workload) return { spec: {}, annotations: {}, containers: [] };
  const { resource, podSpec, podMetadata } = workload;
  return {
    annotations: asMap(resource.get([...podMetadata, "annotations"])),
    spec: asMap(resource.get(podSpec)),
    containers: containersOf(workload).map(({ path }) => asMap(resource.get(path))),
  };
}

function privilegesOf({ spec, annotations }: Pod, container: JsonMap) {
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
  // A pod on the host's network can call whatever the kubelet can.
  const handlers = spec.hostNetwork
    ? []
    : [livenessProbe, readinessProbe, startupProbe, ...Object.values(asMap(lifecycle))];
  return {
    unconfined,
    seccomp: asText(setting("seccompProfile", "type")),
    probedHosts: handlers.flatMap(
      (handler) => asText(getIn(handler, ["httpGet", "host"]) ?? getIn(handler, ["tcpSocket", "host"])) || [],
    ),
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

function containerGains(old: Privileges, now: Privileges): PodGain[] {
  const root = gainIf(now.isRoot ? "root" : "mayBeRoot", now.mayBeRoot && !old.mayBeRoot);
  if (now.isPrivileged) return [...gainIf("privileged", !old.isPrivileged), ...root];
  const isGained = (name: string) => now.has(name) && !old.has(name);
  // Of the runtime's own capabilities, the baseline level forbids a pod to ask for this one.
  const asksForRaw = (name: string) => name === "NET_RAW" && !old.added.includes(name) && !old.isPrivileged;
  const added = now.added.filter((name) => isGained(name) || asksForRaw(name));
  const undropped = old.dropped.filter((name) =>
    (name === "ALL" ? DEFAULT_CAPABILITIES : [name]).some((each) => isGained(each) && !added.includes(each)),
  );
  return [
    ...gainIf("addedCapabilities", added),
    ...gainIf("undroppedCapabilities", undropped),
    ...root,
    ...gainIf("escalation", now.mayEscalate && !old.mayEscalate),
    ...gainIf("unconfined", old.isPrivileged ? [] : onlyIn(now.unconfined, old.unconfined)),
    ...gainIf("noSeccomp", !now.seccomp && !old.isPrivileged && (old.seccomp ?? "Unconfined") !== "Unconfined"),
    ...gainIf("probedHosts", onlyIn(now.probedHosts, old.probedHosts)),
  ];
}

/** The host's paths that some container mounts, each with a slash at its end. */
function hostMounts({ spec, containers }: Pod): { path: string; isWritable: boolean }[] {
  const volumes = new Map(
    asList(spec.volumes).map((volume) => [asMap(volume).name, asText(getIn(volume, ["hostPath", "path"]))]),
  );
  return containers
    .flatMap(({ volumeMounts }) => asList(volumeMounts).map(asMap))
    .flatMap(({ name, subPath, readOnly }) => {
      const root = volumes.get(name);
      return root
        ? { path: `${root}/${asText(subPath) ?? ""}/`.replace(/\/+/g, "/"), isWritable: readOnly !== true }
        : [];
    });
}

function hostPathsGained(old: Pod, now: Pod): PodGain[] {
  const [had, has] = [hostMounts(old), hostMounts(now)];
  const gained = has.filter(
    ({ path, isWritable }) => !had.some((mount) => path.startsWith(mount.path) && (mount.isWritable || !isWritable)),
  );
  const pathsOf = (writable: boolean) =>
    gained.flatMap(({ path, isWritable }) => (isWritable === writable ? path.slice(0, -1) || "/" : []));
  const written = pathsOf(true);
  const onlyRead = pathsOf(false).filter((path) => !written.includes(path));
  // The baseline level forbids such a volume even if nothing mounts it.
  const volumesOf = ({ spec }: Pod) =>
    asList(spec.volumes).flatMap((volume) => asText(getIn(volume, ["hostPath", "path"])) ?? []);
  const unmounted = has.length === 0 && volumesOf(old).length === 0 ? volumesOf(now) : [];
  return [
    ...gainIf("writableHostPaths", written),
    ...gainIf("readOnlyHostPaths", onlyRead),
    ...gainIf("hostPathVolumes", unmounted),
  ];
}

function hostPortsGained(old: Pod, now: Pod): PodGain[] {
  // A pod on the host's network has all of its ports.
  if (old.spec.hostNetwork === true || now.spec.hostNetwork === true) return [];
  const portsOf = ({ containers }: Pod) =>
    containers
      .flatMap(({ ports }) => asList(ports).map(asMap))
      .flatMap(({ hostPort, protocol }) => (hostPort ? `${hostPort}/${protocol ?? "TCP"}` : []));
  return gainIf("hostPorts", onlyIn(portsOf(now), portsOf(old)));
}
