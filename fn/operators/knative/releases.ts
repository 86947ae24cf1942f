// Where Knative publishes its releases and their parts, and what `fetch` gets for a config.

import { isEmpty } from "../../core/json.ts";
import { Failure } from "../../core/result.ts";
import { listSome } from "../../core/suggest.ts";
import { type Library, listedSources, type Missing } from "../../engine/load/library.ts";
import type { Config } from "../../spec/config.ts";
import { COMPONENTS, componentOf, enabledParts, PARTS } from "./components.ts";
import { NOT_A_VERSION, partSource } from "./plan.ts";
import { compareVersions, isExact, isVersion, newest, normalise } from "./versions.ts";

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

/** Where something for the store is published: in a release of a repository on GitHub. Undefined if it is not Knative's. */
export function addressOf(missing: Exclude<Missing, { type: "url" }>) {
  const [name, wanted = ""] =
    missing.type === "release" ? [missing.component, missing.version] : missing.folder.split("/");
  const component = COMPONENTS.find((candidate) => candidate.name === name);
  const folder = missing.type === "store" ? missing.folder : undefined;
  const product = folder ? PARTS.find((part) => part.folder.replace("*", wanted) === folder) : component;
  if (!product) return undefined;
  const { repository, files } = product;

  /** The newest of the published releases that is wanted. Throws a Failure if there is none. */
  function versionAmong(tags: readonly string[]): string {
    const published = tags.map((tag) => tag.replace(/^(?:knative-)?v/, "")).filter(isExact);
    const version = newest(published, wanted);
    if (version) return version;
    const known = listSome(published.sort(compareVersions).reverse()) || "none";
    throw new Failure("fetch-failed", `${repository} has published no release ${wanted}; its newest are ${known}`);
  }

  /** The tag and the files of a release, and their folder in the store. A component's are numbered in load order. */
  function releaseOf(version: string) {
    const isComplete = compareVersions(version, FIRST_COMPLETE) >= 0 || name === "security-guard";
    return {
      tag: version.startsWith("0.") ? `v${version}` : `knative-v${version}`,
      folder: folder ?? `${name}/${version}`,
      files: files.map((file, index) => ({
        asset: `${file}.yaml`,
        saveAs: folder ? `${file}.yaml` : `${index + 1}-${file}.yaml`,
        isRequired: isComplete || (folder ? index === 0 : file.endsWith("-core")),
      })),
    };
  }
  return { repository, exactVersion: isExact(wanted) ? wanted : undefined, versionAmong, releaseOf };
}
