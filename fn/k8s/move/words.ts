// Judges one use of a namespace's name inside a text, by the characters around it and by what the text is called.

import { asList } from "../../core/json.ts";
import { parseReference, suffixOf } from "../image-reference.ts";
import type { Text } from "../relations/texts.ts";
import { isClusterNamespace, type MovePlan } from "./plan.ts";

export type Verdict =
  /** It certainly means the namespace, and what it means there is moving. */
  | "moves"
  /** It may mean that. It is reported, or moved under `everywhere`. */
  | "doubtful"
  /** It keeps a cluster's own namespace out of a selector, which must now keep the new one out too. */
  | "spares"
  /** It picks a cluster's own namespace, where both the cluster's pods and the bundle's were. It stays, and is reported. */
  | "shared"
  /** It is something else, or it means something that stays. */
  | "stays";

interface Word extends Text {
  readonly name: string;
  readonly start: number;
  /** What the whole text is called. */
  readonly title: string;
}

/** The word with what stands around it in its line. */
interface Surroundings {
  readonly before: string;
  readonly after: string;
}

/** More of a line than any form needs. It keeps the work linear in a text that has no line breaks. */
const REACH = 200;
const SAYS_NAMESPACE =
  /name[-_]?spaces?(?:[-_.]?(?:names?|list|selector|override|regex))?["']?$|^NAMESPACES?_|(?:^|[-_.])ns$|^-n$/i;
/** The prefix of a metric's name is called a namespace too. */
const SAYS_METRIC_PREFIX = /metrics?[-_.]?namespace$/i;
/** What a value of the form `NAMESPACE/NAME` is given to. */
const SAYS_KIND = /(?:secret|config[-_]?map|service|account|certificate|issuer|gateway)s?(?:[-_.]?names?)?$/i;
const PUBLIC_DOMAIN = /\.(?:com|org|net|io|dev|sh)$/;
const SAYS_IMAGE = /image|repo(?!rt)|registry|chart/i;
const SAYS_PROSE = /^(?:description|summary|message|displayName|notes?)$|\/description$/i;
/** The key or flag that a value is given to in a text, with any values of the same list between them. */
const ASSIGNMENT = /([\w./-]+)\\?["']?\s*(?:[:=]~?|>|\s)[\s[("'\\]*(?:[\w*-]+[\\"']*\s*[,|][\s\\"']*)*$/;

export function wordVerdict(word: Word, plan: MovePlan): Verdict {
  const { text, path, name, start } = word;
  const before = text.slice(Math.max(0, start - REACH), start).replace(/^.*\n/s, "");
  const after = text.slice(start + name.length, start + name.length + REACH).replace(/\n.*/s, "");
  const title = ASSIGNMENT.exec(before)?.[1] ?? word.title;
  const dotted = `${/[\w.-]*$/.exec(before)?.[0]}${name}${/^[\w.-]*\w/.exec(after)?.[0] ?? ""}`;
  const isLabel = path.some((step) => /^(?:labels|matchLabels|selector|matchExpressions)$/.test(String(step)));
  const isOwnName = path[0] === "metadata" && /^(?:name|generateName)$/.test(String(path[1]));
  if (isOwnName || (dotted !== name && plan.names.has(dotted))) return "stays";

  const known = isLabel ? undefined : knownForm(name, { before, after }, title, plan);
  if (known) return known;
  // `vendor.org` is somebody's domain, as in an API group or a link.
  if (PUBLIC_DOMAIN.test(dotted) && /^\.\w+(?![\w-]|\.\w)/.test(after)) return "stays";
  // A word that a dot or a slash joins to more is part of a host or a path, whatever the text is called.
  const standsAlone = dotted === name && !before.endsWith("/") && !after.startsWith("/");
  const saysNamespace = SAYS_NAMESPACE.test(title) && !SAYS_METRIC_PREFIX.test(title);
  if (standsAlone && (saysNamespace || standsBesideNamespace(word, before + after))) return "doubtful";
  if (!isLabel && dotted === name && followsItsKind(word, { before, after })) return "doubtful";
  const mayQualify = !isLabel && !isClusterNamespace(name) && !PUBLIC_DOMAIN.test(dotted);
  if (mayQualify && qualifiesName({ before, after }, title, plan)) return "doubtful";
  if (isLabel || plan.isCommonWord(name) || isClusterNamespace(name)) return "stays";
  const isName = path.at(-1) === "name" || (text === name && plan.names.has(name));
  return isName || SAYS_PROSE.test(word.title) || isImage(name, { before, after }, title) ? "stays" : "doubtful";
}

/** The forms that can only mean a namespace. In one of the cluster's own, what they name must be the bundle's. */
function knownForm(name: string, { before, after }: Surroundings, title: string, plan: MovePlan): Verdict | undefined {
  const ifShipped = (shipped: ReadonlySet<string>, item: string | undefined) => {
    if (!isClusterNamespace(name)) return "moves";
    if (item === undefined || item === "*") return "doubtful";
    return shipped.has(item) ? "moves" : "stays";
  };
  // `web.vendor.svc`, and `web.vendor` unless that is a file's name.
  const [, slash, host] = /((?<![:/])\/)?(?<![\w-])([a-z\d-]+|\*)\.$/.exec(before) ?? [];
  if (/^\\?\.(?:svc|pod\.cluster)\b/.test(after)) return ifShipped(plan.services, host);
  if (host && plan.services.has(host) && !slash && !/^\.\w/.test(after) && !SAYS_IMAGE.test(title)) return "moves";
  // `system:serviceaccount:vendor:web`, and a mesh's `/ns/vendor/sa/web`.
  if (/\bsystem:serviceaccounts?:$/.test(before)) return ifShipped(plan.accounts, /^:([\w.*-]+)/.exec(after)?.[1]);
  if (before.endsWith("/ns/") && /^(?:\/|$)/.test(after))
    return ifShipped(plan.accounts, /^\/(?:sa\/)?([\w.*-]+)/.exec(after)?.[1]);
  // A path of the API, or kpt's `apps/namespaces/vendor/Deployment/web`.
  if (before.endsWith("/namespaces/") && after.startsWith("/"))
    return ifShipped(plan.movingNames, /^\/\w+\/([\w.-]+)/.exec(after)?.[1]);
  // `vendor/web`. With a product's name, a colon after it is more likely to start a tag than a port.
  const [, item = "", next = ""] = /^\/([\w.-]+)(:\d+(?![\w.-])|[:@/]?)/.exec(after) ?? [];
  if (/[\w./-]$/.test(before) || SAYS_IMAGE.test(title) || item === "") return undefined;
  if (/^cert-manager\.io\/inject-ca-from/.test(title)) return ifShipped(plan.movingNames, item);
  const endsAsName = next === "" || (next.length > 1 && !plan.isCommonWord(name));
  return endsAsName && plan.movingNames.has(item) ? "moves" : undefined;
}

/** Whether the word says where something is, as in `--tls-secret=vendor/made-later` or `web-api.vendor.identity`. */
function qualifiesName({ before, after }: Surroundings, title: string, plan: MovePlan): boolean {
  const host = /(?<![\w./-])([a-z\d]+-[a-z\d-]+)\.$/.exec(before)?.[1] ?? "";
  if (plan.services.has(host) || plan.accounts.has(host) || after.startsWith(".cluster.local")) return true;
  const isPair = !/[\w./-]$/.test(before) && /^\/[a-z\d.-]+(?![\w./:@-])/.test(after);
  return isPair && SAYS_KIND.test(title) && !SAYS_IMAGE.test(title);
}

/** Whether a command gives the word as a Namespace: as `namespace/vendor`, or as the argument after `ns`. */
function followsItsKind({ resource, path, text, name }: Word, { before, after }: Surroundings): boolean {
  const index = path.at(-1);
  const isArgument = text === name && typeof index === "number" && /^(?:args|command)$/.test(String(path.at(-2)));
  const lead = isArgument ? `${resource.get([...path.slice(0, -1), index - 1])}/` : before;
  return /(?<![\w./-])(?:ns|namespaces?)\/$/i.test(lead) && !/^[/:@]/.test(after);
}

/** Whether the same line or list also names `kube-system`, as lists of namespaces to skip do. */
function standsBesideNamespace({ resource, path, text, name }: Word, line: string): boolean {
  const others = text === name && typeof path.at(-1) === "number" ? asList(resource.get(path.slice(0, -1))) : [];
  return name !== "kube-system" && (line.includes("kube-system") || others.includes("kube-system"));
}

function isImage(name: string, { before, after }: Surroundings, title: string): boolean {
  const token = `${/[\w./:@-]*$/.exec(before)?.[0]}${name}${/^[\w./:@-]*/.exec(after)?.[0]}`;
  const reference = parseReference(token);
  return (
    reference !== undefined &&
    (SAYS_IMAGE.test(title) || (token.includes("/") && /:(?!\d+$)|@/.test(suffixOf(reference))))
  );
}
