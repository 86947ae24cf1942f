// The image finder: every reference in a set of resources, with its exact place and the reason that it counts.

import { asMap, asText, mapValues, type Path, startsWith } from "../../core/json.ts";
import type { Context } from "../../engine/context.ts";
import { decodeSecretValue, isCrd, isSecret } from "../../k8s/kinds.ts";
import { type Container, containersIn, specAsContainer } from "../../k8s/workloads.ts";
import type { Resource } from "../../kio/resource.ts";
import type { Registry } from "../../spec/schema/index.ts";
import { Mirrors } from "../mirrors.ts";
import { imageIndex } from "../patterns.ts";
import {
  earlierReferences,
  type ImageMatch,
  type ImageSite,
  nameBeforeVariable,
  spanKey,
  spansOf,
  wholeValueSite,
} from "../site.ts";
import { type FindRule, findRulesFor, forcedInTexts } from "./find-rules.ts";
import { isPlaceholder } from "./judge.ts";
import { type KnownImages, knownImages } from "./known.ts";
import { hintOf } from "./naming.ts";
import { stillLone } from "./neighbours.ts";
import { withPrefixes } from "./prefixes.ts";
import { walk } from "./walk.ts";

export type Search = ReturnType<typeof findImages>;

/** Top-level keys that hold no image to pull. */
const SKIPPED_SECTIONS = new Set(["apiVersion", "kind", "status", "binaryData", "webhooks"]);
const BUILT_AT_RUN_TIME = /\$[({\w]|\{\{/;

/**
 * Finds the containers' images, then uses them as evidence to judge all other text. Each counts under the name that it
 * had before this run, so that every search of a run agrees. Every container is among the `sites`, even with no image or an
 * ignored one, since an override can name it.
 */
export function findImages(
  { resources, conventions }: Pick<Context, "resources" | "conventions">,
  rules: Pick<Registry, "find" | "ignore" | "mirrors">,
) {
  const [secrets, searched] = [resources.filter(isSecret), resources.filter((resource) => !isSecret(resource))];
  const containerSites = searched.map((resource) =>
    (conventions.isImageCache(resource) ? [specAsContainer(resource)] : containersIn(resource)).map(containerSite),
  );
  const running = containerSites.flat().flatMap((site) => earlierReferences(site) ?? site.reference);
  const known = knownImages(running, new Mirrors(rules));
  /** The indexes of the `find` entries that met an image. */
  const usedFinds = new Set<number>();
  const all = searched.flatMap((resource, index) => {
    const own = containerSites[index] ?? [];
    const finds = findRulesFor(resource, rules.find);
    const walked = walkResource(resource, own, finds, known);
    const found = walked.filter(({ isLoneTag }) => !isLoneTag);
    for (const rule of finds) {
      for (const match of forcedInTexts(resource, rule, found, known)) {
        const duplicate = found.findIndex((other) => spanKey(other) === spanKey(match));
        found[duplicate === -1 ? found.length : duplicate] = match;
        usedFinds.add(rule.index);
      }
    }
    for (const { index, namesField } of finds)
      if ([...own, ...found].flatMap(spansOf).some(({ path }) => namesField(path))) usedFinds.add(index);
    const isPrefix = ({ isIncomplete, path }: ImageSite) => isIncomplete && finds.some((rule) => rule.namesField(path));
    const containers = own.map(
      (site): ImageSite => (isPrefix(site) ? { ...site, certain: true, lacks: "name" } : site),
    );
    const others = [...withPrefixes(found, known), ...stillLone(walked, [...own, ...found])];
    return [...containers, ...others.map((match) => siteOf(match, resource, own))];
  });
  const sites = all.filter(({ isSecret, isLoneTag }) => !isSecret && !isLoneTag);
  const loneTags = all.filter(({ isLoneTag }) => isLoneTag);
  const hidden = () => [...all.filter((site) => site.isSecret), ...secrets.flatMap((one) => sitesInSecret(one, known))];
  /** Secrets are searched only on this call. No message may show the text of what it finds. */
  const inSecrets = () => hidden().filter(({ certain }) => certain);
  return { sites, ignored: ignoredAmong(sites, rules.ignore), loneTags, usedFinds, inSecrets };
}

/** The matches outside the images of the resource's `containers`. */
function walkResource(resource: Resource, containers: ImageSite[], finds: FindRule[], known: KnownImages) {
  function spanAt(path: Path) {
    const isTaken = path.includes("image") && containers.some((site) => startsWith(path, site.path));
    const text = isTaken ? undefined : resource.spelling(path);
    return text === undefined ? undefined : { path, start: 0, text };
  }
  const isForced = (path: Path) => finds.some((rule) => rule.namesField(path));
  // Text that an entry names need show no sign of an image.
  const search = { known: finds.length > 0 ? { ...known, signs: /^/ } : known, spanAt, isForced };
  return sectionsToSearch(resource)
    .filter((key) => resource.mayMention(key, search.known.signs))
    .flatMap((key) => walk(resource.get([key]), [key], sectionHint(resource, key), search));
}

/** These are reported by their place, and never shown or changed. */
function sitesInSecret(secret: Resource, known: KnownImages): ImageSite[] {
  return ["data", "stringData"].flatMap((section) => {
    const decode = section === "data" ? decodeSecretValue : String;
    const texts = mapValues(asMap(secret.get([section])), (value) => decode(asText(value) ?? ""));
    const spanAt = (path: Path) => ({ path, start: 0, text: asText(texts[String(path[1])]) ?? "" });
    const found = walk(texts, [section], hintOf(section), { known, spanAt });
    // An offset into decoded text says nothing of the file.
    return found.map((match) => siteOf(section === "data" ? { ...match, start: 0 } : match, secret, []));
  });
}

export function ignoredAmong(sites: readonly ImageSite[], patterns: readonly string[] = []): Set<ImageSite> {
  return new Set(patterns.flatMap(imageIndex(sites)));
}

function sectionsToSearch(resource: Resource): string[] {
  if (isCrd(resource) || resource.ref.apiVersion.startsWith("rbac.authorization.k8s.io/")) return ["metadata"];
  return resource.keys().filter((key) => !SKIPPED_SECTIONS.has(key));
}

/** A ConfigMap that is called `…-images` says so of its values. */
function sectionHint(resource: Resource, key: string) {
  const byName = hintOf(resource.ref.name);
  return key === "data" && byName.naming === "image" ? byName : hintOf(key);
}

function containerSite(container: Container): ImageSite {
  const site = wholeValueSite(container.workload.resource, [...container.path, "image"], "is a container's image");
  if (nameBeforeVariable(site.text)) return { ...site, container, isContainerImage: true, lacks: "tag" };
  const isOpen = site.text.trim() === "" || isPlaceholder(site.text) || BUILT_AT_RUN_TIME.test(site.text);
  const isIncomplete = isOpen && /^[\w.:-]+\//.test(site.text);
  const why = isOpen ? `${site.why}, to be filled in later` : site.why;
  return { ...site, container, isContainerImage: true, why, certain: !isOpen, isIncomplete };
}

function siteOf(match: ImageMatch, resource: Resource, containers: readonly ImageSite[]): ImageSite {
  const container = containers.find((site) => startsWith(match.path, site.path.slice(0, -1)))?.container;
  const [list, index = 0] = container ? match.path.slice(container.path.length) : [];
  const variable = container && list === "env" ? resource.get([...container.path, list, index, "name"]) : undefined;
  return { ...match, resource, container, variable: asText(variable), isContainerImage: false };
}

/** The sites that hold something and that the config does not ignore. */
export function listedSites({ sites, ignored }: Search): ImageSite[] {
  return sites.filter((site) => site.reference.trim() !== "" && !ignored.has(site));
}
