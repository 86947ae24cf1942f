// The API server's rules for a container and its parts.

import { asList, asMap, child, getIn, type JsonMap } from "../../core/json.ts";
import { suggestOrList } from "../../core/suggest.ts";
import { parseQuantity } from "../../k8s/types/quantity.ts";
import { PROBE_HANDLERS } from "../../k8s/workloads.ts";
import {
  atLeast,
  dataKey,
  dnsSubdomain,
  enumeration,
  exactly,
  portName,
  portNumberOrName,
  protocol,
  qualifiedName,
  range,
  relativePath,
  textFormat,
} from "../formats.ts";
import { type Refusal, refusal } from "../refusal.ts";
import type { RuleTable } from "./combinators.ts";
import {
  atMostOne,
  exactlyOne,
  forbid,
  is,
  isNot,
  need,
  noRepeats,
  onlyWith,
  refuse,
  refuseEntry,
  restrict,
  unique,
  versionDependent,
} from "./combinators.ts";

/** The resources that need no domain in their name. */
const STANDARD_RESOURCE = /^(?:cpu|memory|ephemeral-storage|hugepages-.+)$|\//;
export const REPLACE_PORT = "a patch tells ports by their number, so delete the old one with $patch: delete";

export function containerRules(): RuleTable {
  const variableName = textFormat('printable ASCII characters other than "="', /^[ -<>-~]+$/);
  const keySelector = { formats: { name: dnsSubdomain, key: dataKey }, constraints: [need("name")] };
  const profile = {
    formats: { type: enumeration("RuntimeDefault", "Localhost", "Unconfined") },
    constraints: [onlyWith("localhostProfile", "type", "Localhost")],
  };
  const source = { formats: { name: dnsSubdomain }, constraints: [need("name")] };
  const handlersOf = (probe: JsonMap) => PROBE_HANDLERS.filter((handler) => probe[handler]).length;
  return {
    V1Container: {
      invariants: [
        requestErrors,
        refuseEntry(
          "env.name",
          "the variable {} of {container} has both value and valueFrom",
          "set one of them to null",
          ({ value, valueFrom }) => value && valueFrom,
        ),
        refuseEntry(
          "env.name",
          "the variable {} of {container} has several sources",
          "set the old one to null",
          ({ value, valueFrom }) => !value && Object.keys(asMap(valueFrom)).length > 1,
        ),
        noRepeats("ports.*.name", "{container} has two ports named {}", REPLACE_PORT),
        refuseEntry(
          "ports.containerPort",
          "{container} has the port {}",
          "use 1 to 65535",
          ({ containerPort = null }) => !range(1, 65_535).accepts(containerPort),
        ),
        noRepeats("volumeMounts.*.mountPath", "{container} has two mounts at {}"),
      ],
      formats: {
        imagePullPolicy: enumeration("Always", "IfNotPresent", "Never"),
        terminationMessagePolicy: enumeration("File", "FallbackToLogsOnError"),
        "livenessProbe|startupProbe.successThreshold": { ...range(0, 1), wanted: "1" },
      },
      constraints: [
        forbid("readinessProbe.terminationGracePeriodSeconds"),
        restrict(
          "volumeMounts.*.mountPropagation",
          textFormat("HostToContainer, or keep the container privileged", (mode) => mode !== "Bidirectional"),
          isNot("securityContext.privileged", true),
        ),
        unique("resizePolicy", "resourceName"),
        unique("volumeDevices", "devicePath"),
      ],
    },
    V1ContainerPort: { formats: { name: portName, hostPort: range(0, 65_535), protocol } },
    V1ContainerResizePolicy: {
      formats: {
        resourceName: enumeration("cpu", "memory"),
        restartPolicy: enumeration("NotRequired", "RestartContainer"),
      },
    },
    V1EnvVar: { formats: { name: variableName } },
    V1EnvVarSource: {
      formats: {
        "fieldRef.fieldPath": textFormat(
          "a field such as metadata.name, metadata.labels['KEY'], spec.nodeName or status.podIP",
          /^(?:metadata\.(?:name|namespace|uid|(?:labels|annotations)\['.+'\])|spec\.(?:nodeName|host|serviceAccountName)|status\.(?:host|pod)IPs?)$/,
        ),
      },
      constraints: [
        refuse("", "{field} names no source", "add one, or set it to null", (value) => Object.keys(value).length === 0),
      ],
    },
    V1ObjectFieldSelector: { formats: { apiVersion: exactly("v1") } },
    V1ResourceFieldSelector: {
      formats: {
        resource: textFormat(
          "a name such as limits.cpu or requests.memory",
          /^(?:limits|requests)\.(?:cpu|memory|ephemeral-storage|hugepages-.+)$/,
        ),
      },
    },
    V1ConfigMapKeySelector: keySelector,
    V1SecretKeySelector: keySelector,
    V1EnvFromSource: { formats: { prefix: variableName }, constraints: [exactlyOne("configMapRef", "secretRef")] },
    V1ConfigMapEnvSource: source,
    V1SecretEnvSource: source,
    V1Probe: {
      invariants: [
        refuse(
          "",
          "the {key} of {container} has no handler",
          `add one of ${PROBE_HANDLERS.join(", ")}`,
          (probe) => handlersOf(probe) === 0,
        ),
        refuse(
          "",
          "the {key} of {container} has several handlers",
          "set the old one to null",
          (probe) => handlersOf(probe) > 1,
        ),
      ],
      formats: {
        "initialDelaySeconds|timeoutSeconds|periodSeconds|successThreshold|failureThreshold": range(0),
        terminationGracePeriodSeconds: atLeast(1),
      },
    },
    V1LifecycleHandler: { constraints: [exactlyOne("exec", "httpGet", "tcpSocket", "sleep")] },
    V1ExecAction: { constraints: [need("command")] },
    V1HTTPGetAction: { formats: { port: portNumberOrName(), scheme: enumeration("HTTP", "HTTPS") } },
    V1HTTPHeader: { formats: { name: textFormat('letters, digits and "-"', /^[-A-Za-z\d]+$/) } },
    V1TCPSocketAction: { formats: { port: portNumberOrName() } },
    V1GRPCAction: { formats: { port: range(1, 65_535) } },
    V1SleepAction: { formats: { seconds: atLeast(0) } },
    V1ResourceRequirements: { constraints: [indivisibleResourceErrors] },
    V1SecurityContext: {
      invariants: [
        refuse(
          "",
          "{container} is privileged, so allowPrivilegeEscalation cannot be false",
          "leave it out with except, or use podDefaults",
          (context) => context.privileged === true && context.allowPrivilegeEscalation === false,
        ),
      ],
      formats: { "runAsUser|runAsGroup": range(0), procMount: enumeration("Default", "Unmasked") },
      constraints: [
        versionDependent(
          refuse(
            "allowPrivilegeEscalation",
            "{field} cannot be false where CAP_SYS_ADMIN is added",
            "leave one of them out",
            (context) =>
              context.allowPrivilegeEscalation === false &&
              asList(getIn(context, ["capabilities", "add"])).includes("CAP_SYS_ADMIN"),
          ),
        ),
      ],
    },
    V1SeccompProfile: { ...profile, formats: { ...profile.formats, localhostProfile: relativePath } },
    V1AppArmorProfile: profile,
    V1VolumeMount: {
      formats: {
        "subPath|subPathExpr": relativePath,
        mountPropagation: enumeration("None", "HostToContainer", "Bidirectional"),
        recursiveReadOnly: enumeration("Disabled", "IfPossible", "Enabled"),
      },
      constraints: [
        atMostOne("subPath", "subPathExpr"),
        restrict("recursiveReadOnly", exactly("Disabled"), isNot("readOnly", true)),
        restrict("mountPropagation", exactly("None"), is("recursiveReadOnly", "IfPossible", "Enabled")),
      ],
    },
  };
}

