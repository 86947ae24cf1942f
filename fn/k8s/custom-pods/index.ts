// Finds where a custom resource describes its pods. It walks `spec` beside the CRD's schema, and goes by Kubernetes' own
// words alone.

import { child, equal, getIn, isEmpty, isList, isMap, type JsonMap, type Path, startsWith } from "../../core/json.ts";
import type { SchemaType } from "../types/schema-type.ts";
import { NO_ROOM, type Room, roomOf } from "./room.ts";
import { NAMED_POD, Section, WRAPPER } from "./section.ts";

/** Keys above a pattern, a patch, another program's values, a cloud's objects, or a part of a pod. */
const HOLDS_NO_POD =
  /^(?:patch|mutat|validat(?:e|ions?)$|generate$|(?:any)?pattern|match$|exclude$|parameters$|values|helm|(?:for|init)Provider$|metadata$|resources$|volumes$|env$|steps$|stepTemplate$|sidecars$)|(?:containers?|selector)$/i;
const ONLY_OF_PODS = /^(?:(?:podS|s)ecurityContext|pod(?:Labels|Annotations)|(?:readiness|liveness)Probe)$/;
const WORKLOAD = /^(?:deployment|statefulSet)$/;
const COUNT = /^(?:replicas|replicaCount|instances|size|count)$/;
/** How far below what is present a schema is searched for pods that we cannot reach. */
const MAX_LOOKAHEAD = 3;

/** The places of a resource's pods. One that plainly makes pods, and has no place for them, gets one with no room. */
export function podPlacesIn(spec: JsonMap, schema: SchemaType | undefined): { podSpec: Path; room: Room }[] {
  // A selector with nothing to run picks pods that others make, as a preset does.
  if (isMap(spec.selector) && !Object.keys(spec).some((key) => COUNT.test(key) || /template|image$|spec/i.test(key)))
    return [];
  const sections = sectionsFrom(new Section("spec", spec, schema), false);
  const schedulesPods = sections.some(({ schedules }) => schedules) && sections.some(({ isAboutPods }) => isAboutPods);
  if (!schedulesPods && !sections.some(plainlyRuns)) return [];
  const found = sections.filter((section) => section.schedules || section.offers("imagePullSecrets"));
  const places = found.filter((section) => !found.some((other) => wouldOverride(section, other)));
  if (places.length === 0) return [{ podSpec: ["spec"], room: NO_ROOM }];
  return places.map((section) => ({ podSpec: section.path, room: roomOf(section, places) }));
}

/** A section, those that are present below it, and those that may be created. `isServed`: its component has a place. */
function sectionsFrom(section: Section, isServed: boolean): Section[] {
  if (section.isWhole) return [section];
  const hasPlace = isServed || section.takesTolerations;
  const present = presentBelow(section).flatMap((below) => sectionsFrom(below, hasPlace && WRAPPER.test(below.key)));
  if (hasPlace) return [section, ...present, ...namedPodsBelow(section)];
  const wrapsPlace = present.some((below) => below.component === section.component && below.takesTolerations);
  return [section, ...present, ...(wrapsPlace ? [] : createdBelow(section))];
}

function presentBelow(section: Section): Section[] {
  return Object.entries(section.value ?? {}).flatMap(([key, value]) => {
    if (HOLDS_NO_POD.test(key)) return [];
    const below = section.below(key);
    const sections = isList(value) ? value.map((entry, index) => below.below(index, entry)) : [below];
    return sections.filter(({ value: own }) => {
      if (!own || own.enabled === false || own.enable === false || own.disabled === true) return false;
      // An embedded object is another controller's, unless it is the template of a pod or of a job.
      return !(own.apiVersion && own.kind) || (/template|spec$/i.test(key) && /^(?:Pod|Job)/.test(String(own.kind)));
    });
  });
}

function absentBelow(section: Section): Section[] {
  const keys = section.isTyped ? section.fields : impliedKeys(section);
  return keys.filter((key) => (child(section.value, key) ?? null) === null).map((key) => section.below(key));
}

/** With no schema, the way on to the pod's spec in what Kubernetes' words name as a workload or a template. */
function impliedKeys({ key, parent, fields, isNamedPodTemplate }: Section): string[] {
  if (key === "spec" && WORKLOAD.test(parent?.key ?? "")) return ["template"];
  const isFieldOfTemplate = (field: string) => /^(?:apiVersion|kind|metadata|spec)$/.test(field);
  return isNamedPodTemplate && fields.every(isFieldOfTemplate) ? ["spec"] : [];
}

