// Warns of a Service that reached pods of the input before the config, and reaches none after it.

import { isEmpty } from "../../core/json.ts";
import type { Transform } from "../../engine/context.ts";
import { coverageIndex } from "../../k8s/budgets.ts";
import { isService } from "../../k8s/kinds.ts";
import { fitsSelector, podLabels } from "../../k8s/selectors.ts";

export const serviceCheck: Transform = {
  sections: ["services", "workloads", "deployments", "labels", "patches", "edits"],
  run(_, context) {
    const { journal } = context;
    const selector = ["spec", "selector"];
    // Only a label that a workload had before can have tied it to a Service.
    const relabelled = context.workloads.filter((workload) => {
      const original =
        journal.causeOf(workload.resource, [...workload.podMetadata, "labels"]) && journal.original(workload.resource);
      return original && !fitsSelector(podLabels({ ...workload, resource: original }), podLabels(workload));
    });
    const services = context.resources.filter(
      (one) => isService(one) && (relabelled.length > 0 || journal.causeOf(one, selector)),
    );
    if (services.length === 0) return;
    const shipped = context.workloads.map((workload) => ({
      ...workload,
      resource: journal.original(workload.resource) ?? workload.resource,
    }));
    const [reachedBefore, reachedNow] = [coverageIndex(shipped), coverageIndex(context.workloads)];
    for (const service of services.filter((one) => !isEmpty(one.get(selector)) && reachedNow(one).length === 0)) {
      const original = journal.original(service);
      const [lost] = original && !isEmpty(original.get(selector)) ? reachedBefore(original) : [];
      const workload = lost && context.workloads[shipped.indexOf(lost)];
      if (!workload) continue;
      const cause = journal.causeOf(service, selector) ?? journal.causeOf(workload.resource, workload.podMetadata);
      const message = `this Service no longer selects the pods of ${workload.name}, or any other of the input; give the pods the labels of its selector, or correct that under services`;
      context.report("warning", "selector-mismatch", message, cause, { resource: service, path: selector });
    }
  },
};
