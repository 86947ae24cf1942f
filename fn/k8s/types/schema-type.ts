// A type that a CustomResourceDefinition states. index.ts answers the same questions for it as for a built-in type.

import { asList, asText, child, isMap, type Json, keysOfBoth } from "../../core/json.ts";

/** What every resource has, whatever its schema says. */
const RESOURCE_FIELDS = { apiVersion: "string", kind: "string", metadata: "V1ObjectMeta" };

/** One node of an OpenAPI schema. It reads nothing until it is asked, since a schema is parsed as it is read. */
export class SchemaType {
  /** The kind and the path to the node, as in `Store.spec.peers[]`. */
  readonly name: string;
  readonly #schema: Json;
  readonly #parent: SchemaType | undefined;

  constructor(name: string, schema: Json, parent?: SchemaType) {
    this.name = name;
    this.#schema = schema;
    this.#parent = parent;
  }

  /** A keyword of the schema, such as `enum`. */
  keyword(name: string): Json | undefined {
    return child(this.#schema, name) ?? undefined;
  }

  /** As `formOf` in index.ts. */
  get form(): string {
    if (this.keyword("x-kubernetes-int-or-string") === true) return "int-or-string";
    const type = asText(this.keyword("type")) ?? (this.keyword("properties") ? "object" : "any");
    if (type === "object") return isMap(this.keyword("additionalProperties")) ? "map" : "model";
    if (type === "array") return "list";
    return /^(?:string|integer|number|boolean)$/.test(type) ? type : "any";
  }

  /** Whether the API server keeps the fields that the schema does not name. A list passes this on to its entries. */
  get isOpen(): boolean {
    return (
      this.keyword("x-kubernetes-preserve-unknown-fields") === true ||
      this.keyword("additionalProperties") === true ||
      (this.#parent?.form === "list" && this.#parent.isOpen)
    );
  }

  get fieldNames(): string[] {
    return keysOfBoth(this.#isResource ? RESOURCE_FIELDS : {}, this.keyword("properties"));
  }

  /** The required fields, less those that the API server fills in. */
  get requiredFields(): string[] {
    const stated = asList(this.keyword("required")).map(String);
    return [...new Set([...(this.#isResource ? ["apiVersion", "kind"] : []), ...stated])].filter(
      (name) => this.defaultOf(name) === undefined,
    );
  }

  /** The fields that tell the entries of this list apart. Empty if it has none. */
  get listKeys(): string[] {
    const isKeyed = this.keyword("x-kubernetes-list-type") === "map";
    return isKeyed ? asList(this.keyword("x-kubernetes-list-map-keys")).map(String) : [];
  }

  /** The values of an entry of this list for `listKeys`, as the API server sees them once it has set the defaults. */
  keyValuesOf(entry: Json): Json[] {
    const type = this.below(0);
    return this.listKeys.map((key) => child(entry, key) ?? (isSchema(type) ? type.defaultOf(key) : null) ?? null);
  }

  defaultOf(field: string): Json | undefined {
    return child(child(this.keyword("properties"), field), "default") ?? undefined;
  }

  /** As `typeBelow` in index.ts. */
  below(step: string | number): SchemaType | string | undefined {
    if (typeof step === "number") return this.#node("[]", this.keyword("items"));
    return (
      (this.#isResource ? asText(child(RESOURCE_FIELDS, step)) : undefined) ??
      this.#node(`.${step}`, child(this.keyword("properties"), step)) ??
      this.#node(".*", this.keyword("additionalProperties"))
    );
  }

  get #isResource(): boolean {
    return !this.#parent || this.keyword("x-kubernetes-embedded-resource") === true;
  }

  #node(step: string, schema: Json | undefined): SchemaType | undefined {
    return isMap(schema) ? new SchemaType(this.name + step, schema, this) : undefined;
  }
}

export function isSchema(type: SchemaType | string | undefined): type is SchemaType {
  return type instanceof SchemaType;
}
