// The image finder: every reference in a set of resources, with its exact place and the reason that it counts.

import { asMap, asText, equal, mapValues, type Path, startsWith } from "../../core/json.ts";
import type { Context } from "../../engine/context.ts";
import { Draft } from "../../engine/draft.ts";
import { selectsResource } from "../../engine/select/index.ts";
import { decodeSecretValue, isCrd, isSecret } from "../../k8s/kinds.ts";
import { matchesGlob } from "../../k8s/names.ts";
import { type Container, containersIn, specAsContainer } from "../../k8s/workloads.ts";
import type { Resource } from "../../kio/resource.ts";
import type { Registry } from "../../spec/schema/index.ts";
import { valueMayMention } from "../../yaml/read/folded-node.ts";
import { Mirrors } from "../mirrors.ts";
import { dottedForms, dottedPattern, imageIndex, placesOf } from "../patterns.ts";
import { type ImageMatch, type ImageSite, nameBeforeVariable, spansOf, wholeValueSite } from "../site.ts";
import { forcedInText } from "./forced.ts";
import { isPlaceholder } from "./judge.ts";
import { KnownImages } from "./known.ts";
import { stillLone } from "./lone-tags.ts";
import { hintOf } from "./naming.ts";
import { withPrefixes } from "./prefixes.ts";
import { spanKey } from "./split.ts";
import { type SearchContext, walk } from "./walk.ts";

export interface Search {
  /** Every container is here, even with no image or an ignored one, since an override can name it. */
  readonly sites: readonly ImageSite[];
  readonly ignored: ReadonlySet<ImageSite>;
  /** The tags whose repository is not in their resource. */
  readonly loneTags: readonly ImageSite[];
  /** The indexes of the `find` entries that met an image. */
  readonly usedFinds: ReadonlySet<number>;
  /** The certain images in Secrets, which are searched only on this call. No message may show their text. */
  inSecrets(): ImageSite[];
}

