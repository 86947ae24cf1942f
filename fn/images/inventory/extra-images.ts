// `registry.extra`: images that no manifest names. They pass the mirrors, the lock and `allow` of every config of the run.

import { formatPath } from "../../core/field.ts";
import { type Cause, errorResult, type ResourceRef, type Result } from "../../core/result.ts";
import { listSome } from "../../core/suggest.ts";
import type { PinUse } from "../../engine/image-log.ts";
import { parseReference, prefixTest, repositoryOfText } from "../../k8s/image-reference.ts";
import type { Config } from "../../spec/config.ts";
import { Mirrors } from "../mirrors.ts";
import { matchesImage } from "../patterns.ts";
import { Lock, lockKey } from "../pins.ts";

export interface ExtraImage {
  /** As the config names it. */
  readonly source: string;
  /** After the mirrors, with its digest if a lock has one. */
  readonly image: string;
  readonly isMoved: boolean;
  /** The config that lists it, and the entry there. */
  readonly resource: ResourceRef;
  readonly field: string;
  readonly cause: Cause;
  /** What it needs of a lock, if a config pins it. */
  readonly pin?: PinUse;
}

export function extraImages(configs: readonly Config[]): ExtraImage[] {
  if (!configs.some(({ spec }) => spec.registry?.extra)) return [];
  const rules = configs.map(({ owner, spec: { registry = {} } }) => ({
    owner,
    registry,
    mirrors: new Mirrors(registry),
    lock: new Lock(registry),
  }));
  return configs.flatMap((config) =>
    (config.spec.registry?.extra ?? []).map((source, index): ExtraImage => {
      const cause = config.causeAt(["registry", "extra", index]);
      const field = formatPath(cause.path);
      const mirrored = rules.reduce(
        (reference, { mirrors }) => mirrors.move({ reference })?.image ?? reference,
        source,
      );
      const key = lockKey(source);
      const isExcused = (pattern: string) => [source, key, mirrored].some((name) => matchesImage(pattern, name));
      const pinner = rules.find(
        ({ registry }) => registry.pin && !source.includes("@") && !registry.unpinned?.some(isExcused),
      );
      const digest = pinner?.lock.entryOf(key)?.digest;
      const { name, tag = "latest" } = parseReference(mirrored) ?? {};
      return {
        source,
        image: digest ? `${name}:${tag}@${digest}` : mirrored,
        isMoved: mirrored !== source,
        resource: config.source.ref,
        field,
        cause,
        pin: pinner && { owner: pinner.owner, key, isWritten: true, field },
      };
    }),
  );
}

/** An error for an extra image that lacks its entry in the lock, or that ends outside an `allow`. */
export function checkExtraImage({ source, image, pin, cause }: ExtraImage, configs: readonly Config[]): Result[] {
  const broken = configs
    .map(({ spec }) => spec.registry?.allow ?? [])
    .find((allow) => allow.length > 0 && !prefixTest(allow)(repositoryOfText(image)));
  const unpinned = `${source} has no entry in registry.digests; run apply-overrides lock`;
  const outside = broken && `${image} is outside ${listSome(broken)}; move it with registry.mirrors`;
  return [
    ...(pin && !image.includes("@") ? [errorResult("image-not-pinned", unpinned, { cause })] : []),
    ...(outside ? [errorResult("image-not-allowed", outside, { cause })] : []),
  ];
}
