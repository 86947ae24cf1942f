// Finds the names of other resources inside a string: in addresses, in identities, and as the words of flags and configs.

import { asList, asMap, asText, distinctBy, type Path, stringsIn } from "../core/json.ts";
import { isConfigMap } from "../k8s/kinds.ts";
import { isBookkeeping, isCompiledPostRenderer } from "../kio/bookkeeping.ts";
import type { Resource } from "../kio/resource.ts";
import { KIND_WORDS, MENTIONED_KINDS, NEEDED_KINDS, PREFIXED_KINDS } from "./table.ts";

/** A string of a resource. */
export interface Text {
  readonly resource: Resource;
  readonly path: Path;
  readonly text: string;
}

export interface NameInText {
  readonly name: string;
  /** The kinds that it may mean. */
  readonly kinds: readonly string[];
  /** Set if the form is one that can mean nothing else. */
  readonly namespace?: string;
  readonly port?: string;
  /** Whether nothing breaks if it is removed. */
  readonly isOptional?: boolean;
}

const UNREAD_KEY = /^(?:openAPIV3Schema|managedFields|status|kubectl\.kubernetes\.io\/last-applied-configuration)$/;
const VARIABLE = String.raw`\$[({]\w+[)}]`;
const END = String.raw`(?![\w-]|\.\w)`;
const NAME = String.raw`[a-z\d]+(?:[.-][a-z\d]+)*`;
const SCOPE = String.raw`(?:(?<scope>[a-z\d-]+|${VARIABLE})/)?`;
const SERVICE_ADDRESS = /(?<![\w-])([a-z\d-]+)\.([a-z\d-]+)\.svc\b(?:\.cluster\.local\.?)?/g;
const IDENTITY =
  /(?:system:serviceaccount:|\/ns\/)(?<namespace>[a-z\d-]+)(?::|\/sa\/)(?<name>[a-z\d.-]*[a-z\d])(?![\w*-])/g;
/** `web`, `web.vendor` or `web.$(NAMESPACE).svc`, perhaps after a scheme, and perhaps after one pod of the Service. */
const SHORT_HOST = new RegExp(
  String.raw`(?:(://(?:[^\s/@]{0,200}@)?)|(?<![\w./-]))((?:[a-z\d-]+-\d+|${VARIABLE})\.)?([a-z][a-z\d-]*)` +
    String.raw`(?:\.([a-z\d-]+|${VARIABLE})(?:(?<=[)}])\.svc[a-z.]*)?)?${END}`,
  "g",
);
/** A word with a dash or dot in it is seldom a name by chance, as `metrics` or `default` may be. */
const NAME_LIKE_WORD = new RegExp(String.raw`(?<![\w./-])${SCOPE}(?<name>[a-z\d]+[.-]${NAME})${END}`, "g");
/** The value of a flag or key that says its kind, as in `--configmap=$(NAMESPACE)/settings`. */
const TYPED_WORDS = KIND_WORDS.map(({ kind, word }) => {
  // A program also calls itself a service, as in `OTEL_SERVICE_NAME=web`, so a Service needs a namespace or a dash.
  const isQualified = kind === "Service" ? String.raw`(?<=[/-][\w.]*)` : "";
  const value = `${SCOPE}(?<name>${NAME})${END}(?!/)${isQualified}`;
  return { kind, pattern: new RegExp(`${word}(?:[-_.]?name)?["']?(?:=|: *| )["']?${value}`, "gi") };
});
/** `deployment/web` or `statefulsets.apps/db`, as kubectl takes them. */
const PREFIXED_NAME = new RegExp(
  String.raw`(?<![\w./-])(?<kind>${PREFIXED_KINDS.join("|")})s?(?:\.apps|\.batch)?/(?<name>${NAME})${END}(?![/:@])`,
  "gi",
);
/** `web`, `web.vendor` or `*.web`, among the names that a certificate is to have. */
const SHORT_DNS_NAME = /^(?:\*\.)?(?<name>[a-z\d-]+)(?:\.(?<scope>[a-z\d-]+))?$/g;

function holdsNoReference(key: string): boolean {
  return UNREAD_KEY.test(key) || isBookkeeping(key);
}

/** The strings below a path that may name something. */
export function textsBelow(resource: Resource, base: Path): Text[] {
  // What `compile` wrote into a HelmRelease speaks of the chart's output, and only `compile` changes it.
  const isCompiled = (path: Path) =>
    path[1] === "postRenderers" && isCompiledPostRenderer(resource.get(path.slice(0, 3)));
  return stringsIn(resource.get(base), base, holdsNoReference)
    .filter(([path]) => !isCompiled(path))
    .map(([path, text]) => ({ resource, path, text }));
}

/** Those under the top-level keys that pass `mayHold`. */
export function textsIn(resource: Resource, mayHold: (key: string) => boolean): Text[] {
  const keys = resource.keys().filter((key) => key !== "apiVersion" && !holdsNoReference(key) && mayHold(key));
  return keys.flatMap((key) => textsBelow(resource, [key]));
}

