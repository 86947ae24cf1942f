// The KRM function protocol: a ResourceList in, and the same one out with new items and results.

import { asList, asMap, getIn, isList, type Json } from "../core/json.ts";
import { attempt, Failure, type Origin, RESULT_CODES } from "../core/result.ts";
import { Document, type Edits, type Frame } from "../yaml/document.ts";
import { type CutList, cutItems, withDash } from "../yaml/read/cut-items.ts";
import { cutStream } from "../yaml/read/cut-stream.ts";
import { originsIn } from "../yaml/read/lines.ts";
import { indent, toYaml } from "../yaml/write/emit.ts";
import { portableJson } from "../yaml/write/portable-json.ts";
import { itemsOf, printDocuments, resourcesIn } from "./lists.ts";
import { Manifest } from "./resource.ts";

const FILE = "stdin";
const AS_ITEM: Frame = { lead: "", trail: "", isItem: true };
const NO_ITEMS = "items: []\n";

export interface ResourceList {
  readonly items: readonly Manifest[];
  readonly functionConfig: Manifest | undefined;
  /**
   * The text of the list with these items and results, in pieces, most of which are slices of the input. Everything
   * else is as it came, other functions' results included.
   */
  print(items: readonly Manifest[], results: readonly Json[]): string[];
}

/** Stands in for input that could not be read, so that the host still gets a list with the results. */
export const UNREADABLE_LIST: ResourceList = {
  items: [],
  functionConfig: undefined,
  print: (_, results) => [toYaml({ apiVersion: "config.kubernetes.io/v1", kind: "ResourceList", items: [], results })],
};

/** Throws a Failure unless the text is one ResourceList. */
export function readResourceList(input: string): ResourceList {
  const [piece, second] = cutStream(input);
  if (!piece) throw notAList("the input is empty");
  if (second) throw notAList("the input holds several documents");
  const text = input.slice(piece.start, piece.end);
  const origin = originsIn(input.slice(0, piece.start), { file: FILE })(piece.start);
  const cut = cutItems(text.endsWith("\n") ? text : `${text}\n`);
  return (cut && attempt([], () => readCut(cut, text, origin))) ?? readWhole(text, origin);
}

function notAList(reason: string): Failure {
  const hint = "with no command, stdin must be one ResourceList; for plain manifests use `apply-overrides render`";
  return new Failure("invalid-input", `${reason}: ${hint}`, { file: { file: FILE } });
}

function checkEnvelope(envelope: Document): void {
  if (envelope.get(["kind"]) !== "ResourceList") throw notAList("the input is not of kind ResourceList");
  const items = envelope.get(["items"]);
  if (envelope.repeatedTopLevelKeys().length > 0)
    throw notAList("the ResourceList has a key twice, as if two lists were joined");
  if (items !== null && !isList(items)) throw notAList("the ResourceList has no list of items, and may be cut short");
}

function configOf(envelope: Document): Manifest | undefined {
  return envelope.get(["functionConfig"]) ? new Manifest(envelope, ["functionConfig"]) : undefined;
}

function resultEdits(envelope: Document, results: readonly Json[]): Edits {
  const given = asList(envelope.get(["results"]));
  const foreign = given.filter((result) => !RESULT_CODES.some((code) => code === getIn(result, ["tags", "code"])));
  if (results.length === 0 && foreign.length === given.length) return new Map();
  const all = [...results, ...foreign];
  return new Map([["results", all.length > 0 ? all : undefined]]);
}

/** The value of a resource, with the type that it may have taken from its list. */
function standalone(item: Manifest): Json {
  return { apiVersion: item.ref.apiVersion, kind: item.ref.kind, ...asMap(item.get([])) };
}

function readWhole(text: string, origin: Origin): ResourceList {
  const envelope = new Document(text, origin);
  checkEnvelope(envelope);
  return {
    items: asList(envelope.get(["items"])).flatMap((_, index) => resourcesIn(envelope, ["items", index])),
    functionConfig: configOf(envelope),
    print(items, results) {
      const own = items.filter(({ document }) => document === envelope);
      const added = items.filter(({ document }) => document !== envelope).map(standalone);
      const all = [...itemsOf(envelope, own), ...added];
      const kept = all.length === 0 && envelope.get(["items"]) === null ? null : all;
      return [envelope.print(new Map([["items", kept], ...resultEdits(envelope, results)]))];
    },
  };
}

/** kpt splits a header comment at a blank line, and then adds its first part again on every render. */
function withJoinedHeader(item: string): string {
  return item.replace(/^(?:[ \t]*(?:#.*)?\r?\n)+/, (header) => header.replace(/^[ \t]*\r?\n/gm, ""));
}

function readCut(cut: CutList, text: string, origin: Origin): ResourceList | undefined {
  const originAt = originsIn(text, origin);
  /** Lines are counted only if something asks. */
  const originOf = (start: number): Origin => ({
    file: FILE,
    get line() {
      return originAt(start).line;
    },
  });
  const documents = cut.items.map(({ start, text: item }) => new Document(item, originOf(start), AS_ITEM));
  if (!documents.every(({ keys }) => keys)) return undefined;
  const envelope = new Document(cut.head + NO_ITEMS + cut.tail, origin);
  checkEnvelope(envelope);

  return {
    items: documents.flatMap((document) => resourcesIn(document)),
    functionConfig: configOf(envelope),
    print(items, results) {
      const body = printDocuments(items).map(({ document, text: item }) => {
        const placed = document.frame.isItem
          ? item
          : withDash(indent(withJoinedHeader(portableJson(item)), cut.column + 2), cut.column);
        return placed.endsWith("\n") ? placed : `${placed}\n`;
      });
      const keepsShape = body.length > 0 === cut.items.length > 0;
      const itemsLine = keepsShape ? cut.itemsLine : body.length > 0 ? "items:\n" : NO_ITEMS;
      const [head = "", tail = ""] = envelope.print(resultEdits(envelope, results)).split(/(?<![^\n])items: \[\]\r?\n/);
      return [head, itemsLine, ...body, tail];
    },
  };
}
