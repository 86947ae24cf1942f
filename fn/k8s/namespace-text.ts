// Where a namespace's name stands inside text, or in a field that is no namespace field by its type.

import type { Path } from "../core/json.ts";
import { stringsIn } from "../core/json.ts";
import { isHostAnnotation } from "../kio/bookkeeping.ts";
import type { Resource } from "../kio/resource.ts";
import { isSecret } from "./kinds.ts";
import { holdsNoReference } from "./relations/references.ts";

export interface NamespaceMove {
  readonly from: readonly string[];
  readonly to: string;
  /** The names of the Services that move. */
  readonly services: ReadonlySet<string>;
}

/** The label that Kubernetes gives each Namespace, by which selectors name one. */
const NAME_OF_NAMESPACE = "kubernetes.io/metadata.name";
/** Two labels of a host name, which ends there or goes on with `.svc`. `web.vendor.io` is no such address. */
const SERVICE_ADDRESS = /(?<![\w-])([a-z\d-]+)\.([a-z\d-]+)(?![\w-]|\.(?!svc\b)\w)/g;
const ACCOUNT_NAME = /\b(system:serviceaccounts?:)([a-z\d-]+)/g;

/** The strings of a resource that hold one of the names. A Secret's data is never read. */
export function textsNaming(resource: Resource, names: readonly string[]): [Path, string][] {
  const keys = isSecret(resource) ? ["metadata"] : resource.keys();
  return keys
    .filter((key) => !holdsNoReference(key) && names.some((name) => resource.mayMention(key, name)))
    .flatMap((key) => [
      ...stringsIn(resource.get([key]), [key], (inner) => holdsNoReference(inner) || isHostAnnotation(inner)),
    ])
    .filter(([, text]) => names.some((name) => text.includes(name)));
}

/** The string at `path` with each address of a Service, account name or CA source in the new namespace. */
export function movedText(text: string, path: Path, resource: Resource, { from, to, services }: NamespaceMove): string {
  const moved = (name: string) => (from.includes(name) ? to : name);
  const key = path.at(-2) === "values" ? resource.get([...path.slice(0, -2), "key"]) : path.at(-1);
  if (key === NAME_OF_NAMESPACE) return moved(text);
  if (String(key).startsWith("cert-manager.io/inject-ca-from")) return text.replace(/^[^/]+(?=\/)/, moved);
  // A resource's name and labels only look like an address.
  if (path.includes("labels") || path.includes("matchLabels") || (path[0] === "metadata" && path[1] === "name"))
    return text;
  return text
    .replace(SERVICE_ADDRESS, (address, service: string, name: string) =>
      services.has(service) ? `${service}.${moved(name)}` : address,
    )
    .replace(ACCOUNT_NAME, (_, lead: string, name: string) => lead + moved(name));
}

/** Whether a flag, variable or field that is called namespace gives the name, at `path` or inside its text. */
export function isCalledNamespace(text: string, path: Path, resource: Resource, name: string): boolean {
  const [parent, last] = [path.slice(0, -1), path.at(-1)];
  const labels = [
    typeof last === "number" ? resource.get([...parent, last - 1]) : last,
    last === "value" ? resource.get([...parent, "name"]) : typeof last === "number" && parent.at(-1),
  ];
  if (text.split(/[,\s]+/).includes(name) && labels.some((label) => /namespaces?$|^NAMESPACES?_/i.test(String(label))))
    return true;
  const assignment = new RegExp(
    String.raw`(?:namespaces?["']?[ \t]*[:=]|--[\w-]*namespace )[ \t["']*(?:[\w-]+, ?)*${name}(?![\w.-])`,
    "i",
  );
  return assignment.test(text.replace(/^\s*#.*/gm, ""));
}
