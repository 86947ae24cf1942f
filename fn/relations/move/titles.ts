// Judges a use of a namespace's name by the flag, variable or key that it is given to.

import { NAME_OF_NAMESPACE } from "../../k8s/namespaces.ts";
import { isClusterNamespace, type MovePlan } from "./plan.ts";
import type { Verdict, Word } from "./words.ts";

const SAYS_NAMESPACE =
  /name[-_]?spaces?(?:[-_.]?(?:names?|list|selector|override|regex|to[-_]?\w+|(?:in|ex)clude\w*))?$|(?:^|[-_.])ns$/i;
/** As in `NAMESPACE_PREFIX`. */
const MENTIONS_NAMESPACE = /^NAMESPACES?_/i;
/** The prefix of a metric's name is called a namespace too. */
const METRICS = /(?:metrics?|statsd|cloud[-_]?watch)[-_. ]?namespace$/i;
/** Other systems that have namespaces. */
const OTHER_SYSTEM =
  /(?:vault|openbao|consul|nomad|temporal|containerd|redis|cache|etcd|registry|image|service[-_]?bus|event[-_]?hubs?|prometheus|telemetry|aerospike|pulsar|nacos|xml)[-_. ]?name[-_]?space$|service\.namespace$/i;
/** Where a program itself lives, and keeps its lease. */
const OWN_NAMESPACE = /leader|lease|election|(?:^|[-_.])(?:pod|my|own|operator|controller|release)[-_.]?namespace/i;
/** How far up a text the key above a line is looked for. */
const REACH = 1000;

export function saysNamespace(title: string): boolean {
  return SAYS_NAMESPACE.test(title);
}

/** `assigned` is the flag or key in the word's own line. Undefined if nothing calls the word a namespace. */
export function titleVerdict(word: Word, assigned: string | undefined, plan: MovePlan): Verdict | undefined {
  const { name, path, before, after } = word;
  const above = keyAbove(word);
  const isItem = assigned === undefined || assigned === "-";
  const title = isItem ? (above ?? word.title) : assigned;
  const parent = isItem ? String(path.at(-2)) : (above ?? word.title);
  if (title === "-n") return isForKubernetes(word) && !isClusterNamespace(name) ? "moves" : "doubtful";
  if (!saysNamespace(title) && !selectsByName(word, title))
    return MENTIONS_NAMESPACE.test(title) ? "doubtful" : undefined;
  // With only a blank between, it may be a sentence, or a line of C++.
  const mayBeProse = !isItem && !title.startsWith("-") && /\w\s+$/.test(before);
  const fillsLine = before.trim() === title && /^;?$/.test(after.trim());
  if (mayBeProse && !fillsLine && !isForKubernetes(word)) return undefined;
  const fullTitle = title === "namespace" ? `${parent} ${title}` : title;
  if (METRICS.test(fullTitle)) return plan.commonWords.has(name) ? "stays" : "doubtful";
  if (OTHER_SYSTEM.test(fullTitle)) return isClusterNamespace(name) ? "stays" : "doubtful";
  // The cluster's own pods stay where they are, and a flag may be about them.
  return !isClusterNamespace(name) || OWN_NAMESPACE.test(fullTitle) ? "moves" : "doubtful";
}

/** In a text of YAML or JSON, the key of the nearest line above that is indented less, or that opens the word's list. */
function keyAbove({ text, start }: Word): string | undefined {
  const [own = "", ...lines] = text
    .slice(Math.max(0, start - REACH), start)
    .split("\n")
    .reverse();
  const depthOf = (line: string) => line.search(/[^\s-]|$/);
  const opener = lines.find((line) => line.trim() !== "" && depthOf(line) < depthOf(own));
  return /([\w./-]+)"?:\s*[[{]?\s*$/.exec(opener ?? "")?.[1];
}

/** `-n` is also a flag of `echo`, and short for `--name`. */
function isForKubernetes({ resource, path, before }: Word): boolean {
  const container = typeof path.at(-1) === "number" ? path.slice(0, -2) : undefined;
  const program = container && ["image", "command"].map((field) => resource.get([...container, field]));
  return !/echo +-n\W*$/.test(before) && /\b(?:kubectl|oc|helm|flux)\b/.test(`${before} ${program}`);
}

/** A selector of namespaces by name, inside a text. */
function selectsByName({ text, start }: Word, title: string): boolean {
  const expression = text
    .slice(Math.max(0, start - REACH), start)
    .split(/\bkey\b/)
    .at(-1);
  return title === NAME_OF_NAMESPACE || (title === "values" && expression?.includes(NAME_OF_NAMESPACE) === true);
}
