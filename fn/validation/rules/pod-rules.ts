// The API server's rules for a pod's own fields, and for how they bear on its containers.

import { asList, asMap, asText, child, getIn, isMap, type JsonMap } from "../../core/json.ts";
import { didYouMean, nearTo } from "../../core/suggest.ts";
import { holdsPlaceholder } from "../../k8s/variables.ts";
import {
  dnsLabel,
  dnsSubdomain,
  enumeration,
  exactly,
  fitsFormat,
  ipAddress,
  labelValue,
  maxEntries,
  qualifiedName,
  range,
  textFormat,
} from "../formats.ts";
import { type Refusal, refusal, repeatsIn } from "../refusal.ts";
import type { Constraint, RuleTable } from "./combinators.ts";
import {
  forbid,
  has,
  is,
  isNot,
  isSet,
  need,
  noRepeats,
  placesOf,
  refuse,
  refuseEntry,
  restrict,
  unambiguous,
  unique,
  versionDependent,
} from "./combinators.ts";
import { labels } from "./data-rules.ts";

const CONTAINERS = "containers|initContainers.*";
const USE_DNS_LABEL = 'use lower-case letters, digits and "-"';
const DEFAULT_GRACE_SECONDS = 30;

export function podRules(): RuleTable {
  return {
    V1PodSpec: {
      invariants: [
        identityErrors,
        initContainerErrors,
        refuse(
          "containers",
          "{workload} has no container",
          "keep one, or drop the workload with remove",
          ({ containers }) => asList(containers).length === 0,
        ),
        noRepeats(`${CONTAINERS}.name`, "{workload} has two containers named {}", "rename one"),
        noRepeats("volumes.*.name", "{workload} has two volumes named {}", "rename one"),
        refuseEntry(
          "volumes.name",
          "the volume {} has several sources",
          "set the old one to null",
          (volume) => Object.values(volume).filter(isMap).length > 1,
        ),
        refuseEntry(
          "volumes.name",
          '"{}" is no valid volume name',
          USE_DNS_LABEL,
          ({ name }) => name && !fitsFormat(name, dnsLabel),
        ),
        refuseEntry(
          "tolerations.key",
          "the toleration for {} does not fit its operator",
          "Exists takes no value, and Equal needs a key",
          ({ key, operator, value }) => (operator === "Exists" ? value : !key && !holdsPlaceholder(operator)),
        ),
        labels("nodeSelector"),
      ],
      formats: {
        restartPolicy: enumeration("Always", "OnFailure", "Never"),
        dnsPolicy: enumeration("ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"),
        preemptionPolicy: enumeration("PreemptLowerPriority", "Never"),
        "serviceAccountName|nodeName|priorityClassName|runtimeClassName": dnsSubdomain,
        activeDeadlineSeconds: range(1),
      },
      constraints: [
        need("dnsConfig.nameservers", is("dnsPolicy", "None")),
        restrict("shareProcessNamespace", exactly(false), is("hostPID", true)),
        restrict("hostPID|hostIPC", exactly(false), is("hostUsers", false)),
        versionDependent(restrict("hostNetwork", exactly(false), is("hostUsers", false))),
        restrict(`${CONTAINERS}.securityContext.procMount`, exactly("Default"), isNot("hostUsers", false)),
        // A server without the ContainerRestartRules feature drops the field instead.
        versionDependent(restrict(`${CONTAINERS}.restartPolicy`, exactly("Always", "OnFailure", "Never"))),
        forbid("ephemeralContainers"),
        unique("topologySpreadConstraints", "topologyKey", "whenUnsatisfiable"),
        unique("schedulingGates", "name"),
        ...operatingSystemConstraints(),
        ...[/^net[./]/, /^(?:kernel[./](?:shm|msg|sem)|fs[./]mqueue[./])/].map((names, index) =>
          restrict(
            "securityContext.sysctls.*.name",
            textFormat("none that would change the host", (name) => !names.test(name)),
            is(index === 0 ? "hostNetwork" : "hostIPC", true),
          ),
        ),
        hostPortErrors,
        sleepErrors,
        hostProcessErrors,
      ],
    },
    V1PodOS: { formats: { name: enumeration("linux", "windows") } },
    V1PodSecurityContext: {
      formats: {
        "runAsUser|runAsGroup|fsGroup": range(0),
        "supplementalGroups.*": range(0),
        fsGroupChangePolicy: enumeration("Always", "OnRootMismatch"),
        supplementalGroupsPolicy: enumeration("Merge", "Strict"),
        seLinuxChangePolicy: enumeration("Recursive", "MountOption"),
      },
      constraints: [unique("sysctls", "name")],
    },
    V1Sysctl: {
      formats: {
        name: textFormat(
          "a name such as net.core.somaxconn",
          /^(?!.*(?:[-_./][./]|[./][-_]))[a-z\d](?:[-_./a-z\d]*[a-z\d])?$/,
          253,
        ),
      },
    },
    V1PodDNSConfig: {
      formats: {
        nameservers: maxEntries(3),
        "nameservers.*": ipAddress,
        searches: maxEntries(32),
        "searches.*": textFormat(
          "a domain in lower case",
          (domain) => domain === "." || dnsSubdomain.accepts(domain.replace(/\.$/, "").replaceAll("_", "x")),
        ),
      },
      constraints: [need("options.*.name"), unambiguous("nameservers.*")],
    },
    V1HostAlias: { formats: { ip: ipAddress, "hostnames.*": dnsSubdomain }, constraints: [unambiguous("ip")] },
    V1PodReadinessGate: { formats: { conditionType: qualifiedName } },
    V1PodSchedulingGate: { formats: { name: qualifiedName } },
    ...schedulingRules(),
  };
}

