// Follows each mount of a workload to its claim, and finds those that no longer lead to the same files.

import { asList, asMap, asText, child, equal, getIn, groupBy, stringsIn } from "../core/json.ts";
import { containersOf, type Workload } from "../k8s/workloads.ts";

interface Mount {
  readonly container: string;
  /** Both paths end in a slash. */
  readonly path: string;
  readonly subPath: string;
  readonly isWritable: boolean;
  /** The claim's name; for a claim template, that of the first pod's claim. Absent for any other volume. */
  readonly claim?: string;
  readonly isFromTemplate: boolean;
  /** The volume's type, such as `emptyDir`. */
  readonly type: string;
  /** What follows the path wherever the container's command, arguments or variables name it. */
  readonly uses: readonly string[];
}

/** A mount as a finding's parameters. */
export type Place = { path: string; subPath: string; claim: string | null; type: string };

export interface LostMount {
  readonly isFromTemplate: boolean;
  readonly old: Place;
  /** What is now at the old path, or else where the claim is now. */
  readonly now: Place | null;
}

const asFolder = (path: string) => `/${path}/`.replace(/\/+/g, "/");

export function claimTemplatesOf({ resource }: Pick<Workload, "resource">): string[] {
  const templates = asList(resource.get(["spec", "volumeClaimTemplates"]));
  return templates.map((template) => asText(getIn(template, ["metadata", "name"])) ?? "");
}

function mountsOf(workload: Workload): Mount[] {
  const { resource, podSpec } = workload;
  const volumes = groupBy(asList(resource.get([...podSpec, "volumes"])), (volume) => child(volume, "name"));
  const templates = claimTemplatesOf(workload);
  const ordinal = resource.get(["spec", "ordinals", "start"]) ?? 0;
  return containersOf(workload).flatMap(({ name: container, path: place }) => {
    const { volumeMounts, volumeDevices, command = [], args = [], env = [] } = asMap(resource.get(place));
    const texts = Array.from(stringsIn([command, args, env]), ([, text]) => text);
    return [...asList(volumeMounts), ...asList(volumeDevices)].map(asMap).map((mount) => {
      const volume = asMap(volumes.get(mount.name)?.[0]);
      const path = asFolder(asText(mount.mountPath ?? mount.devicePath) ?? "");
      // A claim template wins over a volume of its name.
      const isFromTemplate = templates.includes(String(mount.name));
      return {
        container,
        path,
        subPath: asFolder(asText(mount.subPath ?? mount.subPathExpr) ?? ""),
        isWritable: mount.readOnly !== true,
        claim: isFromTemplate
          ? `${mount.name}-${workload.name}-${ordinal}`
          : asText(getIn(volume, ["persistentVolumeClaim", "claimName"])),
        isFromTemplate,
        type: Object.keys(volume).find((key) => key !== "name") ?? "emptyDir",
        uses: texts.flatMap((text) => usesOf(path, text)).sort(),
      };
    });
  });
}

function usesOf(path: string, text: string): string[] {
  const named = text.match(/\/[\w./-]*/g)?.map(asFolder) ?? [];
  return named.flatMap((each) => (each.startsWith(path) ? each.slice(path.length) : []));
}

/** The mount that a container sees at a path: the one with the longest path above it. */
function mountAt(mounts: readonly Mount[], path: string): Mount | undefined {
  return mounts.filter((mount) => path.startsWith(mount.path)).sort((a, b) => b.path.length - a.path.length)[0];
}

/** Whether one container's mounts show the old files at the old path, or at one that the container is now told to use. */
function showsSameFiles(mounts: readonly Mount[], old: Mount): boolean {
  const now = mountAt(mounts, old.path);
  if (now && now.claim === old.claim && now.subPath + old.path.slice(now.path.length) === old.subPath) return true;
  return mounts.some(
    ({ claim, subPath, uses }) =>
      claim === old.claim && subPath === old.subPath && uses.length > 0 && equal(uses, old.uses),
  );
}

function placeOf({ path, subPath, claim, type }: Mount): Place {
  return {
    path: path.slice(0, -1) || "/",
    subPath: subPath.slice(1, -1),
    claim: claim ?? null,
    type: claim ? "claim" : type,
  };
}

/** For each claim that the earlier pods wrote to, the first mount whose files the later pods do not find. */
export function lostMounts(earlier: Workload, workload: Workload): LostMount[] {
  const had = mountsOf(earlier).filter(({ claim, isWritable }) => claim && isWritable);
  if (had.length === 0) return [];
  const [oldNamespace, namespace] = [earlier, workload].map(({ resource }) => resource.ref.namespace);
  const hasMoved = oldNamespace && namespace && oldNamespace !== namespace;
  const has = mountsOf(workload).map((mount) =>
    hasMoved && mount.claim ? { ...mount, claim: `${namespace}/${mount.claim}` } : mount,
  );
  const byContainer = groupBy(has, ({ container }) => container);
  const names = new Set(containersOf(workload).map(({ name }) => name));
  // A container whose name is gone may have become any other.
  const heirsOf = ({ container }: Mount) =>
    names.has(container) ? [byContainer.get(container) ?? []] : [...byContainer.values()];
  const kept = had.filter((old) => heirsOf(old).some((mounts) => showsSameFiles(mounts, old)));
  const lost = had.flatMap((old) => {
    if (kept.includes(old)) return [];
    const mounts = heirsOf(old).flat();
    const now = mounts.find(({ path }) => path === old.path) ?? mounts.find(({ claim }) => claim === old.claim);
    // A sidecar may go, or stop mounting the claim, while another container carries on with it.
    const isCarriedOn = kept.some(({ claim }) => claim === old.claim) && !(now && names.has(old.container));
    return isCarriedOn ? [] : { isFromTemplate: old.isFromTemplate, old: placeOf(old), now: now ? placeOf(now) : null };
  });
  return [...groupBy(lost, ({ old }) => old.claim).values()].flatMap(([first]) => first ?? []);
}
