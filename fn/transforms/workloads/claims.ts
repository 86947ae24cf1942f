// Keeps an entry from cutting a pod off from its data where its author may not know of the claim.

import { asList, asMap, child, type Path } from "../../core/json.ts";
import type { Context } from "../../engine/context.ts";
import { claimTemplatesOf, containersOf, type Workload } from "../../k8s/workloads.ts";

/** The volumes and mounts that lead to a claim, each under a key that stays for as long as it leads to the same data. */
function claimUses(workload: Workload): Map<string, { description: string; path: Path }> {
  const { resource, podSpec } = workload;
  const uses = new Map<string, { description: string; path: Path }>();
  const claims: unknown[] = claimTemplatesOf(workload);
  const volumes = [...podSpec, "volumes"];
  for (const { name, persistentVolumeClaim: claim } of asList(resource.get(volumes)).map(asMap)) {
    if (!claim) continue;
    claims.push(name);
    uses.set(JSON.stringify([name, child(claim, "claimName")]), { description: `the volume ${name}`, path: volumes });
  }
  for (const container of claims.length > 0 ? containersOf(workload) : []) {
    const path = [...container.path, "volumeMounts"];
    for (const { name, mountPath, subPath, subPathExpr } of asList(resource.get(path)).map(asMap)) {
      const key = JSON.stringify([container.name, name, mountPath, subPath, subPathExpr]);
      if (claims.includes(name)) uses.set(key, { description: `the mount at ${mountPath}`, path });
    }
  }
  return uses;
}

/** Runs `write`, and stops if it has replaced a claim's volume or mount. */
export function guardClaims(context: Context, workloads: readonly Workload[], fix: string, write: () => void): void {
  const before = workloads.map((workload) => ({ workload, uses: claimUses(workload) }));
  write();
  for (const { workload, uses } of before.filter(({ uses }) => uses.size > 0)) {
    for (const key of claimUses(workload).keys()) uses.delete(key);
    const [lost] = uses.values();
    if (!lost) continue;
    const [{ resource }, { path }] = [workload, lost];
    const message = `replaces ${lost.description}, which is a PersistentVolumeClaim, so the pod would lose its data; ${fix}`;
    context.report("hazard", "replaced", message, context.journal.causeOf(resource, path), { resource, path });
  }
}
