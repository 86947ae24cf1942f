// Warns of a `labelSelector` that the config's own changes turn on or off, since a second run would then differ.

import { formatPath } from "../../core/field.ts";
import { asMap, mergeKeys, startsWith } from "../../core/json.ts";
import type { Transform } from "../../engine/context.ts";
import { envEntries, locate, partsOfEnvEntry } from "../../engine/entries.ts";
import type { Selector } from "../../engine/select.ts";
import { fitsLabels, selectsResource } from "../../engine/select.ts";
import { parseLabelSelector } from "../../k8s/label-selector.ts";

export const labelSelectorCheck: Transform = {
  sections: ["workloads", "deployments", "services", "patches", "edits"],
  run(spec, context) {
    const { journal } = context;
    const sections = [
      "workloads",
      "deployments",
      "services",
      "podDisruptionBudgets",
      "remove",
      "patches",
      "edits",
    ] as const;
    const selectors = [
      ...sections
        .flatMap((section) => locate<Selector | { target: Selector }>(spec[section], [section]))
        .map(({ entry, cause }) => ({ selector: "target" in entry ? entry.target : entry, cause })),
      ...envEntries(spec).map(({ entry, cause }) => ({ selector: partsOfEnvEntry(entry).selector, cause })),
      ...locate(spec.registry?.overrides, ["registry", "overrides"]).map(({ entry, cause }) => ({
        selector: { ...entry, name: entry.workload ?? entry.deployment },
        cause,
      })),
    ].filter(({ selector }) => [selector, ...(selector.except ?? [])].some(({ labelSelector }) => labelSelector));
    for (const resource of selectors.length > 0 ? context.resources : []) {
      const writer = journal.causeOf(resource, ["metadata", "labels"]);
      const original = writer && writer[0] !== "labels" && journal.original(resource);
      if (!original) continue;
      // Each entry sees the top-level `labels`, which come first.
      const shipped = mergeKeys(
        asMap(original.get(["metadata", "labels"])),
        Object.entries(spec.labels ?? {}).map(([key, value]) => [key, value ?? undefined]),
      );
      for (const { selector, cause } of selectors) {
        const flips = ({ labelSelector }: Selector) =>
          labelSelector && parseLabelSelector(labelSelector)?.(shipped) !== fitsLabels(labelSelector, resource);
        const isOwnEdit = cause[0] === "edits" && startsWith(writer, cause);
        if (isOwnEdit || !selectsResource({ ...selector, labelSelector: undefined, except: [] }, resource)) continue;
        if (![selector, ...(selector.except ?? [])].some(flips)) continue;
        const message = `selects by a label that ${formatPath(writer)} changes, so a second run would select otherwise; select by name, or by another label`;
        context.report("warning", "ambiguous", message, cause, { resource });
      }
    }
  },
};
