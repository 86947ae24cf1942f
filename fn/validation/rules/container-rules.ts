// The API server's rules for a container and its parts.

import { asMap, child, type JsonMap } from "../../core/json.ts";
import { suggestOrList } from "../../core/suggest.ts";
import { fieldNamesOf } from "../../k8s/types/index.ts";
import { parseQuantity } from "../../k8s/types/quantity.ts";
import { PROBE_HANDLERS } from "../../k8s/workloads.ts";
import {
  dataKey,
  dnsSubdomain,
  enumeration,
  exactly,
  portName,
  portNumber,
  portNumberOrName,
  protocol,
  qualifiedName,
  range,
  relativePath,
  textFormat,
} from "../formats.ts";
import { type Violation, violation } from "../violation.ts";
import {
  atMostOneOf,
  entries,
  exactlyOneOf,
  forbidden,
  isSet,
  onlyForType,
  type RuleTable,
  refuse,
  required,
  unique,
  versionDependent,
  when,
} from "./combinators.ts";

/** The resources that need no domain in their name. */
const STANDARD_RESOURCE = /^(?:cpu|memory|ephemeral-storage|hugepages-.+)$|\//;

/** For the ports of a container or a Service, which have their number under `key`. */
export function portRules(key: string) {
  return [
    unique(["name"], "a patch tells ports by their number, so delete the old one with $patch: delete"),
    entries(key, { [key]: portNumber }),
  ];
}

export function containerRules(): RuleTable {
  const variableName = textFormat('printable ASCII characters other than "="', /^[ -<>-~]+$/);
  const oneSource = atMostOneOf(...fieldNamesOf("V1EnvVarSource"));
  const source = { name: [dnsSubdomain, required] };
  const profileType = enumeration("RuntimeDefault", "Localhost", "Unconfined");
  return {
    V1Container: {
      self: requestErrors,
      env: entries("name", { self: atMostOneOf("value", "valueFrom"), valueFrom: oneSource }),
      ports: portRules("containerPort"),
      volumeMounts: unique(["mountPath"]),
      imagePullPolicy: enumeration("Always", "IfNotPresent", "Never"),
      terminationMessagePolicy: enumeration("File", "FallbackToLogsOnError"),
      "livenessProbe|startupProbe.successThreshold": { ...range(0, 1), wanted: "1" },
      "readinessProbe.terminationGracePeriodSeconds": forbidden,
      "volumeMounts.*.mountPropagation": when(
        "securityContext.privileged is not true",
        textFormat("HostToContainer, or keep the container privileged", (mode) => mode !== "Bidirectional"),
      ),
      resizePolicy: unique(["resourceName"]),
      volumeDevices: unique(["devicePath"]),
    },
    V1ContainerPort: { name: portName, hostPort: range(0, 65_535), protocol },
    V1ContainerResizePolicy: {
      resourceName: enumeration("cpu", "memory"),
      restartPolicy: enumeration("NotRequired", "RestartContainer"),
    },
    V1EnvVar: { name: variableName },
    V1EnvVarSource: {
      "fieldRef.fieldPath": textFormat(
        "a field such as metadata.name, metadata.labels['KEY'], spec.nodeName or status.podIP",
        /^(?:metadata\.(?:name|namespace|uid|(?:labels|annotations)\['.+'\])|spec\.(?:nodeName|host|serviceAccountName)|status\.(?:host|pod)IPs?)$/,
      ),
      self: refuse("{field} names no source", "add one, or set it to null", (all) => !Object.values(all).some(isSet)),
    },
    V1ObjectFieldSelector: { apiVersion: exactly("v1") },
    V1ResourceFieldSelector: {
      resource: textFormat(
        "a name such as limits.cpu or requests.memory",
        /^(?:limits|requests)\.(?:cpu|memory|ephemeral-storage|hugepages-.+)$/,
      ),
    },
    V1ConfigMapKeySelector: { ...source, key: dataKey },
    V1SecretKeySelector: { ...source, key: dataKey },
    V1EnvFromSource: { prefix: variableName, self: exactlyOneOf("configMapRef", "secretRef") },
    V1ConfigMapEnvSource: source,
    V1SecretEnvSource: source,
    V1Probe: {
      self: exactlyOneOf(...PROBE_HANDLERS),
      "initialDelaySeconds|timeoutSeconds|periodSeconds|successThreshold|failureThreshold": range(0),
      terminationGracePeriodSeconds: range(1, Infinity),
    },
    V1LifecycleHandler: { self: exactlyOneOf("exec", "httpGet", "tcpSocket", "sleep") },
    V1ExecAction: { command: required },
    V1HTTPGetAction: { port: portNumberOrName(), scheme: enumeration("HTTP", "HTTPS") },
    V1HTTPHeader: { name: textFormat('letters, digits and "-"', /^[-A-Za-z\d]+$/) },
    V1TCPSocketAction: { port: portNumberOrName() },
    V1GRPCAction: { port: portNumber },
    V1SleepAction: { seconds: range(0, Infinity) },
    V1ResourceRequirements: { self: indivisibleResourceErrors },
    V1SecurityContext: {
      self: refuse(
        "{container} is privileged, so allowPrivilegeEscalation cannot be false",
        "leave it out with except, or use podDefaults",
        (context) => context.privileged === true && context.allowPrivilegeEscalation === false,
      ),
      "runAsUser|runAsGroup": range(0),
      procMount: enumeration("Default", "Unmasked"),
      allowPrivilegeEscalation: versionDependent(when("capabilities.add has CAP_SYS_ADMIN", exactly(true))),
    },
    V1SeccompProfile: { type: profileType, localhostProfile: [relativePath, onlyForType("Localhost")] },
    V1AppArmorProfile: { type: profileType, localhostProfile: onlyForType("Localhost") },
    V1VolumeMount: {
      "subPath|subPathExpr": relativePath,
      self: atMostOneOf("subPath", "subPathExpr"),
      mountPropagation: [
        enumeration("None", "HostToContainer", "Bidirectional"),
        when("recursiveReadOnly is IfPossible or Enabled", exactly("None")),
      ],
      recursiveReadOnly: [
        enumeration("Disabled", "IfPossible", "Enabled"),
        when("readOnly is not true", exactly("Disabled")),
      ],
    },
  };
}

