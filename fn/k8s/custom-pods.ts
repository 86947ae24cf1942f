// Finds where a custom resource describes its pods. It walks `spec` beside the CRD's schema, and goes by Kubernetes' own
// words alone. Where there is no schema, only what the resource has counts.

import { asMap, child, getIn, isEmpty, isList, isMap, type JsonMap, type Path, startsWith } from "../core/json.ts";
import { isSchema, type SchemaType } from "./types/schema-type.ts";

/** What a place in a custom resource can take of a pod. */
export interface Room {
  /** Whether it is a pod's whole spec, with its containers. */
  readonly isWhole: boolean;
  /** Whether it takes a field of a pod's spec, by the field's name. */
  takes(field: string): boolean;
  /** The fields of the main container that stand flat, beside those of the pod. */
  readonly containerFields: readonly string[];
  /** Where the labels and annotations of the pods go. */
  readonly labels?: Path;
  readonly annotations?: Path;
}

export interface PodPlace {
  readonly podSpec: Path;
  readonly room: Room;
}

/** A map at or below `spec`. It has no value if it is absent, and may be created. */
interface Section {
  readonly path: Path;
  readonly value?: JsonMap;
  readonly schema?: SchemaType;
  readonly parent?: Section;
}

/** Keys that only wrap the pod fields of the component above them, so that to create one switches nothing on. */
const WRAPPER =
  /^(?:spec|template|pod|pod(?:Template(?:Spec)?|Spec|Options|Config|Overrides)|affinity|scheduling|(?:node|pod)?[pP]lacement|deployment|statefulSet|overrides?|services|components)$/;
/** A key that is named for one of a component's pods, such as `serverPodSpec`. */
const NAMED_POD = /[a-z]PodSpec$/;
/** Keys above a pattern, a patch, another program's values, a cloud's objects, or a part of a pod. */
const HOLDS_NO_POD =
  /^(?:patch|mutat|validat(?:e|ions?)$|generate$|(?:any)?pattern|match$|exclude$|parameters$|values|helm|(?:for|init)Provider$|metadata$|resources$|volumes$|env$|steps$|stepTemplate$|sidecars$)|(?:containers?|selector)$/i;
/** The paths at which Kubernetes' words leave no doubt about a value that has no schema. */
const POD_TEMPLATE = /\.(?:pod(?:Template(?:Spec)?|Overrides)|(?:statefulSet|deployment)\.spec\.template)$/;
const WORKLOAD_SPEC = /\.(?:statefulSet|deployment)\.spec$/;
const SIGN_OF_PODS =
  /^(?:image|containers|imagePullSecrets|(?:node|podAnti)?[aA]ffinity|resources|securityContext|priorityClassName)$/;
const ONLY_OF_PODS = /^(?:(?:podS|s)ecurityContext|pod(?:Labels|Annotations)|(?:readiness|liveness)Probe)$/;
const RESOURCES = /resource(?:s|_?requirements)$/i;
const COUNT = /^(?:replicas|replicaCount|instances|size|count)$/;
const CONTAINER_FIELDS = ["env", "envFrom", "resources", "volumeMounts"];
/** What nearly every resource that spells out a pod's own fields has too. */
const BASIC_FIELDS = ["tolerations", "nodeSelector", "imagePullSecrets"];
/** How far below what is present a schema is searched for pods that we cannot reach. */
const MAX_LOOKAHEAD = 3;

export const NO_ROOM: Room = { isWhole: false, takes: () => false, containerFields: [] };

