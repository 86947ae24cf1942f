// What the new output asks for and does not ship, where the old one did not ask for it.

import { asList, asMap, canonical, groupBy, groupsBy, type Json, type Path } from "../core/json.ts";
import { isKind, type Resource } from "../kio/resource.ts";
import { type NameReference, referencesOf } from "../relations/references.ts";
import { partsOf, targetFinder } from "../relations/targets.ts";
import { type Finding, placeIn } from "./findings.ts";
import { isRole } from "./rbac/policy.ts";
import { isOrWasBuiltIn } from "./removed-apis.ts";
import type { Upgrade } from "./upgrade.ts";

/** The kinds that a user is often meant to supply. A reference spells its kind in any case. */
const SUPPLIED =
  /^(?:Secret|ConfigMap|PersistentVolumeClaim|CustomResourceDefinition|(?:Cluster)?(?:Issuer|SecretStore))$/i;
const CLASS = /^(?:Storage|Ingress|Priority|Runtime|Gateway|Device|Volume(?:Snapshot|Attributes))Class$/i;
/** The fields whose target a release ships itself. A binding's subject or a StatefulSet's Service may well be absent. */
const SHIPPED = /(?:\.serviceAccountName|^roleRef\.name|\.service\.name|\.scaleTargetRef\.name)$/;
/** What every cluster has, as `KIND/NAME`. */
const IN_EVERY_CLUSTER =
  /^(?:ConfigMap\/(?:kube-root-ca\.crt|openshift-service-ca\.crt|extension-apiserver-authentication)|PriorityClass\/system-(?:node|cluster)-critical|ServiceAccount\/default|Service\/kubernetes|(?:Cluster)?Role\/(?:system:.*|cluster-admin|admin|edit|view|extension-apiserver-authentication-reader))$/i;

export function unmetReferences({ before, after, touched }: Upgrade): Record<"needs" | "broken", Finding[]> {
  const wants = wantsOf(touched, after);
  const known = groupBy(wants.length > 0 ? wantsOf(before, before) : [], ({ params }) => canonical(params));
  const fresh = wants.filter(({ params, namespace }) => {
    const earlier = known.get(canonical(params)) ?? [];
    return !earlier.some((old) => !old.namespace || !namespace || old.namespace === namespace);
  });
  const result: Record<"needs" | "broken", Finding[]> = { needs: [], broken: [] };
  for (const [{ source, path, params }] of groupsBy(fresh, (want) => [want.params, want.namespace])) {
    const [kind, name, part] = params;
    const found = { rule: "unmet-reference", params, ...placeIn(source, path), message: describe(kind, name, part) };
    result[!part && (SUPPLIED.test(kind) || CLASS.test(kind)) ? "needs" : "broken"].push(found);
  }
  return result;
}

function describe(kind: string, name: string, part: string | null): string {
  if (part) return `asks for the ${part} of the ${kind} ${name}, which has none; add it with an edit, or ask upstream`;
  return kind === "CustomResourceDefinition"
    ? `the release now uses the kind ${name}, and does not define it; install what does first, or accept this if the cluster has it`
    : `the release now needs the ${kind} ${name}, and does not ship it; create it first, or accept this if the cluster has it`;
}

/** The references that find no target, and with a `part`, those whose target lacks that key or port. */
function wantsOf(sources: readonly Resource[], bundle: readonly Resource[]) {
  const targetsOf = targetFinder(bundle);
  const madeAtRunTime = new Set(bundle.flatMap(secretsMadeBy));
  return sources.flatMap((source) =>
    referencesOf(source).flatMap((reference) => {
      if (reference.by !== "name" || reference.isOptional || !isRequired(source, reference, bundle)) return [];
      const { definedKind } = reference;
      const kind = reference.kind.replace(/^./, (first) => first.toUpperCase());
      const namespaces = CLASS.test(kind) || kind.startsWith("Cluster") ? [] : reference.namespaces;
      const name = definedKind ? `${definedKind.apiVersion}/${definedKind.kind}` : reference.name;
      const origin = { source, namespace: namespaces[0] };
      const want = (path: Path, part: string | null) => ({ ...origin, path, params: [kind, name, part] as const });
      const offered = targetsOf({ ...reference, namespaces }).map(partsOf);
      if (offered.length === 0) return kind === "Secret" && madeAtRunTime.has(name) ? [] : want(reference.path, null);
      // A controller fills the Secret that is shipped empty, and a file that is only named in a flag may be optional.
      const isMissing = (value: string) => offered.every((parts) => parts?.size && !parts.has(value));
      return reference.parts.flatMap(({ noun, value, path, isInText }) =>
        noun !== "version" && !isInText && isMissing(value) ? want(path, `${noun} ${value}`) : [],
      );
    }),
  );
}

/** A Job that is given a Secret's name as a word is there to make it. So is whoever may write that one Secret, and create Secrets. */
function secretsMadeBy(resource: Resource): string[] {
  if (isKind(resource, "batch", "Job"))
    return referencesOf(resource).flatMap((reference) =>
      reference.by === "mention" && reference.kind === "Secret" ? reference.name : [],
    );
  if (!isRole(resource)) return [];
  const rules = asList(resource.get(["rules"]))
    .map(asMap)
    .filter(({ resources }) => asList(resources).includes("secrets"));
  const allowing = (...wanted: Json[]) =>
    rules.filter(({ verbs }) => asList(verbs).some((verb) => verb === "*" || wanted.includes(verb)));
  const written = allowing("create", "update", "patch").flatMap(({ resourceNames }) => asList(resourceNames));
  return allowing("create").length > 0 ? written.map(String) : [];
}

/** Whether the source fails without the target, and nothing in the cluster makes it unasked. */
function isRequired(source: Resource, reference: NameReference, bundle: readonly Resource[]): boolean {
  const { kind, name, path, definedKind } = reference;
  if (definedKind) {
    const aggregated = definedKind.apiVersion.split("/").reverse().join(".");
    return !isOrWasBuiltIn(source) && !bundle.some(({ ref }) => ref.kind === "APIService" && ref.name === aggregated);
  }
  if (IN_EVERY_CLUSTER.test(`${kind}/${name}`) || path[0] === "status" || path[0] === "secrets") return false;
  const annotations = Object.keys(asMap(source.get(["metadata", "annotations"])));
  const isIssued = annotations.some((key) => /^cert-manager\.io\/(?:cluster-)?issuer$|\/tls-acme$/.test(key));
  if (isIssued && path.includes("tls")) return false;
  return SUPPLIED.test(kind) || CLASS.test(kind) || SHIPPED.test(path.join("."));
}