function requestErrors({ resources }: JsonMap): Refusal[] {
  const { requests, limits } = asMap(resources);
  return Object.keys({ ...asMap(requests), ...asMap(limits) }).flatMap((key): Refusal[] => {
    const [at, related] = [["resources", "requests", key], [["resources", "limits", key]]];
    if (!STANDARD_RESOURCE.test(key)) {
      const hint = suggestOrList(key, ["cpu", "memory", "ephemeral-storage"]);
      return [{ ...refusal(at, '{container} asks for "{key}", which is no resource', hint), related }];
    }
    const [request, limit] = [child(requests, key), child(limits, key)];
    if ((parseQuantity(request) ?? 0) <= (parseQuantity(limit) ?? Infinity)) return [];
    const [rule, hint] = [
      "{container} requests {} of {key}, above its limit of {}",
      "raise the limit, or remove it with null",
    ];
    return [{ ...refusal(at, rule, hint, String(request), String(limit)), code: "request-above-limit", related }];
  });
}

/** Huge pages and extended resources, such as GPUs, cannot be overcommitted. */
function indivisibleResourceErrors({ requests, limits }: JsonMap): Refusal[] {
  const amounts = { ...asMap(requests), ...asMap(limits) };
  return Object.keys(amounts).flatMap((name): Refusal[] => {
    const isHugePages = name.startsWith("hugepages-");
    if (!isHugePages && (!name.includes("/") || name.includes("kubernetes.io/"))) return [];
    const [request, limit] = [requests, limits].map((bound) => parseQuantity(child(bound, name)));
    const at = [request === undefined ? "limits" : "requests", name];
    if (!qualifiedName.accepts(name))
      return [refusal(at, "{field} is no resource", "use a name such as example.com/gpu")];
    if (request !== undefined && (child(limits, name) === undefined || request < (limit ?? 0)))
      return [refusal(at, "{field} must equal its limit", "set both to the same amount")];
    if (!isHugePages)
      return Number.isInteger(limit ?? 0) ? [] : [refusal(at, "{field} is a fraction", "use a whole number")];
    return "cpu" in amounts || "memory" in amounts
      ? []
      : [refusal(at, "{field} needs cpu or memory beside it", "add one")];
  });
}