/** What a string is called: its key, its variable's name, the flag before it, or the key that its expression tests. */
export function titleOf({ resource, path }: Text): string {
  const [parent, last] = [path.slice(0, -1), path.at(-1)];
  if (last === "value") return asText(asMap(resource.get(parent)).name) ?? last;
  if (typeof last !== "number") return last ?? "";
  const previous = asText(resource.get([...parent, last - 1]));
  if (previous && /^--?[\w.-]+$/.test(previous)) return previous;
  const tested = parent.at(-1) === "values" ? asText(resource.get([...parent.slice(0, -1), "key"])) : undefined;
  return tested ?? String(parent.at(-1));
}

/** Each name comes in its surest form only: an address, else a host, else a word with a kind, else any word. */
export function namesInText(place: Text): NameInText[] {
  const { resource, path, text } = place;
  const certain = [...addressesIn(text), ...namesBy(IDENTITY, ["ServiceAccount"], place)];
  const permitted = permittedKinds(place);
  if (permitted) return [...certain, ...permitted.map((kind) => permissionFor(kind, text))];
  const takesWords =
    (isConfigMap(resource) && path[0] === "data") ||
    /^(?:args|command|resourceNames)$/.test(String(path.at(-2))) ||
    (path.at(-3) === "env" && path.at(-1) === "value");
  const forms = [certain];
  if (takesWords || text.includes("://")) forms.push(hostsIn(place, takesWords));
  if (takesWords) {
    const titled = { ...place, text: `${titleOf(place)}=${text}` };
    const typed = TYPED_WORDS.flatMap(({ kind, pattern }) => namesBy(pattern, [kind], titled));
    forms.push(namesBy(PREFIXED_NAME, PREFIXED_KINDS, place), typed, namesBy(NAME_LIKE_WORD, MENTIONED_KINDS, place));
  }
  if (path.at(-2) === "dnsNames") forms.push(namesBy(SHORT_DNS_NAME, ["Service"], place));
  const seen = new Set<string>();
  const keysOf = ({ name, kinds, port }: NameInText) => kinds.map((kind) => `${kind}/${name}:${port ?? ""}`);
  return forms.flatMap((names) => {
    const fresh = names.filter((found) => !keysOf(found).some((key) => seen.has(key)));
    for (const found of fresh) for (const key of [...keysOf(found), ...keysOf({ ...found, port: "" })]) seen.add(key);
    return distinctBy(fresh, (found) => found);
  });
}

export function addressesIn(text: string): NameInText[] {
  return Array.from(text.matchAll(SERVICE_ADDRESS), ({ 0: whole, 1: name = "", 2: namespace, index }) => ({
    name,
    kinds: ["Service"],
    namespace,
    port: portOf(text, index, index + whole.length),
  }));
}

/** Each `name` that a pattern captures, unless its `scope` is another namespace. A captured `kind` narrows the kinds. */
function namesBy(pattern: RegExp, kinds: readonly string[], { resource, text }: Text): NameInText[] {
  return [...text.matchAll(pattern)].flatMap(({ groups: { name = "", namespace, scope, kind } = {} }) => {
    const meant = kind ? kinds.filter((other) => other.toLowerCase() === kind.toLowerCase()) : kinds;
    return isNearby(resource, scope) ? { name, kinds: meant, namespace } : [];
  });
}

/** The port after a host, or else the one that its scheme implies. */
function portOf(text: string, start: number, end: number): string | undefined {
  const after = text.slice(end, end + 8);
  const stated = /^:(\d+)(?![\w-]|\.\w)/.exec(after)?.[1];
  if (stated || !/^(?:$|[/\s"',])/.test(after)) return stated;
  if (text.endsWith("https://", start)) return "443";
  return text.endsWith("http://", start) ? "80" : undefined;
}

/** Whether what stands where a namespace may, is absent, a variable, or the resource's own. */
function isNearby({ ref }: Resource, namespace: string | undefined): boolean {
  return namespace === undefined || namespace.startsWith("$") || namespace === ref.namespace;
}

function hostsIn({ resource, text }: Text, takesWords: boolean): NameInText[] {
  return [...text.matchAll(SHORT_HOST)].flatMap((match) => {
    const [whole, scheme = "", pod, name = "", namespace] = match;
    const port = portOf(text, match.index + scheme.length, match.index + whole.length);
    // A small number after a colon is more likely an image's tag.
    const looksLikeHost = Number(port) >= 80 || namespace !== undefined || pod?.startsWith("$");
    const isHost = scheme !== "" || (takesWords && looksLikeHost);
    return isHost && isNearby(resource, namespace) ? { name, kinds: ["Service"], port } : [];
  });
}

/** A role's `resourceNames` are of the kinds in its `resources`, here in lower case. Undefined for any other string. */
export function permittedKinds({ resource, path }: Text): string[] | undefined {
  const listed = path.at(-2) === "resourceNames" ? asList(resource.get([...path.slice(0, -2), "resources"])) : [];
  if (listed.length === 0 || listed.includes("*")) return undefined;
  const singularOf = (plural: string) => plural.replace(/ies$/, "y").replace(/(?<=ss)es$|s$/, "");
  return [...new Set(listed.map((entry) => singularOf(String(entry).replace(/\/.*/, ""))))];
}

function permissionFor(kind: string, name: string): NameInText {
  const needed = NEEDED_KINDS.find((other) => other.toLowerCase() === kind);
  return { name, kinds: [needed ?? kind], isOptional: needed === undefined };
}
