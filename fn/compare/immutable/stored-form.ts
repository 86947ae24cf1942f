// A value as the API server compares it: defaults filled in, quantities as amounts, and what is empty left out.
// The defaults are those in and below the fields that fields.ts compares.

import { asText, isEmpty, isMap, type Json, type JsonMap, mergeKeys } from "../../core/json.ts";
import { fieldsOf, isModel } from "../../k8s/types/index.ts";
import { parseQuantity } from "../../k8s/types/quantity.ts";
import { rewriteTyped } from "../../k8s/types/walk.ts";

type Default = Json | ((owner: JsonMap) => Json | undefined);

function pullPolicyOf(image: Json | undefined): string {
  const [name = "", digest] = (asText(image) ?? "").split("@");
  const tag = /:([^:/]+)$/.exec(name)?.[1];
  return tag === "latest" || (tag === undefined && digest === undefined) ? "Always" : "IfNotPresent";
}

const FILE_MODE = { defaultMode: 0o644 };
const ISCSI = { iscsiInterface: "default" };
const RBD = { pool: "rbd", user: "admin", keyring: "/etc/ceph/keyring" };

/** By model, the value that each field has when it is absent. */
const DEFAULTS: Readonly<Record<string, Readonly<Record<string, Default>>>> = {
  V1AzureDiskVolumeSource: { cachingMode: "ReadWrite", fsType: "ext4", kind: "Shared" },
  V1CSIDriver: { spec: {} },
  V1CSIDriverSpec: { attachRequired: true, volumeLifecycleModes: ["Persistent"] },
  V1ConfigMapVolumeSource: FILE_MODE,
  V1Container: {
    imagePullPolicy: ({ image }) => pullPolicyOf(image),
    resources: {},
    terminationMessagePath: "/dev/termination-log",
    terminationMessagePolicy: "File",
  },
  V1ContainerPort: { protocol: "TCP" },
  V1DownwardAPIVolumeSource: FILE_MODE,
  V1HTTPGetAction: { path: "/", scheme: "HTTP" },
  V1ISCSIPersistentVolumeSource: ISCSI,
  V1ISCSIVolumeSource: ISCSI,
  V1ImageVolumeSource: { pullPolicy: ({ reference }) => pullPolicyOf(reference) },
  V1JobSpec: { completionMode: "NonIndexed" },
  V1ObjectFieldSelector: { apiVersion: "v1" },
  V1PersistentVolumeClaim: { status: {} },
  V1PersistentVolumeClaimSpec: { volumeMode: "Filesystem" },
  V1PersistentVolumeClaimStatus: { phase: "Pending" },
  V1PersistentVolumeClaimTemplate: { metadata: {} },
  V1PersistentVolumeSpec: { volumeMode: "Filesystem" },
  V1PodFailurePolicyOnPodConditionsPattern: { status: "True" },
  V1PodSpec: {
    dnsPolicy: "ClusterFirst",
    restartPolicy: "Always",
    schedulerName: "default-scheduler",
    securityContext: {},
    serviceAccount: ({ serviceAccountName }) => serviceAccountName,
    serviceAccountName: ({ serviceAccount }) => serviceAccount,
    terminationGracePeriodSeconds: 30,
  },
  V1PodTemplateSpec: { metadata: {} },
  V1PriorityClass: { preemptionPolicy: "PreemptLowerPriority", value: 0 },
  V1Probe: { failureThreshold: 3, periodSeconds: 10, successThreshold: 1, timeoutSeconds: 1 },
  V1ProjectedVolumeSource: FILE_MODE,
  V1RBDPersistentVolumeSource: RBD,
  V1RBDVolumeSource: RBD,
  V1ResourceFieldSelector: { divisor: 0 },
  V1Secret: { type: "Opaque" },
  V1SecretVolumeSource: FILE_MODE,
  V1ServiceAccountTokenProjection: { expirationSeconds: 3600 },
  V1StatefulSetSpec: { podManagementPolicy: "OrderedReady" },
  V1StorageClass: { reclaimPolicy: "Delete", volumeBindingMode: "Immediate" },
  V1Volume: { emptyDir: (volume) => (Object.keys(volume).length === 1 ? {} : undefined) },
};

/** The fields in which the server cannot tell false or 0 from absence. */
const ZERO_IS_ABSENT = new Set([
  ...["hostNetwork", "hostPID", "hostIPC", "stdin", "stdinOnce", "tty", "readOnly", "hostPort", "partition"],
  ...["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"],
  ...["healthCheckNodePort", "generation"],
]);
/** The fields in which it can tell empty text from absence. */
const EMPTY_IS_A_VALUE = new Set(["storageClassName", "volumeAttributesClassName"]);

function isAbsent(field: string, value: Json, type: string | undefined): boolean {
  if (value === "") return !EMPTY_IS_A_VALUE.has(field);
  if (value === false || value === 0) return ZERO_IS_ABSENT.has(field);
  return value === null || (isEmpty(value) && !isModel(type));
}

export function storedForm(root: Json, rootType: string): Json {
  return rewriteTyped(root, rootType, ({ value, type }) => {
    if (type === "quantity") return parseQuantity(value) ?? value;
    return isMap(value) && typeof type === "string" && isModel(type) ? withDefaults(value, type) : value;
  });
}

function withDefaults(value: JsonMap, type: string): JsonMap {
  const fields = fieldsOf(type);
  // The server keeps no type on a claim template.
  const content = type === "V1PersistentVolumeClaim" ? { ...value, apiVersion: null, kind: null } : value;
  const given = Object.fromEntries(
    Object.entries(content).filter(([field, entry]) => !isAbsent(field, entry, fields.get(field)?.type)),
  );
  const defaults = Object.entries(DEFAULTS[type] ?? {}).map(
    ([field, absent]) => [field, given[field] ?? (typeof absent === "function" ? absent(given) : absent)] as const,
  );
  return mergeKeys(given, defaults);
}
