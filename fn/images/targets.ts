// What the rules that name their target write.
import type { Registry } from "../spec/schema.ts";
import { fitsTemplate } from "./template.ts";

/** Every image that `override` and `overrides` write. */
export function explicitTargets({ override = {}, overrides = [] }: Registry): Set<string> {
  return new Set([...Object.values(override), ...overrides.map(({ image }) => image)]);
}

/** Tells whether `override`, `overrides` or `default` could have written an image. */
export function isRuleOutput(registry: Registry): (image: string) => boolean {
  const targets = explicitTargets(registry);
  return (image) => targets.has(image) || (Boolean(registry.default) && fitsTemplate(registry.default ?? "", image));
}
