// Decides what a Knative config loads: the release, its own `manifests`, or only parts beside a given base.

import { isEmpty, type Path } from "../../core/json.ts";
import { hasErrors, type Level, type Result, type ResultCode, resultAt } from "../../core/result.ts";
import { type LoadPlan, listedSources, type Missing, type Source } from "../../engine/load/library.ts";
import { identityWithoutNamespace } from "../../k8s/bundle.ts";
import { isNamespace } from "../../k8s/kinds.ts";
import { VERSION_LABEL } from "../../k8s/names.ts";
import { isKind, metadataText, type Resource } from "../../kio/resource.ts";
import type { Situation } from "../operator.ts";
import { componentOf, enabledParts, GUARD, type Part } from "./components.ts";
import { adaptLoaded } from "./loaded.ts";
import { findController, findWorkload, moveGiven } from "./scope.ts";
import { compareVersions, isVersion, minorOf, newest, normalise, satisfies, stepBetween } from "./versions.ts";

export const NOT_A_VERSION = 'must be a version such as "1.23.0" or "1.23", or latest';

export function partSource({ folder, setting }: Part, version: string): Source {
  return { type: "store", folder: folder.replace("*", minorOf(version)), cause: setting };
}

export function planKnative({ config, given, installed, library }: Situation): LoadPlan {
  const component = componentOf(config);
  const asked = normalise(config.spec.version);
  const hasOwnManifests = !isEmpty(config.spec.manifests);
  const results: Result[] = [];
  const missing: Missing[] = [];

  const controller = findController(given, config);
  if (!isEmpty(config.spec.clusterProfileRef)) {
    const message = "picks a cluster for the operator, and has no meaning offline; remove it";
    report("warning", "no-effect", message, ["clusterProfileRef"]);
  }
  if (config.spec.namespace?.name) {
    const message = `in a ${config.kind}, metadata.namespace does the move; set that instead`;
    report("error", "invalid-config", message, ["namespace", "name"]);
  }
  if (asked && asked !== "latest" && !isVersion(asked) && !hasOwnManifests) {
    report("error", "invalid-config", NOT_A_VERSION);
    return finish(undefined, []);
  }
  if (controller) return besideBase(controller);
  if (hasOwnManifests) return ownManifests();
  if (asked || installed || given.every(isNamespace) || standsBesideOtherInput()) return fromStore();
  const message = `the input holds no Deployment ${component.controller}, so there is no ${component.title} to override; set spec.version to load a release beside the input`;
  report("warning", "no-base", message);
  return finish(undefined, []);

  /** Whether the input is plainly no part of an install: it has no Deployment, and nothing of the newest release. */
  function standsBesideOtherInput(): boolean {
    const version = newest(library.list(component.name), "latest");
    if (!version || given.some((resource) => isKind(resource, "apps", "Deployment"))) return false;
    const release = library.read({ type: "store", folder: `${component.name}/${version}`, cause: ["version"] }, config);
    const upstream = new Set(release?.resources.map(identityWithoutNamespace));
    return given.every((resource) => isNamespace(resource) || !upstream.has(identityWithoutNamespace(resource)));
  }

  function besideBase(controller: Resource): LoadPlan {
    const labelled = normalise(metadataText(controller, "labels", VERSION_LABEL));
    const wanted = asked === "latest" ? undefined : asked;
    if (labelled && wanted && !satisfies(labelled, wanted)) {
      const message = `is ${wanted}, but the given manifests are ${labelled}; change one of the two, or leave the manifests out to load ${wanted}`;
      report("error", "version-mismatch", message);
    } else if (!labelled && wanted) {
      report(
        "warning",
        "no-effect",
        `cannot be checked: the given ${component.controller} has no ${VERSION_LABEL} label`,
      );
    }
    if (hasOwnManifests)
      report("stop", "no-effect", `is not loaded, because the input already holds ${component.title}`, ["manifests"]);
    const parts = enabledParts(config, false).filter((part) => !findWorkload(given, part.controller));
    const version =
      [labelled, wanted].find((text) => text && isVersion(text)) ??
      (parts.length > 0 ? newest(library.list(component.name), "latest") : undefined);
    if (!version && parts.length > 0)
      report(
        "error",
        "invalid-config",
        "is needed to load the enabled parts, since the given manifests name no version",
      );
    return finish(version, version ? partSources(parts, version) : []);
  }

  function ownManifests(): LoadPlan {
    const wanted = asked ?? installed ?? "latest";
    const version = wanted === "latest" ? newest(library.list(component.name), wanted) : wanted;
    if (version) checkUpgrade(version);
    const isStocked = ({ folder }: Part) =>
      !folder.includes("*") || library.list(folder.split("/")[0] ?? "").includes(minorOf(version ?? ""));
    const parts = enabledParts(config, true);
    for (const { setting } of enabledParts(config, false).filter((part) => !isStocked(part))) {
      const message = `is not loaded, because the store has none for version ${version ?? "(not set)"}; list its file in manifests`;
      report("stop", "no-effect", message, setting);
    }
    const own = listedSources(config, "manifests", version);
    return finish(version, [...own, ...partSources(parts.filter(isStocked), version ?? "")], true);
  }

  function fromStore(): LoadPlan {
    const wanted = asked ?? installed ?? "latest";
    const stocked = library.list(component.name).filter(isVersion).sort(compareVersions);
    const version = newest(stocked, wanted);
    checkUpgrade(version ?? wanted);
    if (version) {
      const release: Source = { type: "store", folder: `${component.name}/${version}`, cause: ["version"] };
      return finish(version, [release, ...partSources(enabledParts(config, true), version)], true);
    }
    if (!hasErrors(results)) {
      const command = library.fetchCommand(config) + (asked || !installed ? "" : ` --set version=${installed}`);
      const held = stocked.length > 0 ? `it holds ${stocked.join(", ")}` : "it holds none";
      report(
        "error",
        "not-in-store",
        `the release store lacks ${component.title} ${wanted} (${held}); run: ${command}`,
      );
      missing.push({ type: "release", component: component.name, version: wanted });
    }
    return finish(undefined, []);
  }

  function partSources(parts: readonly Part[], version: string): Source[] {
    const minor = minorOf(version);
    const guard = parts.find(({ setting }) => setting[0] === "security");
    const isOutside = compareVersions(minor, GUARD.oldest) < 0 || compareVersions(minor, GUARD.newest) > 0;
    if (guard && isVersion(minor) && isOutside) {
      const message = `security guard ${GUARD.version} is loaded, but is known to fit only ${GUARD.oldest} to ${GUARD.newest}; for another, use additionalManifests`;
      report("warning", "version-mismatch", message, guard.setting);
    }
    return parts.map((part) => partSource(part, version));
  }

  function checkUpgrade(version: string): void {
    const from = installed ?? normalise(config.source.spelling(["status", "version"]));
    const step = from && stepBetween(from, version);
    if (!step) return;
    const message = `${installed ? "the install" : "status.version"} is ${from}, and Knative moves one minor version at a time; go to ${step} and apply that before ${version}`;
    report(installed ? "error" : "hazard", "upgrade-too-far", message);
  }

  function finish(version: string | undefined, sources: LoadPlan["sources"], loadsBase = false): LoadPlan {
    return {
      version,
      sources: hasErrors(results) ? [] : [...sources, ...listedSources(config, "additionalManifests", version)],
      missing,
      results,
      title: loadsBase ? `${component.title} ${version ?? "from manifests"}` : undefined,
      prepare: moveGiven,
      adapt: (loaded, found) => adaptLoaded(loaded, { config, version, loadsBase }, found),
    };
  }

  function report(level: Level, code: ResultCode, message: string, path: Path = ["version"]): void {
    results.push(resultAt(level, code, message, { cause: config.causeAt(path) }));
  }
}