/** Top-level keys that hold no image to pull. */
const SKIPPED_SECTIONS = new Set(["apiVersion", "kind", "status", "binaryData", "webhooks"]);
/** Any text in which the walk could find something, known hosts apart. */
const MAY_HOLD_IMAGE = "image|img\\b|repo(?!rt)|registry|\\bhub\\b|oci:|@sha|\\w:\\w|docker|podman|FROM |cr\\.";
const BUILT_AT_RUN_TIME = /\$[({\w]|\{\{/;

/**
 * Finds the containers' images, then uses them as evidence to judge all other text. Each counts under the name that it
 * had before this run, so that every search of a run agrees.
 */
export function findImages(
  { resources, conventions }: Pick<Context, "resources" | "conventions">,
  rules: Pick<Registry, "find" | "ignore" | "mirrors">,
): Search {
  const searched = resources.filter((resource) => !isSecret(resource));
  const containerSites = searched.map((resource) =>
    (conventions.isImageCache(resource) ? [specAsContainer(resource)] : containersIn(resource)).map(containerSite),
  );
  const known = new KnownImages(containerSites.flat().flatMap(originsOf), new Mirrors(rules));
  const hosts = [...new Set([...known.hosts, ...known.publishers])]
    .filter((host) => host.includes("."))
    .map((host) => host.replace(/\W/g, "\\$&"));
  const worthParsing = new RegExp([MAY_HOLD_IMAGE, ...hosts].join("|"), "i");
  const usedFinds = new Set<number>();
  const loneTags: ImageSite[] = [];

  const all = searched.flatMap((resource, index) => {
    const own = containerSites[index] ?? [];
    const finds = [...(rules.find ?? []).entries()]
      .filter(([, { kind, name }]) => selectsResource({ kind, name }, resource))
      .map(([rule, { path }]) => ({ rule, pattern: dottedPattern(path), places: placesOf(resource, path) }));
    function findsAt(path: Path) {
      const forms = finds.length > 0 ? dottedForms(resource, path) : [];
      return finds.filter(
        ({ pattern, places }) =>
          forms.some((form) => matchesGlob(pattern, form)) ||
          places.some(({ outer, inner }) => inner.length === 0 && equal(outer, path)),
      );
    }
    const search: SearchContext = {
      known,
      mayHoldImage: (value) =>
        finds.length > 0 ||
        (typeof value === "string"
          ? worthParsing.test(value) || /[:/]/.test(value)
          : valueMayMention(value, worthParsing)),
      spanAt(path) {
        const text = resource.spelling(path);
        return text === undefined ? undefined : { path, start: 0, text };
      },
      isTaken: (path) =>
        path.at(-1) === "image" && own.some((site) => site.path.length === path.length && startsWith(path, site.path)),
      isForced: (path) => findsAt(path).length > 0,
    };
    const walked: ImageMatch[] = [];
    for (const key of sectionsToSearch(resource)) {
      if (finds.length > 0 || resource.mayMention(key, worthParsing))
        walk(resource.get([key]), [key], sectionHint(resource, key), search, walked);
    }
    const found = walked.filter(({ isLoneTag }) => !isLoneTag);
    for (const { rule, places } of finds) {
      for (const match of places.flatMap((place) => forcedInText(resource, place, found, known))) {
        const duplicate = found.findIndex((other) => spanKey(other) === spanKey(match));
        found[duplicate === -1 ? found.length : duplicate] = match;
        usedFinds.add(rule);
      }
    }
    for (const { path } of [...own, ...found].flatMap(spansOf)) {
      for (const { rule } of findsAt(path)) usedFinds.add(rule);
    }
    for (const tag of stillLone(walked, [...own, ...found])) loneTags.push(siteOf(tag, resource, own));
    const containers = own.map(
      (site): ImageSite =>
        site.isIncomplete && findsAt(site.path).length > 0 ? { ...site, certain: true, lacks: "name" } : site,
    );
    return [...containers, ...withPrefixes(found, known).map((match) => siteOf(match, resource, own))];
  });
  const sites = all.filter((site) => !site.isSecret);
  const inSecrets = () =>
    [
      ...all.filter((site) => site.isSecret),
      ...resources.filter(isSecret).flatMap((secret) => sitesInSecret(secret, known)),
    ].filter(({ certain }) => certain);
  return { sites, ignored: ignoredAmong(sites, rules.ignore), loneTags, usedFinds, inSecrets };
}

/** These are reported by their place, and never shown or changed. */
function sitesInSecret(secret: Resource, known: KnownImages): ImageSite[] {
  const found: ImageMatch[] = [];
  for (const section of ["data", "stringData"]) {
    const decode = section === "data" ? decodeSecretValue : String;
    const texts = mapValues(asMap(secret.get([section])), (value) => decode(asText(value) ?? ""));
    const spanAt = (path: Path) => ({ path, start: 0, text: asText(texts[String(path[1])]) ?? "" });
    walk(texts, [section], hintOf(section), { known, spanAt }, found);
  }
  // An offset into decoded text says nothing of the file.
  return found.map((match) => siteOf(match.path[0] === "data" ? { ...match, start: 0 } : match, secret, []));
}

export function ignoredAmong(sites: readonly ImageSite[], patterns: readonly string[] = []): Set<ImageSite> {
  return new Set(patterns.flatMap(imageIndex(sites)));
}

function originsOf({ resource, reference }: ImageSite): string[] {
  return [...((resource instanceof Draft && resource.images?.moves.get(reference)) || [reference])];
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
  const variable = container && variableAt(resource, container, match.path);
  return { ...match, resource, container, variable, isContainerImage: false };
}

function variableAt(resource: Resource, container: Container, path: Path): string | undefined {
  const depth = container.path.length;
  return path[depth] === "env" ? asText(resource.get([...path.slice(0, depth + 2), "name"])) : undefined;
}

/** The sites that hold something and that the config does not ignore. */
export function listedSites({ sites, ignored }: Search): ImageSite[] {
  return sites.filter((site) => site.reference.trim() !== "" && !ignored.has(site));
}
