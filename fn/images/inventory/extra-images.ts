// `registry.extra`: images that no manifest names. They pass the mirrors, the lock and `allow` of every config of the run.

import { formatPath } from "../../core/field.ts";
import { errorResult, type Result } from "../../core/result.ts";
import { listSome } from "../../core/suggest.ts";
import { parseReference, prefixTest, repositoryOfText } from "../../k8s/image-reference.ts";
import type { Config } from "../../spec/config.ts";
import { Mirrors } from "../mirrors.ts";
import { matchesImage } from "../patterns.ts";
import { Lock, lockKey } from "../pins.ts";

/** Each comes with its `row` in the list of images, with what it needs of a lock if a config pins it, and with its errors. */
export function extraImages(configs: readonly Config[]) {
  if (!configs.some(({ spec }) => spec.registry?.extra)) return [];
  const rules = configs.map(({ owner, spec: { registry = {} } }) => {
    const { pin, unpinned = [], allow = [] } = registry;
    return { owner, pin, unpinned, allow, mirrors: new Mirrors(registry), lock: new Lock(registry) };
  });
  return configs.flatMap((config) =>
    (config.spec.registry?.extra ?? []).map((source, index) => {
      const cause = config.causeAt(["registry", "extra", index]);
      const [key, field, isPulledByTag] = [lockKey(source), formatPath(cause.path), !source.includes("@")];
      const moved = rules.reduce((reference, { mirrors }) => mirrors.move({ reference })?.image ?? reference, source);
      const isExcused = (pattern: string) => [source, key, moved].some((name) => matchesImage(pattern, name));
      const pinner = rules.find(({ pin, unpinned }) => pin && isPulledByTag && !unpinned.some(isExcused));
      const digest = pinner?.lock.entryOf(key)?.digest;
      const { name, tag = "latest" } = parseReference(moved) ?? {};
      const image = digest ? `${name}:${tag}@${digest}` : moved;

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
