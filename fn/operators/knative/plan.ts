// Decides what a Knative config loads: the release, its own `manifests`, or only parts beside a given base.

import { isEmpty, type Path } from "../../core/json.ts";
import { hasErrors, type Level, type Result, type ResultCode, resultAt } from "../../core/result.ts";
import { type LoadPlan, listedSources, type Missing, type Source } from "../../engine/load/library.ts";
import { identityWithoutNamespace } from "../../k8s/bundle.ts";
import { isNamespace } from "../../k8s/kinds.ts";
import { VERSION_LABEL } from "../../k8s/names.ts";
import { isKind, metadataText, type Resource } from "../../kio/resource.ts";
import type { Situation } from "../operator.ts";
import { type Component, componentOf, enabledParts, GUARD, type Part } from "./components.ts";
import { adaptLoaded } from "./loaded.ts";
import { findController, findWorkload, moveGiven } from "./scope.ts";
import { compareVersions, isVersion, minorOf, newest, normalise, satisfies, stepBetween } from "./versions.ts";

export const NOT_A_VERSION = 'must be a version such as "1.23.0" or "1.23", or latest';

export function partSource({ folder, setting }: Part, version: string): Source {
  return { type: "store", folder: folder.replace("*", minorOf(version)), cause: setting };
}

export function planKnative(situation: Situation): LoadPlan {
  return new Planner({ ...situation, component: componentOf(situation.config) }).plan();
}

class Planner {
  readonly #situation: Situation & { readonly component: Component };
  readonly #wanted: string | undefined;
  readonly #results: Result[] = [];
  readonly #missing: Missing[] = [];

  constructor(situation: Situation & { readonly component: Component }) {
    this.#situation = situation;
    this.#wanted = normalise(situation.config.spec.version);
  }

