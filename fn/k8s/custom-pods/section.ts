import { child, isList, isMap, type Json, type JsonMap, type Path } from "../../core/json.ts";
import { isSchema, type SchemaType } from "../types/schema-type.ts";

/** Keys that only wrap the pod fields of the component above them, so that to create one switches nothing on. */
export const WRAPPER =
  /^(?:spec|template|pod|pod(?:Template(?:Spec)?|Spec|Options|Config|Overrides)|affinity|scheduling|(?:node|pod)?[pP]lacement|deployment|statefulSet|overrides?|services|components)$/;
/** A key that is named for one of a component's pods, such as `serverPodSpec`. */
export const NAMED_POD = /[a-z]PodSpec$/;
/** The paths at which Kubernetes' words leave no doubt about a value that has no schema. */
const POD_TEMPLATE = /\.(?:pod(?:Template(?:Spec)?|Overrides)|(?:statefulSet|deployment)\.spec\.template)$/;
const SIGN_OF_PODS =
  /^(?:image|containers|imagePullSecrets|(?:node|podAnti)?[aA]ffinity|resources|securityContext|priorityClassName)$/;

/** A map at or below a custom resource's `spec`, beside its schema. Where there is none, only what the map has counts. */
export class Section {
  readonly key: string;
  readonly path: Path;
  /** Undefined if the section is absent, and may be created. */
  readonly value?: JsonMap;
  readonly schema?: SchemaType;
  readonly parent?: Section;
  /** The path of the component that it belongs to: its own, less the wrappers at the end. */
  readonly component: Path;

  constructor(step: string | number, value: Json | undefined, parentSchema?: SchemaType, parent?: Section) {
    const type = parentSchema?.below(step);
    this.key = String(step);
    this.path = [...(parent?.path ?? []), step];
    this.value = isMap(value) ? value : undefined;
    this.schema = isSchema(type) ? type : undefined;
    this.parent = parent;
    this.component = parent && WRAPPER.test(this.key) ? parent.component : this.path;
  }

  below(step: string | number, value = child(this.value, step)): Section {
    return new Section(step, value, this.schema, this);
  }

  /** Whether the schema says which fields it has. */
  get isTyped(): boolean {
    return this.schema?.keyword("properties") !== undefined || (this.schema?.form === "model" && !this.schema.isOpen);
  }

  get fields(): string[] {
    return this.schema && this.isTyped ? this.schema.fieldNames : Object.keys(this.value ?? {});
  }

  has(field: RegExp): boolean {
    return this.fields.some((name) => field.test(name));
  }

  /** Whether it has a field of that name, with the shape that it has in a pod or a container. */
  offers(field: string): boolean {
    const type = this.below(field).schema;
    if (!this.isTyped || (!type && this.schema?.isOpen)) {
      const value = child(this.value, field);
      if (field === "nodeSelector") return isMap(value) && Object.values(value).every((one) => typeof one === "string");
      return field === "tolerations" || field === "imagePullSecrets" ? isList(value) : value !== undefined;
    }
    if (!type || (type.isOpen && !type.keyword("properties") && !type.keyword("items"))) return type !== undefined;
    if (/^(?:nodeSelector|(?:pod)?(?:labels|annotations))$/i.test(field)) return type.form === "map";
    if (field !== "tolerations") return field !== "imagePullSecrets" || type.form === "list";
    const entry = type.below(0);
    return isSchema(entry) && (entry.isOpen || ["key", "operator", "effect"].every((key) => entry.below(key)));
  }

  /** Whether it is a pod's whole spec, with its containers. */
  get isWhole(): boolean {
    return this.parent !== undefined && /^(?:spec|podSpec)$/.test(this.key) && isList(this.value?.containers);
  }

  get isNamedPodTemplate(): boolean {
    return POD_TEMPLATE.test(this.path.join("."));
  }

  /** Whether it is known to have the shape of a pod's spec, where no schema says so. */
  get isPodSpec(): boolean {
    const isNamedSo = this.key === "podSpec" || (this.key === "spec" && this.parent?.isNamedPodTemplate);
    return (isNamedSo || this.isWhole) && !this.isTyped;
  }

  get takesTolerations(): boolean {
    return this.isPodSpec || this.offers("tolerations");
  }

  /** Other things than pods have tolerations, or a node selector. This tells a section that is about pods. */
  get isAboutPods(): boolean {
    const hasSign = this.isPodSpec || /^pod(?:Template|Options|Config)?$/.test(this.key) || this.has(SIGN_OF_PODS);
    return hasSign || (this.offers("tolerations") && this.offers("nodeSelector"));
  }

  get schedules(): boolean {
    if (this.isWhole || this.takesTolerations) return true;
    if (!this.isAboutPods && !this.has(/^replicas$/)) return false;
    return this.offers("nodeSelector") || this.below("affinity").has(/^(?:node|pod|podAnti)Affinity$/);
  }
}
