// Reads what one resource asks of others, by the rules of table.ts. It looks at no other resource.

import type { Difference } from "../core/differences.ts";
import { asList, asMap, asText, isEmpty, isMap, type JsonMap, type Path, stringsIn } from "../core/json.ts";
import { follow, parsePath } from "../core/path.ts";
import type { ResourceRef } from "../core/result.ts";
import { decodeSecretValue, isCrd, isSecret } from "../k8s/kinds.ts";
import { templatesIn } from "../k8s/workloads.ts";
import { groupOf, type Resource } from "../kio/resource.ts";
import { certifiedNames } from "./certificates.ts";
import { LABEL_RULES, type LabelRule, NAME_RULES, type PartNoun, PODS } from "./table.ts";
import { addressesIn, type NameInText, namesInText, type Text, textsBelow, textsIn } from "./texts.ts";

interface Base {
  /** Where the resource says it. */
  readonly path: Path;
  /** The kind that it asks for, in any case, or `PODS`. */
  readonly kind: string;
  /** Where the target must be. Empty if it may be anywhere. */
  readonly namespaces: readonly string[];
  /** The keys, ports or version that it asks of the target. */
  readonly parts: readonly Part[];
}

interface Part {
  readonly noun: PartNoun;
  readonly value: string;
  readonly path: Path;
  /** Whether it is only a piece of the string at `path`. */
  readonly isInText?: boolean;
}

export interface NameReference extends Base {
  /** An `address` is `NAME.NAMESPACE.svc` or an identity. A `mention` is only a word that may be meant as a name. */
  readonly by: "name" | "address" | "certificate" | "mention";
  readonly name: string;
  /** Set if a custom resource asks for the CRD of its kind. */
  readonly definedKind?: ResourceRef;
  /** Every kind that a name in a text may mean. */
  readonly kinds?: readonly string[];
  /** Whether the resource works without the target, as a pod does without an optional volume. */
  readonly isOptional?: boolean;
}

export interface LabelReference extends Base {
  readonly by: "label";
  readonly selector: JsonMap;
  readonly rule: LabelRule;
}

export type Reference = NameReference | LabelReference;

export function referencesOf(resource: Resource): Reference[] {
  return [
    ...textsOf(resource).flatMap((place) => {
      const named = namedAt(place);
      if (!named) return referencesInText(place);
      return { ...named, parts: [...named.parts, ...mountedKeys(resource, place.path)] };
    }),
    ...definitionOf(resource),
    ...LABEL_RULES.flatMap((rule) => selectorsOf(resource, rule)),
  ];
}

/** The resources that the fields below `base` name outright. */
export function namesBelow(resource: Resource, base: Path): NameReference[] {
  return textsBelow(resource, base).flatMap((place) => namedAt(place) ?? []);
}

function textsOf(resource: Resource): Text[] {
  const annotations = textsBelow(resource, ["metadata", "annotations"]);
  if (!isCrd(resource)) return [...annotations, ...textsIn(resource, (key) => key !== "kind" && key !== "metadata")];
  const converts = resource.mayMention("spec", "clientConfig");
  return converts ? [...annotations, ...textsBelow(resource, ["spec", "conversion"])] : annotations;
}

/** The last keys of a path in the tables, with a dot on each side. */
function endOf(pathText: string, count: number): string {
  return `.${pathText.replaceAll("[*]", "").split(".").slice(-count).join(".")}.`;
}

const SELECTORS = LABEL_RULES.map(({ at }) => endOf(at, 2));
const PARTS = [
  ...NAME_RULES.flatMap(({ parts }) => parts?.at ?? []),
  ...LABEL_RULES.flatMap(({ ports }) => ports ?? []),
];
/** With those that `mountedKeys` and `definitionOf` read. */
const PART_KEYS = [...PARTS, "subPath", "apiVersion"].map((at) => endOf(at, 1));
/** What `namedAt` and `reachOf` read beside a name or a selector. */
const QUALIFIER = /\.(?:kind|namespaces?|\w*namespaceSelector)\./i;

/** False only if the change leaves a resource's references as they were, or just adds one. */
export function mayChangeReference({ field, before }: Difference): boolean {
  const keys = field.filter((step) => typeof step === "string");
  const dotted = `.${keys.join(".")}.`;
  // A resource that is given a namespace was meant for one all along.
  if (before === undefined && dotted === ".metadata.namespace.") return false;
  if (QUALIFIER.test(dotted) || SELECTORS.some((selector) => dotted.includes(selector))) return true;
  if (before === undefined) return false;
  const paths = [keys, ...Array.from(stringsIn(before, keys), ([path]) => path)];
  return paths.some(
    (path) => PART_KEYS.includes(`.${path.at(-1)}.`) || NAME_RULES.some(({ field }) => field.test(lastKeysOf(path))),
  );
}

/** What the `field` of a NameRule is tested against. */
function lastKeysOf(path: Path): string {
  return path
    .filter((step) => typeof step === "string")
    .slice(-2)
    .join(".");
}

function ownNamespace({ ref }: Resource): string[] {
  return ref.namespace ? [ref.namespace] : [];
}

function namedAt({ resource, path, text }: Text): NameReference | undefined {
  if (isSecret(resource) && path[0] !== "metadata") return undefined;
  const field = lastKeysOf(path);
  const rule = NAME_RULES.find((row) => row.field.test(field) && (!row.from || row.from === resource.ref.kind));
  if (!rule || !/^[\w./:-]+$/.test(text)) return undefined;
  const holderPath = path.slice(0, -1);
  const holder = asMap(resource.get(holderPath));
  const [stated, statedNamespace] = path.at(-1) === "name" ? [asText(holder.kind), asText(holder.namespace)] : [];
  const [name = "", namespace = statedNamespace] = rule.isQualified ? text.split("/").reverse() : [text];
  const { noun, at = [] } = rule.parts ?? {};
  return {
    by: "name",
    path,
    kind: stated ?? rule.kind ?? rule.field.exec(field)?.[1] ?? "",
    name,
    namespaces: namespace ? [namespace] : ownNamespace(resource),
    parts: noun ? at.flatMap((partPath) => partsAt(resource, holderPath, partPath, noun)) : [],
    isOptional: holder.optional === true,
  };
}

