// The API server's rules for a pod's own fields, and for how they bear on its containers.

import { asList, asMap, asText, child, getIn, isMap, type JsonMap } from "../../core/json.ts";
import { didYouMean, nearTo } from "../../core/suggest.ts";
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
  strictAddress,
  textFormat,
} from "../formats.ts";
import { repeatsIn, type Violation, violation } from "../violation.ts";
import {
  entries,
  forbidden,
  placesOf,
  type RuleTable,
  refuse,
  required,
  unique,
  versionDependent,
  when,
} from "./combinators.ts";
import { labels } from "./data-rules.ts";

const CONTAINERS = "containers|initContainers.*";
const USE_DNS_LABEL = 'use lower-case letters, digits and "-"';
const DEFAULT_GRACE_SECONDS = 30;

export function podRules(): RuleTable {
  const address = [ipAddress, versionDependent(strictAddress)];
  const notOfHost = (names: RegExp) => textFormat("none that would change the host", (name) => !names.test(name));
  const samePort = refuse(
    "{field} must equal containerPort",
    "set it to null",
    ({ hostPort, containerPort }) => hostPort && hostPort !== containerPort,
  );
  const oneSource = refuse(
    "{field} has several sources",
    "set the old one to null",
    (volume) => Object.values(volume).filter(isMap).length > 1,
  );
  const validName = refuse("{field} is invalid", USE_DNS_LABEL, ({ name }) => name && !fitsFormat(name, dnsLabel));
  const ofLinux = "appArmorProfile|seLinuxOptions|seccompProfile|runAsUser|runAsGroup";
  const onLinux = {
    "securityContext.windowsOptions": forbidden,
    [`${CONTAINERS}.securityContext.windowsOptions`]: forbidden,
  };
  const onWindows = {
    "hostUsers|shareProcessNamespace|resources": forbidden,
    "hostPID|hostIPC": exactly(false),
    [`securityContext.${ofLinux}|fsGroup|fsGroupChangePolicy|sysctls|supplementalGroups|supplementalGroupsPolicy|seLinuxChangePolicy`]:
      forbidden,
    [`${CONTAINERS}.securityContext.${ofLinux}|capabilities|readOnlyRootFilesystem|privileged|allowPrivilegeEscalation|procMount`]:
      forbidden,
  };
  return {
    V1PodSpec: {
      self: [
        identityErrors,
        hostPortErrors,
        sleepErrors,
        hostProcessErrors,
        when("os.name is linux", onLinux),
        when("os.name is windows", onWindows),
      ],
      containers: refuse(
        "{workload} has no container",
        "keep one, or drop the workload with remove",
        (_, { value }) => asList(value).length === 0,
      ),
      volumes: [unique(["name"], "rename one"), entries("name", { self: oneSource, name: validName })],
      tolerations: entries("key", {
        key: when("operator is not Exists", required),
        value: when("operator is Exists", forbidden),
      }),
      nodeSelector: labels,
      // Only a sidecar may have probes and hooks.
      "initContainers.*": {
        "readinessProbe|livenessProbe|startupProbe|lifecycle": when("restartPolicy is not Always", forbidden),
      },
      restartPolicy: enumeration("Always", "OnFailure", "Never"),
      dnsPolicy: enumeration("ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"),
      preemptionPolicy: enumeration("PreemptLowerPriority", "Never"),
      "serviceAccountName|nodeName|priorityClassName|runtimeClassName": dnsSubdomain,
      activeDeadlineSeconds: range(1),
      "dnsConfig.nameservers": when("dnsPolicy is None", required),
      shareProcessNamespace: when("hostPID is true", exactly(false)),
      "hostPID|hostIPC": when("hostUsers is false", exactly(false)),
      hostNetwork: versionDependent(when("hostUsers is false", exactly(false))),
      [`${CONTAINERS}.securityContext.procMount`]: when("hostUsers is not false", exactly("Default")),
      // A server without the ContainerRestartRules feature drops the field instead.
      [`${CONTAINERS}.restartPolicy`]: versionDependent(exactly("Always", "OnFailure", "Never")),
      "containers.*.ports.*": when("hostNetwork is true", { hostPort: samePort }),
      ephemeralContainers: forbidden,
      topologySpreadConstraints: unique(["topologyKey", "whenUnsatisfiable"]),
      schedulingGates: unique(["name"]),
      "securityContext.sysctls.*.name": [
        when("hostNetwork is true", notOfHost(/^net[./]/)),
        when("hostIPC is true", notOfHost(/^(?:kernel[./](?:shm|msg|sem)|fs[./]mqueue[./])/)),
      ],
    },
    V1PodOS: { name: enumeration("linux", "windows") },
    V1PodSecurityContext: {
      "runAsUser|runAsGroup|fsGroup": range(0),
      "supplementalGroups.*": range(0),
      fsGroupChangePolicy: enumeration("Always", "OnRootMismatch"),
      supplementalGroupsPolicy: enumeration("Merge", "Strict"),
      seLinuxChangePolicy: enumeration("Recursive", "MountOption"),
      sysctls: unique(["name"]),
    },
    V1Sysctl: {
      name: textFormat(
        "a name such as net.core.somaxconn",
        /^(?!.*(?:[-_./][./]|[./][-_]))[a-z\d](?:[-_./a-z\d]*[a-z\d])?$/,
        253,
      ),
    },
    V1PodDNSConfig: {
      nameservers: maxEntries(3),
      "nameservers.*": address,
      searches: maxEntries(32),
      "searches.*": textFormat(
        "a domain in lower case",
        (domain) => domain === "." || dnsSubdomain.accepts(domain.replace(/\.$/, "").replaceAll("_", "x")),
      ),
      "options.*.name": required,
    },
    V1HostAlias: { ip: address, "hostnames.*": dnsSubdomain },
    V1PodReadinessGate: { conditionType: qualifiedName },
    V1PodSchedulingGate: { name: qualifiedName },
    ...schedulingRules(),
  };
}

