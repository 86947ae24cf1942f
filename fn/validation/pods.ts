// What the API server would refuse in a workload's pod template.

import type { Json, Path } from "../core/json.ts";
import { asList, asMap, asText, child, getIn, isMap } from "../core/json.ts";
import { didYouMean, nearTo, suggestOrList } from "../core/suggest.ts";
import { fitsSelector, podLabels } from "../k8s/selectors.ts";
import { modelOf } from "../k8s/types/index.ts";
import { parseQuantity } from "../k8s/types/quantity.ts";
import { holdsPlaceholder } from "../k8s/variables.ts";
import type { Container, Workload } from "../k8s/workloads.ts";
import { containersOf, PROBE_HANDLERS, runsToCompletion } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";
import { dnsLabel } from "./formats.ts";
import type { Refusal } from "./refusal.ts";
import {
  ALL_CHANGED,
  annotationRefusals,
  fitsFormat,
  isPortNumber,
  labelRefusals,
  refusal,
  repeatsIn,
} from "./refusal.ts";
import { ruleRefusals } from "./walk.ts";

/** The resources that need no domain in their name. */
const STANDARD_RESOURCE = /^(?:cpu|memory|ephemeral-storage|hugepages-.+)$|\//;
const PROBES = ["readinessProbe", "livenessProbe", "startupProbe"];

/** With `shipped`, the tables of rules pass over every part that it has too. */
export function workloadRefusals(workload: Workload, shipped?: Resource, isChanged = ALL_CHANGED): Refusal[] {
  const { resource, base, podMetadata, podSpec, selector } = workload;
  const [labels, annotations, nodeSelector] = [
    [...podMetadata, "labels"],
    [...podMetadata, "annotations"],
    [...podSpec, "nodeSelector"],
  ];
  const hasOwnMetadata = podMetadata.length > 1;
  const containerParts = [
    ...["containers", "initContainers", "ephemeralContainers", "volumes"].map((key) => [...podSpec, key]),
    [...base, "spec", "volumeClaimTemplates"],
  ];
  return [
    ...(containerParts.some((path) => isChanged(path)) ? containerRefusals(workload) : []),
    ...(isChanged([...podSpec, "tolerations"]) ? tolerationRefusals(workload) : []),
    ...(selector && (isChanged(selector) || isChanged(labels)) ? selectorRefusals(workload) : []),
    ...(hasOwnMetadata && isChanged(labels) ? labelRefusals(resource, labels) : []),
    ...(hasOwnMetadata && isChanged(annotations) ? annotationRefusals(resource, annotations) : []),
    ...(isChanged(nodeSelector) ? labelRefusals(resource, nodeSelector) : []),
    ...(isChanged(podSpec.slice(0, 1), podMetadata) ? specRefusals(workload, shipped) : []),
  ];
}

function containerRefusals(workload: Workload): Refusal[] {
  const containers = containersOf(workload);
  const rules = [identityRefusals, requestRefusals, variableRefusals, portRefusals, probeRefusals, mountRefusals];
  return [
    ...containers.flatMap((container) => rules.flatMap((rule) => rule(container, containers))),
    ...podRefusals(workload, containers),
  ];
}

/** In a custom resource, only the pod has a model. */
function specRefusals({ resource, podSpec }: Workload, shipped?: Resource): Refusal[] {
  const model = modelOf(resource.ref);
  if (!model) return ruleRefusals(resource, podSpec, "V1PodSpec", resource.get(podSpec), shipped?.get(podSpec));
  const key = String(podSpec[0]);
  const bodyOf = (from: Resource) => ({ [key]: from.get([key]) ?? null });
  return ruleRefusals(resource, [], model, bodyOf(resource), shipped && bodyOf(shipped));
}

function read({ workload, path }: Container, ...steps: Path): Json | undefined {
  return workload.resource.get([...path, ...steps]);
}

/** A container with no image is what a patch leaves when it misspells a container's name. */
function identityRefusals(container: Container, all: readonly Container[]): Refusal[] {
  const { name, path } = container;
  if (name !== "" && !fitsFormat(name, dnsLabel()))
    return [refusal(`"${name}" is no valid container name`, 'use lower-case letters, digits and "-"', path)];
  if (read(container, "image")) return [];
  const near = nearTo(
    name,
    all.map((one) => one.name).filter((other) => other !== name),
  );
  const hint = `give it one, or correct its name${near.length > 0 ? `; ${didYouMean(near)}` : ""}`;
  return [refusal(`container ${name} has no image`, hint, path)];
}

function requestRefusals(container: Container): Refusal[] {
  const { name, path } = container;
  const { requests, limits } = asMap(read(container, "resources"));
  return Object.keys({ ...asMap(requests), ...asMap(limits) }).flatMap((key): Refusal[] => {
    const paths = ["requests", "limits"].map((bound) => [...path, "resources", bound, key]);
    if (!STANDARD_RESOURCE.test(key)) {
      const hint = suggestOrList(key, ["cpu", "memory", "ephemeral-storage"]);
      return [refusal(`container ${name} asks for "${key}", which is no resource`, hint, ...paths)];
    }
    const [request, limit] = [child(requests, key), child(limits, key)];
    if ((parseQuantity(request) ?? 0) <= (parseQuantity(limit) ?? Number.POSITIVE_INFINITY)) return [];
    const message = `container ${name} requests ${request} of ${key}, above its limit of ${limit}`;
    return [{ code: "request-above-limit", message, hint: "raise the limit, or remove it with null", paths }];
  });
}

