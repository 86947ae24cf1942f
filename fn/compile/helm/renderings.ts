// A chart need not render alike twice: it may draw random values, print the time or the revision, and tell an upgrade from an
// install. Its patches must fit every rendering, so each resource is paired with a second one.

import { goPattern } from "../../core/go-pattern.ts";
import { equal, groupBy, isList, isMap, type Json } from "../../core/json.ts";
import { errorResult, type Result } from "../../core/result.ts";
import { identityOf, type Manifest, type Resource } from "../../kio/resource.ts";
import { type Plan, patchedIn } from "../plan.ts";
import { literally, type NamePatterns } from "../targets.ts";

type Rendering = readonly Manifest[];
type TwoRenderings = readonly [Rendering, Rendering];
type Pair = readonly [Manifest, Manifest];

/** A number in a name. A date or a time counts as one, even if it has several parts. */
const NUMBER = /(20\d\d+(?:[-.t]\d+)*|\d+)/;

/** Each resource of a release with a second rendering, in which all that can vary has varied, or else with itself. */
export type RenderPairs = ReadonlyMap<Manifest, Manifest>;

/** Takes two renderings of an install and two of an upgrade. Those of the upgrade are empty if the chart refuses one. */
export function renderPairsIn(installs: TwoRenderings, upgrades: TwoRenderings): RenderPairs {
  const [onInstall, onUpgrade] = [pairUp(...installs), pairUp(...upgrades)];
  const placeOf = ([{ ref }]: Pair) => `${ref.kind} ${ref.namespace}`;
  const keyOf = (pair: Pair) => `${placeOf(pair)} ${namePatternOf(...pair)}`;
  const [upgraded, installed] = [groupBy(onUpgrade, keyOf), new Set(onInstall.map(keyOf))];
  const upgradeOnly = new Set(onUpgrade.filter((pair) => !installed.has(keyOf(pair))));
  const installPairs = onInstall.map((pair): Pair => {
    // Each install is revision 1, so only the upgrades show that a name holds the revision.
    const fits = (other: Pair) =>
      placeOf(other) === placeOf(pair) && goPattern(`^${namePatternOf(...other)}$`)?.(pair[0].ref.name);
    const match = upgraded.get(keyOf(pair))?.shift() ?? [...upgradeOnly].find(fits);
    if (match) upgradeOnly.delete(match);
    return [pair[0], (match ?? pair)[1]];
  });
  const pairs = [...installPairs, ...upgradeOnly];
  return new Map(pairs.map(([resource, second]) => [resource, resource.equals(second) ? resource : second]));
}

/** Whether two renderings differ in their scalars alone: they have the same resources, with as many keys and entries. */
export function haveOneShape(first: Rendering, second: Rendering): boolean {
  const shapeOf = (value: Json | undefined): string =>
    isList(value) || isMap(value) ? `[${Object.values(value).map(shapeOf).sort()}]` : "0";
  const fits = ([a, b]: Pair) => a !== b && (a.equals(b) || shapeOf(a.peek([])) === shapeOf(b.peek([])));
  return first.length === second.length && pairUp(first, second).every(fits);
}

/**
 * Pairs by identity, and those with random names by their kind and the words that they share, since a chart that ranges over
 * `keys` prints them in any order. One that has no partner stands for itself.
 */
function pairUp(first: Rendering, second: Rendering): Pair[] {
  const [inFirst, inSecond] = [new Set(first.map(identityOf)), new Set(second.map(identityOf))];
  const keyOf = (resource: Manifest) => {
    const identity = identityOf(resource);
    return inFirst.has(identity) && inSecond.has(identity) ? identity : resource.ref.kind;
  };
  const partners = groupBy(second, keyOf);
  return first.map((resource) => {
    const candidates = partners.get(keyOf(resource)) ?? [];
    const words = resource.ref.name.split("-");
    const shared = candidates.map(({ ref }) => ref.name.split("-").filter((word, at) => word === words[at]).length);
    return [resource, candidates.splice(shared.indexOf(Math.max(...shared)), 1)[0] ?? resource];
  });
}

/** A pattern for both names. A number that differs stands for any number, and another word for any word of its length. */
function namePatternOf(resource: Resource, second: Resource): string {
  // The numbers are at the odd places.
  const [parts, otherParts] = [resource.ref.name.split(NUMBER), second.ref.name.split(NUMBER)];
  if (parts.length === otherParts.length && parts.every((part, index) => index % 2 === 1 || part === otherParts[index]))
    return parts
      .map((part, index) => (part === otherParts[index] ? literally(part) : literally(part).replace(/\d+/g, "[0-9]+")))
      .join("");
  const [own, others] = [resource.ref.name.split("-"), second.ref.name.split("-")];
  if (own.length !== others.length) {
    // One has more words, as where Flux has added to the chart's version.
    const [short, long] = own.length < others.length ? [own, others] : [others, own];
    const start = short.filter((_, index) => equal(short.slice(0, index + 1), long.slice(0, index + 1)));
    const end = short.filter(
      (_, index) => index >= start.length && equal(short.slice(index), long.slice(index - short.length)),
    );
    return `${literally(start.join("-"))}.*${literally(end.join("-"))}`;
  }
  const words = own.map((word, index) => {
    if (word === others[index]) return literally(word);
    return word.length === others[index]?.length ? `[^-]{${word.length}}` : ".+";
  });
  return words.join("-");
}

export function namePatternsIn(pairs: RenderPairs): NamePatterns {
  const renamed = [...pairs].filter(([resource, second]) => resource.ref.name !== second.ref.name);
  return new Map(renamed.map(([resource, second]) => [resource, namePatternOf(resource, second)]));
}

/** An error for each patched resource whose name's pattern also fits another of `all`. */
export function ambiguousNames(plan: Plan, patterns: NamePatterns, all: readonly Manifest[]): Result[] {
  return patchedIn(plan).flatMap((resource) => {
    const matches = patterns.has(resource) && goPattern(`^${patterns.get(resource)}$`);
    const isRival = (other: Manifest) => other !== resource && other.ref.kind === resource.ref.kind;
    const rival = matches && all.find((other) => isRival(other) && matches(other.ref.name));
    if (!rival) return [];
    const message = `this name varies between releases, so no patch can tell it from ${rival.ref.name}; fix the name through spec.values, or leave the resource out of the config`;
    return errorResult("not-compilable", message, { resourceRef: resource.ref });
  });
}
