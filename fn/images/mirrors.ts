// `registry.mirrors`, indexed by prefix, so that a look-up takes one step for each segment of the image's name.

import { indexBy } from "../core/json.ts";
import {
  completePrefix,
  depthOfPrefix,
  isSamePrefix,
  parseReference,
  prefixesOf,
  prefixTest,
  repositoryOfText,
  suffixOf,
  trimSlash,
} from "../k8s/image-reference.ts";
import type { Registry } from "../spec/schema/index.ts";
import { type ImageMatch, locationOf, nameBeforeVariable } from "./site.ts";

type Movable = Pick<ImageMatch, "reference" | "lacks">;

export class Mirrors {
  readonly #maxDepth: number | undefined;
  readonly #isAllowed: (repository: string) => boolean;
  readonly #bySource;
  readonly #byTarget;

  constructor({ mirrors = {}, maxDepth, allow = [] }: Pick<Registry, "mirrors" | "maxDepth" | "allow">) {
    this.#maxDepth = maxDepth;
    this.#isAllowed = prefixTest(allow);
    const rules = Object.entries(mirrors).flatMap(([source, target]) => {
      const rule = { source, target: trimSlash(target), keeps: isSamePrefix(source, target) };
      return (source === "*" ? ["*"] : completePrefix(source)).map((prefix) => ({ ...rule, prefix }));
    });
    this.#bySource = indexBy(rules, ({ prefix }) => [prefix]);
    this.#byTarget = indexBy(rules, ({ target, keeps }) => (keeps ? [] : completePrefix(target)));
  }

  /**
   * An image stays if it is under a target already, or its prefix maps to itself. `"*"` also spares one on its
   * target's host that `allow` covers, or that a config wrote. `source` is the key of the rule that decides.
   */
  move(match: Movable, isWritten?: () => boolean): { source: string; image: string } | undefined {
    const ending = endingOf(match);
    if (ending === undefined) return undefined;
    const location = locationOf(match);
    const prefixes = prefixesOf(location);
    const [home] = prefixes.flatMap(this.#byTarget);
    if (home) return { source: home.source, image: match.reference };
    const [rule] = [...prefixes, "*"].flatMap(this.#bySource);
    if (!rule) return undefined;
    const { source, target, prefix, keeps } = rule;
    const isOnOwnHost = source === "*" && completePrefix(target)[0]?.split("/")[0] === prefixes.at(-1);
    if (keeps || (isOnOwnHost && (this.#isAllowed(location) || isWritten?.())))
      return { source, image: match.reference };
    // How deep the names below a prefix go is not known, so they cannot be kept within a depth.
    if (this.#maxDepth && match.lacks === "name") return undefined;
    const path = source === "*" ? `/${hostAsPath(location)}` : location.slice(prefix.length);
    return { source, image: target + this.#flattened(path, target) + ending };
  }

  /** Where an image ends up, be it moved or not. */
  imageFor(reference: string): string {
    return this.move({ reference })?.image ?? reference;
  }

  /** What a mirrored image may have been before it moved. A path that `maxDepth` has joined cannot be told. */
  originsOf(image: string): string[] {
    const [location, ending = ""] = [repositoryOfText(image), endingOf({ reference: image })];
    return prefixesOf(location).flatMap((prefix) => {
      const path = location.slice(prefix.length);
      const fromAnyHost = path.slice(1).replace(/^([^/]+)-(\d+)(?=\/)/, "$1:$2");
      return this.#byTarget(prefix).map(
        ({ source }) => (source === "*" ? fromAnyHost : trimSlash(source) + path) + ending,
      );
    });
  }

  /** The path below a target, with dashes for the slashes past the greatest depth. */
  #flattened(path: string, target: string): string {
    let room = (this.#maxDepth ?? Number.POSITIVE_INFINITY) - (this.#maxDepth ? depthOfPrefix(target) : 0);
    return path.replaceAll("/", () => (room-- > 0 ? "/" : "-"));
  }

  /** The keys of the rules whose source holds one of the images. One that a longer rule shadows counts too. */
  usedBy(matches: readonly Movable[]): Set<string> {
    const locations = new Set(matches.filter((match) => endingOf(match) !== undefined).map(locationOf));
    const prefixes = [...locations].flatMap((location) => [...prefixesOf(location), "*"]);
    return new Set(prefixes.flatMap(this.#bySource).map(({ source }) => source));
  }
}

/** What follows the name, and stays as it is; undefined if the text is no reference. */
function endingOf({ reference, lacks }: Movable): string | undefined {
  if (lacks === "name") return reference.slice(trimSlash(reference).length);
  if (lacks === "tag") return reference.slice((nameBeforeVariable(reference) ?? reference).length);
  const parsed = parseReference(reference);
  return parsed && suffixOf(parsed);
}

/** A path segment holds no colon or bracket: `host:5000` becomes `host-5000`. */
function hostAsPath(repository: string): string {
  return repository.replace(/^[^/]+/, (host) => host.replace(/[:[\]]+/g, "-").replace(/^-|-$/g, ""));
}
