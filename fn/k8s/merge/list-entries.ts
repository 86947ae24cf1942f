// When two entries of a list are the same entry. Kubernetes says so for the lists that have a merge key. In any other
// list, an entry is the same only as an equal one, though it may supersede another. The client's types do not
// give the keys, so a table does, and test/hosts/validation.test.ts holds it against a real API server's OpenAPI.

import { asMap, child, equal, isMap, type Json } from "../../core/json.ts";
import { bareName } from "../types/index.ts";

/** The strategy of a map that a patch replaces whole. */
export const REPLACE = "(replace)";
/** The strategy of a list of scalars that gains the values it lacks. */
export const AS_SET = "(set)";

/** Each merge key or other strategy, with its fields as `MODEL.FIELD`, less the model's API version. */
const FIELDS: Readonly<Record<string, string>> = {
  name: `Container.env EphemeralContainer.env PodSpec.containers PodSpec.ephemeralContainers PodSpec.imagePullSecrets
    PodSpec.initContainers PodSpec.resourceClaims PodSpec.schedulingGates PodSpec.volumes ServiceAccount.secrets
    MutatingWebhookConfiguration.webhooks ValidatingWebhookConfiguration.webhooks MutatingWebhook.matchConditions
    ValidatingWebhook.matchConditions ValidatingAdmissionPolicySpec.matchConditions
    ValidatingAdmissionPolicySpec.variables MutatingAdmissionPolicySpec.matchConditions CSINodeSpec.drivers`,
  containerPort: "Container.ports EphemeralContainer.ports",
  devicePath: "Container.volumeDevices EphemeralContainer.volumeDevices",
  mountPath: "Container.volumeMounts EphemeralContainer.volumeMounts",
  ip: "PodSpec.hostAliases",
  topologyKey: "PodSpec.topologySpreadConstraints",
  port: "ServiceSpec.ports",
  uid: "ObjectMeta.ownerReferences",
  rule: "JSONSchemaProps.x-kubernetes-validations",
  [AS_SET]: "ObjectMeta.finalizers NodeSpec.podCIDRs",
  [REPLACE]: "PodDisruptionBudgetSpec.selector",
};

const STRATEGIES = new Map(
  Object.entries(FIELDS).flatMap(([strategy, fields]) => fields.split(/\s+/).map((field) => [field, strategy])),
);

/** The merge key of a field of a model, or its other strategy. A status is the server's own, and is left out. */
export function patchStrategyOf(type: string | undefined, key: string): string | undefined {
  return type && STRATEGIES.get(`${bareName(type)}.${key}`);
}

/** The fields that tell the entries of a list apart, its merge key first. Empty if it has none. */
export type IdentifyingKeys = readonly string[];

/** The merge keys that a valid list may repeat, each with the field that then tells its entries apart. */
export const SECOND_KEYS: Readonly<Record<string, string>> = {
  containerPort: "protocol",
  port: "protocol",
  topologyKey: "whenUnsatisfiable",
};

/** The identifying keys of the list in a field of a model, such as `ports` of `V1Container`. */
export function identifyingKeys(model: string | undefined, field: string): IdentifyingKeys {
  const mergeKey = patchStrategyOf(model, field);
  if (!mergeKey || mergeKey === AS_SET || mergeKey === REPLACE) return [];
  const second = SECOND_KEYS[mergeKey];
  return second ? [mergeKey, second] : [mergeKey];
}

/** As `identifyingKeys`, where the model is not known: those of any list in a field of that name that fit the entry. */
export function likelyKeys(field: string, entry: Json | undefined): IdentifyingKeys {
  const fits = ([name, key]: [string, string]) => name.endsWith(`.${field}`) && child(entry, key) !== undefined;
  return identifyingKeys([...STRATEGIES].find(fits)?.[0].split(".")[0], field);
}

/** An entry's value for an identifying key, or Kubernetes' default for it. */
export function keyValue(entry: Json, key: string): Json | undefined {
  return child(entry, key) ?? (key === "protocol" ? "TCP" : undefined);
}

/** Whether `given` is `entry`, perhaps with other content. If it leaves out a second key that has no default, any fits. */
export function isSameEntry(entry: Json, given: Json, keys: IdentifyingKeys): boolean {
  if (keys.length === 0 || !isMap(entry) || !isMap(given)) return equal(entry, given);
  return keys.every((key, index) => {
    const wanted = keyValue(given, key);
    return (index > 0 && wanted === undefined) || equal(keyValue(entry, key), wanted);
  });
}

/** The indexes of the entries that `given` is the same as. A vendor may list a variable twice. */
export function indexesOfEntry(list: readonly Json[], given: Json, keys: IdentifyingKeys): number[] {
  return list.flatMap((entry, index) => (isSameEntry(entry, given, keys) ? index : []));
}

/** For the models of lists with no merge key, the field that says what an entry is about. */
const SUBJECTS: Readonly<Record<string, string>> = {
  V1ContainerResizePolicy: "resourceName",
  V1DownwardAPIVolumeFile: "path",
  V1HTTPHeader: "name",
  V1KeyToPath: "path",
  V1PodDNSConfigOption: "name",
  V1PreferredSchedulingTerm: "preference",
  V1Sysctl: "name",
  V1WeightedPodAffinityTerm: "podAffinityTerm",
};

/** Whether `given` is about the same thing as an entry of a list with no merge key, so that only one of them can hold. */
export function supersedes(given: Json, entry: Json, model: string | undefined): boolean {
  const [ours, theirs] = [asMap(given), asMap(entry)];
  const agreeOn = (key: string) => equal(ours[key] ?? "", theirs[key] ?? "");
  if (model === "V1Toleration")
    return agreeOn("key") && agreeOn("effect") && (ours.operator === "Exists" || agreeOn("value"));
  const subject = SUBJECTS[model ?? ""];
  return subject !== undefined && agreeOn(subject);
}
