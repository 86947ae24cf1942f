// Judges one use of a namespace's name inside a text, by the characters around it and by what the text is called.

import { asList } from "../../core/json.ts";
import { parseReference, suffixOf } from "../../k8s/image-reference.ts";
import { NAME_OF_NAMESPACE } from "../../k8s/namespaces.ts";
import type { Text } from "../texts.ts";
import { isClusterNamespace, type MovePlan } from "./plan.ts";

export type Verdict =
  /** It certainly means the namespace, and what it means there is moving. */
  | "moves"
  /** It may mean that. It stops the run, or is moved under `everywhere`. */
  | "doubtful"
  /** It keeps a cluster's own namespace out of a selector, which must now keep the new one out too. */
  | "spares"
  /** It picks a cluster's own namespace, where both the cluster's pods and the bundle's were. It stays, and stops the run. */
  | "shared"
  /** It is something else, or it means something that stays. */
  | "stays";

interface Word extends Text {
  readonly name: string;
  readonly start: number;
  /** What the whole text is called. */
  readonly title: string;
  /** What stands around it in its line. */
  readonly before: string;
  readonly after: string;
}

/** More of a line than any form needs. It keeps the work linear in a text that has no line breaks. */
const REACH = 200;
/** What a value of the form `NAMESPACE/NAME` is given to. */
const SAYS_KIND = /(?:secret|config[-_]?map|service|account|certificate|issuer|gateway)s?(?:[-_.]?names?)?$/i;
const PUBLIC_DOMAIN = /\.(?:com|org|net|io|dev|sh)$/;
const SAYS_IMAGE = /image|repo(?!rt)|registry|chart/i;
const SAYS_PROSE = /^(?:description|summary|message|displayName|notes?)$|\/description$/i;
/** The key or flag that a value is given to in a text, with any values of the same list between them. */
const ASSIGNMENT = /([\w./-]+)\\?["']?\s*(?:[:=!]=?~?|>|\s)[\s[("'\\]*(?:[\w*-]+[\\"']*\s*[,|][\s\\"']*)*$/;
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
const REACH_UP = 1000;

export function saysNamespace(title: string): boolean {
  return SAYS_NAMESPACE.test(title);
}

export function wordVerdict(use: Omit<Word, "before" | "after">, plan: MovePlan): Verdict {
  const { text, path, name, start } = use;
  const before = text.slice(Math.max(0, start - REACH), start).replace(/^.*\n/s, "");
  const after = text.slice(start + name.length, start + name.length + REACH).replace(/\n.*/s, "");
  const isOwnName = path[0] === "metadata" && /^(?:name|generateName)$/.test(String(path[1]));
  // Some ConfigMaps hold their own manual under `_example`.
  if (isOwnName || path.at(-1) === "_example") return "stays";
  const isJoined = (/[_-]$/.test(before) || /^[_-]/.test(after)) && !/^-[\w-]+@kubernetes/.test(after);
  const verdict = (isJoined ? joinedVerdict : wholeWordVerdict)({ ...use, before, after }, plan);
  const isComment = text.includes("\n") && /^\s*(?:#|\/\/)/.test(before);
  return verdict === "doubtful" && isComment ? "stays" : verdict;
}

function isInLabel({ path }: Word): boolean {
  return path.some((step) => /^(?:labels|matchLabels|selector|matchExpressions)$/.test(String(step)));
}

function wholeWordVerdict(word: Word, plan: MovePlan): Verdict {
  const { text, path, name, before, after } = word;
  const assigned = ASSIGNMENT.exec(before)?.[1];
  const title = assigned ?? word.title;
  const dotted = `${/[\w.-]*$/.exec(before)?.[0]}${name}${/^[\w.-]*\w/.exec(after)?.[0] ?? ""}`;
  const isLabel = isInLabel(word);
  const withColons = `${/[\w.:-]*$/.exec(before)?.[0]}${name}${/^[\w.:-]*\w/.exec(after)?.[0] ?? ""}`;
  if ([dotted, withColons].some((whole) => whole !== name && plan.names.has(whole))) return "stays";

  const known = isLabel ? undefined : knownForm(word, title, plan);
  if (known) return known;
  // `vendor.org` is somebody's domain, as in an API group or a link.
  if (PUBLIC_DOMAIN.test(dotted) && /^\.\w+(?![\w-]|\.\w)/.test(after)) return "stays";
  // A word that a dot or a slash joins to more is part of a host or a path, whatever the text is called.
  const standsAlone = dotted === name && !before.endsWith("/") && !after.startsWith("/");
  const titled = standsAlone ? titleVerdict(word, assigned, plan) : undefined;
  if (titled) return titled;
  const isListed = standsAlone && isListedWithKubeSystem(word);
  if (isListed || (!isLabel && dotted === name && followsItsKind(word)))
    return isClusterNamespace(name) ? "doubtful" : "moves";
  if (standsAlone && name !== "kube-system" && (before + after).includes("kube-system")) return "doubtful";
  const mayQualify = !isLabel && !isClusterNamespace(name) && !PUBLIC_DOMAIN.test(dotted);
  if (mayQualify && qualifiesName(word, title, plan)) return "doubtful";
  if (!PUBLIC_DOMAIN.test(dotted) && joinedVerdict(word, plan) === "doubtful") return "doubtful";
  if (isLabel || plan.commonWords.has(name) || isClusterNamespace(name)) return "stays";
  const isName = path.at(-1) === "name" || (text === name && plan.names.has(name));
  return isName || SAYS_PROSE.test(word.title) || isImage(word, title) ? "stays" : "doubtful";
}

/** `vendor_web`, `vendor;web` or `web@vendor`. It may as well name a database or a bucket, so only the user can move it. */
function joinedVerdict(word: Word, plan: MovePlan): Verdict {
  const { name, path, before, after } = word;
  const [head = ""] = /[a-z\d-]*[^\w\s"'=]{1,2}$|[a-z\d-]*_{1,2}$/i.exec(before) ?? [];
  const [tail = ""] = /^(?:[^\w\s"'=]{1,2}|_{1,2})[a-z\d-]*/i.exec(after) ?? [];
  // A dash after the word makes it the start of a longer name, unless that dash is the separator.
  const partners = [
    /(?:^|[^a-z\d])$|\\n$/i.test(before) && !before.endsWith("-") ? tail.replace(/^[^a-z\d]+/i, "") : "",
    /^(?![a-z\d-])/i.test(after) ? head.replace(/[^a-z\d]+$/i, "") : "",
  ];
  // Charts put a release's name, which is often the product's, before names that have it already.
  const repeatsProduct = (partner: string) =>
    partner === name ||
    (plan.commonWords.has(name) && partner.includes(name) && (head.endsWith("-") || tail.startsWith("-")));
  if (!partners.some((partner) => plan.movingNames.has(partner) && !repeatsProduct(partner))) return "stays";
  const whole = `${/[\w-]*$/.exec(before)?.[0]}${name}${/^[\w-]*/.exec(after)?.[0]}`;
  const isName = /name$/i.test(String(path.at(-1))) || (whole !== name && plan.names.has(whole));
  // A program's own files and links are full of its name.
  const isPath = plan.commonWords.has(name) && /(?:^|[^\w.-]|\/)\/[\w./-]*$/.test(before);
  const followsHost = /\.[a-z]+(?::\d+)?\/(?:[\w.-]+\/)*$/.test(before);
  const title = ASSIGNMENT.exec(before)?.[1] ?? word.title;
  const isOther = followsHost || isInLabel(word) || SAYS_PROSE.test(word.title) || isImage(word, title);
  return isName || isPath || isOther ? "stays" : "doubtful";
}

/** The forms that can only mean a namespace. In one of the cluster's own, what they name must be the bundle's. */
function knownForm(word: Word, title: string, plan: MovePlan): Verdict | undefined {
  const { name, path, title: key, before, after } = word;
  const ifUpstream = (upstream: ReadonlySet<string>, item: string | undefined) => {
    if (!isClusterNamespace(name)) return "moves";
    if (item === undefined || item === "*") return "doubtful";
    return upstream.has(item) ? "moves" : "stays";
  };
  // `web.vendor.svc`, and `web.vendor` unless that is a file's name.
  const [, slash, host] = /((?<![:/])\/)?(?<![\w-])([a-z\d-]+|\*)\.$/.exec(before) ?? [];
  if (/^\\?\.(?:svc|pod\.cluster)\b/.test(after)) return ifUpstream(plan.services, host);
  if (host && plan.services.has(host) && !slash && !/^\.\w/.test(after) && !SAYS_IMAGE.test(title)) return "moves";
  // Linkerd's `web.vendor.serviceaccount.identity`, and an RBAC rule for something that is named after an address.
  if (after.startsWith(".serviceaccount.identity.")) return ifUpstream(plan.accounts, host);
  if (host && plan.services.has(host) && path.at(-2) === "resourceNames") return "moves";
  // Traefik's `vendor-redirect@kubernetescrd`, which has a port after a Service's name.
  const provided = /^-([\w-]+)@kubernetes/.exec(after)?.[1];
  if (provided) {
    const isUpstream = [provided, provided.replace(/-\w+$/, "")].some((item) => plan.movingNames.has(item));
    return isUpstream && !/[\w-]$/.test(before) ? "moves" : "stays";
  }
  // Kyverno's `[KIND,NAMESPACE,NAME]`.
  if (key === "resourceFilters")
    return /\[[^[\],]*,$/.test(before) ? ifUpstream(plan.movingNames, /^,([^\]]*)/.exec(after)?.[1]) : "stays";
  // `system:serviceaccount:vendor:web`, and a mesh's `/ns/vendor/sa/web`.
  if (/\bsystem:serviceaccounts?:$/.test(before)) return ifUpstream(plan.accounts, /^:([\w.*-]+)/.exec(after)?.[1]);
  if (before.endsWith("/ns/") && /^(?:\/|$)/.test(after))
    return ifUpstream(plan.accounts, /^\/(?:sa\/)?([\w.*-]+)/.exec(after)?.[1]);
  // A path of the API, or kpt's `apps/namespaces/vendor/Deployment/web`.
  if (before.endsWith("/namespaces/") && after.startsWith("/"))
    return ifUpstream(plan.movingNames, /^\/\w+\/([\w.-]+)/.exec(after)?.[1]);
  // `vendor/web`. With a product's name, a colon after it is more likely to start a tag than a port.
  const [, item = "", next = ""] = /^\/([\w.-]+)(:\d+(?![\w.-])|[:@/]?)/.exec(after) ?? [];
  if (/[\w./-]$/.test(before) || SAYS_IMAGE.test(title) || item === "") return undefined;
  if (/^cert-manager\.io\/inject-ca-from/.test(title)) return ifUpstream(plan.movingNames, item);
  const endsAsName = next === "" || (next.length > 1 && !plan.commonWords.has(name));
  return endsAsName && plan.movingNames.has(item) ? "moves" : undefined;
}

/** Whether the word says where something is, as in `--tls-secret=vendor/made-later` or `web-api.vendor.identity`. */
function qualifiesName({ before, after }: Word, title: string, plan: MovePlan): boolean {
  const host = /(?<![\w./-])([a-z\d]+-[a-z\d-]+)\.$/.exec(before)?.[1] ?? "";
  if (plan.services.has(host) || plan.accounts.has(host) || after.startsWith(".cluster.local")) return true;
  const isPair = !/[\w./-]$/.test(before) && /^\/[a-z\d.-]+(?![\w./:@-])/.test(after);
  return isPair && SAYS_KIND.test(title) && !SAYS_IMAGE.test(title);
}

/** Whether a command gives the word as a Namespace: as `namespace/vendor`, or as the argument after `ns`. */
function followsItsKind({ resource, path, text, name, before, after }: Word): boolean {
  const index = path.at(-1);
  const isArgument = text === name && typeof index === "number" && /^(?:args|command)$/.test(String(path.at(-2)));
  const lead = isArgument ? `${resource.get([...path.slice(0, -1), index - 1])}/` : before;
  return /(?<![\w./-])(?:ns|namespaces?)\/$/i.test(lead) && !/^[/:@]/.test(after);
}

/** Whether the same list also names `kube-system`, as lists of namespaces to skip do. */
function isListedWithKubeSystem({ resource, path, text, name, before, after }: Word): boolean {
  const isItem = text === name && typeof path.at(-1) === "number" && !/^(?:args|command)$/.test(String(path.at(-2)));
  const inLine = `${/(?:[\w-]+["']?[,|] ?["']?)*$/.exec(before)?.[0]} ${/^(?:["']?[,|] ?["']?[\w-]+)*/.exec(after)?.[0]}`;
  const others = isItem ? asList(resource.get(path.slice(0, -1))) : inLine.split(/[^\w-]+/);
  return name !== "kube-system" && others.includes("kube-system");
}

function isImage({ name, before, after }: Word, title: string): boolean {
  const token = `${/[\w./:@-]*$/.exec(before)?.[0]}${name}${/^[\w./:@-]*/.exec(after)?.[0]}`;
  const reference = parseReference(token);
  if (!reference) return false;
  return SAYS_IMAGE.test(title) || (token.includes("/") && /:(?!\d+$)|@/.test(suffixOf(reference)));
}

/** `assigned` is the flag or key in the word's own line. Undefined if nothing calls the word a namespace. */
function titleVerdict(word: Word, assigned: string | undefined, plan: MovePlan): Verdict | undefined {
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

function textAbove({ text, start }: Word): string {
  return text.slice(Math.max(0, start - REACH_UP), start);
}

/** In a text of YAML or JSON, the key of the nearest line above that is indented less, or that opens the word's list. */
function keyAbove(word: Word): string | undefined {
  const [own = "", ...lines] = textAbove(word).split("\n").reverse();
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
function selectsByName(word: Word, title: string): boolean {
  const expressions = title === "values" ? textAbove(word).split(/\bkey\b/) : [];
  return title === NAME_OF_NAMESPACE || expressions.at(-1)?.includes(NAME_OF_NAMESPACE) === true;
}
