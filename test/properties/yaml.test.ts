import fc from "fast-check";
import { expect, test } from "vitest";
import { parseDocument } from "yaml";
import { attempt } from "../../fn/core/result.ts";
import { Manifest } from "../../fn/kio/resource.ts";
import { readResourceList } from "../../fn/kio/resource-list.ts";
import { printStream, readStream } from "../../fn/kio/stream.ts";
import { Document } from "../../fn/yaml/document.ts";
import { parsePlainBlock } from "../../fn/yaml/read/block-tree.ts";
import { outline } from "../../fn/yaml/read/outline.ts";
import { parseTree } from "../../fn/yaml/read/parse.ts";
import { resolveAlias } from "../../fn/yaml/tree.ts";
import { toYaml } from "../../fn/yaml/write/emit.ts";
import { config } from "../support/manifests.ts";
import { parse, resourceList } from "../support/yaml.ts";
import { anyString, anyValue, blockLines, damaged, holds, LONG_LINE, manifestText } from "./arbitraries.ts";
import { canonical, edited, edits } from "./edits.ts";

const ORIGIN = { file: "test" };
const wholeValue = (text) => parseTree(text).root.value;

test("any string that we write reads back the same, as a key or value, in block or flow style", () => {
  holds(
    anyString,
    fc.constantFrom(
      "data: {}\n",
      "data: {a: b}\n",
      "data:\n  a: b # c\n",
      "data:\n  a: 'b'\n",
      "data:\n  a: |\n    b\n",
      '{"data": {"a": "b"}}',
    ),
    (text, start) => {
      const written = String(
        new Manifest(new Document(start, ORIGIN)).with(["data"], { a: text, list: [text], [`${text}`]: text }),
      );
      const wanted = canonical({ data: { a: text, list: [text], [text]: text } });
      expect(canonical(wholeValue(written))).toBe(wanted);
      // The independent reader takes even a quoted << for a merge.
      if (text !== "<<") expect(canonical(parse(written))).toBe(wanted);
    },
  );
});

test("any value that we write reads back the same", () => {
  holds(anyValue, (value) => void expect(canonical(wholeValue(toYaml({ value })))).toBe(canonical({ value })));
});