function variableRefusals(container: Container): Refusal[] {
  return asList(read(container, "env")).flatMap((variable) => {
    const { name, value, valueFrom } = asMap(variable);
    const subject = `the variable ${name} of container ${container.name}`;
    const path = [...container.path, "env"];
    if (value && valueFrom) return refusal(`${subject} has both value and valueFrom`, "set one of them to null", path);
    return Object.keys(asMap(valueFrom)).length > 1
      ? refusal(`${subject} has several sources`, "set the old one to null", path)
      : [];
  });
}

function portRefusals(container: Container): Refusal[] {
  const ports = asList(read(container, "ports")).map(asMap);
  const path = [...container.path, "ports"];
  const hint = "a patch tells ports by their number, so delete the old one with $patch: delete";
  return [
    ...repeatsIn(ports.map(({ name }) => name)).map((name) =>
      refusal(`container ${container.name} has two ports named ${name}`, hint, path),
    ),
    ...ports
      .filter(({ containerPort }) => !isPortNumber(containerPort))
      .map(({ containerPort }) =>
        refusal(`container ${container.name} has the port ${containerPort}`, "use 1 to 65535", path),
      ),
  ];
}

function probeRefusals(container: Container): Refusal[] {
  return PROBES.flatMap((field) => {
    const probe = read(container, field);
    const [subject, path] = [`the ${field} of container ${container.name}`, [...container.path, field]];
    if (!isMap(probe)) return [];
    if (runsToCompletion(container))
      return refusal(`${subject} stands on an init container`, "name the containers that run", path);
    const count = PROBE_HANDLERS.filter((handler) => probe[handler]).length;
    if (count === 0) return refusal(`${subject} has no handler`, `add one of ${PROBE_HANDLERS.join(", ")}`, path);
    return count > 1 ? refusal(`${subject} has several handlers`, "set the old one to null", path) : [];
  });
}

function mountRefusals(container: Container): Refusal[] {
  const { name, path, workload } = container;
  const mounts = asList(read(container, "volumeMounts"));
  if (mounts.length === 0) return [];
  const { resource, podSpec, base } = workload;
  const volumes = [
    ...asList(resource.get([...podSpec, "volumes"])).map((volume) => child(volume, "name")),
    ...asList(resource.get([...base, "spec", "volumeClaimTemplates"])).map((claim) =>
      getIn(claim, ["metadata", "name"]),
    ),
  ].map(String);
  const unbacked = mounts.flatMap((mount, index): Refusal[] => {
    const volume = asText(child(mount, "name")) ?? "";
    if (volumes.includes(volume) || holdsPlaceholder(volume)) return [];
    const message = `container ${name} mounts the volume "${volume}", which its pod lacks`;
    const hint = `add it under volumes${volumes.length > 0 ? `; ${suggestOrList(volume, volumes)}` : ""}`;
    const paths = [
      [...path, "volumeMounts", index],
      [...podSpec, "volumes"],
    ];
    return [{ code: "mount-without-volume", message, hint, paths }];
  });
  const shared = repeatsIn(mounts.map((mount) => child(mount, "mountPath")));
  return [
    ...unbacked,
    ...shared.map((place) =>
      refusal(`container ${name} has two mounts at ${place}`, "keep one", [...path, "volumeMounts"]),
    ),
  ];
}

function podRefusals({ resource, podSpec, name }: Workload, containers: readonly Container[]): Refusal[] {
  const at = (key: string) => [...podSpec, key];
  const volumes = asList(resource.get(at("volumes"))).map(asMap);
  const escalates = containers.filter((one) => {
    const { privileged, allowPrivilegeEscalation } = asMap(read(one, "securityContext"));
    return privileged === true && allowPrivilegeEscalation === false;
  });
  return [
    ...(containers.every(({ isInit }) => isInit)
      ? [refusal(`${name} has no container`, "keep one, or drop the workload with remove", at("containers"))]
      : []),
    ...repeatsIn(containers.map((one) => one.name)).map((one) =>
      refusal(`${name} has two containers named ${one}`, "rename one", at("containers"), at("initContainers")),
    ),
    ...repeatsIn(volumes.map((one) => one.name)).map((one) =>
      refusal(`${name} has two volumes named ${one}`, "rename one", at("volumes")),
    ),
    ...volumes
      .filter((volume) => Object.values(volume).filter(isMap).length > 1)
      .map((volume) =>
        refusal(`the volume ${volume.name} has several sources`, "set the old one to null", at("volumes")),
      ),
    ...volumes
      .filter((volume) => volume.name && !fitsFormat(volume.name, dnsLabel()))
      .map((volume) =>
        refusal(`"${volume.name}" is no valid volume name`, 'use lower-case letters, digits and "-"', at("volumes")),
      ),
    ...escalates.map((one) =>
      refusal(
        `container ${one.name} is privileged, so allowPrivilegeEscalation cannot be false`,
        "leave it out with except, or use podDefaults",
        [...one.path, "securityContext"],
      ),
    ),
  ];
}

function tolerationRefusals({ resource, podSpec }: Workload): Refusal[] {
  const path = [...podSpec, "tolerations"];
  return asList(resource.get(path))
    .map(asMap)
    .filter(({ key, operator, value }) => (operator === "Exists" ? value : !key && !holdsPlaceholder(operator)))
    .map(({ key = "no key" }) =>
      refusal(
        `the toleration for ${key} does not fit its operator`,
        "Exists takes no value, and Equal needs a key",
        path,
      ),
    );
}

function selectorRefusals(workload: Workload): Refusal[] {
  const selector = workload.selector && workload.resource.get(workload.selector);
  if (!workload.selector || !isMap(selector) || fitsSelector(selector, podLabels(workload))) return [];
  const message = `the pod labels of ${workload.name} no longer fit its selector ${JSON.stringify(selector)}`;
  const hint = "a selector cannot change after install, so use another label key";
  return [
    { code: "selector-mismatch", message, hint, paths: [[...workload.podMetadata, "labels"], workload.selector] },
  ];
}
