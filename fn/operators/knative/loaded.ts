// What the operator does to every resource that it loads: its label, its namespace, Job names, and TLS resources.

import { asList, asText, child, isEmpty } from "../../core/json.ts";
import { configuredValue } from "../../engine/config-maps.ts";
import type { Context } from "../../engine/context.ts";
import { isAdditional, type Loaded, type LoadPlan } from "../../engine/load/library.ts";
import { Bundle } from "../../k8s/bundle.ts";
import { isNamespace } from "../../k8s/kinds.ts";
import { NAME_LABEL } from "../../k8s/names.ts";
import { moveToNamespace, namespacePaths } from "../../k8s/namespaces.ts";
import { groupOf, isKind, type Manifest } from "../../kio/resource.ts";
import { CONFIG_NAMESPACE, type Config } from "../../spec/config.ts";
import { componentOf, namespaceOf } from "./components.ts";
import { configuredGatewayNamespace, ISTIO_NAMESPACE, isLocalGatewayService } from "./istio.ts";

const SIDECAR_LABEL = ["spec", "template", "metadata", "labels", "sidecar.istio.io/inject"];

export function adaptToConfig(context: Context, loaded: readonly Loaded[], { version, title }: LoadPlan): Loaded[] {
  const { config } = context;
  moveGiven(context);
  const bundle = new Bundle(loaded.map(({ manifest }) => manifest));
  // Beside a given base, nothing is dropped.
  return (title ? withoutUnusedTls(context, loaded) : loaded).map(({ manifest, cause }) => {
    const namespace = isLocalGatewayService(manifest)
      ? (configuredGatewayNamespace(config.spec) ?? ISTIO_NAMESPACE)
      : namespaceOf(config);
    const labelled = withoutLiveFields(manifest).with(["metadata", "labels", NAME_LABEL], componentOf(config).name);
    const moved = moveToNamespace(labelled, namespace, bundle.isClusterScoped(manifest));
    return { manifest: isKind(moved, "batch", "Job") ? prepareJob(moved, config, version) : moved, cause };
  });
}

/** Moves given resources to the config's namespace, but only where they hold exactly the stock one. */
function moveGiven(context: Context): void {
  const [stock, namespace] = [componentOf(context.config).name, namespaceOf(context.config)];
  if (namespace === stock) return;
  const exists = context.resources.some((resource) => isNamespace(resource) && resource.ref.name === namespace);
  for (const resource of context.resources.filter((candidate) => !(exists && isNamespace(candidate))))
    for (const path of namespacePaths(resource))
      if (resource.get(path) === stock) context.set(resource, path, namespace, CONFIG_NAMESPACE);
}

/** They need cert-manager's CRDs, which a cluster without transport encryption need not have. */
function withoutUnusedTls(context: Context, loaded: readonly Loaded[]): readonly Loaded[] {
  const { config } = context;
  const encryption = configuredValue(config.spec, "features", "transport-encryption") ?? "";
  if (config.kind !== "KnativeEventing" || /^(?:permissive|strict)$/i.test(encryption)) return loaded;
  const isTls = ({ manifest }: Loaded) => /^(?:trust\.)?cert-manager\.io$/.test(groupOf(manifest));
  for (const { manifest, cause } of loaded.filter(isTls).filter(isAdditional)) {
    const message =
      "is left out, as the operator leaves it out, because config.features.transport-encryption is off; give it as input instead";
    context.report("stop", "no-effect", message, cause, { resource: manifest });
  }
  return loaded.filter((resource) => !isTls(resource));
}

/** A Job cannot be changed, so each version needs one of its own name; and a sidecar would keep it from ending. */
function prepareJob(job: Manifest, config: Config, version: string | undefined): Manifest {
  const name = asText(job.get(["metadata", "name"]));
  const prefix = name ? `${name}-` : job.ref.name;
  const named = job.with(["metadata", "name"], `${prefix}${componentOf(config).short}${version ? `-${version}` : ""}`);
  return named.get(SIDECAR_LABEL) === undefined ? named.with(SIDECAR_LABEL, "false") : named;
}

const CONTAINERS = ["spec", "template", "spec", "containers"];

/**
 * Leaves out the empty values that a release has for fields which a controller fills in. The operator keeps the live
 * values of these; an apply of the empty ones would wipe them.
 */
function withoutLiveFields(manifest: Manifest): Manifest {
  const { kind, name } = manifest.ref;
  if (kind === "ClusterRole" && manifest.keys().includes("aggregationRule") && isEmpty(manifest.get(["rules"])))
    return manifest.with(["rules"], undefined);
  if (kind !== "Deployment" || name !== "pingsource-mt-adapter") return manifest;
  const values = asList(manifest.get(CONTAINERS)).flatMap((container, index) =>
    asList(child(container, "env")).map((_, at) => [...CONTAINERS, index, "env", at, "value"]),
  );
  return values.reduce((result, path) => (result.get(path) === "" ? result.with(path, undefined) : result), manifest);
}