/** The absent sections that schedule pods which run anyway. */
function createdBelow(section: Section): Section[] {
  const absent = absentBelow(section);
  // To create one of two kinds of workload would choose it.
  const isChoice = section.fields.filter((key) => WORKLOAD.test(key) || key === "daemonSet").length > 1;
  const wrapped = absent
    .filter((below) => isWrapper(below) && !(isChoice && /^(?:deploy|stateful)/.test(below.key)))
    .flatMap((below) => (below.takesTolerations ? [below] : createdBelow(below)))
    .find(needsNothing);
  if (wrapped) return [wrapped];
  if (section.component.length === 1 || isEmpty(section.value)) return [];
  // A part of a component may only hold the settings of pods that the component runs.
  const except = section.value?.enabled === true ? "image" : "";
  return absent.filter((part) => part.offers("tolerations") && needsNothing(part) && !isComponent(part, except));
}

/** The absent specs of single pods, beside a place that has no pull secrets and so leaves them to these. */
function namedPodsBelow(section: Section): Section[] {
  if (section.offers("imagePullSecrets") || !section.has(NAMED_POD)) return [];
  const pods = absentBelow(section).filter(({ key }) => NAMED_POD.test(key));
  return pods.filter((pod) => pod.offers("imagePullSecrets") && needsNothing(pod) && !isComponent(pod));
}

function isWrapper(section: Section): boolean {
  const { key, fields } = section;
  if (fields.includes("enabled")) return false;
  const holdsPod = fields.some((field) => /^pod./.test(field) && WRAPPER.test(field));
  return WRAPPER.test(key) || (/(?:Template|Options)$/.test(key) && holdsPod && !isComponent(section));
}

/** A section with a switch, a count or an image is a component, which may run only if it is there. */
function isComponent({ fields }: Section, except = ""): boolean {
  return fields.some((key) => key !== except && (/^(?:enabled?|image)$/.test(key) || COUNT.test(key)));
}

/** Whether to create the section leaves no required field unset, in it or in what is created above it. */
function needsNothing(section: Section): boolean {
  for (let above: Section | undefined = section; above && !above.value; above = above.parent) {
    const next = section.path[above.path.length];
    if (above.schema?.requiredFields.some((field) => field !== next)) return false;
  }
  return true;
}

/** Whether the section speaks of running containers, be there a place to schedule them or not. */
function plainlyRuns(section: Section): boolean {
  const { key, value = {}, fields } = section;
  const isNumber = (field: string) =>
    typeof value[field] === "number" || section.below(field).schema?.form === "integer";
  const isCounted = fields.some((field) => COUNT.test(field) && isNumber(field));
  // So many of one version are pods, unless they are machines.
  const isRelease = fields.includes("version") && !section.has(/^(?:machine|size$)/);
  const hasLimits = section.below("resources").fields.includes("limits");
  const signs = [isCounted, hasLimits, section.has(/image(?:Name)?$/i), section.has(ONLY_OF_PODS)];
  const amounts = Object.entries(value)
    .filter(([field]) => /resource(?:s|_?requirements)$/i.test(field))
    .flatMap(([, resources]) => [child(resources, "requests"), child(resources, "limits")]);
  return (
    signs.filter(Boolean).length > 1 ||
    (isCounted && (isRelease || WORKLOAD.test(key) || fields.includes("storage"))) ||
    amounts.some((amount) => child(amount, "cpu") ?? child(amount, "memory")) ||
    getIn(value, ["containers", 0, "image"]) !== undefined ||
    (section.value !== undefined && schedulesBelow(section, MAX_LOOKAHEAD))
  );
}

/** Whether the schema has a place for pods in what is absent below a section. */
function schedulesBelow(section: Section, depth: number): boolean {
  if (depth === 0 || !section.schema) return false;
  return (section.schema.form === "map" ? ["*"] : section.schema.fieldNames)
    .filter((key) => child(section.value, key) === undefined && !HOLDS_NO_POD.test(key))
    .map((key) => section.below(key))
    .some((below) => (below.offers("tolerations") && below.isAboutPods) || schedulesBelow(below, depth - 1));
}

/** An absent template that has a like one further up would only override that. */
function wouldOverride({ value, key, path, component }: Section, other: Section): boolean {
  if (value || key !== "spec" || !startsWith(component.slice(0, -1), other.component)) return false;
  return equal(path.slice(component.length), other.path.slice(other.component.length));
}

/** The nearest fields of the schema with that name, in any spelling, be it safe to write there or not. */
export function pathsOffering(field: string, spec: JsonMap, schema: SchemaType): Path[] {
  const plain = (key: string) => key.replaceAll("_", "").toLowerCase().replace(/s$/, "");
  const isInUse = (path: Path) => child(spec, path[1] ?? "") !== undefined;
  for (let level = [new Section("spec", spec, schema)]; level.length > 0; ) {
    const below = level.flatMap((section) => (section.schema?.fieldNames ?? []).map((key) => section.below(key)));
    const found = below.filter(({ key }) => plain(key) === plain(field)).map(({ path }) => path);
    if (found.length > 0) return found.some(isInUse) ? found.filter(isInUse) : found;
    level = below.filter(({ key }) => !HOLDS_NO_POD.test(key));
  }
  return [];
}
