// Images that have moved. One whose version is the same becomes a mirror or a `repository`, so that the next release's
// version comes through.

import { align } from "../../core/align.ts";
import { formatPath } from "../../core/field.ts";
import { equal, groupBy, isEmpty, type JsonMap } from "../../core/json.ts";
import { EVERY } from "../../core/path.ts";
import { Draft } from "../../engine/draft.ts";
import { ImageLog } from "../../engine/image-log.ts";
import { findImages } from "../../images/find/index.ts";
import { Mirrors } from "../../images/mirrors.ts";
import { imageIndex } from "../../images/patterns.ts";
import { type ImageSite, locationOf } from "../../images/site.ts";
import { overriddenImage } from "../../images/targets.ts";
import { type ImageReference, parseReference, repositoryOf, suffixOf } from "../../k8s/image-reference.ts";
import type { Manifest } from "../../kio/resource.ts";
import { fieldIn } from "../../kio/resource.ts";
import { conventionsFor } from "../../operators/index.ts";
import { registrySchema } from "../../spec/schema/registry.ts";
import type { Recogniser } from "../recogniser.ts";

type MirrorRules = Record<string, string>;

interface Move {
  readonly site: ImageSite;
  readonly from: ImageReference;
  readonly to: ImageReference;
}

/** `moves` let the search judge text by the containers' old images, as that of a run does. */
function certainSites(manifests: readonly Manifest[], mirrors = {}, moves: readonly Move[] = []): ImageSite[] {
  const images = new ImageLog();
  for (const { from, to } of moves) images.noteMove(textOf(from), textOf(to), false);
  const resources = manifests.map((manifest) => Object.assign(new Draft(manifest), { images }));
  const { sites } = findImages({ resources, conventions: conventionsFor() }, { mirrors });
  return sites.filter(({ certain }) => certain);
}

/** Gives sites that stand at the same place of a pair the same key. Flags and list entries may have shifted. */
function sitesByPlace(manifests: readonly Manifest[]): Map<string, ImageSite[]> {
  const sites = certainSites(manifests).filter(({ lacks }) => !lacks);
  const positions = new Map(manifests.map((manifest, index) => [manifest, index]));
  return groupBy(sites, ({ resource, path, start }) => {
    const lead = typeof path.at(-1) === "number" ? resource.spelling(path)?.slice(0, start) : "";
    const field = fieldIn(resource, path).map((step) => (typeof step === "number" ? EVERY : step));
    return `${resource instanceof Draft && positions.get(resource.current)} ${formatPath(field)} ${lead}`;
  });
}

function textOf(reference: ImageReference): string {
  return reference.name + suffixOf(reference);
}

/** The rules that would turn one name into the other, the most general first. */
function mirrorCandidates({ from, to }: Move): [string, string][] {
  const [old, now] = [repositoryOf(from).split("/"), to.name.split("/")];
  const candidates: [string, string][] = [];
  for (let kept = 1; kept < now.length && kept <= old.length && old.at(-kept) === now.at(-kept); kept++)
    candidates.unshift([old.slice(0, -kept).join("/") || "*", now.slice(0, -kept).join("/")]);
  return candidates;
}

/** Each rule is tried on every image, so only this many are. The moves that none of them explains become overrides. */
const MAX_RULES_TRIED = 100;

