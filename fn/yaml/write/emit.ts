// Values to YAML text that reads back the same in kubectl, kustomize and kpt.
import { isEmpty, isList, isMap, type Json, type JsonMap, type Scalar } from "../../core/json.ts";
import { canBeLiteral, canBePlain, doubleQuoted } from "../scalars.ts";
import { type Entry, entryOf, type Node, resolveAlias } from "../tree.ts";

export interface Style {
  /** The text that model nodes point into. */
  readonly source: string;
  /** Quote every string, so that a JSON document stays JSON. */
  readonly json: boolean;
  /** Indent a list's dashes below their key. */
  readonly indentLists: boolean;
  /** Whether text of several lines may be a `|` block. */
  readonly literals: boolean;
  /** Whether to spell `${` and `$$` so that a tool which fills in variables passes over them. */
  readonly escapesVariables?: boolean;
  /** Whether the value of a key goes on one line, in brackets. */
  isCompact?(key: string, value: Json): boolean;
}

const KUBERNETES_STYLE: Style = { source: "", json: false, indentLists: false, literals: true };
/** Go refuses a longer key unless it follows a question mark. */
const MAX_IMPLICIT_KEY = 1000;
/** A spelling that holds only where it stood: several lines, JSON's own escapes, or a colon at the end as in `[a:]`. */
const UNPORTABLE = /[\n\r\x7f-\x9f\u2028\u2029]|\\\/|\\u[dD]|:$|^-$/;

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
      : pairsOf(value, model).map(([key, item, entry]) => this.pair(key, item, column, entry));
    return lines.join(`\n${" ".repeat(column)}`);
  }

  pair(key: string, value: Json, column: number, model?: Entry): string {
    const name = this.#key(key, false, model);
    const head = name.length > MAX_IMPLICIT_KEY ? `? ${name}\n${" ".repeat(column)}` : name;
    if (this.#style.isCompact?.(key, value)) return `${head}: ${this.flow(value)}`;
    return `${head}:${this.afterColon(value, column, model?.node)}`;
  }

  /** What follows the colon of a key that stands at `column`. */
  afterColon(value: Json, column: number, model?: Node): string {
    if (typeof value !== "object" || isEmpty(value)) return this.afterDash(value, column, model);
    const inner = isList(value) && !this.#style.indentLists ? column : column + 2;
    return `\n${" ".repeat(inner)}${this.block(value, inner, model)}`;
  }

  /** What follows a dash that stands at `column`. */
  afterDash(value: Json, column: number, model?: Node): string {
    if (typeof value !== "string" || !this.#style.literals || !canBeLiteral(value) || this.#hasVariable(value)) {
      return ` ${this.block(value, column + 2, model)}`;
    }
    const body = value.replace(/\n$/, "");
    return ` ${body === value ? "|-" : "|"}\n${indent(body, column + 2)}`;
  }

  flow(value: Json, model?: Node): string {
    if (isList(value))
      return `[${value.map((item, index) => this.flow(item, entryOf(model, index)?.node)).join(", ")}]`;
    if (!isMap(value)) return this.#inline(value, true, model);
    const pairs = pairsOf(value, model).map((pair) => this.flowPair(...pair));
    return `{${pairs.join(", ")}}`;
  }

  flowPair(key: string, value: Json, model?: Entry): string {
    const name = this.#key(key, true, model);
    return `${name.length > MAX_IMPLICIT_KEY && !this.#style.json ? "? " : ""}${name}: ${this.flow(value, model?.node)}`;
  }

  /** A key such as `on` or `010` stays unquoted if it was, since kubectl reads it as `true` or `8`. */
  #key(key: string, inFlow: boolean, model?: Entry): string {
    const wasPlain = model && /^[\w.+-]+$/.test(key) && this.#style.source.startsWith(`${key}:`, model.start);
    return wasPlain ? key : this.#inline(key, inFlow);
  }

  #inline(value: Json, inFlow: boolean, model?: Node): string {
    if (isMap(value) || isList(value)) return this.flow(value);
    const kept = model && this.#spelling(value, inFlow, resolveAlias(model));
    if (kept) return kept;
    if (typeof value !== "string") return String(value);
    if (this.#hasVariable(value)) return doubleQuoted(value).replaceAll("$", "\\x24");
    return !this.#style.json && canBePlain(value, inFlow) ? value : doubleQuoted(value);
  }

  #hasVariable(text: string): boolean {
    return this.#style.escapesVariables === true && /\$[${]/.test(text);
  }

  #spelling(value: Scalar, inFlow: boolean, model: Node): string | undefined {
    if (model.type !== "scalar" || model.value !== value || model.style === "tagged") return undefined;
    const raw = this.#style.source.slice(model.start, model.end);
    const unsafe = UNPORTABLE.test(raw) || model.style === "block" || (inFlow && /^[^"'].*[,[\]{}?]/.test(raw));
    return unsafe ? undefined : raw;
  }
}

function pairsOf(map: JsonMap, model: Node | undefined): [string, Json, Entry | undefined][] {
  const source = model && resolveAlias(model);
  const keys = new Set([...(source?.type === "map" ? source.byKey.keys() : []), ...Object.keys(map)]);
  return [...keys].filter((key) => Object.hasOwn(map, key)).map((key) => [key, map[key] ?? null, entryOf(source, key)]);
}

/** Indents every line that is not empty. Lines end where Go's reader ends them. */
export function indent(text: string, columns: number): string {
  return text.replace(/(^|[\n\r\x85\u2028\u2029])(?=[^\n\r\x85\u2028\u2029])/g, `$1${" ".repeat(columns)}`);
}

/** A whole document in the usual Kubernetes look. `source` is the text of `model`. */
export function toYaml(value: Json, model?: Node, source = ""): string {
  return `${new Emitter({ ...KUBERNETES_STYLE, source }).block(value, 0, model)}\n`;
}

/** A value on one line, in brackets. */
export function toFlowYaml(value: Json): string {
  return new Emitter(KUBERNETES_STYLE).flow(value);
}

/** A document for people to read and keep: lists are indented, and what `isCompact` picks stands on one line. */
export function toReadableYaml(value: Json, isCompact: Style["isCompact"]): string {
  return `${new Emitter({ ...KUBERNETES_STYLE, indentLists: true, isCompact }).block(value, 0)}\n`;
}