/** The places of a resource's pods. One that plainly makes pods, and has no place for them, gets one with no room. */
export function podPlacesIn(spec: JsonMap, schema: SchemaType | undefined): PodPlace[] {
  if (adjustsOthersPods(spec)) return [];
  const sections = sectionsFrom({ path: ["spec"], value: spec, schema: schemaBelow(schema, "spec") }, false);
  const makesPods = (sections.some(schedules) && sections.some(hasSign)) || sections.some(plainlyRuns);
  if (!makesPods) return [];
  const found = sections.filter((section) => schedules(section) || offers(section, "imagePullSecrets"));
  const places = found.filter((section) => !found.some((other) => wouldOverride(section, other)));
  if (places.length === 0) return [{ podSpec: ["spec"], room: NO_ROOM }];
  return places.map((section) => ({ podSpec: section.path, room: roomOf(section, places) }));
}

/** A selector with nothing to run picks pods that others make, as a preset does. */
function adjustsOthersPods(spec: JsonMap): boolean {
  const runsOwn = (key: string) => COUNT.test(key) || /template|image$|spec/i.test(key);
  return isMap(spec.selector) && !Object.keys(spec).some(runsOwn);
}

function schemaBelow(schema: SchemaType | undefined, step: string | number): SchemaType | undefined {
  const below = schema?.below(step);
  return isSchema(below) ? below : undefined;
}

/** Whether the schema says which fields the section has. */
function isTyped({ schema }: Section): boolean {
  return schema?.keyword("properties") !== undefined || (schema?.form === "model" && !schema.isOpen);
}

function keysOf(section: Section): string[] {
  return isTyped(section) ? (section.schema?.fieldNames ?? []) : Object.keys(section.value ?? {});
}

function step(parent: Section, key: string | number, value = child(parent.value, key)): Section {
  const [path, schema] = [[...parent.path, key], schemaBelow(parent.schema, key)];
  return { path, schema, parent, value: isMap(value) ? value : undefined };
}

/** The path of the component that a section belongs to. */
function componentOf({ path }: Section): Path {
  return path.slice(0, 1 + path.findLastIndex((key, depth) => depth === 0 || !WRAPPER.test(String(key))));
}

/** A section, those that are present below it, and those that may be created. `isServed`: its component has a place. */
function sectionsFrom(section: Section, isServed: boolean): Section[] {
  if (isWhole(section)) return [section];
  const hasPlace = isServed || takesTolerations(section);
  const present = presentBelow(section).flatMap((below) =>
    sectionsFrom(below, hasPlace && WRAPPER.test(String(below.path.at(-1)))),
  );
  if (hasPlace) return [section, ...present, ...namedPodsBelow(section)];
  const isOwn = (below: Section) => componentOf(below).length <= section.path.length;
  const created = present.some((below) => isOwn(below) && takesTolerations(below)) ? [] : createdBelow(section);
  return [section, ...present, ...created];
}

function presentBelow(section: Section): Section[] {
  return Object.entries(section.value ?? {}).flatMap(([key, value]) => {
    if (HOLDS_NO_POD.test(key)) return [];
    const below = step(section, key, value);
    return (isList(value) ? value.map((entry, index) => step(below, index, entry)) : [below]).filter(
      ({ value: own }) => {
        if (!own || own.enabled === false || own.enable === false || own.disabled === true) return false;
        // An embedded object is another controller's, unless it is the template of a pod or of a job.
        return !(own.apiVersion && own.kind) || (/template|spec$/i.test(key) && /^(?:Pod|Job)/.test(String(own.kind)));
      },
    );
  });
}

/** The absent sections that schedule pods which run anyway. */
function createdBelow(section: Section): Section[] {
  const keys = isTyped(section) ? keysOf(section) : impliedKeys(section);
  const absent = absentBelow(section, keys);
  // To create one of two kinds of workload would choose it.
  const isChoice = keys.filter((key) => /^(?:deployment|statefulSet|daemonSet)$/.test(key)).length > 1;
  const wrapped = absent
    .filter((below) => isWrapper(below) && !(isChoice && /^(?:deploy|stateful)/.test(String(below.path.at(-1)))))
    .flatMap((below) => (takesTolerations(below) ? [below] : createdBelow(below)))
    .find(needsNothing);
  if (wrapped) return [wrapped];
  const isComponent = componentOf(section).length > 1 && !isEmpty(section.value);
  return isComponent ? absent.filter((part) => offers(part, "tolerations") && isPartOf(section, part)) : [];
}

