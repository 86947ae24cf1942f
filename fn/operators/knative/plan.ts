// Decides what a Knative config loads: the release, its own `manifests`, or only parts beside a given base.

import { isEmpty } from "../../core/json.ts";
import { hasErrors } from "../../core/result.ts";
import type { Context } from "../../engine/context.ts";
import { type Library, type LoadPlan, listedSources, type Source } from "../../engine/load/library.ts";
import { identityWithoutNamespace } from "../../k8s/bundle.ts";
import { isNamespace } from "../../k8s/kinds.ts";
import { VERSION_LABEL } from "../../k8s/names.ts";
import { isKind, metadataText, type Resource } from "../../kio/resource.ts";
import { componentOf, enabledParts, GUARD, type Part } from "./components.ts";
import { adaptToConfig } from "./loaded.ts";
import { findController, findWorkload } from "./scope.ts";
import { compareVersions, isVersion, minorOf, newest, normalise, satisfies, stepBetween } from "./versions.ts";

export const NOT_A_VERSION = 'must be a version such as "1.23.0" or "1.23", or latest';
const VERSION = ["version"];

export function partSource({ folder, setting }: Part, version: string): Source {
  return { type: "store", folder: folder.replace("*", minorOf(version)), cause: setting };
}

/** `installed` is the version that an earlier run loaded. Only a plan that loads the base has a title. */
export function planKnative(context: Context, library: Library, installed: string | undefined): LoadPlan {
  const { config, resources: given } = context;
  const component = componentOf(config);
  const asked = normalise(config.spec.version);
  const wanted = asked ?? installed ?? "latest";
  const hasOwnManifests = !isEmpty(config.spec.manifests);
  const inStore = () => library.list(component.name);
  const release = (version: string): Source => ({
    type: "store",
    folder: `${component.name}/${version}`,
    cause: VERSION,
  });

  if (!isEmpty(config.spec.clusterProfileRef)) {
    const message = "picks a cluster for the operator, and has no meaning offline; remove it";
    context.report("warning", "no-effect", message, ["clusterProfileRef"]);
  }
  if (config.spec.namespace?.name) {
    const message = `in a ${config.kind}, metadata.namespace does the move; set that instead`;
    context.report("error", "invalid-config", message, ["namespace", "name"]);
  }
  if (asked && asked !== "latest" && !isVersion(asked) && !hasOwnManifests) {
    context.report("error", "invalid-config", NOT_A_VERSION, VERSION);
    return {};
  }
  const controller = findController(given, config);
  const plan = controller ? besideBase(controller) : hasOwnManifests ? ownManifests() : fromStore();
  return { ...plan, adapt: (loaded) => adaptToConfig(context, loaded, plan) };

  function besideBase(controller: Resource): LoadPlan {
    const labelled = normalise(metadataText(controller, "labels", VERSION_LABEL));
    if (asked && asked !== "latest" && !labelled) {
      const message = `cannot be checked: the given ${component.controller} has no ${VERSION_LABEL} label`;
      context.report("warning", "no-effect", message, VERSION);
    } else if (asked && labelled && !satisfies(labelled, asked)) {
      const message = `is ${asked}, but the given manifests are ${labelled}; change one of the two, or leave the manifests out to load ${asked}`;
      context.report("error", "version-mismatch", message, VERSION);
    }
    if (hasOwnManifests)
      context.report("stop", "no-effect", `is not loaded, because the input already holds ${component.title}`, [
        "manifests",
      ]);
    const parts = enabledParts(config, false).filter((part) => !findWorkload(given, part.controller));
    const named = [labelled, asked].find((text) => text && isVersion(text));
    if (parts.length === 0) return { version: named };
    const version = named ?? newest(inStore(), "latest");
    if (version) return { version, sources: partSources(context, parts, version) };
    const message = "is needed to load the enabled parts, since the given manifests name no version";
    context.report("error", "invalid-config", message, VERSION);
    return {};
  }

  function ownManifests(): LoadPlan {
    const version = wanted === "latest" ? newest(inStore(), wanted) : wanted;
    if (version) checkUpgrade(context, installed, version);
    const isInStore = ({ folder }: Part) =>
      !folder.includes("*") || library.list(folder.split("/")[0] ?? "").includes(minorOf(version ?? ""));
    for (const { setting } of enabledParts(config, false).filter((part) => !isInStore(part))) {
      const message = `is not loaded, because the store has none for version ${version ?? "(not set)"}; list its file in manifests`;
      context.report("stop", "no-effect", message, setting);
    }
    const parts = partSources(context, enabledParts(config, true).filter(isInStore), version ?? "");
    const sources = [...listedSources(config, "manifests", version), ...parts];
    return { version, sources, title: `${component.title} ${version ?? "from manifests"}` };
  }

  function fromStore(): LoadPlan {
    const version = newest(inStore(), wanted);
    if (!asked && !installed && !given.every(isNamespace) && !(version && isUnrelatedTo(release(version)))) {
      const message = `the input holds no Deployment ${component.controller}, so there is no ${component.title} to override; set spec.version to load a release beside the input`;
      context.report("warning", "no-base", message, VERSION);
      return {};
    }
    checkUpgrade(context, installed, version ?? wanted);
    if (version) {
      const sources = [release(version), ...partSources(context, enabledParts(config, true), version)];
      return { version, sources, title: `${component.title} ${version}` };
    }
    if (hasErrors(context.results)) return {};
    const command = library.fetchCommand(config) + (asked || !installed ? "" : ` --set version=${installed}`);
    const held = inStore().filter(isVersion).sort(compareVersions).join(", ") || "none";
    const message = `the release store lacks ${component.title} ${wanted} (it holds ${held}); run: ${command}`;
    context.report("error", "not-in-store", message, VERSION);
    return { missing: { type: "release", component: component.name, version: wanted } };
  }

  /** Whether the input is plainly no part of an install: it has no Deployment, and nothing of this release. */
  function isUnrelatedTo(source: Source): boolean {
    if (given.some((resource) => isKind(resource, "apps", "Deployment"))) return false;
    const upstream = new Set(library.read(source, config)?.resources.map(identityWithoutNamespace));
    return given.every((resource) => isNamespace(resource) || !upstream.has(identityWithoutNamespace(resource)));
  }
}

function partSources(context: Context, parts: readonly Part[], version: string): Source[] {
  const minor = minorOf(version);
  const guard = parts.find(({ setting }) => setting[0] === "security");
  const isOutside = compareVersions(minor, GUARD.oldest) < 0 || compareVersions(minor, GUARD.newest) > 0;
  if (guard && isVersion(minor) && isOutside) {
    const message = `security guard ${GUARD.version} is loaded, but is known to fit only ${GUARD.oldest} to ${GUARD.newest}; for another, use additionalManifests`;
    context.report("warning", "version-mismatch", message, guard.setting);
  }
  return parts.map((part) => partSource(part, version));
}

function checkUpgrade(context: Context, installed: string | undefined, version: string): void {
  const from = installed ?? normalise(context.config.source.spelling(["status", "version"]));
  const step = from && stepBetween(from, version);
  if (!step) return;
  const message = `${installed ? "the install" : "status.version"} is ${from}, and Knative moves one minor version at a time; go to ${step} and apply that before ${version}`;
  context.report(installed ? "error" : "hazard", "upgrade-too-far", message, VERSION);
}
