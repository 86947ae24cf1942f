// What a place in a custom resource can take of a pod.

import { child, isEmpty, type Path, startsWith } from "../../core/json.ts";
import { NAMED_POD, type Section } from "./section.ts";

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

export const NO_ROOM: Room = { isWhole: false, takes: () => false, containerFields: [] };

/** With no schema, a section that has all of these evidently embeds a pod's spec, and so takes the basic fields too. */
const OWN_FIELDS = ["image", "serviceAccountName", "securityContext"];
const BASIC_FIELDS = ["tolerations", "nodeSelector", "imagePullSecrets"];

export function roomOf(section: Section, places: readonly Section[]): Room {
  const others = places.filter((other) => other !== section);
  const above = others.filter((other) => startsWith(section.component, other.component));
  const isTemplate = section.isWhole || section.isPodSpec || section.offers("ephemeralContainers");
  const containerFields = ["env", "envFrom", "resources", "volumeMounts"]
    .filter((field) => section.offers(field))
    .filter((field) => field !== "resources" || !isTemplate)
    .filter((field) => field !== "volumeMounts" || section.offers("volumes"));
  const lacks = (field: string, { value } = section) => isEmpty(child(value, field));
  function isUnsafeToAdd(field: string): boolean {
    // An operator may lay such a spec over its own, and a new list would then replace the one that it fills.
    const isOverlay = isTemplate && NAMED_POD.test(section.key) && lacks("containers");
    if (field.endsWith("ontainers")) return isOverlay;
    // A component's own value would replace the one that it inherits.
    if (above.some((other) => !lacks(field, other))) return true;
    // An operator may refuse a selector for all pods beside those of its components.
    if (field === "nodeSelector") return !section.takesTolerations && others.some((other) => other.offers(field));
    return field === "volumes" && isOverlay;
  }
  function takes(field: string): boolean {
    if (containerFields.includes(field) || (lacks(field) && isUnsafeToAdd(field))) return false;
    if (section.isPodSpec || section.offers(field)) return true;
    const embedsPod = !section.isTyped && section.schedules && OWN_FIELDS.every((own) => section.offers(own));
    return embedsPod && BASIC_FIELDS.includes(field);
  }
  const [labels, annotations] = [metadataMap(section, "labels"), metadataMap(section, "annotations")];
  return { isWhole: section.isWhole, takes, containerFields, labels, annotations };
}

function metadataMap(section: Section, map: "labels" | "annotations"): Path | undefined {
  const { path, parent } = section;
  const hasMap = (holder: Section) =>
    holder.isTyped ? holder.offers(map) : (holder.schema?.isOpen ?? holder.value !== undefined);
  if (parent && section.key === "spec") {
    const isFree = parent.isTyped ? parent.schema?.below("metadata") === "V1ObjectMeta" : section.isPodSpec;
    const wouldLackSpec = !section.value && parent.schema?.requiredFields.includes("spec");
    if ((isFree || hasMap(parent.below("metadata"))) && !wouldLackSpec) return [...parent.path, "metadata", map];
  }
  const flat = map === "labels" ? "podLabels" : "podAnnotations";
  if (section.offers(flat)) return [...path, flat];
  // Under a plainer name, they are the pods' only beside the fields that schedule those.
  const plain = section.isTyped && section.takesTolerations ? [section.below("metadata"), section] : [];
  const holder = [section.below("podMetadata"), ...plain].find(hasMap);
  return holder && [...holder.path, map];
}