function schedulingRules(): RuleTable {
  const [key, weight] = [qualifiedName, range(1, 100)];
  const valueCounts = [
    need("values", is("operator", "In", "NotIn", "Gt", "Lt")),
    forbid("values", is("operator", "Exists", "DoesNotExist")),
  ];
  return {
    V1Toleration: {
      formats: {
        key,
        operator: enumeration("Equal", "Exists"),
        effect: enumeration("NoSchedule", "PreferNoSchedule", "NoExecute"),
      },
      constraints: [
        restrict("value", labelValue, is("operator", "Equal", undefined)),
        forbid("tolerationSeconds", isNot("effect", "NoExecute")),
      ],
    },
    V1NodeSelector: {
      formats: { "nodeSelectorTerms.*.matchExpressions.*.values.*": labelValue },
      constraints: [need("nodeSelectorTerms")],
    },
    V1NodeSelectorTerm: {
      formats: {
        "matchFields.*.key": exactly("metadata.name"),
        "matchFields.*.operator": exactly("In", "NotIn"),
        "matchFields.*.values": maxEntries(1),
      },
    },
    V1NodeSelectorRequirement: {
      formats: { key, operator: enumeration("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt") },
      constraints: [...valueCounts, restrict("values", maxEntries(1), is("operator", "Gt", "Lt"))],
    },
    V1PreferredSchedulingTerm: { formats: { weight } },
    V1WeightedPodAffinityTerm: { formats: { weight } },
    V1PodAffinityTerm: {
      formats: { topologyKey: key, "namespaces.*": dnsLabel, "matchLabelKeys|mismatchLabelKeys.*": key },
      constraints: [need("labelSelector", has("matchLabelKeys")), need("labelSelector", has("mismatchLabelKeys"))],
    },
    V1TopologySpreadConstraint: {
      formats: {
        "maxSkew|minDomains": range(1),
        whenUnsatisfiable: enumeration("DoNotSchedule", "ScheduleAnyway"),
        "nodeAffinityPolicy|nodeTaintsPolicy": enumeration("Honor", "Ignore"),
        "matchLabelKeys.*": key,
      },
      constraints: [
        forbid("minDomains", is("whenUnsatisfiable", "ScheduleAnyway")),
        need("labelSelector", has("matchLabelKeys")),
      ],
    },
    V1LabelSelectorRequirement: {
      formats: { key, operator: enumeration("In", "NotIn", "Exists", "DoesNotExist"), "values.*": labelValue },
      constraints: valueCounts,
    },
  };
}

