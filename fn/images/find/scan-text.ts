// Finds references inside any text: lists, flags, scripts, templates. One pass, with a bounded look back.
import { isPrefix, parseReference, suffixOf } from "../../k8s/image-reference.ts";
import { type ImageMatch, matchAt, type Span } from "../site.ts";
import { doubtful, judge, judgeRepository } from "./judge.ts";
import type { KnownImages } from "./known.ts";
import { type KeyHint, namingOf, suggestsImages } from "./naming.ts";
import { isMemberAccess, isSettings, listsContainers } from "./source-code.ts";

/**
 * A run of the characters that a reference may hold. A backslash escape or a shell's `:-` ends it. The bound is
 * twice the longest reference, so that a cut run cannot pass for one.
 */
const TOKEN = /\\[nrt]|:-|(?:\[[\da-f:]{2,39}\](?=[:/]))?(?:[\w./@+-]|:(?!-)){1,2048}/g;
/** Room for a long key or a command with its flags. The bound keeps the scan of one long line linear. */
const LOOK_BACK = 96;
/** The name just before a value: `name=`, `name: `, `"name": "`, `--name `, `${name:-` or CUE's `name: *"`. */
const NAME_BEFORE =
  /(?:([\w./-]+)\\?["']?[ \t]*(?:=|:-|:(?=[\s"'\\]))|(--?[a-z][\w.-]*)(?:[ \t]|",))[ \t]*(?:(?:string \| )?\*)?\\?["']?$/i;
/** A script line that runs or copies an image. */
const COMMAND_BEFORE =
  /\b(?:docker|podman|nerdctl|buildah|crictl|ctr|crane|skopeo) (?:image |images )?(?:pull|run|copy|cp)(?: --[\w-]+=\S+| --rm| --quiet| -[itdq]+)* $|^FROM $/;
const VALUE_ENDS = /^\\?["']?[ \t]*(?:$|[,;}\]#]|\\n|-)/;
const TRANSPORT = /^(?:docker|oci):\/\//;
const COMMENT = /^[ \t]*(?:#|\/\/)|[ \t]#[ \t]/;
const BUILT_BEFORE = /(?:[})$%*]|\$[({]|\{\{-? *)$/;
const BUILT_AFTER = /^(?:[$<%{]|\\\(|["'] *\+)/;

/** A variable that supplies a tag. One that a slash follows supplies a port or a folder. */
const TAG_VARIABLE = /^(?:\$\([^)]*\)|\$?\{+[^}]*\}+(?!\})|\$\w+\b|%[sv]|%\(\w+\)s|\\\([^)]*\)|["'] *\+)(?!\/)/;
/** A line with one of these words may hold a match with no colon or slash. */
const SAYS_IMAGE = /image|registry|hub/i;

/** The images in a string that stands under `outer`. In text of several lines, comments are passed over. */
export function scanText({ path, start, text }: Span, outer: KeyHint, known: KnownImages): ImageMatch[] {
  const whole = judge(text, outer, known);
  if (whole) return matchAt({ path, start, text }, whole);
  if (!/[:/]/.test(text) && !SAYS_IMAGE.test(text)) return [];
  const matches: ImageMatch[] = [];
  const lines = text.split("\n");
  const syntax = syntaxOf(text);
  let lineStart = 0;
  for (const line of lines) {
    const code = lines.length > 1 ? line.slice(0, COMMENT.exec(line)?.index) : line;
    const mentionsImage = SAYS_IMAGE.test(code);
    for (const { 0: token, index } of code.matchAll(TOKEN)) {
      if (!/[a-z]/.test(token) || (!mentionsImage && !/[:/]/.test(token))) continue;
      const before = code.slice(Math.max(0, index - LOOK_BACK), index);
      const after = code.slice(index + token.length, index + token.length + LOOK_BACK);
      const isAlone = token.length === code.length && lines.length <= 2;
      const isWholeValue = isAlone && outer.isWholeValue;
      const hint = { ...outer, isWholeValue, inContainer: false, isTyped: outer.isTyped && lineStart + index === 0 };
      const span = { path, start: start + lineStart + index, text: token };
      matches.push(...scanToken(span, { before, after, syntax }, hint, known));
    }
    lineStart += line.length + 1;
  }
  return matches;
}

/**
 * `settings` and a single command need no quotes around a value. `yaml` may be a template, and may not parse.
 * `code` speaks of containers, and `other` does not.
 */
type Syntax = "settings" | "yaml" | "code" | "other";

function syntaxOf(text: string): Syntax {
  if (!/\n.|[({]/.test(text) || isSettings(text)) return "settings";
  if (listsContainers(text)) return "yaml";
  return /container|docker|pod|kube/i.test(text) ? "code" : "other";
}

/** What stands around a token: in its line, and in the whole text. */
type Around = { readonly before: string; readonly after: string; readonly syntax: Syntax };

function scanToken(span: Span, around: Around, outer: KeyHint, known: KnownImages): ImageMatch[] {
  const { before, after, syntax } = around;
  const [transport = ""] = TRANSPORT.exec(span.text) ?? [];
  const token = span.text.slice(transport.length);
  const isBuilt = BUILT_AFTER.test(after);
  // What ends a sentence, or leads into a template, is not part of the reference.
  const text = token.replace(isBuilt ? /[-.:/@_]$/ : /[.:]$/, "");
  const place = { ...span, start: span.start + transport.length, text };
  const reference = parseReference(text);
  // A glob selects images, and nothing is pulled by it.
  if (!(reference || isPrefix(text)) || BUILT_BEFORE.test(before) || after.startsWith("*")) return [];
  const isWord = !/[:/]/.test(span.text.replace(/:$/, ""));
  if (isWord && !isBuilt && isCode(text, around)) return [];
  const isKey = token.endsWith(":") || /^\\?["']?[ \t]*[:=]/.test(after);
  if (isKey && !isBuilt && !reference?.tag && !reference?.digest) return [];
  const hint = transport ? named(transport) : hintFor(around, isBuilt, outer);
  const repository = TAG_VARIABLE.test(after) && transport !== "oci://" ? nameBeforeTag(token) : undefined;
  const literal = repository && judgeRepository(repository, hint, known);
  if (literal) return matchAt({ ...place, text: repository.name }, literal);
  const verdict = judge(text, hint, known);
  if (isBuilt) {
    const literalPrefix = token.slice(0, Math.max(0, token.lastIndexOf("/")));
    const isNamed = hint.naming === "image" && hint.isWholeValue && !/\.\w{3,4}["']?\s*$/.test(after);
    if (!literalPrefix || !(reference?.host ? verdict : isNamed)) return [];
    return matchAt(place, { ...doubtful("is completed by a template or variable"), isIncomplete: true, literalPrefix });
  }
  if (!verdict) return [];
  const isShort = !reference?.host && !reference?.tag && !reference?.digest && !verdict.lacks;
  // `image = a/b` divides, and a program that never speaks of containers means a picture by `image = "logo"`.
  if (isShort && syntax !== "settings" && before.endsWith(" = ")) return [];
  if (isShort && isWord && syntax === "other" && /^[a-z]/.test(hint.name)) return [];
  if (transport === "oci://") return matchAt(place, doubtful("is in a registry, but may be a chart or other artifact"));
  const isBare = isWord && verdict.certain && syntax !== "settings" && !hint.name.startsWith("-");
  return matchAt(place, isBare ? doubtful("is a bare word in a script, template or program") : verdict);
}

/** The reference in a token that stops where its tag or digest begins, or in the middle of that. */
function nameBeforeTag(token: string) {
  const reference = parseReference(`${token.replace(/@(?:sha256:)?$/, /:[^/]*@/.test(token) ? "" : ":")}0`);
  return reference && suffixOf(reference) !== "" ? { ...reference, tag: undefined } : undefined;
}

/** Whether a word with no slash or tag is an expression of a program: `image = lookup(…)`, `image: input.image`. */
function isCode(word: string, { before, after, syntax }: Around): boolean {
  if (word === "string") return true;
  if (/["']$/.test(before)) return false;
  if (/^(?:[([]|["'][\w{])/.test(after) || isMemberAccess(word)) return true;
  if (syntax === "settings") return /image\w* = $/i.test(before) && word.includes("_");
  // A host, a shell's assignment, a flag's value and a line of YAML are literal.
  const isLiteral =
    word.includes(".") ||
    (/(?:\w=|:-|(?:^|\s)--?[a-z][\w.-]* )$/i.test(before) && !/^[,)]/.test(after)) ||
    (syntax === "yaml" && /^[\s-]*[\w.-]+:\s+$/.test(before) && after.trim() === "");
  return !isLiteral;
}

function named(name: string): KeyHint {
  return { name, naming: "image", isWholeValue: true };
}

/** The key or flag just before a token is its hint. If that says nothing of images, the whole string's key is a weak one. */
function hintFor({ before, after }: Around, isBuilt: boolean, outer: KeyHint): KeyHint {
  if (COMMAND_BEFORE.test(before)) return { ...named("the command before it"), isTyped: /^[\s;]|^$/.test(after) };
  const [, key, flag] = NAME_BEFORE.exec(before) ?? [];
  const name = key ?? flag;
  if (name === undefined) return { ...outer, isWholeValue: outer.isWholeValue || (isBuilt && before === "") };
  const naming = namingOf(name);
  const isWholeValue =
    isBuilt || VALUE_ENDS.test(after) || !/^[\s\w]/.test(after) || flag !== undefined || before.endsWith("=");
  if (naming === "none" && suggestsImages(outer)) return { name: outer.name, naming: "related", isWholeValue: false };
  return { name, naming, isWholeValue };
}
