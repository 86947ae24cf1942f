// How a strategic merge patch treats each field that is not simply merged or replaced. The client's types do not say,
// so this table does, and test/hosts/validation.test.ts holds it against a real API server's OpenAPI definitions.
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

let strategies: ReadonlyMap<string, string> | undefined;

/** The merge key of a field of a model, or its other strategy. A status is the server's own, and is left out. */
export function patchStrategyOf(type: string | undefined, key: string): string | undefined {
  strategies ??= new Map(
    Object.entries(FIELDS).flatMap(([strategy, fields]) => fields.split(/\s+/).map((field) => [field, strategy])),
  );
  return type && strategies.get(`${bareName(type)}.${key}`);
}
