// Resources and probes are merged. Variables are replaced in place by name, else appended.

import { asMap, isEmpty, type JsonMap, mergeKeys, type Path } from "../../core/json.ts";
import type { Context } from "../../engine/context.ts";
import { locate } from "../../engine/entries.ts";
import { mergeResources, upsertEnv } from "../../engine/merge.ts";
import { isGlob } from "../../k8s/names.ts";
import { type Container, describeContainer } from "../../k8s/workloads.ts";
import { forEachContainer, type Selection } from "./selection.ts";

const HANDLERS = ["exec", "httpGet", "tcpSocket", "grpc"];

export function editContainers(context: Context, selection: Selection): void {
  const { entry } = selection;
  forEachContainer(context, selection, "resources", entry.resources, (container, item, cause) =>
    mergeResources(context, container, item, cause),
  );
  forEachContainer(context, selection, "env", entry.env, (container, { envVars }, cause) => {
    for (const variable of locate(envVars, [...cause, "envVars"]))
      upsertEnv(context, container, variable.entry, variable.cause);
  });
  for (const field of ["readinessProbe", "livenessProbe"] as const) {
    forEachContainer(
      context,
      selection,
      `${field}s`,
      entry[`${field}s`],
      (container, { container: name, ...settings }, cause) => {
        mergeProbe(context, container, field, settings, !isGlob(name) && !isGlob(entry.name), cause);
      },
    );
  }
}

/** No settings remove the probe. A probe has one handler, so one of another type replaces the old one. */
function mergeProbe(
  context: Context,
  container: Container,
  field: string,
  settings: JsonMap,
  isNamed: boolean,
  cause: Path,
): void {
  const { resource } = container.workload;
  const path = [...container.path, field];
  const before = asMap(resource.get(path));
  const handler = HANDLERS.find((name) => name in settings);
  if (isEmpty(before) && !isEmpty(settings) && !handler) {
    if (!isNamed) return;
    const message = `${describeContainer(container)} has no ${field} to adjust, and one with no handler is refused by the API server; add one of ${HANDLERS.join(", ")}`;
    context.unmatched(message, cause, { resource, path: container.path });
  }
  const dropped = HANDLERS.filter((name) => handler && name !== handler).map((name) => [name, undefined] as const);
  const merged = Object.entries(settings).map(
    ([key, value]) => [key, key === handler ? { ...asMap(before[key]), ...asMap(value) } : value] as const,
  );
  context.set(resource, path, isEmpty(settings) ? undefined : mergeKeys(before, [...dropped, ...merged]), cause);
}