function absentBelow(section: Section, keys: readonly string[]): Section[] {
  return keys.filter((key) => (child(section.value, key) ?? null) === null).map((key) => step(section, key));
}

/** The absent specs of single pods, beside a place that has no pull secrets and so leaves them to these. */
function namedPodsBelow(section: Section): Section[] {
  if (offers(section, "imagePullSecrets")) return [];
  return absentBelow(
    section,
    keysOf(section).filter((key) => NAMED_POD.test(key)),
  ).filter((pod) => offers(pod, "imagePullSecrets") && needsNothing(pod) && !hasLifeOfItsOwn(pod));
}

function impliedKeys({ path, value = {} }: Section): string[] {
  const dotted = path.join(".");
  if (WORKLOAD_SPEC.test(dotted)) return ["template"];
  const isTemplate = Object.keys(value).every((key) => /^(?:apiVersion|kind|metadata|spec)$/.test(key));
  return isTemplate && POD_TEMPLATE.test(dotted) ? ["spec"] : [];
}

function isWrapper(section: Section): boolean {
  const [key, fields] = [String(section.path.at(-1)), keysOf(section)];
  if (fields.includes("enabled")) return false;
  const holdsPod = fields.some((field) => /^pod./.test(field) && WRAPPER.test(field));
  return WRAPPER.test(key) || (/(?:Template|Options)$/.test(key) && holdsPod && !hasLifeOfItsOwn(section));
}

/** A section with a switch, a count or an image is a component, which may run only if it is there. */
function hasLifeOfItsOwn(section: Section, except = ""): boolean {
  return keysOf(section).some((key) => key !== except && (/^(?:enabled?|image)$/.test(key) || COUNT.test(key)));
}

/** Whether an absent section only holds the settings of pods that the component above it runs. */
function isPartOf(component: Section, part: Section): boolean {
  return needsNothing(part) && !hasLifeOfItsOwn(part, component.value?.enabled === true ? "image" : "");
}

/** Whether to create the section leaves no required field unset, in it or in what is created above it. */
function needsNothing(section: Section): boolean {
  for (let above: Section | undefined = section; above && !above.value; above = above.parent) {
    const next = section.path[above.path.length];
    if (above.schema?.requiredFields.some((field) => field !== next)) return false;
  }
  return true;
}

function isWhole({ path, value }: Section): boolean {
  return path.length > 1 && /^(?:spec|podSpec)$/.test(String(path.at(-1))) && isList(value?.containers);
}

/** Whether the section is known to have the shape of a pod's spec, where no schema says so. */
function isPodSpec(section: Section): boolean {
  const { path, parent } = section;
  const isNamedSo =
    path.at(-1) === "spec" ? POD_TEMPLATE.test(parent?.path.join(".") ?? "") : path.at(-1) === "podSpec";
  return !isTyped(section) && (isNamedSo || isWhole(section));
}

/** Whether the section has a field of that name, with the shape that it has in a pod or a container. */
function offers(section: Section, field: string): boolean {
  const type = schemaBelow(section.schema, field);
  if (!isTyped(section) || (!type && section.schema?.isOpen)) {
    const value = child(section.value, field);
    if (field === "nodeSelector") return isMap(value) && Object.values(value).every((one) => typeof one === "string");
    return field === "tolerations" || field === "imagePullSecrets" ? isList(value) : value !== undefined;
  }
  if (!type || (type.isOpen && !type.keyword("properties") && !type.keyword("items"))) return type !== undefined;
  if (/^(?:nodeSelector|(?:pod)?(?:labels|annotations))$/i.test(field)) return type.form === "map";
  if (field !== "tolerations") return field !== "imagePullSecrets" || type.form === "list";
  const entry = schemaBelow(type, 0);
  return entry !== undefined && (entry.isOpen || ["key", "operator", "effect"].every((key) => entry.below(key)));
}