function requestErrors({ resources }: JsonMap): Violation[] {
  const { requests, limits } = asMap(resources);
  return Object.keys({ ...asMap(requests), ...asMap(limits) }).flatMap((key): Violation[] => {
    const [at, related] = [["resources", "requests", key], [["resources", "limits", key]]];
    if (!STANDARD_RESOURCE.test(key)) {
      const hint = suggestOrList(key, ["cpu", "memory", "ephemeral-storage"]);
      return [{ ...violation(at, '{container} asks for "{key}", which is no resource', hint), related }];
    }
    const [request, limit] = [child(requests, key), child(limits, key)];
    if ((parseQuantity(request) ?? 0) <= (parseQuantity(limit) ?? Infinity)) return [];
    const rule = "{container} requests {} of {key}, above its limit of {}";
    const found = violation(at, rule, "raise the limit, or remove it with null", String(request), String(limit));
    return [{ ...found, code: "request-above-limit", related }];
  });
}

/** Huge pages and extended resources, such as GPUs, cannot be overcommitted. */
function indivisibleResourceErrors({ requests, limits }: JsonMap): Violation[] {
  const amounts = { ...asMap(requests), ...asMap(limits) };
  return Object.keys(amounts).flatMap((name) => {
    const isHugePages = name.startsWith("hugepages-");
    if (!isHugePages && (!name.includes("/") || name.includes("kubernetes.io/"))) return [];
    const [request, limit = 0] = [requests, limits].map((bound) => parseQuantity(child(bound, name)));
    const at = [request === undefined ? "limits" : "requests", name];
    if (!qualifiedName.accepts(name)) return violation(at, "{field} is no resource", "use one such as example.com/gpu");
    if (request !== undefined && (child(limits, name) === undefined || request < limit))
      return violation(at, "{field} must equal its limit", "set both to the same amount");
    if (!isHugePages)
      return Number.isInteger(limit) ? [] : violation(at, "{field} is a fraction", "use a whole number");
    return "cpu" in amounts || "memory" in amounts ? [] : violation(at, "{field} needs cpu or memory too", "add one");
  });
}
