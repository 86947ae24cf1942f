// What a workload's pods may do on their node that an earlier workload's could not.

import { asList, asMap, asText, getIn, groupBy, type JsonMap } from "../core/json.ts";
import { containersOf, type Workload } from "../k8s/workloads.ts";

/** What containerd and Docker give a container that asks for nothing. */
const DEFAULT_CAPABILITIES =
  "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE NET_RAW SETFCAP SETGID SETPCAP SETUID SYS_CHROOT".split(
    " ",
  );
const HOST_NAMESPACES = { hostPID: "processes", hostNetwork: "network", hostIPC: "IPC" };

interface Pod {
  readonly spec: JsonMap;
  readonly containers: readonly JsonMap[];
}

/** Phrases, from the gravest. With no earlier workload, the measure is a pod that asks for nothing. */
export function podPrivilegesGained(earlier: Workload | undefined, workload: Workload): string[] {
  const [old, now] = [podOf(earlier), podOf(workload)];
  const names = new Set(now.containers.map(({ name }) => name));
  const byName = groupBy(old.containers, ({ name }) => name);
  const gone = old.containers.filter(({ name }) => !names.has(name));
  const found = now.containers.flatMap((container) => {
    // A container with a new name may be any of those that are gone, or else it is new.
    const candidates = byName.get(container.name) ?? [...gone, {}];
    const [fewest = []] = candidates
      .map((candidate) => containerGains(powersOf(old, candidate), powersOf(now, container)))
      .sort((a, b) => a.length - b.length);
    return fewest.map((gain) => ({ gain, name: String(container.name) }));
  });
  const ofContainers = (isWanted: (gain: string) => boolean) =>
    found.flatMap(({ gain, name }) => (isWanted(gain) ? `the container ${name} ${gain}` : [])).sort();
  return [
    ...ofContainers((gain) => gain === PRIVILEGED),
    ...Object.entries(HOST_NAMESPACES).flatMap(([field, noun]) =>
      now.spec[field] === true && old.spec[field] !== true ? `shares the host's ${noun}` : [],
    ),
    ...hostPathsGained(old, now),
    ...ofContainers((gain) => gain !== PRIVILEGED),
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

const PRIVILEGED = "is privileged";

function powersOf({ spec }: Pod, container: JsonMap) {
  const setting = (...path: string[]) => getIn(container.securityContext, path) ?? getIn(spec.securityContext, path);
  const capabilities = (list: string) =>
    asList(setting("capabilities", list)).map((name) => String(name).toUpperCase().replace(/^CAP_/, ""));
  const [added, dropped] = [capabilities("add"), capabilities("drop")];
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

type Powers = ReturnType<typeof powersOf>;

function containerGains(old: Powers, now: Powers): string[] {
  const root =
    now.mayBeRoot && !old.mayBeRoot ? [now.isRoot ? "runs as root" : "is no longer kept from running as root"] : [];
  if (now.isPrivileged) return old.isPrivileged ? root : [PRIVILEGED, ...root];
  const isGained = (name: string) => now.has(name) && !old.has(name);
  const added = [...new Set(now.added)].filter(isGained).sort();
  const undropped = [...new Set(old.dropped)]
    .filter((name) =>
      (name === "ALL" ? DEFAULT_CAPABILITIES : [name]).some((each) => isGained(each) && !added.includes(each)),
    )
    .sort();
  const capabilities = (names: readonly string[]) =>
    names.includes("ALL")
      ? "all capabilities"
      : `the ${names.length > 1 ? "capabilities" : "capability"} ${names.join(", ")}`;
  return [
    ...(added.length > 0 ? [`adds ${capabilities(added)}`] : []),
    ...(undropped.length > 0 ? [`no longer drops ${capabilities(undropped)}`] : []),
    ...root,
    ...(now.mayEscalate && !old.mayEscalate ? ["may escalate its privileges"] : []),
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

function hostPathsGained(old: Pod, now: Pod): string[] {
  const [had, has] = [hostMounts(old), hostMounts(now)];
  const gained = has.filter(
    ({ path, isWritable }) => !had.some((mount) => path.startsWith(mount.path) && (mount.isWritable || !isWritable)),
  );
  const pathsOf = (writable: boolean) =>
    new Set(gained.flatMap(({ path, isWritable }) => (isWritable === writable ? path.slice(0, -1) || "/" : [])));
  const [written, read] = [pathsOf(true), pathsOf(false)];
  const onlyRead = [...read].filter((path) => !written.has(path));
  return [
    ...(written.size > 0 ? [`mounts the host's ${[...written].sort().join(", ")} for writing`] : []),
    ...(onlyRead.length > 0 ? [`mounts the host's ${onlyRead.sort().join(", ")} for reading`] : []),
  ];
}

function hostPortsGained(old: Pod, now: Pod): string[] {
  // A pod on the host's network has all of its ports.
  if (old.spec.hostNetwork === true || now.spec.hostNetwork === true) return [];
  const portsOf = ({ containers }: Pod) =>
    containers
      .flatMap(({ ports }) => asList(ports).map(asMap))
      .flatMap(({ hostPort, protocol }) => (hostPort ? `${hostPort}/${protocol ?? "TCP"}` : []));
  const had = new Set(portsOf(old));
  const gained = [...new Set(portsOf(now))].filter((port) => !had.has(port)).sort();
  return gained.length > 0 ? [`takes the host's port${gained.length > 1 ? "s" : ""} ${gained.join(", ")}`] : [];
}
