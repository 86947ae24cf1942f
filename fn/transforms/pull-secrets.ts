// `registry.imagePullSecrets`: appended once each. The operator appends them again each time.
import { asList, asText, child, groupBy, isEmpty } from "../core/json.ts";
import type { Context } from "../engine/context.ts";
import { upsertEntry } from "../engine/merge.ts";
import { locate } from "../engine/select/entries.ts";
import { isKind } from "../kio/resource.ts";

export function addPullSecrets(context: Context): void {
  const { registry = {} } = context.config.spec;
  const secrets = locate(registry.imagePullSecrets, ["registry", "imagePullSecrets"]);
  const accountsCause = ["registry", "patchServiceAccounts"];
  if (secrets.length === 0) {
    const message = "there are no registry.imagePullSecrets to add; list some, or drop it";
    if (registry.patchServiceAccounts) context.report("stop", "no-effect", message, accountsCause);
    return;
  }
  const accounts = context.resources.filter(
    (resource) => registry.patchServiceAccounts && isKind(resource, "", "ServiceAccount"),
  );
  const holders = [
    ...context.workloads.map(({ resource, podSpec }) => ({ resource, path: podSpec })),
    ...context.resources.filter(context.conventions.isImageCache).map((resource) => ({ resource, path: ["spec"] })),
    ...accounts.map((resource) => ({ resource, path: [] })),
  ];
  if (holders.length === 0) context.unmatched("there is no workload to add them to", ["registry", "imagePullSecrets"]);
  else if (registry.patchServiceAccounts && accounts.length === 0)
    context.unmatched("there is no ServiceAccount", accountsCause);
  for (const holder of holders) {
    for (const { entry, cause } of secrets)
      upsertEntry(context, holder, ["V1PodSpec", "imagePullSecrets"], entry, "overwrite", cause);
  }
}

/** A pod gets its ServiceAccount's pull secrets only if it has none itself, so its first one brings those along. */
export function keepAccountPullSecrets(context: Context): void {
  const { config, journal } = context;
  const accounts = groupBy(
    context.resources.filter((resource) => isKind(resource, "", "ServiceAccount")),
    ({ ref }) => ref.name,
  );
  for (const { resource, podSpec } of accounts.size > 0 ? context.workloads : []) {
    const path = [...podSpec, "imagePullSecrets"];
    const own = asList(resource.get(path));
    const cause = own.length > 0 && isEmpty(journal.original(resource)?.get(path)) && journal.causeOf(resource, path);
    // An operator's own field keeps the operator's result.
    if (!cause || (config.kind !== "Overrides" && cause[0] === "registry")) continue;
    const read = (field: string) => asText(resource.get([...podSpec, field]));
    const named = accounts.get(read("serviceAccountName") || read("serviceAccount") || "default") ?? [];
    const { namespace } = resource.ref;
    const account =
      named.find(({ ref }) => ref.namespace === namespace) ?? named.find(({ ref }) => !ref.namespace || !namespace);
    const hidden = asList(account?.get(["imagePullSecrets"])).filter(
      (secret) => !own.some((entry) => child(entry, "name") === child(secret, "name")),
    );
    if (hidden.length > 0) context.set(resource, path, [...hidden, ...own], cause);
  }
}
