// What the new output asks for and does not ship, where the old one did not ask for it.

import { fieldAt, formatPath } from "../core/field.ts";
import { asList, asMap, canonical, groupBy, type Json, type Path } from "../core/json.ts";
import { isKind, type Resource } from "../kio/resource.ts";
import { type NameReference, referencesOf } from "../relations/references.ts";
import { partsOf, Targets } from "../relations/targets.ts";
import type { Finding } from "./findings.ts";
import type { Outputs } from "./outputs.ts";
import { RBAC } from "./rbac/subjects.ts";
import { isOrWasBuiltIn } from "./removed-apis.ts";

/** The kinds that a user is often meant to supply. A reference spells its kind in any case. */
const SUPPLIED =
  /^(?:Secret|ConfigMap|PersistentVolumeClaim|CustomResourceDefinition|(?:Cluster)?(?:Issuer|SecretStore))$/i;
const CLASS = /^(?:Storage|Ingress|Priority|Runtime|Gateway|Device|Volume(?:Snapshot|Attributes))Class$/i;
/** The fields whose target a release ships itself. A binding's subject or a StatefulSet's Service may well be absent. */
const SHIPPED = /(?:\.serviceAccountName|^roleRef\.name|\.service\.name|\.scaleTargetRef\.name)$/;
/** What every cluster has, as `KIND/NAME`. */
const IN_EVERY_CLUSTER =
  /^(?:ConfigMap\/(?:kube-root-ca\.crt|openshift-service-ca\.crt|extension-apiserver-authentication)|PriorityClass\/system-(?:node|cluster)-critical|ServiceAccount\/default|Service\/kubernetes|(?:Cluster)?Role\/(?:system:.*|cluster-admin|admin|edit|view|extension-apiserver-authentication-reader))$/i;

interface Want {
  readonly source: Resource;
  readonly path: Path;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  /** Set if the target is there, and lacks this key or port. */
  readonly part?: string;
}

export function unmetReferences(outputs: Outputs): Record<"needs" | "broken", Finding[]> {
  const { before, after, added, changed } = outputs;
  const keyOf = ({ kind, name, part }: Want) => canonical([kind, name, part ?? null]);
  const wants = wantsOf([...added, ...changed.map(({ output }) => output)], after);
  const known = groupBy(wants.length > 0 ? wantsOf(before, before) : [], keyOf);
  const isNew = (want: Want) =>
    !known.get(keyOf(want))?.some(({ namespace }) => !namespace || !want.namespace || namespace === want.namespace);
  const result: Record<"needs" | "broken", Finding[]> = { needs: [], broken: [] };
  for (const [want] of groupBy(wants.filter(isNew), (one) => keyOf(one) + one.namespace).values()) {
    if (!want) continue;
    const { source, path, kind, name, part } = want;
    const field = formatPath(fieldAt(path, (prefix) => source.get(prefix)));
    const isNeed = !part && (SUPPLIED.test(kind) || CLASS.test(kind));
    const found = { rule: "unmet-reference", params: [kind, name, part ?? null], resource: source.ref, field };
    result[isNeed ? "needs" : "broken"].push({ ...found, message: describe(want) });
  }
  return result;
}

function describe({ kind, name, part }: Want): string {
  if (part) return `asks for the ${part} of the ${kind} ${name}, which has none; add it with an edit, or ask upstream`;
  return kind === "CustomResourceDefinition"
    ? `the release now uses the kind ${name}, and does not define it; install what does first, or accept this if the cluster has it`
    : `the release now needs the ${kind} ${name}, and does not ship it; create it first, or accept this if the cluster has it`;
}

function wantsOf(sources: readonly Resource[], bundle: readonly Resource[]): Want[] {
  const targets = new Targets(bundle);
  const madeAtRunTime = new Set(bundle.flatMap(secretsMadeBy));
  return sources.flatMap((source) =>
    referencesOf(source).flatMap((reference): Want | Want[] => {
      if (reference.by !== "name" || reference.isOptional || !isRequired(source, reference, bundle)) return [];
      const { path, definedKind } = reference;
      const kind = reference.kind.replace(/^./, (first) => first.toUpperCase());
      const namespaces = CLASS.test(kind) || kind.startsWith("Cluster") ? [] : reference.namespaces;
      const name = definedKind ? `${definedKind.apiVersion}/${definedKind.kind}` : reference.name;
      const want = { source, path, kind, name, namespace: namespaces[0] };
      const offered = targets.of({ ...reference, namespaces }).map(partsOf);
      if (offered.length === 0) return kind === "Secret" && madeAtRunTime.has(name) ? [] : want;
      // A controller fills the Secret that is shipped empty, and a file that is only named in a flag may be optional.
      return reference.parts
        .filter(
          ({ value, noun, isInText }) =>
            noun !== "version" && !isInText && offered.every((parts) => parts?.size && !parts.has(value)),
        )
        .map(({ noun, value, path: at }) => ({ ...want, path: at, part: `${noun} ${value}` }));
    }),
  );
}

/** A Job that is given a Secret's name as a word is there to make it. So is whoever may write that one Secret, and create Secrets. */
function secretsMadeBy(resource: Resource): string[] {
  if (isKind(resource, "batch", "Job"))
    return referencesOf(resource).flatMap((reference) =>
      reference.by === "mention" && reference.kind === "Secret" ? reference.name : [],
    );
  if (!isKind(resource, RBAC, "Role") && !isKind(resource, RBAC, "ClusterRole")) return [];
  const rules = asList(resource.get(["rules"]))
    .map(asMap)
    .filter(({ resources }) => asList(resources).includes("secrets"));
  const allowing = (...wanted: Json[]) =>
    rules.filter(({ verbs }) => asList(verbs).some((verb) => verb === "*" || wanted.includes(verb)));
  const written = allowing("create", "update", "patch").flatMap(({ resourceNames }) => asList(resourceNames));
  return allowing("create").length > 0 ? written.map(String) : [];
}

/** Whether the source fails without the target, and nothing in the cluster makes it unasked. */
function isRequired(
  source: Resource,
  { kind, name, path, definedKind }: NameReference,
  bundle: readonly Resource[],
): boolean {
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
