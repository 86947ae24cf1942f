// What the other configs of a run mean for one config's images, and all of them for the output.

import { memoize } from "../core/memoize.ts";
import type { Context } from "../engine/context.ts";
import { asDraft } from "../engine/draft.ts";
import { withoutDigest } from "../k8s/image-reference.ts";
import type { Manifest, Resource } from "../kio/resource.ts";
import type { Config } from "../spec/config.ts";
import type { Registry } from "../spec/schema/index.ts";
import { earlierReferences, type ImageSite, spansOf } from "./site.ts";

/** A config's `registry`, with the `find`, `ignore` and `allow` of the earlier ones. Its own entries keep their indexes. */
export function registryInRun({ config, earlier }: Pick<Context, "config" | "earlier">): Registry {
  const { find, ignore, allow } = registryOfAll([config, ...earlier]);
  return { ...config.spec.registry, find, ignore, allow };
}

/** What the output of a whole run answers to: the `mirrors`, `find`, `ignore` and `allow` of all its configs, as one. */
export function registryOfAll(configs: readonly Config[]): Registry {
  const all = configs.map(({ spec }) => spec.registry ?? {});
  return {
    mirrors: Object.fromEntries(all.flatMap(({ mirrors = {} }) => Object.entries(mirrors))),
    maxDepth: all.at(-1)?.maxDepth,
    find: all.flatMap(({ find = [] }) => find),
    ignore: all.flatMap(({ ignore = [] }) => ignore),
    allow: all.flatMap(({ allow = [] }) => allow),
  };
}

/** Tells an image that a config of the run wrote: upstream's resource lacks it, or an entry spells it. */
export function writtenTest({ config, earlier, journal }: Context): (site: ImageSite) => boolean {
  const upstreamOf = memoize((resource: Resource) => JSON.stringify(journal.upstream(resource).get([])));
  const spelled = memoize(() => new Set([config, ...earlier].flatMap(wordsOf)));
  return (site) => {
    const parts = spansOf(site).flatMap((span) => (span === site.split?.digest ? [] : withoutDigest(span.text)));
    return (
      parts.some((part) => !upstreamOf(site.resource).includes(part)) || spelled().has(withoutDigest(site.reference))
    );
  };
}

/** Tells an image that has come since the drafts were in the states `then`, unless an image rule chose it. */
export function cameLaterTest(then: ReadonlyMap<Resource, Manifest>): (site: ImageSite) => boolean {
  const textOf = memoize((resource: Resource) => JSON.stringify(then.get(resource)?.get([]) ?? null));
  return (site) =>
    asDraft(site.resource).current !== then.get(site.resource) &&
    !earlierReferences(site) &&
    spansOf(site).some(({ text }) => !textOf(site.resource).includes(text));
}

/** `registry` is left out, since its selectors and its lock name upstream's images. */
function wordsOf({ spec }: Config): string[] {
  return JSON.stringify({ ...spec, registry: undefined, accept: undefined }).split(/\\.|[^\w.:/-]/);
}
