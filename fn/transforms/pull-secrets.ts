// `registry.imagePullSecrets`: appended once each. The operator appends them again each time.
import { asList, child, groupBy, isEmpty, type Path, withMissing } from "../core/json.ts";
import type { Context } from "../engine/context.ts";
import { upsertEntry } from "../engine/merge.ts";
import { hasRoom, reportNoRoom } from "../engine/room.ts";
import { locate } from "../engine/select/entries.ts";
import { formOf } from "../k8s/types/index.ts";
import { isCustom, serviceAccountOf } from "../k8s/workloads.ts";
import { isKind, type Resource } from "../kio/resource.ts";

export function addPullSecrets(context: Context): void {
  const { imagePullSecrets, patchServiceAccounts } = context.config.spec.registry ?? {};
  const ask = { field: "imagePullSecrets", cause: ["registry", "imagePullSecrets"] };
  const accounts = patchServiceAccounts ? context.resources.filter(isServiceAccount) : [];
  const reached = context.workloads.filter((workload) => hasRoom(context, workload, ask));
  if (!patchServiceAccounts) reportNoRoom(context, context.workloads, reached, { ...ask, value: imagePullSecrets });
  const holders = [
    ...reached.map(({ resource, podSpec }) => ({ resource, path: podSpec })),
    ...context.resources.filter(context.conventions.isImageCache).map((resource) => ({ resource, path: ["spec"] })),
    ...accounts.map((resource) => ({ resource, path: [] })),
  ];
  if (holders.length + context.workloads.length === 0)
    context.unmatched("there is no workload to add them to", ask.cause);
  else if (patchServiceAccounts && accounts.length === 0)
    context.unmatched("there is no ServiceAccount", ["registry", "patchServiceAccounts"]);
  for (const holder of holders) {
    const { resource } = holder;
    const path = [...holder.path, ask.field];
    for (const { entry, cause } of locate(imagePullSecrets, ask.cause)) {
      if (listsNames(context, resource, path))
        context.set(resource, path, withMissing(asList(resource.get(path)), [entry.name ?? ""]), cause);
      else upsertEntry(context, holder, ["V1PodSpec", ask.field], entry, "overwrite", cause);
    }
  }
}

function isServiceAccount(resource: Resource): boolean {
  return isKind(resource, "", "ServiceAccount");
}

/** Whether a custom resource has its pull secrets as plain names. */
function listsNames({ bundle }: Context, resource: Resource, path: Path): boolean {
  if (!isCustom(resource)) return false;
  return typeof resource.get([...path, 0]) === "string" || formOf(bundle.typeAt(resource, [...path, 0])) === "string";
}

/** A pod gets its ServiceAccount's pull secrets only if it has none itself, so its first one brings those along. */
export function keepAccountPullSecrets(context: Context): void {
  const { config, journal } = context;
  const accounts = groupBy(context.resources.filter(isServiceAccount), ({ ref }) => ref.name);
  for (const workload of accounts.size > 0 ? context.workloads : []) {
    const { resource, podSpec, room } = workload;
    const path = [...podSpec, "imagePullSecrets"];
    const own = asList(resource.get(path));
    const cause = own.length > 0 && isEmpty(journal.original(resource)?.get(path)) && journal.causeOf(resource, path);
    // An operator's own field keeps the operator's result.
    if (!cause || (config.kind !== "Overrides" && cause[0] === "registry")) continue;
    if (listsNames(context, resource, path)) continue;
    // An operator may give its pods an account of its own.
    const named = accounts.get(serviceAccountOf(workload) ?? (room ? "" : "default")) ?? [];
    const { namespace } = resource.ref;
    const account =
      named.find(({ ref }) => ref.namespace === namespace) ?? named.find(({ ref }) => !ref.namespace || !namespace);
    const hidden = asList(account?.get(["imagePullSecrets"])).filter(
      (secret) => !own.some((entry) => child(entry, "name") === child(secret, "name")),
    );
    if (hidden.length > 0) context.set(resource, path, [...hidden, ...own], cause);
  }
}