function takesTolerations(section: Section): boolean {
  return isPodSpec(section) || offers(section, "tolerations");
}

/** Other things than pods have tolerations, or a node selector. This tells a section that is about pods. */
function hasSign(section: Section): boolean {
  return (
    isPodSpec(section) ||
    /^pod(?:Template|Options|Config)?$/.test(String(section.path.at(-1))) ||
    keysOf(section).some((key) => SIGN_OF_PODS.test(key)) ||
    (offers(section, "tolerations") && offers(section, "nodeSelector"))
  );
}

function schedules(section: Section): boolean {
  if (isWhole(section) || takesTolerations(section)) return true;
  const isOfPods = hasSign(section) || keysOf(section).includes("replicas");
  return isOfPods && (offers(section, "nodeSelector") || keysOf(step(section, "affinity")).some(isAffinity));
}

function isAffinity(key: string): boolean {
  return /^(?:node|pod|podAnti)Affinity$/.test(key);
}

/** Whether the section speaks of running containers, be there a place to schedule them or not. */
function plainlyRuns(section: Section): boolean {
  const keys = keysOf(section);
  const amounts = Object.keys(section.value ?? {})
    .filter((key) => RESOURCES.test(key))
    .flatMap((key) => ["requests", "limits"].map((bound) => asMap(getIn(section.value, [key, bound]))));
  const isNumber = (key: string) =>
    typeof child(section.value, key) === "number" || schemaBelow(section.schema, key)?.form === "integer";
  const isCounted = keys.some((key) => COUNT.test(key) && isNumber(key));
  // So many of one version are pods, unless they are machines.
  const isRelease = keys.includes("version") && !keys.some((key) => /^(?:machine|size$)/.test(key));
  const isWorkload = /^(?:deployment|statefulSet)$/.test(String(section.path.at(-1)));
  const signs = [
    keys.some((key) => /image(?:Name)?$/i.test(key)),
    isCounted,
    keysOf(step(section, "resources")).includes("limits"),
    keys.some((key) => ONLY_OF_PODS.test(key)),
  ];
  return (
    signs.filter(Boolean).length > 1 ||
    (isCounted && (isRelease || isWorkload || keys.includes("storage"))) ||
    amounts.some(({ cpu, memory }) => cpu ?? memory) ||
    child(getIn(section.value, ["containers", 0]), "image") !== undefined ||
    (section.value !== undefined && schedulesBelow(section, MAX_LOOKAHEAD))
  );
}

/** Whether the schema has a place for pods in what is absent below a section. */
function schedulesBelow(section: Section, depth: number): boolean {
  if (depth === 0 || !section.schema) return false;
  const keys = section.schema.form === "map" ? ["*"] : section.schema.fieldNames;
  return keys.some((key) => {
    const below = step(section, key);
    if (child(section.value, key) !== undefined || HOLDS_NO_POD.test(key)) return false;
    const isPlace = offers(below, "tolerations") && hasSign(below);
    return isPlace || schedulesBelow(below, depth - 1);
  });
}

/** The nearest fields of the schema with that name, in any spelling, be it safe to write there or not. */
export function pathsOffering(field: string, spec: JsonMap, schema: SchemaType | undefined): Path[] {
  const plain = (key: string) => key.replaceAll("_", "").toLowerCase().replace(/s$/, "");
  const keyOf = ({ path }: Section) => String(path.at(-1));
  const isInUse = ({ path }: Section) => child(spec, path[1] ?? "") !== undefined;
  let level: Section[] = [{ path: ["spec"], value: spec, schema: schemaBelow(schema, "spec") }];
  while (level.length > 0) {
    const below = level.flatMap((section) => (section.schema?.fieldNames ?? []).map((key) => step(section, key)));
    const found = below.filter((section) => plain(keyOf(section)) === plain(field));
    if (found.length > 0) return (found.some(isInUse) ? found.filter(isInUse) : found).map(({ path }) => path);
    level = below.filter((section) => !HOLDS_NO_POD.test(keyOf(section)));
  }
  return [];
}