/** A rule fits if it moves none of the fork's own images, and takes no image elsewhere than the fork does. */
function findMirrors(moves: readonly Move[], forkImages: readonly string[]): MirrorRules {
  let mirrors: MirrorRules = {};
  let explained = new Set(moves.filter(({ from, to }) => from.name === to.name));
  let rulesLeft = MAX_RULES_TRIED;
  const unfit = new Set<string>();
  for (const wanted of moves) {
    for (const [source, target] of mirrorCandidates(wanted)) {
      const trial = `${source} ${target} ${suffixOf(wanted.from) === suffixOf(wanted.to)}`;
      if (explained.has(wanted) || unfit.has(trial) || rulesLeft-- <= 0) continue;
      const candidate = { ...mirrors, [source]: target };
      const index = new Mirrors({ mirrors: candidate });
      const isExplained = ({ from, to }: Move) => index.imageFor(from.name) === to.name;
      if (!isExplained(wanted)) continue;
      const keepsRest =
        [...explained].every(isExplained) && forkImages.every((image) => index.imageFor(image) === image);
      const gained = keepsRest ? moves.filter((other) => !explained.has(other) && isExplained(other)) : [];
      const beatsOverride =
        new Set(gained.map(({ from }) => from.name)).size > 1 || suffixOf(wanted.from) === suffixOf(wanted.to);
      if (keepsRest && beatsOverride && registrySchema().safeParse({ mirrors: candidate }).success) {
        [mirrors, explained] = [candidate, new Set([...explained, ...gained])];
        // Beside a longer rule, a shorter one may fit that did not before.
        unfit.clear();
      } else unfit.add(trial);
    }
  }
  return mirrors;
}

/** Mirrors apply last, so no edit could put back what they move. Some text counts as an image only beside them. */
function exactMirrors(moves: readonly Move[], kept: readonly string[], forks: readonly Manifest[]): MirrorRules {
  const mirrors = findMirrors(moves, kept);
  if (isEmpty(mirrors)) return mirrors;
  const index = new Mirrors({ mirrors });
  const moved = certainSites(forks, mirrors, moves)
    .filter((site) => (index.move(site)?.image ?? site.reference) !== site.reference)
    .map(locationOf);
  if (moved.length === 0) return mirrors;
  return moved.every((image) => kept.includes(image)) ? {} : exactMirrors(moves, [...kept, ...moved], forks);
}

/** The fields that an `overrides` entry needs for a move. `name` is where the mirrors take the old repository. */
function overrideFields({ from, to }: Move, name: string): JsonMap {
  if (suffixOf(from) === suffixOf(to)) return name === to.name ? {} : { repository: to.name };
  return name === to.name && to.tag && !to.digest ? { tag: to.tag } : { image: textOf(to) };
}

export const recogniseImages: Recogniser = ({ pairs }): JsonMap => {
  const [currents, forks] = [pairs.map(({ current }) => current), pairs.map(({ fork }) => fork)];
  const [before, after] = [sitesByPlace(currents), sitesByPlace(forks)];
  const referencesOf = (sites: readonly ImageSite[] = []) => sites.map(({ reference }) => reference);
  const moves = [...before].flatMap(([place, sites]) => {
    const now = referencesOf(after.get(place));
    return align(referencesOf(sites), now).flatMap((step): Move[] => {
      const site = sites[step.before ?? -1];
      const [from, to] = [site?.reference, now[step.after ?? -1]].map((text) => parseReference(text ?? ""));
      // No override removes the field of a version, so that is left to an edit.
      const hasLostVersion = site?.split?.version && to && !suffixOf(to) && from?.name === to.name;
      return site && from && to && !hasLostVersion ? [{ site, from, to }] : [];
    });
  });
  const forkImages = [...new Set([...after.values()].flatMap(referencesOf))];
  const inFork = imageIndex(forkImages.map((reference) => ({ reference })));
  const mirrors = exactMirrors(moves, forkImages, forks);
  const index = new Mirrors({ mirrors });
  const needOf = (move: Move) => overrideFields(move, index.imageFor(move.from.name));
  const overrides = [...groupBy(moves, ({ from }) => repositoryOf(from)).values()].flatMap((own): JsonMap[] => {
    const needs = own.map(needOf);
    if (needs.every(isEmpty)) return [];
    const whole = { from: own[0].from.name, ...needs[0] };
    const sparesFork = inFork(whole.from).every(({ reference }) => overriddenImage(whole, reference) === reference);
    if (needs.every((need) => equal(need, needs[0])) && sparesFork) return [whole];
    return own.flatMap(({ site: { container, isContainerImage } }, at) =>
      container?.name && isContainerImage && !isEmpty(needs[at])
        ? { workload: container.workload.name, container: container.name, ...needs[at] }
        : [],
    );
  });
  return { registry: { ...(!isEmpty(mirrors) && { mirrors }), ...(overrides.length > 0 && { overrides }) } };
};
