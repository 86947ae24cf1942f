// Knative's components and optional parts: their names in a config, in the store and on GitHub.
import { getIn, type Json, type Path } from "../../core/json.ts";
import type { Config } from "../../spec/config.ts";

/** `files` are in load order. Releases before 1.20 lack some, and there only the core file is required. */
function component(product: "Eventing" | "Serving", controller: string, files: readonly string[]) {
  const short = product.toLowerCase();
  /** Its stock namespace, its `app.kubernetes.io/name` label, and its folder in the store. */
  const name = `knative-${short}`;
  return {
    kind: `Knative${product}`,
    title: `Knative ${product}`,
    short,
    name,
    repository: `knative/${short}`,
    controller,
    files,
  };
}

export const COMPONENTS = [
  component("Eventing", "eventing-controller", [
    "eventing-crds",
    "eventing-core",
    "eventing-tls-networking",
    "in-memory-channel",
    "mt-channel-broker",
    "eventing-post-install",
  ]),
  component("Serving", "controller", ["serving-crds", "serving-core", "serving-hpa", "serving-post-install-jobs"]),
];

export interface Part {
  /** The map in the spec whose `enabled` loads it. */
  readonly setting: Path;
  /** Its folder in the store; `*` is the minor version. */
  readonly folder: string;
  /** The workload that shows that it is among the given resources. */
  readonly controller: string;
  readonly repository: string;
  /** Before 1.20, only the first is required. */
  readonly files: readonly string[];
}

function source(name: string, controller: string, files = [name], repository = `eventing-${name}`): Part {
  return {
    setting: ["source", name],
    folder: `eventing-source/*/${name}`,
    controller,
    repository: `knative-extensions/${repository}`,
    files,
  };
}

function ingress(name: string, file = `net-${name}`): Part {
  const [controller, repository] = [`net-${name}-controller`, `knative-extensions/net-${name}`];
  return { setting: ["ingress", name], folder: `ingress/*/${name}`, controller, repository, files: [file] };
}

/** Security guard has versions of its own; this one goes with these releases of Serving. */
export const GUARD = { version: "0.6", oldest: "1.20", newest: "1.24" };

/** In load order. */
export const PARTS: readonly Part[] = [
  source("ceph", "ceph-controller"),
  source("github", "github-controller-manager"),
  source("gitlab", "gitlab-controller-manager"),
  source(
    "kafka",
    "kafka-controller",
    ["eventing-kafka-controller", "eventing-kafka-post-install", "eventing-kafka-source"],
    "eventing-kafka-broker",
  ),
  source("rabbitmq", "rabbitmq-controller-manager", ["rabbitmq-source"]),
  source("redis", "redis-controller-manager", ["redis-source"]),
  ingress("istio"),
  ingress("contour"),
  ingress("kourier", "kourier"),
  ingress("gateway-api"),
  {
    setting: ["security", "securityGuard"],
    folder: `security-guard/${GUARD.version}`,
    controller: "guard-service",
    repository: "knative-extensions/security-guard",
    files: ["guard-service", "gate-account", "guardian-crd", "queue-proxy", "service-account"],
  },
];

/** The component that a KnativeEventing or KnativeServing config installs. */
export function componentOf({ kind }: Config) {
  const found = COMPONENTS.find((candidate) => candidate.kind === kind);
  if (!found) throw new TypeError(`${kind} is no kind of Knative's`);
  return found;
}

export function namespaceOf(config: Config): string {
  return config.source.ref.namespace ?? componentOf(config).name;
}

/** With `withDefaults`, a Serving config that has no `ingress` gets Istio. */
export function enabledParts({ kind, spec }: Config, withDefaults: boolean): Part[] {
  const wantsIstio = withDefaults && kind === "KnativeServing" && spec.ingress === undefined;
  return PARTS.filter(
    ({ setting }) => getIn(spec as Json, [...setting, "enabled"]) === true || (wantsIstio && setting[1] === "istio"),
  );
}