test("spliced text reads as the edited value, and keeps the comments of untouched sections", () => {
  holds(manifestText, edits, (text, steps) => {
    const manifest = edited(new Manifest(new Document(`# head\n${text}`, ORIGIN)), steps);
    expect(canonical(wholeValue(String(manifest)))).toBe(canonical(manifest.get([])));
    expect(String(manifest)).toMatch(/^# head\n/);
  });
});

test("splicing holds for any text that parses at all", () => {
  holds(
    fc.oneof(
      damaged(manifestText),
      blockLines.map((lines) => `kind: Thing\n${lines}`),
    ),
    edits,
    (text, steps) => {
      const read = attempt([], () => new Manifest(new Document(text, ORIGIN)));
      if (!read?.ref.kind) return;
      const manifest = edited(read, steps);
      expect(canonical(wholeValue(String(manifest).replace(/\r\n?/g, "\n")))).toBe(canonical(manifest.get([])));
    },
  );
});

test.each([
  ["damaged manifests", damaged(manifestText)],
  ["any lines", blockLines],
])("a document read by sections agrees with a whole parse, also on what is malformed: %s", (_, texts) => {
  holds(texts, (text) => {
    const whole = attempt([], () => wholeValue(text.replace(/\r\n?/g, "\n")));
    const document = attempt([], () => new Document(text, ORIGIN));
    expect(canonical(document?.get([]))).toBe(canonical(whole));
    const name = document?.outlined("name");
    if (name !== undefined)
      expect([document.outlined("kind"), name]).toEqual([whole.kind ?? null, whole.metadata?.name ?? null]);
  });
});

/** A node with all that a splice reads. A folded block ends after its comments, so a block's own end is left out. */
function layout({ type, start, end, flow, style, spelling, value, entries }) {
  if (!entries) return { type, start, end, style, spelling, value };
  return { type, start, end: flow && end, entries: entries.map((entry) => ({ ...entry, node: layout(entry.node) })) };
}

test.each([
  ["manifests", manifestText],
  ["damaged manifests", damaged(manifestText)],
  ["any lines", blockLines],
])("plain block YAML has the same tree by its columns as by its tokens: %s", (_, texts) => {
  holds(texts, (text) => {
    if (outline(text)) expect(layout(parsePlainBlock(text).root)).toEqual(layout(parseTree(text).root));
  });
});

test("JSON, whose nested values are parsed on demand, reads and splices like any other text", () => {
  const layout = fc.constantFrom(undefined, 1, 4, "\t");
  holds(anyValue, anyValue, layout, edits, (one, two, space, steps) => {
    const data = { kind: "Thing", spec: { one, list: [{ two, note: '"}]: {['.repeat(8) }] } };
    const read = new Manifest(new Document(JSON.stringify(data, null, space), ORIGIN));
    expect(canonical(read.get([]))).toBe(canonical(data));
    const manifest = edited(read, steps);
    expect(canonical(JSON.parse(String(manifest)))).toBe(canonical(manifest.get([])));
  });
});

test("the tree holds what yaml's own composer makes of the same text", () => {
  const spelled = (node) => {
    const { type, spelling, entries, byKey } = resolveAlias(node);
    if (type === "scalar") return spelling;
    return type === "list"
      ? entries.map((entry) => spelled(entry.node))
      : Object.fromEntries([...byKey].map(([key, pair]) => [key, spelled(pair.node)]));
  };
  holds(damaged(manifestText), (text) => {
    const tree = !/<<|\r/.test(text) && attempt([], () => parseTree(text));
    if (!tree) return;
    const document = parseDocument(text, { schema: "failsafe", uniqueKeys: false });
    // Where Go's rules differ from that package's, test/hosts/dialect.test.ts asks kubectl.
    if (document.errors.length > 0 || /:[,\]}]|[[{,]\s*[?:]|[|>]/.test(text)) return;
    const composed = document.toJS({ reviver: (_, value) => value ?? "" });
    expect(canonical(spelled(tree.root))).toBe(canonical(composed));
  });
});

/** Each way through the reader, as a function from the text of one resource to its value. */
const READERS = {
  "whole parse": wholeValue,
  "outline and folds": (text) => new Document(text, ORIGIN).get([]),
  "Windows line ends": (text) => wholeValue(text.replaceAll("\n", "\r\n")),
  "stream cutter": (text) => readStream([text, text, text].join("---\n"), "test").resources[1]?.get([]),
  "item cutter": (text) => readList(resourceList(config({}), text, text), false).items[0].get([]),
  "uncut list": (text) => readList(resourceList(config({}), text, text), true).items[0].get([]),
  "JSON folds": (text) => new Document(JSON.stringify(parse(text), null, 2), ORIGIN).get([]),
};

test.each(Object.keys(READERS))("a well-formed manifest reads as the independent reader has it: %s", (path) => {
  holds(manifestText, fc.constantFrom("a", "&x a", "!!str a", "[[a]]"), (manifest, last) => {
    const text = manifest.startsWith("{") ? manifest : `${manifest}last: ${last}\n`;
    expect(canonical(READERS[path](text))).toBe(canonical(parse(text)));
  });
});

test("the length of a scalar or comment changes neither what is read nor the line of an error", () => {
  const outcome = (text) => {
    const results = [];
    const value = attempt(results, () => wholeValue(text));
    return [JSON.stringify(value)?.replaceAll(LONG_LINE, "z"), results.map(({ file }) => file.line)];
  };
  holds(blockLines, (lines) => {
    const text = `${lines}last: a\n`;
    expect(outcome(text)).toEqual(outcome(text.replaceAll(LONG_LINE, "z")));
  });
});

/** An ampersand above the items may be an anchor, so such a list is not cut. */
const readList = (text, isWhole) => readResourceList(`# ${isWhole ? "&" : "-"}\n${text}`);
const printList = (list) =>
  list
    .print(list.items, [])
    .join("")
    .replace(/^# .\n/, "")
    .trimEnd();

const listText = fc.array(manifestText, { maxLength: 3 }).map((items) => resourceList(config({}), items));

test("cut and whole parse of a ResourceList agree, and both print it back as it came", () => {
  const ofLines = damaged(blockLines).map((item) => resourceList(config({}), item));
  holds(fc.oneof(damaged(listText), ofLines), (text) => {
    const [cut, whole] = [false, true].map((isWhole) => attempt([], () => readList(text, isWhole)));
    const read = (list) => list && canonical([list.items.map((item) => item.get([])), list.functionConfig?.get([])]);
    expect(read(cut)).toBe(read(whole));
    if (cut && !text.includes("\r")) expect(printList(cut)).toBe(printList(whole));
  });
});

test("a ResourceList reads back with its edits, its additions and its removals", () => {
  holds(listText, manifestText, edits, fc.boolean(), (text, added, steps, whole) => {
    const list = readList(text, whole);
    const items = [...list.items.slice(1).map((item) => edited(item, steps)), ...readStream(added, "added").resources];
    const printed = wholeValue(list.print(items, [{ message: "done" }]).join(""));
    expect(canonical(printed.items)).toBe(canonical(items.map((item) => item.get([]))));
    expect(printed.results).toEqual([{ message: "done" }]);
  });
});

test("a stream comes back byte for byte", () => {
  const separator = fc.constantFrom("---\n", "--- # next\n", "---\n---\n", "---\n# alone\n---\n");
  holds(fc.array(fc.tuple(separator, manifestText), { minLength: 1, maxLength: 3 }), fc.boolean(), (parts, crlf) => {
    const text = parts
      .flat()
      .join("")
      .replaceAll("\n", crlf ? "\r\n" : "\n");
    expect(printStream(readStream(text, "test").resources)).toBe(text);
  });
});
