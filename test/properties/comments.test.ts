// A comment belongs to its entry: it goes when that goes, and stays when a neighbour does.
import fc from "fast-check";
import { expect, test } from "vitest";
import { Manifest } from "../../fn/kio/resource.ts";
import { Document } from "../../fn/yaml/document.ts";
import { parse } from "../support/yaml.ts";
import { holds } from "./arbitraries.ts";

const { entries } = fc.letrec((tie) => ({
  entries: fc.array(
    fc.record({
      above: fc.nat(2),
      beside: fc.boolean(),
      gap: fc.boolean(),
      fate: fc.constantFrom("stays", "stays", "goes", "changes"),
      shape: fc.constantFrom("map", "list", "lines in brackets"),
      inner: fc.oneof({ maxDepth: 2 }, fc.constantFrom("plain", "block"), tie("entries")),
    }),
    { minLength: 1, maxLength: 4 },
  ),
}));

/** The lines of a collection, its value after each entry has met its fate, and the lines that must outlast that. */
function written(members, shape, margin, prefix) {
  const parts = members.map(({ above, beside, gap, fate, shape: innerShape, inner }, index) => {
    const name = `${prefix}${index}`;
    const inBrackets = shape === "lines in brackets";
    const lead = `${margin}${shape === "list" ? "-" : `${name}:`}`;
    const note = beside ? ` # beside ${name}` : "";
    const notes = Array.from({ length: above }, (_, line) => `${margin}# above ${name} ${line}`);
    const top = [...(gap && index > 0 ? [""] : []), ...notes];
    // An entry that changes in a list cannot be told from one that goes and one that comes.
    const changes = fate === "changes" && shape !== "list";
    if (inBrackets || shape === "list" || !Array.isArray(inner)) {
      const isBlock = inner === "block" && !inBrackets;
      const body = isBlock
        ? [`${lead} |-${note}`, `${margin}  ${name}`]
        : [`${lead} ${name}${inBrackets ? "," : ""}${note}`];
      return { name, fate, lines: [...top, ...body], kept: [...notes, body[0]], value: changes ? "new" : name };
    }
    const nested = written(inner, innerShape, `${margin}  `, name);
    const [open, close] = innerShape === "lines in brackets" ? [" {", [`${margin}}`]] : ["", []];
    const first = `${lead}${open}${open ? "" : note}`;
    const lines = [...top, first, ...nested.lines, ...close];
    return { name, fate, lines, kept: [...notes, first, ...nested.kept], value: nested.value };
  });
  const staying = parts.filter(({ fate }) => fate !== "goes");
  return {
    lines: parts.flatMap(({ lines }) => lines),
    kept: staying.flatMap(({ kept }) => kept),
    value:
      shape === "list"
        ? staying.map(({ value }) => value)
        : Object.fromEntries(staying.map((one) => [one.name, one.value])),
  };
}

const commentsIn = (text) => text.match(/#.*/g) ?? [];

test.each([
  ["read by sections", "kind: Thing\n"],
  ["read whole", "kind: &anchor Thing\n"],
])("the comments that are left are those of the entries that are left: %s", (_, head) => {
  holds(entries, (members) => {
    const { lines, kept, value } = written(members, "map", "", "k");
    const read = new Manifest(new Document(`${head}${lines.join("\n")}\n`, { file: "test" }));
    const text = String(members.reduce((result, _, index) => result.with([`k${index}`], value[`k${index}`]), read));
    expect(parse(text)).toEqual({ kind: "Thing", ...value });
    expect(commentsIn(text)).toEqual(commentsIn(kept.join("\n")));
  });
});