  plan(): LoadPlan {
    const { config, component, given, installed } = this.#situation;
    const controller = findController(given, config, component);
    const hasOwnManifests = !isEmpty(config.spec.manifests);
    if (!isEmpty(config.spec.clusterProfileRef)) {
      this.#report("warning", "no-effect", "picks a cluster for the operator, and has no meaning offline; remove it", [
        "clusterProfileRef",
      ]);
    }
    if (config.spec.namespace?.name)
      this.#report(
        "error",
        "invalid-config",
        `in a ${config.kind}, metadata.namespace does the move; set that instead`,
        ["namespace", "name"],
      );
    if (this.#wanted && this.#wanted !== "latest" && !isVersion(this.#wanted) && !hasOwnManifests) {
      this.#report("error", "invalid-config", NOT_A_VERSION);
      return this.#finish(undefined, []);
    }
    if (controller) return this.#besideBase(controller);
    if (hasOwnManifests) return this.#ownManifests();
    if (this.#wanted || installed || given.every(isNamespace) || this.#standsBesideOtherInput()) return this.#release();
    const message = `the input holds no Deployment ${component.controller}, so there is no ${component.title} to override; set spec.version to load a release beside the input`;
    this.#report("warning", "no-base", message);
    return this.#finish(undefined, []);
  }

  /** Whether the input is plainly no part of an install: it has no Deployment, and nothing of the newest release. */
  #standsBesideOtherInput(): boolean {
    const { config, component, given, library } = this.#situation;
    const version = newest(library.list(component.name), "latest");
    if (!version || given.some((resource) => isKind(resource, "apps", "Deployment"))) return false;
    const release = library.read({ type: "store", folder: `${component.name}/${version}`, cause: ["version"] }, config);
    const shipped = new Set(release?.resources.map(identityWithoutNamespace));
    return given.every((resource) => isNamespace(resource) || !shipped.has(identityWithoutNamespace(resource)));
  }

  #besideBase(controller: Resource): LoadPlan {
    const { config, component, given, library } = this.#situation;
    const labelled = normalise(metadataText(controller, "labels", VERSION_LABEL));
    const wanted = this.#wanted === "latest" ? undefined : this.#wanted;
    if (labelled && wanted && !satisfies(labelled, wanted)) {
      const message = `is ${wanted}, but the given manifests are ${labelled}; change one of the two, or leave the manifests out to load ${wanted}`;
      this.#report("error", "version-mismatch", message);
    } else if (!labelled && wanted) {
      this.#report(
        "warning",
        "no-effect",
        `cannot be checked: the given ${component.controller} has no ${VERSION_LABEL} label`,
      );
    }
    if (!isEmpty(config.spec.manifests))
      this.#report("stop", "no-effect", `is not loaded, because the input already holds ${component.title}`, [
        "manifests",
      ]);
    const parts = enabledParts(config, false).filter((part) => !findWorkload(given, part.controller));
    const version =
      [labelled, wanted].find((one) => one && isVersion(one)) ??
      (parts.length > 0 ? newest(library.list(component.name), "latest") : undefined);
    if (!version && parts.length > 0)
      this.#report(
        "error",
        "invalid-config",
        "is needed to load the enabled parts, since the given manifests name no version",
      );
    return this.#finish(version, version ? this.#partSources(parts, version) : []);
  }

  #ownManifests(): LoadPlan {
    const { config, component, library, installed } = this.#situation;
    const wanted = this.#wanted ?? installed ?? "latest";
    const version = wanted === "latest" ? newest(library.list(component.name), wanted) : wanted;
    if (version) this.#checkUpgrade(version);
    const isStocked = ({ folder }: Part) =>
      !folder.includes("*") || library.list(folder.split("/")[0] ?? "").includes(minorOf(version ?? ""));
    const parts = enabledParts(config, true);
    for (const { setting } of enabledParts(config, false).filter((part) => !isStocked(part))) {
      this.#report(
        "stop",
        "no-effect",
        `is not loaded, because the store has none for version ${version ?? "(not set)"}; list its file in manifests`,
        setting,
      );
    }
    return this.#finish(
      version,
      [...listedSources(config, "manifests", version), ...this.#partSources(parts.filter(isStocked), version ?? "")],
      true,
    );
  }

  #release(): LoadPlan {
    const { config, component, library, installed } = this.#situation;
    const wanted = this.#wanted ?? installed ?? "latest";
    const stocked = library.list(component.name).filter(isVersion).sort(compareVersions);
    const version = newest(stocked, wanted);
    this.#checkUpgrade(version ?? wanted);
    if (version) {
      const release: Source = { type: "store", folder: `${component.name}/${version}`, cause: ["version"] };
      return this.#finish(version, [release, ...this.#partSources(enabledParts(config, true), version)], true);
    }
    if (!hasErrors(this.#results)) {
      const command = library.fetchCommand(config) + (this.#wanted || !installed ? "" : ` --set version=${installed}`);
      const held = stocked.length > 0 ? `it holds ${stocked.join(", ")}` : "it holds none";
      this.#report(
        "error",
        "not-in-store",
        `the release store lacks ${component.title} ${wanted} (${held}); run: ${command}`,
      );
      this.#missing.push({ type: "release", component: component.name, version: wanted });
    }
    return this.#finish(undefined, []);
  }

  #partSources(parts: readonly Part[], version: string): Source[] {
    const minor = minorOf(version);
    const guard = parts.find(({ setting }) => setting[0] === "security");
    if (
      guard &&
      isVersion(minor) &&
      (compareVersions(minor, GUARD.oldest) < 0 || compareVersions(minor, GUARD.newest) > 0)
    ) {
      const message = `security guard ${GUARD.version} is loaded, but is known to fit only ${GUARD.oldest} to ${GUARD.newest}; for another, use additionalManifests`;
      this.#report("warning", "version-mismatch", message, guard.setting);
    }
    return parts.map((part) => partSource(part, version));
  }

  #checkUpgrade(version: string): void {
    const { config, installed } = this.#situation;
    const from = installed ?? normalise(config.source.spelling(["status", "version"]));
    const step = from && stepBetween(from, version);
    if (!step) return;
    const message = `${installed ? "the install" : "status.version"} is ${from}, and Knative moves one minor version at a time; go to ${step} and apply that before ${version}`;
    this.#report(installed ? "error" : "hazard", "upgrade-too-far", message);
  }

  #finish(version: string | undefined, sources: LoadPlan["sources"], loadsBase = false): LoadPlan {
    const { config, component } = this.#situation;
    return {
      version,
      sources: hasErrors(this.#results) ? [] : [...sources, ...listedSources(config, "additionalManifests", version)],
      missing: this.#missing,
      results: this.#results,
      title: loadsBase ? `${component.title} ${version ?? "from manifests"}` : undefined,
      prepare: (context) => moveGiven(context, config, component),
      adapt: (loaded, results) => adaptLoaded(loaded, { config, component, version, loadsBase }, results),
    };
  }

  #report(level: Level, code: ResultCode, message: string, path: Path = ["version"]): void {
    this.#results.push(resultAt(level, code, message, { cause: this.#situation.config.causeAt(path) }));
  }
}
