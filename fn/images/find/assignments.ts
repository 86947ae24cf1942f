// The names and literal values in text that is not YAML or JSON: a settings file, a script, a template or a program.

import type { Span } from "../site.ts";
import { namingOf } from "./naming.ts";
import { isMemberAccess, isSettings, SECTION } from "./source-code.ts";
import type { Holder } from "./split.ts";

/** `name=value`, `name = "value"`, `name: value` or `--name value`; or else what opens or closes a block or section. */
const ASSIGNMENT =
  /(?<![\w.$/-])(?:(?:--?)?([a-z][\w.-]{0,127})["']?([ \t]{0,64}:?=[ \t]{0,64}|:[ \t]{1,64})|--?([a-z][\w.-]{0,127})[ \t]+(?=["'\w]))(["']?)([\w./:@-]{0,1024})|^\s*\[|(?<![${])\{\s*$|^\s*\}/gi;
const COMMENT = /^[ \t]*(?:[#;]|\/\/)|[ \t]#[ \t]/;

/**
 * The fields of each section or block. A name has no span if its value is a variable or an expression. `isYaml` leaves
 * out `name: value`, which a parser has read already.
 */
export function readAssignments({ path, text }: Span, isYaml: boolean): Holder[] {
  const needsNoQuotes = isSettings(text);
  let fields = new Map<string, Span | undefined>();
  const blocks = [{ fields, isImageMap: false }];
  let [lineStart, column] = [0, 0];
  for (const line of text.split("\n")) {
    const code = line.slice(0, COMMENT.exec(line)?.index);
    for (const match of code.matchAll(ASSIGNMENT)) {
      const [whole, key, sign = "", flag, quote, value = ""] = match;
      const name = key ?? flag;
      const isKey = /^: |^:\t/.test(sign);
      if (isKey && isYaml) continue;
      // In a YAML template, the keys of one map begin in one column.
      const leavesMap = isKey && /^[\s-]*$/.test(code.slice(0, Math.min(match.index, 256))) && match.index !== column;
      if (leavesMap) column = match.index;
      if (name === undefined || leavesMap || fields.has(name)) {
        fields = new Map();
        blocks.push({ fields, isImageMap: name === undefined && namingOf(SECTION.exec(code)?.[1] ?? "") === "image" });
      }
      if (name === undefined) continue;
      const end = match.index + whole.length;
      const after = code.slice(end, end + 16);
      const isWord = /^[a-z_]\w*$/i.test(value) && !/^(?:latest|v\d+)$/.test(value);
      const isLiteral = quote
        ? after.startsWith(quote) && !/^.\s*[+%]/.test(after)
        : /^(?:$|[\s;"'])/.test(after) && (needsNoQuotes || !(isMemberAccess(value) || (isWord && sign.length > 1)));
      fields.set(name, isLiteral ? { path, start: lineStart + end - value.length, text: value } : undefined);
    }
    lineStart += line.length + 1;
  }
  return blocks
    .filter((block) => block.fields.size > 0)
    .map(({ fields, isImageMap }) => ({ keys: [...fields.keys()], spanOf: (key) => fields.get(key), isImageMap }));
}
