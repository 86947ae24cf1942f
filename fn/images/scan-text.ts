// Finds references inside any text: lists, flags, scripts, templates. One pass, with a bounded look back.
import { parseReference } from "../k8s/image-reference.ts";
import { judge, type KeyHint, type KnownImages } from "./judge.ts";
import { namingOf } from "./naming.ts";
import type { Verdict } from "./site.ts";

export interface TextMatch extends Verdict {
  readonly start: number;
  readonly text: string;
}

/** A run of the characters that a reference may hold. A backslash escape or a shell's `:-` ends it. */
const TOKEN = /\\[nrt]|:-|(?:\[[\da-f:]{2,39}\](?=[:/]))?(?:[\w./@+-]|:(?!-)){1,2048}/g;
const LOOK_BACK = 96;
/** The name just before a value: `name=`, `name: `, `"name": "`, `--name ` or `${name:-`. */
const NAME_BEFORE = /(?:([\w./-]+)\\?["']?[ \t]*(?:=|:-|:(?=[\s"'\\]))|(--?[a-z][\w.-]*)(?:[ \t]|",))[ \t]*\\?["']?$/i;
/** A script line that runs or copies an image. */
const COMMAND_BEFORE =
  /\b(?:docker|podman|nerdctl|buildah|crictl|ctr|crane|skopeo) (?:image |images )?(?:pull|run|copy|cp)(?: --[\w-]+=\S+| --rm| --quiet| -[itdq]+)* $|^FROM $/;
const VALUE_ENDS = /^\\?["']?[ \t]*(?:$|[,;}\]#]|\\n|-)/;
const TRANSPORT = /^(?:docker|oci):\/\//;
const COMMENT = /^[ \t]*(?:#|\/\/)|[ \t]#[ \t]/;
const BUILT_BEFORE = /(?:[})$%*]|\$[({]|\{\{-? *)$/;
const BUILT_AFTER = /^(?:[$*<%]|\{)/;

/** The images in a string that stands under `outer`. In text of several lines, comments are passed over. */
export function scanText(text: string, outer: KeyHint, known: KnownImages): TextMatch[] {
  const whole = judge(text, outer, known);
  if (whole) return [{ start: 0, text, ...whole }];
  if (!/[:/]/.test(text) && !/image/i.test(text)) return [];
  const matches: TextMatch[] = [];
  const lines = text.split("\n");
  const hasContainers = /containers"?:/i.test(text);
  let lineStart = 0;
  for (const line of lines) {
    const code = lines.length > 1 ? line.slice(0, COMMENT.exec(line)?.index) : line;
    const mentionsImage = /image/i.test(code);
    for (const { 0: token, index } of code.matchAll(TOKEN)) {
      if (!/[a-z]/.test(token) || (!mentionsImage && !/[:/]/.test(token))) continue;
      const before = code.slice(Math.max(0, index - LOOK_BACK), index);
      const after = code.slice(index + token.length, index + token.length + LOOK_BACK);
      const isAlone = token.length === code.length && lines.length <= 2;
      const match = scanToken(
        token,
        before,
        after,
        { ...outer, isWholeValue: isAlone && outer.isWholeValue, inContainer: hasContainers },
        known,
      );
      if (match) matches.push({ ...match, start: lineStart + index + match.start });
    }
    lineStart += line.length + 1;
  }
  return matches;
}

function scanToken(
  token: string,
  before: string,
  after: string,
  outer: KeyHint,
  known: KnownImages,
): TextMatch | undefined {
  const [transport = ""] = TRANSPORT.exec(token) ?? [];
  const start = transport.length;
  const isBuilt = BUILT_AFTER.test(after);
  // What ends a sentence, or leads into a template, is not part of the reference.
  const text = token.slice(start).replace(isBuilt ? /[-.:/@_]$/ : /[.:]$/, "");
  const reference = parseReference(text);
  if (!reference || BUILT_BEFORE.test(before)) return undefined;
  const isKey = token.endsWith(":") || /^\\?["']?[ \t]*[:=]/.test(after);
  if (isKey && !isBuilt && !reference.tag && !reference.digest) return undefined;
  const verdict = judge(text, start > 0 ? named(transport) : hintFor(before, after, isBuilt, outer), known);
  if (!verdict || (isBuilt && !reference.host)) return undefined;
  if (transport === "oci://" && !isBuilt)
    return { start, text, why: "is in a registry, but may be a chart or other artifact", certain: false };
  return {
    start,
    text,
    ...(isBuilt ? { why: "is completed by a template or variable", certain: false, isIncomplete: true } : verdict),
  };
}

function named(name: string): KeyHint {
  return { name, naming: "image", isWholeValue: true };
}

/** The nearest name wins if it says anything; else the name of the whole string hints from afar. */
function hintFor(before: string, after: string, isBuilt: boolean, outer: KeyHint): KeyHint {
  if (COMMAND_BEFORE.test(before)) return named("the command before it");
  const [, key, flag] = NAME_BEFORE.exec(before) ?? [];
  const name = key ?? flag;
  if (name === undefined)
    return { ...outer, isWholeValue: outer.isWholeValue || (isBuilt && before === ""), inContainer: false };
  const naming = namingOf(name);
  const isWholeValue =
    isBuilt || VALUE_ENDS.test(after) || !/^[\s\w]/.test(after) || flag !== undefined || before.endsWith("=");
  if (naming !== "none") return { name, naming, isWholeValue, inContainer: outer.inContainer && name === "image" };
  const isHinted = outer.naming === "image" || outer.naming === "related";
  return isHinted ? { name: outer.name, naming: "related", isWholeValue: false } : { name, naming, isWholeValue };
}
