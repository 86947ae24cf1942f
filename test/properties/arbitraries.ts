// Generators for the property tests. FUZZ_RUNS makes a run long, and FUZZ_SEED picks another seed.
import fc from "fast-check";
import { Document, isCollection, isScalar, visit } from "yaml";

const RUNS = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 300) };

export function holds(...parts) {
  fc.assert(fc.property(...parts), RUNS);
}

/** As `holds`, with a part of the runs, for a property that applies a config many times in each. Shrinking would take minutes. */
export function holdsInFewerRuns(divisor, ...parts) {
  fc.assert(fc.property(...parts), { ...RUNS, numRuns: Math.ceil(RUNS.numRuns / divisor), endOnFailure: true });
}

/** All the inputs of a run at once, for a judge that is too slow to start for each. */
export const samples = (arbitrary) => fc.sample(arbitrary, RUNS);

export const TRICKY = [
  ...[
    "",
    " ",
    "y",
    "N",
    "on",
    "Off",
    "null",
    "~",
    "true",
    "0644",
    "0o644",
    "0O644",
    "0X1F",
    "-0x1F",
    "0b101",
    "1_000",
    "1e3",
    "089",
  ],
  ...[
    "1.10",
    ".5",
    ".",
    "e3",
    "1:30",
    "2020-01-01",
    "2001-12-14 21:59:43.10 -5",
    "=",
    "<<",
    ".inf",
    "-.INF",
    ".NaN",
    "9007199254740993",
  ],
  ...[
    "-",
    "- a",
    "--",
    "---",
    "...",
    "? a",
    "a: b",
    "a:",
    "a #b",
    "#a",
    "*a",
    "&a",
    "!a",
    "|",
    ">",
    "%a",
    "@a",
    "`a",
    "{{.Name}}",
    "[a]",
    "a,b",
  ],
  ...[
    "'",
    '"',
    "\\",
    "\\/",
    "a?b=c",
    "\t",
    "\ta\nb",
    "a\n",
    "a\n\n",
    "\n",
    " \n ",
    " a\nb",
    "a \nb",
    "a\n b\n",
    "a\n---\nb\n",
    "a\r\nb",
    "a\n\tb",
  ],
  ...[
    "\x7f",
    "\x85",
    "\x9f",
    "\xa0",
    "\u2028",
    "\u2029",
    "\ufeff",
    "\uffff",
    "\0",
    "é",
    "日本",
    "😀",
    "__proto__",
    "constructor",
    "$&",
    "100Mi",
  ],
];

const word = fc.constantFrom("a", "b", "name", "web", "x-y", "example.com/a:1", "two words");
export const anyString = fc.oneof(
  word,
  fc.constantFrom(...TRICKY),
  fc.array(fc.oneof(word, fc.constantFrom(...TRICKY)), { maxLength: 4 }).map((parts) => parts.join("")),
  fc.string({ unit: "binary", maxLength: 6 }),
);

/** Longer than the 1,024 characters that YAML allows a key. */
export const LONG_LINE = "longer than a key may be ".repeat(44).trim();

/** Strings that `yaml` itself writes faithfully, for making input. */
const tameString = fc.oneof(
  word,
  word,
  fc.constantFrom(
    "on",
    "0644",
    "",
    "a: b",
    "- a",
    "a #b",
    "a\nb\n",
    "a\n\n- b\n",
    "a\n\n",
    " a\nb",
    "it's",
    "long ".repeat(12).trim(),
    `$\{STAGE}`,
  ),
  fc.constantFrom(LONG_LINE, `${LONG_LINE}\n`, "one of many lines\n".repeat(60)),
);
const key = fc.constantFrom("a", "b", "c", "name", "kind", "items", "x.y/z", "__proto__", "two words");

function jsonOf(text) {
  return fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.oneof(text, fc.integer({ min: -9, max: 999 }), fc.boolean(), fc.constant(null)),
      tie("map"),
      fc.array(tie("value"), { maxLength: 3 }),
    ),
    map: fc.array(fc.tuple(key, tie("value")), { maxLength: 4 }).map(Object.fromEntries),
  })).value;
}

export const anyValue = jsonOf(anyString);

const layout = fc.record({
  indent: fc.constantFrom(2, 2, 3, 4),
  indentSeq: fc.boolean(),
  lineWidth: fc.constantFrom(0, 0, 30),
  dice: fc.array(fc.nat(19), { minLength: 12, maxLength: 12 }),
});

