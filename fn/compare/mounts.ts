// Follows each mount of a workload to its claim, and finds those that no longer lead to the same files.

import { asList, asMap, asText, equal, getIn, groupBy, groupsBy, stringsIn } from "../core/json.ts";
import { claimTemplatesOf, containersOf, volumesOf, type Workload } from "../k8s/workloads.ts";
import type { Finding } from "./findings.ts";

type Mount = ReturnType<typeof dataMountsOf>[number];

const asFolder = (path: string) => `/${path}/`.replace(/\/+/g, "/");

function dataMountsOf(workload: Workload) {
  const { resource } = workload;
  const volumes = groupBy(volumesOf(workload), ({ name }) => name);
  const templates = claimTemplatesOf(workload);
  const ordinal = resource.get(["spec", "ordinals", "start"]) ?? 0;
  return containersOf(workload).flatMap(({ name: container, path: place }) => {
    const { volumeMounts, volumeDevices, command = [], args = [], env = [] } = asMap(resource.get(place));
    const named = stringsIn([command, args, env])
      .flatMap(([, text]) => text.match(/\/[\w./-]*/g) ?? [])
      .map(asFolder);
    return [...asList(volumeMounts), ...asList(volumeDevices)].map(asMap).map((mount) => {
      const volume = asMap(volumes.get(mount.name)?.[0]);
      const path = asFolder(asText(mount.mountPath ?? mount.devicePath) ?? "");
      // A claim template wins over a volume of its name.
      const isFromTemplate = templates.includes(String(mount.name));
      return {
        container,
        /** Both paths end in a slash. */
        path,
        subPath: asFolder(asText(mount.subPath ?? mount.subPathExpr) ?? ""),
        isWritable: mount.readOnly !== true,
        /** The claim's name; for a claim template, that of the first pod's claim. Absent for any other volume. */
        claim: isFromTemplate
          ? `${mount.name}-${workload.name}-${ordinal}`
          : asText(getIn(volume, ["persistentVolumeClaim", "claimName"])),
        isFromTemplate,
        type: Object.keys(volume).find((key) => key !== "name") ?? "emptyDir",
        /** What follows the path wherever the container's command, arguments or variables name it. */
        uses: named.flatMap((each) => (each.startsWith(path) ? each.slice(path.length) : [])).sort(),
      };
    });
  });
}

/** Whether one container's mounts show the old files at the old path, or at one that the container is now told to use. */
function showsSameFiles(mounts: readonly Mount[], old: Mount): boolean {
  // At a path, a container sees the mount with the longest path above it.
  const [now] = mounts.filter(({ path }) => old.path.startsWith(path)).sort((a, b) => b.path.length - a.path.length);
  if (now && now.claim === old.claim && now.subPath + old.path.slice(now.path.length) === old.subPath) return true;
  return mounts.some(
    ({ claim, subPath, uses }) =>
      claim === old.claim && subPath === old.subPath && uses.length > 0 && equal(uses, old.uses),
  );
}

/** A mount as a finding's parameters, and in words. */
function describeMount(mount: Mount) {
  const [path, subPath, claim = null] = [mount.path.slice(0, -1) || "/", mount.subPath.slice(1, -1), mount.claim];
  const text = `${subPath && `${subPath} in `}${claim ? `the claim ${claim}` : `a volume of type ${mount.type}`} at ${path}`;
  return { params: { path, subPath, claim, type: claim ? "claim" : mount.type }, text };
}

/** For each claim that the earlier pods wrote to, the first mount whose files the later pods do not find. */
export function lostMounts(earlier: Workload, workload: Workload, isReported: (old: Mount) => boolean): Finding[] {
  const had = dataMountsOf(earlier).filter(({ claim, isWritable }) => claim && isWritable);
  if (had.length === 0) return [];
  const [oldNamespace, namespace] = [earlier, workload].map(({ resource }) => resource.ref.namespace);
  const hasMoved = oldNamespace && namespace && oldNamespace !== namespace;
  const has = dataMountsOf(workload).map((mount) =>
    hasMoved && mount.claim ? { ...mount, claim: `${namespace}/${mount.claim}` } : mount,
  );
  const byContainer = groupBy(has, ({ container }) => container);
  const names = new Set(containersOf(workload).map(({ name }) => name));
  // A container whose name is gone may have become any other.
  const successorsOf = ({ container }: Mount) =>
    names.has(container) ? [byContainer.get(container) ?? []] : [...byContainer.values()];
  const kept = had.filter((old) => successorsOf(old).some((mounts) => showsSameFiles(mounts, old)));
  const lost = had.flatMap((old) => {
    if (kept.includes(old)) return [];
    const mounts = successorsOf(old).flat();
    const now = mounts.find(({ path }) => path === old.path) ?? mounts.find(({ claim }) => claim === old.claim);
    // A sidecar may go, or stop mounting the claim, while another container carries on with it.
    const isCarriedOn = kept.some(({ claim }) => claim === old.claim) && !(now && names.has(old.container));
    return isCarriedOn ? [] : { old, now };
  });
  return groupsBy(lost, ({ old }) => old.claim).flatMap(([first]) => {
    if (isReported(first.old)) return [];
    const [old, now] = [describeMount(first.old), first.now && describeMount(first.now)];
    const message = `mounted ${old.text}, and now ${now ? `mounts ${now.text}` : "does not"}, so its pods may start without their data; keep the old volume and mount with edits until the data is moved`;
    const params = { old: old.params, now: now?.params ?? null };
    return { rule: "mount-lost", params, resource: workload.resource.ref, message };
  });
}
