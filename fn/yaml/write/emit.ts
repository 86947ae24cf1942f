// Values to YAML text that reads back the same in kubectl, kustomize and kpt.
import { isEmpty, isList, isMap, type Json, type JsonMap, type Scalar } from "../../core/json.ts";
import { canBeLiteral, canBePlain, doubleQuoted } from "../scalars.ts";
import { entryOf, type Node, resolveAlias } from "../tree.ts";

export interface Style {
  /** The text that model nodes point into. */
  readonly source: string;
  /** Quote every string, so that a JSON document stays JSON. */
  readonly json: boolean;
  /** Indent a list's dashes below their key. */
  readonly indentLists: boolean;
  /** Whether text of several lines may be a `|` block. */
  readonly literals: boolean;
}

const KUBERNETES_STYLE: Style = { source: "", json: false, indentLists: false, literals: true };
/** Go refuses a longer key unless it follows a question mark. */
const MAX_IMPLICIT_KEY = 1000;

/** Writes values in one style. A `model` is the node that a value came from: it lends key order and spelling. */
export class Emitter {
  readonly #style: Style;

  constructor(style: Style) {
    this.#style = style;
  }

  /** A block map or list whose first line is already indented to `column`. */
  block(value: Json, column: number, model?: Node): string {
    if (isEmpty(value) || !(isMap(value) || isList(value))) return this.#inline(value, false, model);
    const lines = isList(value)
      ? value.map((item, index) => `-${this.afterDash(item, column, entryOf(model, index)?.node)}`)
      : pairsOf(value, model).map(([key, item, node]) => this.pair(key, item, column, node));
    return lines.join(`\n${" ".repeat(column)}`);
  }

  pair(key: string, value: Json, column: number, model?: Node): string {
    const name = this.#inline(key, false);
    const head = name.length > MAX_IMPLICIT_KEY ? `? ${name}\n${" ".repeat(column)}` : name;
    return `${head}:${this.afterColon(value, column, model)}`;
  }

  /** What follows the colon of a key that stands at `column`. */
  afterColon(value: Json, column: number, model?: Node): string {
    if (typeof value !== "object" || isEmpty(value)) return this.afterDash(value, column, model);
    const inner = isList(value) && !this.#style.indentLists ? column : column + 2;
    return `\n${" ".repeat(inner)}${this.block(value, inner, model)}`;
  }

  /** What follows a dash that stands at `column`. */
  afterDash(value: Json, column: number, model?: Node): string {
    if (typeof value !== "string" || !this.#style.literals || !canBeLiteral(value)) {
      return ` ${this.block(value, column + 2, model)}`;
    }
    const body = value.replace(/\n$/, "");
    return ` ${body === value ? "|-" : "|"}\n${indent(body, column + 2)}`;
  }

  flow(value: Json, model?: Node): string {
    if (isList(value))
      return `[${value.map((item, index) => this.flow(item, entryOf(model, index)?.node)).join(", ")}]`;
    if (!isMap(value)) return this.#inline(value, true, model);
    return `{${pairsOf(value, model)
      .map((pair) => this.flowPair(...pair))
      .join(", ")}}`;
  }

  flowPair(key: string, value: Json, model?: Node): string {
    return `${this.#inline(key, true)}: ${this.flow(value, model)}`;
  }

  #inline(value: Json, inFlow: boolean, model?: Node): string {
    if (isMap(value) || isList(value)) return this.flow(value);
    const kept = model && this.#spelling(value, inFlow, resolveAlias(model));
    if (kept) return kept;
    if (typeof value !== "string") return String(value);
    return !this.#style.json && canBePlain(value, inFlow) ? value : doubleQuoted(value);
  }

  #spelling(value: Scalar, inFlow: boolean, model: Node): string | undefined {
    if (model.type !== "scalar" || model.value !== value || model.style === "tagged") return undefined;
    const raw = this.#style.source.slice(model.start, model.end);
    const unsafe = raw.includes("\n") || model.style === "block" || (inFlow && /^[^"'].*[,[\]{}?]/.test(raw));
    return unsafe ? undefined : raw;
  }
}

function pairsOf(map: JsonMap, model: Node | undefined): [string, Json, Node | undefined][] {
  const source = model && resolveAlias(model);
  const keys = new Set([...(source?.type === "map" ? source.byKey.keys() : []), ...Object.keys(map)]);
  return [...keys]
    .filter((key) => Object.hasOwn(map, key))
    .map((key) => [key, map[key] ?? null, entryOf(source, key)?.node]);
}

/** Indents every line that is not empty. Only a line feed ends a line. */
export function indent(text: string, columns: number): string {
  return text.replace(/(^|\n)(?=[^\r\n])/g, `$1${" ".repeat(columns)}`);
}

/** A whole document in the usual Kubernetes look. `source` is the text of `model`. */
export function toYaml(value: Json, model?: Node, source = ""): string {
  return `${new Emitter({ ...KUBERNETES_STYLE, source }).block(value, 0, model)}\n`;
}
