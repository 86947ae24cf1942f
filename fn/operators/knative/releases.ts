// Where Knative publishes its releases and their parts, and what `fetch` gets for a config.

import { isEmpty } from "../../core/json.ts";
import { Failure } from "../../core/result.ts";
import { type Library, type Missing, type Release, urlSources } from "../../engine/load/library.ts";
import type { Config } from "../../spec/config.ts";
import type { Operator, ReleaseAddress } from "../operator.ts";
import { COMPONENTS, componentOf, enabledParts, GUARD, PARTS } from "./components.ts";
import { NOT_A_VERSION, partSource } from "./plan.ts";
import { compareVersions, isExact, isVersion, newest, normalise, satisfies } from "./versions.ts";

/** From this version on, a release has every one of its files. */
const FIRST_COMPLETE = "1.20";

function isComplete(version: string): boolean {
  return compareVersions(version, FIRST_COMPLETE) >= 0;
}

export function planFetch(config: Config, library: Library): ReturnType<Operator["planFetch"]> {
  const component = componentOf(config);
  const hasOwnManifests = !isEmpty(config.spec.manifests);
  const wanted = normalise(config.spec.version) ?? "latest";
  if (!hasOwnManifests && wanted !== "latest" && !isVersion(wanted))
    throw new Failure("invalid-config", NOT_A_VERSION, { cause: config.causeAt(["version"]) });
  return {
    release: hasOwnManifests ? undefined : { type: "release", component: component.name, version: wanted },
    sources(released) {
      const version = released ?? (wanted === "latest" ? newest(library.list(component.name), wanted) : wanted);
      const parts = enabledParts(config, !hasOwnManifests);
      return [
        ...urlSources(config, "manifests", version),
        ...(version !== undefined && isVersion(version) ? parts.map((part) => partSource(part, version)) : []),
        ...urlSources(config, "additionalManifests", version),
      ];
    },
  };
}

/** All of Knative's repositories tag their releases alike. */
function releaseOf(repository: string, wanted: string) {
  return {
    repository,
    wanted,
    isExact: isExact(wanted),
    versionsIn: (tags: readonly string[]) =>
      tags
        .map((tag) => tag.replace(/^(?:knative-)?v/, ""))
        .filter(isExact)
        .sort(compareVersions)
        .reverse(),
    accepts: (version: string) => satisfies(version, wanted),
    tagOf: (version: string) => (version.startsWith("0.") ? `v${version}` : `knative-v${version}`),
  };
}

export function addressOf(missing: Missing): ReleaseAddress | undefined {
  if (missing.type === "url") return undefined;
  return missing.type === "release" ? componentAddress(missing) : partAddress(missing.folder);
}

function componentAddress({ component: name, version: wanted }: Release): ReleaseAddress | undefined {
  const component = COMPONENTS.find((candidate) => candidate.name === name);
  if (!component) return undefined;
  return {
    ...releaseOf(component.repository, wanted),
    folderOf: (version) => `${name}/${version}`,
    filesOf: (version) =>
      component.files.map((file, index) => ({
        asset: `${file}.yaml`,
        saveAs: `${index + 1}-${file}.yaml`,
        isRequired: isComplete(version) || file.endsWith("-core"),
      })),
  };
}

function partAddress(folder: string): ReleaseAddress | undefined {
  const [, minor = ""] = folder.split("/");
  const part = PARTS.find((candidate) => candidate.folder.replace("*", minor) === folder);
  if (!part) return undefined;
  return {
    ...releaseOf(part.repository, minor),
    folderOf: () => folder,
    filesOf: () =>
      part.files.map((file, index) => ({
        asset: `${file}.yaml`,
        saveAs: `${file}.yaml`,
        isRequired: index === 0 || isComplete(minor) || minor === GUARD.version,
      })),
  };
}