/** The places that a path of the tables leads to from `base`, with their values. */
function valuesAt(resource: Resource, base: Path, pathText: string) {
  const [first, ...steps] = parsePath(pathText) ?? [];
  // Reading the whole resource would parse all of it.
  const start = [...base, String(first)];
  return follow(resource.get(start), steps, () => undefined).flatMap(({ path, value, stuckAt }) =>
    stuckAt === undefined ? { path: [...start, ...path], value } : [],
  );
}

function partsAt(resource: Resource, base: Path, pathText: string, noun: PartNoun): Part[] {
  return valuesAt(resource, base, pathText).flatMap(({ path, value }) =>
    typeof value === "string" || typeof value === "number" ? { noun, value: String(value), path } : [],
  );
}

/** The keys that a volume with no `items`, whose source is named at `namePath`, must have: each `subPath`, and each file that a container names. */
function mountedKeys(resource: Resource, namePath: Path): Part[] {
  if (namePath.at(-4) !== "volumes" || resource.get([...namePath.slice(0, -1), "items"])) return [];
  const podSpec = namePath.slice(0, -4);
  const volume = resource.get([...namePath.slice(0, -2), "name"]);
  return ["containers", "initContainers"]
    .flatMap((list) => asList(resource.get([...podSpec, list])).map((_, index) => [...podSpec, list, index]))
    .flatMap((container) => {
      const mounts = asList(resource.get([...container, "volumeMounts"])).map(asMap);
      const isCovered = (file: string) => mounts.some(({ mountPath }) => mountPath === file);
      return mounts.flatMap(({ name, mountPath, subPath }, index): Part[] => {
        if (name !== volume) return [];
        const key = asText(subPath);
        if (key) return [{ noun: "key", value: key, path: [...container, "volumeMounts", index, "subPath"] }];
        const folder = String(mountPath).replace(/\/?$/, "/");
        return filesNamedIn(resource, container, folder).filter(({ value }) => !isCovered(folder + value));
      });
    });
}

function filesNamedIn(resource: Resource, container: Path, folder: string): Part[] {
  const file = new RegExp(String.raw`(?<![\w./-])${folder.replace(/\W/g, "\\$&")}([\w.-]+)`, "g");
  return ["command", "args", "env"]
    .flatMap((field) => [...stringsIn(resource.get([...container, field]), [...container, field])])
    .flatMap(([path, text]) => Array.from(text.matchAll(file), ([, value = ""]) => ({ value, path })))
    .map((named) => ({ ...named, noun: "key", isInText: true }));
}

function referencesInText({ resource, path, text: written }: Text): NameReference[] {
  const text = isSecret(resource) && path[0] === "data" ? decodeSecretValue(written) : written;
  const referencesTo = (by: NameReference["by"], { name, kinds, namespace, port, isOptional }: NameInText) => {
    const namespaces = namespace ? [namespace] : ownNamespace(resource);
    const parts: Part[] = port ? [{ noun: "port", value: port, path, isInText: true }] : [];
    return kinds.map((kind): NameReference => ({ by, path, kind, kinds, name, namespaces, parts, isOptional }));
  };
  const by = path.includes("dnsNames") ? "certificate" : "address";
  return [
    ...addressesIn(certifiedNames(text).join(" ")).flatMap((found) => referencesTo("certificate", found)),
    ...namesInText({ resource, path, text }).flatMap((found) => referencesTo(found.namespace ? by : "mention", found)),
  ];
}

/** A custom resource asks for its CRD, and for a version that it serves. */
function definitionOf(resource: Resource): NameReference[] {
  const [group, { apiVersion, kind }] = [groupOf(resource), resource.ref];
  if (!group.includes(".")) return [];
  const version: Part = { noun: "version", value: apiVersion.slice(group.length + 1), path: ["apiVersion"] };
  const definition = { kind: "CustomResourceDefinition", name: `${group}/${kind}`, definedKind: resource.ref };
  return [{ by: "name", path: ["kind"], ...definition, namespaces: [], parts: [version] }];
}

function selectorsOf(resource: Resource, rule: LabelRule): LabelReference[] {
  let bases: Path[] = rule.from.includes(resource.ref.kind) ? [[]] : [];
  if (rule.from.includes(PODS)) bases = templatesIn(resource).map(({ podSpec }) => podSpec);
  return bases
    .flatMap((base) => valuesAt(resource, base, rule.at))
    .flatMap(({ path, value: selector }): LabelReference[] => {
      // An empty selector takes everything, whatever its labels.
      if (!isMap(selector) || Object.values(selector).every(isEmpty)) return [];
      const parts = rule.ports ? partsAt(resource, [], rule.ports, "port") : [];
      return [{ by: "label", path, kind: rule.selects, selector, rule, namespaces: reachOf(resource, path), parts }];
    });
}

/** The namespaces in which a selector looks. */
function reachOf(resource: Resource, selectorPath: Path): string[] {
  const holder = asMap(resource.get(selectorPath.slice(0, -1)));
  const listed = asList(holder.namespaces ?? asMap(holder.namespaceSelector).matchNames).map(String);
  if (listed.length > 0) return listed;
  return Object.keys(holder).some((key) => /namespaceSelector$/i.test(key)) ? [] : ownNamespace(resource);
}
