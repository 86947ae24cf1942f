// What goes wrong only when the new output is applied over the old. Each of them would install on its own.

import { formatPath } from "../core/field.ts";
import { asList, asMap, asText, child, equal } from "../core/json.ts";
import { isConfigMap, isCrd } from "../k8s/kinds.ts";
import { containersIn, templatesIn } from "../k8s/workloads.ts";
import { isKind, type Resource } from "../kio/resource.ts";
import { repeatsIn } from "../validation/violation.ts";
import type { Finding } from "./findings.ts";
import { portsOf } from "./ports.ts";
import type { Pair, Upgrade } from "./upgrade.ts";

/** Client-side apply copies a resource into an annotation, and those may hold this many bytes. */
const MAX_ANNOTATION_BYTES = 256 * 1024;

export function breaksOnApply(pair: Pair, { removed }: Upgrade): Finding[] {
  const known = repeatedKeys(pair.old);
  const repeated = repeatedKeys(pair.now).filter(({ params }) => !known.some((old) => equal(old.params, params)));
  return [...keptAccounts(pair, removed), ...keptRollingUpdate(pair), ...repeated];
}

function keptAccounts({ old, now }: Pair, removed: readonly Resource[]): Finding[] {
  // A Job or a Pod is made afresh, or else is an immutable change.
  if (/^(?:Job|Pod|ClusterServiceVersion)$/.test(now.ref.kind)) return [];
  return templatesIn(now).flatMap(({ podSpec }) => {
    const path = [...podSpec, "serviceAccountName"];
    const [name, next] = [old, now].map((side) => asText(side.get(path) ?? side.get([...podSpec, "serviceAccount"])));
    const isAccount = ({ ref }: Resource) =>
      ref.kind === "ServiceAccount" && ref.name === name && (ref.namespace ?? old.ref.namespace) === old.ref.namespace;
    if (!name || name === "default" || next || !removed.some(isAccount)) return [];
    const message = `no longer names the ServiceAccount ${name}, which goes, but the API server keeps it in the field serviceAccount, so no new pod starts; set serviceAccountName to default with an edit`;
    return { rule: "kept-account", params: name, field: formatPath(path), message };
  });
}

/** Server-side apply removes only the fields that the old manifest stated. A StatefulSet gets its default only with no type. */
function keptRollingUpdate({ old, now }: Pair): Finding[] {
  const isDeployment = isKind(now, "apps", "Deployment");
  if (!isDeployment && !isKind(now, "apps", "StatefulSet")) return [];
  const key = isDeployment ? "strategy" : "updateStrategy";
  const [strategy, type] = [asMap(old.get(["spec", key])), asText(now.get(["spec", key, "type"]))];
  const isDefaulted =
    !strategy.rollingUpdate && (!strategy.type || (isDeployment && strategy.type === "RollingUpdate"));
  if (!isDefaulted || !type || type === "RollingUpdate") return [];
  const message = `changes from RollingUpdate to ${type}, which server-side apply refuses, since the server keeps its default rollingUpdate; first set the type and remove rollingUpdate with kubectl patch`;
  return [{ rule: "kept-rolling-update", params: type, field: `spec.${key}.type`, message }];
}

function repeatedKeys(resource: Resource): Finding[] {
  if (!/^(?:apps|batch)\//.test(resource.ref.apiVersion)) return [];
  return containersIn(resource).flatMap(({ name: container, path }) => {
    const { env, ports } = asMap(resource.get(path));
    const variables = asList(env).map((variable) => child(variable, "name"));
    return Object.entries({ env: variables, ports: portsOf(ports, "containerPort") }).flatMap(([list, keys]) =>
      repeatsIn(keys).map((key) => {
        const message = `the container ${container} has ${key} twice in its ${list}, which server-side apply refuses; remove one with an edit`;
        return { rule: "repeated-key", params: { container, list, key }, message };
      }),
    );
  });
}

function isTooLarge(resource: Resource): boolean {
  const json = isCrd(resource) || isConfigMap(resource) ? JSON.stringify(resource.get([])) : "";
  // Go's JSON escapes `<`, `>` and `&`, in six bytes each.
  return new TextEncoder().encode(json).length + 5 * (json.match(/[<>&]/g)?.length ?? 0) > MAX_ANNOTATION_BYTES;
}

/** Whoever could apply one such resource of the old release has server-side apply already. */
export function outgrown({ before, touched }: Upgrade): Finding[] {
  const large = touched.filter(isTooLarge);
  if (large.length === 0 || before.some(isTooLarge)) return [];
  const message = `is now over ${MAX_ANNOTATION_BYTES / 1024} KiB, which client-side apply refuses; use server-side apply, or accept this if you do`;
  return large.map(({ ref }) => ({ rule: "too-large", params: MAX_ANNOTATION_BYTES, resource: ref, message }));
}
