// Where Knative publishes its releases and their parts, and what `fetch` gets for a config.

import { isEmpty } from "../../core/json.ts";
import { Failure } from "../../core/result.ts";
import { type Library, listedSources, type Missing, type ReleaseAddress } from "../../engine/load/library.ts";
import type { Config } from "../../spec/config.ts";
import { COMPONENTS, componentOf, enabledParts, GUARD, PARTS } from "./components.ts";
import { NOT_A_VERSION, partSource } from "./plan.ts";
import { compareVersions, isExact, isVersion, newest, normalise, satisfies } from "./versions.ts";

/** From this version on, a release has every one of its files. */
const FIRST_COMPLETE = "1.20";

/** What `fetch` gets for a config: a release, and then the sources that go with its exact version. */
export function planFetch(config: Config, library: Library) {
  const { name } = componentOf(config);
  const hasOwnManifests = !isEmpty(config.spec.manifests);
  const wanted = normalise(config.spec.version) ?? "latest";
  if (!hasOwnManifests && wanted !== "latest" && !isVersion(wanted))
    throw new Failure("invalid-config", NOT_A_VERSION, { cause: config.causeAt(["version"]) });
  const release: Missing = { type: "release", component: name, version: wanted };
  function sources(released: string | undefined) {
    const version = released ?? (wanted === "latest" ? newest(library.list(name), wanted) : wanted);
    const parts = enabledParts(config, !hasOwnManifests);
    return [
      ...listedSources(config, "manifests", version),
      ...(version !== undefined && isVersion(version) ? parts.map((part) => partSource(part, version)) : []),
      ...listedSources(config, "additionalManifests", version),
    ];
  }
  return { release: hasOwnManifests ? undefined : release, sources };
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

function fileOf(name: string, prefix: string, isRequired: boolean) {
  return { asset: `${name}.yaml`, saveAs: `${prefix}${name}.yaml`, isRequired };
}

/** Undefined if the release or folder is not Knative's. */
export function addressOf(missing: Missing): ReleaseAddress | undefined {
  const isComplete = (version: string) => compareVersions(version, FIRST_COMPLETE) >= 0 || version === GUARD.version;
  if (missing.type === "release") {
    const component = COMPONENTS.find(({ name }) => name === missing.component);
    return (
      component && {
        ...releaseOf(component.repository, missing.version),
        folderOf: (version) => `${component.name}/${version}`,
        filesOf: (version) =>
          component.files.map((file, index) =>
            fileOf(file, `${index + 1}-`, isComplete(version) || file.endsWith("-core")),
          ),
      }
    );
  }
  const folder = missing.type === "store" ? missing.folder : "";
  const [, minor = ""] = folder.split("/");
  const part = PARTS.find((candidate) => candidate.folder.replace("*", minor) === folder);
  return (
    part && {
      ...releaseOf(part.repository, minor),
      folderOf: () => folder,
      filesOf: () => part.files.map((file, index) => fileOf(file, "", index === 0 || isComplete(minor))),
    }
  );
}
