// `registry.extra`: images that no manifest names. They pass the mirrors, the lock and `allow` of every config of the run.

import { formatPath } from "../../core/field.ts";
import { errorResult, type Result } from "../../core/result.ts";
import { listSome } from "../../core/suggest.ts";
import { prefixTest, repositoryOfText } from "../../k8s/image-reference.ts";
import type { Config } from "../../spec/config.ts";
import type { Registry } from "../../spec/schema/index.ts";
import { Mirrors } from "../mirrors.ts";
import { lockKey, lockOf, unpinnedBy, withDigest } from "../pins.ts";

/** Each comes with its `row` in the list of images, with what it needs of a lock if a config pins it, and with its errors. */
export function extraImages(configs: readonly Config[]) {
  if (!configs.some(({ spec }) => spec.registry?.extra)) return [];
  const rules = configs.map(({ owner, spec: { registry = {} } }) => {
    return { owner, registry, allow: registry.allow ?? [], mirrors: new Mirrors(registry), lock: lockOf(registry) };
  });
  return configs.flatMap((config) =>
    (config.spec.registry?.extra ?? []).map((source, index) => {
      const cause = config.causeAt(["registry", "extra", index]);
      const [key, field, isPulledByTag] = [lockKey(source), formatPath(cause.path), !source.includes("@")];
      const moved = rules.reduce((reference, { mirrors }) => mirrors.imageFor(reference), source);
      const pins = (registry: Registry) => registry.pin && unpinnedBy(registry, [source, key, moved]).length === 0;
      const pinner = rules.find(({ registry }) => isPulledByTag && pins(registry));
      const digest = pinner?.lock.get(key)?.digest;
      const image = digest ? withDigest(moved, digest) : moved;

      const errors: Result[] = [];
      const unpinned = `${source} has no entry in registry.digests; run apply-overrides lock`;
      if (pinner && !digest) errors.push(errorResult("image-not-pinned", unpinned, { cause }));
      const broken = rules.find(({ allow }) => allow.length > 0 && !prefixTest(allow)(repositoryOfText(image)));
      const outside = broken && `${image} is outside ${listSome(broken.allow)}; move it with registry.mirrors`;
      if (outside) errors.push(errorResult("image-not-allowed", outside, { cause }));

      const listed = { image, sources: moved === source ? [] : [source], resource: config.source.ref, field };
      const row = { ...listed, why: "the config lists it", certain: true, isWhole: true, isPulledByTag };
      return { row, pin: pinner && { owner: pinner.owner, key, isWritten: true, field }, errors };
    }),
  );
}
