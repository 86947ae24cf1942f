// kpt renders in place, so a run may meet images that an earlier run moved. This works out where they came from.

import { Mirrors } from "../images/mirrors.ts";
import { isRuleOutput } from "../images/targets.ts";
import { parseReference, qualify } from "../k8s/image-reference.ts";
import type { Config } from "../spec/config.ts";

export interface EarlierMove {
  /** Undefined if the rules do not tell: an override keeps nothing of the old name, and `maxDepth` joins its segments. */
  readonly source?: string;
}

/** Gives undefined for an image that none of the configs' rules would have written. */
export function earlierMoveFinder(configs: readonly Config[]): (image: string) => EarlierMove | undefined {
  const rules = configs.toReversed().map(({ spec: { registry = {} } }) => ({
    maxDepth: registry.maxDepth,
    mirrors: new Mirrors(registry),
    isOutput: isRuleOutput(registry),
  }));
  return (image) => {
    let source = qualify(image);
    for (const { maxDepth, mirrors, isOutput } of rules) {
      if (isOutput(image) || isOutput(source)) return {};
      const segments = parseReference(source)?.path.split("/") ?? [];
      const candidates = mirrors.originsOf(source);
      if (candidates.length > 0 && segments.length === maxDepth && segments.at(-1)?.includes("-")) return {};
      const leadsHere = (origin: string) =>
        origin !== source && qualify(mirrors.move({ reference: origin })?.image ?? "") === source;
      const [origin = source, rival] = new Set(candidates.map(qualify).filter(leadsHere));
      if (rival) return {};
      source = origin;
    }
    return source === qualify(image) ? undefined : { source };
  };
}
