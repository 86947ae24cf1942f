// What a workload's pods may do on their node that an earlier workload's could not.

import { asList, asMap, asText, getIn, groupBy, type JsonMap } from "../core/json.ts";
import { containersOf, type Workload } from "../k8s/workloads.ts";

/** What containerd and Docker give a container that asks for nothing. */
const DEFAULT_CAPABILITIES =
  "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE NET_RAW SETFCAP SETGID SETPCAP SETUID SYS_CHROOT".split(
    " ",
  );

const capabilities = (names: readonly string[]) =>
  names.includes("ALL")
    ? "all capabilities"
    : `the ${names.length > 1 ? "capabilities" : "capability"} ${names.join(", ")}`;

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
  ];
}

function podOf(workload: Workload | undefined): Pod {
  if (!workload) return { spec: {}, containers: [] };
  const { resource, podSpec } = workload;
  return {
    spec: asMap(resource.get(podSpec)),
    containers: containersOf(workload).map(({ path }) => asMap(resource.get(path))),
  };
}

function privilegesOf({ spec }: Pod, container: JsonMap) {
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
  return {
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
  const added = now.added.filter(isGained);
  const undropped = old.dropped.filter((name) =>
    (name === "ALL" ? DEFAULT_CAPABILITIES : [name]).some((each) => isGained(each) && !added.includes(each)),
  );
  return [
    ...gainIf("addedCapabilities", added),
    ...gainIf("undroppedCapabilities", undropped),
    ...root,
    ...gainIf("escalation", now.mayEscalate && !old.mayEscalate),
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
  return [...gainIf("writableHostPaths", written), ...gainIf("readOnlyHostPaths", onlyRead)];
}

function hostPortsGained(old: Pod, now: Pod): PodGain[] {
  // A pod on the host's network has all of its ports.
  if (old.spec.hostNetwork === true || now.spec.hostNetwork === true) return [];
  const portsOf = ({ containers }: Pod) =>
    containers
      .flatMap(({ ports }) => asList(ports).map(asMap))
      .flatMap(({ hostPort, protocol }) => (hostPort ? `${hostPort}/${protocol ?? "TCP"}` : []));
  const had = new Set(portsOf(old));
  const gained = portsOf(now).filter((port) => !had.has(port));
  return gainIf("hostPorts", gained);
}