function schedulingRules(): RuleTable {
  const valueCounts = [
    when("operator is In or NotIn or Gt or Lt", required),
    when("operator is Exists or DoesNotExist", forbidden),
  ];
  return {
    V1Toleration: {
      key: qualifiedName,
      operator: enumeration("Equal", "Exists"),
      effect: enumeration("NoSchedule", "PreferNoSchedule", "NoExecute"),
      value: when("operator is Equal or unset", labelValue),
      tolerationSeconds: when("effect is not NoExecute", forbidden),
    },
    V1NodeSelector: { "nodeSelectorTerms.*.matchExpressions.*.values.*": labelValue, nodeSelectorTerms: required },
    V1NodeSelectorTerm: {
      "matchFields.*": { key: exactly("metadata.name"), operator: exactly("In", "NotIn"), values: maxEntries(1) },
    },
    V1NodeSelectorRequirement: {
      key: qualifiedName,
      operator: enumeration("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"),
      values: [valueCounts, when("operator is Gt or Lt", maxEntries(1))],
    },
    V1PreferredSchedulingTerm: { weight: range(1, 100) },
    V1WeightedPodAffinityTerm: { weight: range(1, 100) },
    V1PodAffinityTerm: {
      topologyKey: qualifiedName,
      "namespaces.*": dnsLabel,
      "matchLabelKeys|mismatchLabelKeys.*": qualifiedName,
      labelSelector: [when("matchLabelKeys is set", required), when("mismatchLabelKeys is set", required)],
    },
    V1TopologySpreadConstraint: {
      "maxSkew|minDomains": range(1),
      whenUnsatisfiable: enumeration("DoNotSchedule", "ScheduleAnyway"),
      "nodeAffinityPolicy|nodeTaintsPolicy": enumeration("Honor", "Ignore"),
      "matchLabelKeys.*": qualifiedName,
      minDomains: when("whenUnsatisfiable is ScheduleAnyway", forbidden),
      labelSelector: when("matchLabelKeys is set", required),
    },
    V1LabelSelectorRequirement: {
      key: qualifiedName,
      operator: enumeration("In", "NotIn", "Exists", "DoesNotExist"),
      "values.*": labelValue,
      values: valueCounts,
    },
  };
}

/** A container with no image is what a patch leaves when it misspells a container's name. */
function identityErrors(pod: JsonMap): Violation[] {
  const containers = placesOf(pod, CONTAINERS);
  const names = containers.map(({ value }) => asText(child(value, "name")) ?? "");
  const repeats = repeatsIn(names).map((name) => ({
    ...violation(["containers"], "{workload} has two containers named {}", "rename one", name),
    related: [["initContainers"]],
  }));
  const errors = containers.flatMap(({ path, value }, index) => {
    const name = names[index] ?? "";
    if (name && !fitsFormat(name, dnsLabel))
      return violation(path, '"{}" is no valid container name', USE_DNS_LABEL, name);
    if (child(value, "image")) return [];
    const others = names.filter((other) => other !== name);
    const near = nearTo(name, others);
    const hint = `give it one, or correct its name${near.length > 0 ? `; ${didYouMean(near)}` : ""}`;
    return violation(path, "{container} has no image", hint);
  });
  return [...errors, ...repeats];
}

function hostPortErrors(pod: JsonMap): Violation[] {
  const bound = placesOf(pod, "containers.*.ports.*").filter(({ value }) => child(value, "hostPort"));
  const addressOf = ({ hostIP, hostPort, protocol }: JsonMap) =>
    `${hostIP ? `${hostIP}:` : ""}${hostPort}/${protocol || "TCP"}`;
  return repeatsIn(bound.map(({ value }) => addressOf(asMap(value)))).map((address) =>
    violation(["containers"], "{field} binds the host port {} twice", "keep one", address),
  );
}

function sleepErrors(pod: JsonMap): Violation[] {
  const grace = pod.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS;
  return placesOf(pod, `${CONTAINERS}.lifecycle.preStop|postStart.sleep.seconds`)
    .filter(({ value }) => Number(value) > Number(grace))
    .map(({ path }) => ({
      ...violation(path, "{field} is above the grace period of {}", "raise terminationGracePeriodSeconds", grace),
      related: [["terminationGracePeriodSeconds"]],
    }));
}

function hostProcessErrors(pod: JsonMap): Violation[] {
  const field = ["securityContext", "windowsOptions", "hostProcess"];
  const own = getIn(pod, field) ?? undefined;
  const settings = placesOf(pod, CONTAINERS).map(({ value }) => getIn(value, field) ?? own ?? false);
  if (new Set([...settings, own ?? settings[0]]).size > 1)
    return [violation([], "{workload} has containers that differ in hostProcess", "set it once, for the pod")];
  return settings[0] === true && pod.hostNetwork !== true
    ? [violation(["hostNetwork"], "{field} must be true where hostProcess is true", "set it")]
    : [];
}