/** An absent template that has a like one further up would only override that. */
function wouldOverride(section: Section, other: Section): boolean {
  const [own, theirs] = [componentOf(section), componentOf(other)];
  const [wrappers, others] = [section.path.slice(own.length), other.path.slice(theirs.length)];
  const isBelow = own.length > theirs.length && startsWith(own, theirs);
  return !section.value && isBelow && wrappers.at(-1) === "spec" && String(wrappers) === String(others);
}

/** With no schema: whether the section has so many of a pod's own fields that it evidently embeds a pod's spec. */
function spellsOutPod(section: Section): boolean {
  const fields = ["image", "serviceAccountName", "securityContext"];
  return !isTyped(section) && schedules(section) && fields.every((field) => offers(section, field));
}

function roomOf(section: Section, places: readonly Section[]): Room {
  const others = places.filter((other) => other !== section);
  const above = others.filter((other) => startsWith(componentOf(section), componentOf(other)));
  const lacks = (one: Section, field: string) => isEmpty(child(one.value, field));
  // A component's own value would replace the one that it inherits.
  const inherits = (field: string) => lacks(section, field) && above.some((other) => !lacks(other, field));
  // An operator may refuse a selector for all pods beside those of its components.
  const leavesToParts = (field: string) =>
    field === "nodeSelector" &&
    !takesTolerations(section) &&
    lacks(section, field) &&
    others.some((other) => offers(other, field));
  const isTemplate = isWhole(section) || isPodSpec(section) || offers(section, "ephemeralContainers");
  const containerFields = CONTAINER_FIELDS.filter((field) => offers(section, field))
    .filter((field) => field !== "resources" || !isTemplate)
    .filter((field) => field !== "volumeMounts" || offers(section, "volumes"));
  // An operator may lay such a spec over its own, and a new list would then replace the one that it fills.
  const isOverlay = isTemplate && NAMED_POD.test(String(section.path.at(-1))) && lacks(section, "containers");
  const wouldReplace = (field: string) => isOverlay && /^volumes$|ontainers$/.test(field) && lacks(section, field);
  function takes(field: string): boolean {
    if (wouldReplace(field)) return false;
    if (containerFields.includes(field) || leavesToParts(field) || (!/ontainers$/.test(field) && inherits(field)))
      return false;
    return isPodSpec(section) || offers(section, field) || (BASIC_FIELDS.includes(field) && spellsOutPod(section));
  }
  const [labels, annotations] = [metadataMap(section, "labels"), metadataMap(section, "annotations")];
  return { isWhole: isWhole(section), takes, containerFields, labels, annotations };
}

function metadataMap(section: Section, map: "labels" | "annotations"): Path | undefined {
  const { path, parent } = section;
  const isIn = (holder: Section) =>
    isTyped(holder) ? offers(holder, map) : (holder.schema?.isOpen ?? holder.value !== undefined);
  if (parent && path.at(-1) === "spec") {
    const metadata = step(parent, "metadata");
    const isFree = isTyped(parent) ? parent.schema?.below("metadata") === "V1ObjectMeta" : isPodSpec(section);
    const wouldLackSpec = !section.value && parent.schema?.requiredFields.includes("spec");
    if ((isFree || isIn(metadata)) && !wouldLackSpec) return [...metadata.path, map];
  }
  const flat = map === "labels" ? "podLabels" : "podAnnotations";
  if (offers(section, flat)) return [...path, flat];
  // Under a plainer name, they are the pods' only beside the fields that schedule those.
  const plain = isTyped(section) && takesTolerations(section) ? [step(section, "metadata"), section] : [];
  const holder = [step(section, "podMetadata"), ...plain].find(isIn);
  return holder && [...holder.path, map];
}