function operatingSystemConstraints(): Constraint[] {
  const [linux, windows] = [is("os.name", "linux"), is("os.name", "windows")];
  const shared = "appArmorProfile|seLinuxOptions|seccompProfile|runAsUser|runAsGroup";
  return [
    forbid("securityContext.windowsOptions", linux),
    forbid(`${CONTAINERS}.securityContext.windowsOptions`, linux),
    forbid("hostUsers|shareProcessNamespace|resources", windows),
    restrict("hostPID|hostIPC", exactly(false), windows),
    forbid(
      `securityContext.${shared}|fsGroup|fsGroupChangePolicy|sysctls|supplementalGroups|supplementalGroupsPolicy|seLinuxChangePolicy`,
      windows,
    ),
    forbid(
      `${CONTAINERS}.securityContext.${shared}|capabilities|readOnlyRootFilesystem|privileged|allowPrivilegeEscalation|procMount`,
      windows,
    ),
  ];
}

function hostPortErrors(pod: JsonMap): Refusal[] {
  const ports = placesOf(pod, "containers.*.ports.*").map(([path, port]) => ({ path, port: asMap(port) }));
  const bound = ports.filter(({ port }) => port.hostPort);
  const addressOf = ({ hostIP, hostPort, protocol }: JsonMap) =>
    `${hostIP ? `${hostIP}:` : ""}${hostPort}/${protocol || "TCP"}`;
  return [
    ...repeatsIn(bound.map(({ port }) => addressOf(port))).map((address) =>
      refusal(["containers"], "{field} binds the host port {} twice", "keep one", address),
    ),
    ...bound
      .filter(({ port }) => pod.hostNetwork === true && port.hostPort !== port.containerPort)
      .map(({ path }) => ({
        ...refusal(
          [...path, "hostPort"],
          "{field} must equal containerPort where hostNetwork is true",
          "set it to null",
        ),
        related: [["hostNetwork"]],
      })),
  ];
}

/** A container with no image is what a patch leaves when it misspells a container's name. */
function identityErrors(pod: JsonMap): Refusal[] {
  const containers = placesOf(pod, CONTAINERS);
  const names = containers.map(([, container]) => asText(child(container, "name")) ?? "");
  return containers.flatMap(([at, container], index) => {
    const name = names[index] ?? "";
    if (name && !fitsFormat(name, dnsLabel)) return refusal(at, '"{}" is no valid container name', USE_DNS_LABEL, name);
    if (child(container, "image")) return [];
    const others = names.filter((other) => other !== name);
    const near = nearTo(name, others);
    const hint = `give it one, or correct its name${near.length > 0 ? `; ${didYouMean(near)}` : ""}`;
    return refusal(at, "{container} has no image", hint);
  });
}

/** Only a sidecar may have probes and hooks. */
function initContainerErrors(pod: JsonMap): Refusal[] {
  const ends = isNot("restartPolicy", "Always");
  return placesOf(pod, "initContainers.*.readinessProbe|livenessProbe|startupProbe|lifecycle")
    .filter(([at, value]) => isSet(value) && ends.holds(asMap(getIn(pod, at.slice(0, -1)))))
    .map(([at]) => refusal(at, "the {key} of {container} stands on an init container", "name the containers that run"));
}

function sleepErrors(pod: JsonMap): Refusal[] {
  const grace = pod.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS;
  return placesOf(pod, `${CONTAINERS}.lifecycle.preStop|postStart.sleep.seconds`)
    .filter(([, seconds]) => Number(seconds) > Number(grace))
    .map(([at]) => ({
      ...refusal(at, "{field} is above the grace period of {}", "raise terminationGracePeriodSeconds", grace),
      related: [["terminationGracePeriodSeconds"]],
    }));
}

function hostProcessErrors(pod: JsonMap): Refusal[] {
  const field = ["securityContext", "windowsOptions", "hostProcess"];
  const own = getIn(pod, field) ?? undefined;
  const settings = placesOf(pod, CONTAINERS).map(([, container]) => getIn(container, field) ?? own ?? false);
  if (new Set([...settings, own ?? settings[0]]).size > 1)
    return [refusal([], "{field} has containers that differ in hostProcess", "set it once, for the pod")];
  return settings[0] === true && pod.hostNetwork !== true
    ? [refusal(["hostNetwork"], "{field} must be true where hostProcess is true", "set it")]
    : [];
}