/** A resource written in a random layout: flow style, quotes, comments, tags, anchors and merge keys. */
export const manifestText = fc
  .tuple(jsonOf(tameString), jsonOf(tameString), layout)
  .map(([spec, shared, { dice, ...options }]) => {
    const data = {
      apiVersion: "example.com/v1",
      kind: "Thing",
      metadata: { name: "thing" },
      spec,
      ...(dice[0] < 8 && { one: shared, two: [shared] }),
    };
    const document = new Document(data, { compat: "yaml-1.1" });
    const anchored = document.get("one", true);
    if (dice[1] < 10 && isCollection(anchored) && anchored.anchor && !Array.isArray(shared)) {
      document.set("three", document.createNode({ MERGE: document.createAlias(anchored), own: 1 }));
    }
    let turn = 0;
    visit(document, (position, node) => {
      const roll = dice[turn++ % dice.length];
      if (isCollection(node) && roll === 1) node.flow = true;
      if (isScalar(node) && typeof node.value === "string" && node.value !== "MERGE" && roll < 4)
        node.type = roll % 2 ? "QUOTE_SINGLE" : "QUOTE_DOUBLE";
      if (isScalar(node) && position !== "key" && roll === 5) node.comment = " note";
      if (isScalar(node) && position === "key" && roll === 6) node.commentBefore = " above";
      if (isScalar(node) && position !== "key" && roll === 7) node.comment = ` ${LONG_LINE}`;
      if (isScalar(node) && position === "key" && roll === 8) node.commentBefore = ` ${LONG_LINE}`;
      if (isScalar(node) && position === "value" && typeof node.value === "string" && roll === 9)
        node.tag = "tag:yaml.org,2002:str";
    });
    return document.toString(options).replace("MERGE", "<<");
  });

const NOISE = [
  " ",
  "  ",
  "\n",
  "\n\n",
  "- ",
  "\n- ",
  ": ",
  ":",
  "#",
  " #",
  '"',
  "'",
  "[",
  "]",
  "{",
  "}",
  "|",
  ">",
  "\t",
  "&a ",
  "*a",
  "? ",
  "\\",
  ",",
  "\nkind: X\n",
  "\r\n",
];

/** The text with a few characters cut out or put in. */
export function damaged(texts) {
  const edit = fc.tuple(fc.nat(), fc.nat(3), fc.constantFrom("", ...NOISE));
  return fc.tuple(texts, fc.array(edit, { maxLength: 3 })).map(([text, edits]) =>
    edits.reduce((result, [place, cut, noise]) => {
      const at = place % (result.length + 1);
      return result.slice(0, at) + noise + result.slice(at + cut);
    }, text),
  );
}

const LINE_VALUES = [
  ...[
    "",
    "",
    "",
    "",
    " # c",
    " a",
    " a b",
    " a #c",
    " a#c",
    " a: b",
    " a:b",
    " a ",
    " -a",
    " - a",
    " [a, b]",
    " {a: b}",
  ],
  ...[' "a"', ' "a', ' a"', ' "a\\', " 'a'", " 'a", " a'", " |", " |-", " |+", " >", " | # c", " a\ta", " \u00a0"],
];
const LONG_VALUE = ` ${"long enough to fold ".repeat(3)}`;
/** Each kind of text that may be longer than a key. */
const LONG_LINE_VALUES = [
  ` ${LONG_LINE}`,
  ` "${LONG_LINE}"`,
  ` '${LONG_LINE}'`,
  ` a # ${LONG_LINE}`,
  ` # ${LONG_LINE}`,
];
/** Values that are not plain block YAML, and so have their whole document parsed. */
const PARSED_VALUES = [" &x a", " !!str a", " [[a], {b: c}]", ` $\{STAGE}`, ` ["${LONG_LINE}", [a]]`];

const anyLine = fc.record({
  shift: fc.constantFrom(0, 0, 0, 0, 0, 0, 0, 0, 0, -2, -2, -4, 2, -1, 1),
  dash: fc.constantFrom("", "", "", "", "- ", "- ", "-   ", "-"),
  key: fc.constantFrom(
    "a:",
    "b:",
    "c:",
    "d:",
    "name:",
    "kind:",
    "metadata:",
    "a-*:",
    "a *b:",
    "'e':",
    '"f: g":',
    "",
    "",
  ),
  value: fc.oneof(
    { weight: 2, arbitrary: fc.constantFrom("", "", " a", LONG_VALUE) },
    { weight: 2, arbitrary: fc.constantFrom(...LINE_VALUES) },
    fc.constantFrom(...LONG_LINE_VALUES, ...PARSED_VALUES),
  ),
});

/** Lines of block YAML, each indented about where the one above leads. Many such texts are well-formed, or nearly. */
export const blockLines = fc.array(anyLine, { minLength: 1, maxLength: 8 }).map((lines) => {
  let column = 2;
  const body = lines.map(({ shift, dash, key, value }) => {
    const margin = Math.max(0, column + shift);
    const opens = /^(?: #.*| [|>].*)?$/.test(value) && (key !== "" || dash !== "");
    column = margin + (key ? dash.length : 0) + (opens ? 2 : 0);
    return `${" ".repeat(margin)}${dash}${key}${key || dash ? value : value.slice(1)}\n`;
  });
  return `spec:\n${body.join("")}`;
});
