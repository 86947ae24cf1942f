// What the API server would refuse in a workload or its autoscaler.

import { asList, asMap, asText, child, getIn, isMap, type Path } from "../../core/json.ts";
import type { ResultCode } from "../../core/result.ts";
import { suggest } from "../../core/suggest.ts";
import { type Autoscaler, autoscalersIn, rangeOf } from "../../k8s/autoscalers.ts";
import { parseQuantity } from "../../k8s/quantity.ts";
import { fitsPods } from "../../k8s/selectors.ts";
import { containersOf, type Workload, workloadsIn } from "../../k8s/workloads.ts";
import type { Resource } from "../../kio/resource.ts";

interface Fault {
  readonly code: ResultCode;
  readonly message: string;
  readonly hint: string;
  /** Where it shows, then where else a change could have caused it. */
  readonly paths: readonly Path[];
}

export function faultsOf(resource: Resource): Fault[] {
  const checks = [requestFaults, patchFaults, mountFaults, selectorFaults];
  return [
    ...autoscalersIn([resource]).flatMap(rangeFaults),
    ...workloadsIn(resource).flatMap((workload) => checks.flatMap((check) => check(workload))),
  ];
}

function rangeFaults(autoscaler: Autoscaler): Fault[] {
  const { min, max = min } = rangeOf(autoscaler);
  if (min <= max) return [];
  const message = `the autoscaler's minimum of ${min} is above its maximum of ${max}`;
  const paths = [autoscaler.min, autoscaler.max];
  return [{ code: "replica-range", message, hint: "set both under autoscaling", paths }];
}

function requestFaults(workload: Workload): Fault[] {
  return containersOf(workload).flatMap(({ name, path }) => {
    const requests = [...path, "resources", "requests"];
    const limits = [...path, "resources", "limits"];
    return Object.entries(asMap(workload.resource.get(requests))).flatMap(([key, request]): Fault[] => {
      const limit = workload.resource.get([...limits, key]);
      if ((parseQuantity(request) ?? 0) <= (parseQuantity(limit) ?? Number.POSITIVE_INFINITY)) return [];
      const message = `container ${name} requests ${request} of ${key}, above its limit of ${limit}`;
      const paths = [requests, limits].map((bound) => [...bound, key]);
      return [{ code: "request-above-limit", message, hint: "raise the limit, or remove it with null", paths }];
    });
  });
}

/** What a patch brings about when it misspells a container's name, or forgets a null. */
function patchFaults(workload: Workload): Fault[] {
  const containers = containersOf(workload);
  return containers.flatMap(({ name, path }): Fault[] => {
    const { image, env } = asMap(workload.resource.get(path));
    const both = asList(env).filter((variable) => child(variable, "value") && child(variable, "valueFrom"));
    const faults = both.map((variable): Fault => {
      const message = `the variable ${child(variable, "name")} of container ${name} has both value and valueFrom`;
      return { code: "invalid-config", message, hint: "set one of them to null", paths: [[...path, "env"]] };
    });
    const others = containers.map((container) => container.name).filter((other) => other !== name);
    const hint = `give it one, or correct its name${others.length > 0 ? `; ${suggest(name, others)}` : ""}`;
    return image
      ? faults
      : [...faults, { code: "invalid-config", message: `container ${name} has no image`, hint, paths: [path] }];
  });
}

function mountFaults(workload: Workload): Fault[] {
  const { resource, podSpec, base } = workload;
  const volumes = [
    ...asList(resource.get([...podSpec, "volumes"])).map((volume) => child(volume, "name")),
    ...asList(resource.get([...base, "spec", "volumeClaimTemplates"])).map((claim) =>
      getIn(claim, ["metadata", "name"]),
    ),
  ].map(String);
  return containersOf(workload).flatMap(({ name, path }) =>
    asList(resource.get([...path, "volumeMounts"])).flatMap((mount, index): Fault[] => {
      const volume = asText(child(mount, "name")) ?? "";
      if (volumes.includes(volume)) return [];
      const message = `container ${name} mounts the volume "${volume}", which its pod lacks`;
      const hint = `add it under volumes${volumes.length > 0 ? `; ${suggest(volume, volumes)}` : ""}`;
      return [
        {
          code: "mount-without-volume",
          message,
          hint,
          paths: [
            [...path, "volumeMounts", index],
            [...podSpec, "volumes"],
          ],
        },
      ];
    }),
  );
}

function selectorFaults(workload: Workload): Fault[] {
  const selector = workload.selector && workload.resource.get(workload.selector);
  if (!workload.selector || !isMap(selector) || fitsPods(selector, workload)) return [];
  const message = `the pod labels of ${workload.name} no longer fit its selector ${JSON.stringify(selector)}`;
  const hint = "a selector cannot change after install, so use another label key";
  return [
    { code: "selector-mismatch", message, hint, paths: [[...workload.podMetadata, "labels"], workload.selector] },
  ];
}
