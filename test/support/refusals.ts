// Patches whose result the API server refuses. The unit tests expect our error, and the host tests the server's.
import { autoscaler, budget, configMap, container, deployment, resource } from "./manifests.ts";

const main = container("web", {
  ports: [{ name: "http", containerPort: 80 }],
  env: [{ name: "MODE", value: "a" }],
  readinessProbe: { httpGet: { port: 80 } },
  resources: { limits: { cpu: "1" } },
});
const web = deployment("web", [main], {
  pod: { volumes: [{ name: "cache", emptyDir: {} }] },
  spec: { strategy: { rollingUpdate: { maxSurge: 1 } } },
});
const mount = { name: "cache", mountPath: "/c", mountPropagation: "Bidirectional" };
const driver = deployment("web", [container("web", { securityContext: { privileged: true }, volumeMounts: [mount] })], {
  pod: { volumes: [{ name: "cache", emptyDir: {} }] },
});
const service = resource("v1", "Service", "web", { spec: { ports: [{ name: "http", port: 80 }] } });
const fileA = { name: "c", items: [{ key: "a", path: "a" }] };
const pod = (spec) => ({ spec: { template: { spec } } });
const inMain = (fields) => pod({ containers: [{ name: "web", ...fields }] });

/** Each row is the words of our message, the resource, and the patch. */
export const REFUSED = [
  ["has no image", web, pod({ containers: [{ name: "wbe", args: ["-v"] }] })],
  ["no valid container name", web, pod({ containers: [container("side", { name: "Side_1" })] })],
  ["has no container", web, pod({ containers: [{ name: "web", $patch: "delete" }] })],
  ["two containers named web", web, pod({ initContainers: [container("web")] })],
  ["ports has the name http twice", web, inMain({ ports: [{ name: "http", containerPort: 81 }] })],
  ["containerPort cannot be 70000", web, inMain({ ports: [{ containerPort: 70_000 }] })],
  [
    "has value and valueFrom",
    web,
    inMain({ env: [{ name: "MODE", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }] }),
  ],
  ["valueFrom names no source", web, inMain({ env: [{ name: "POD", valueFrom: {} }] })],
  ["readinessProbe has httpGet and tcpSocket", web, inMain({ readinessProbe: { tcpSocket: { port: 80 } } })],
  ["livenessProbe has none of exec", web, inMain({ livenessProbe: { periodSeconds: 5 } })],
  [
    "livenessProbe cannot be set where restartPolicy is not Always",
    web,
    pod({ initContainers: [container("wait", { livenessProbe: { tcpSocket: { port: 1 } } })] }),
  ],
  ["above its limit", web, inMain({ resources: { requests: { cpu: "2" } } })],
  ["which is no resource", web, inMain({ resources: { requests: { memroy: "1Gi" } } })],
  ["which its pod lacks", web, inMain({ volumeMounts: [{ name: "cahce", mountPath: "/c" }] })],
  ["has several sources", web, pod({ volumes: [{ name: "cache", configMap: { name: "c" } }] })],
  ["name is invalid; use lower-case", web, pod({ volumes: [{ name: "ca.crt", emptyDir: {} }] })],
  ["is privileged", web, inMain({ securityContext: { privileged: true, allowPrivilegeEscalation: false } })],
  [
    "value cannot be set where operator is Exists",
    web,
    pod({ tolerations: [{ key: "a", operator: "Exists", value: "b" }] }),
  ],
  [
    "sources has two files at a",
    web,
    pod({ volumes: [{ name: "all", projected: { sources: [{ configMap: fileA }, { secret: fileA }] } }] }),
  ],
  ["no longer fit its selector", web, { spec: { template: { metadata: { labels: { app: "other" } } } } }],
  ["has no valid value", web, { metadata: { labels: { owner: "a@example.com" } } }],
  ["no valid label key", web, { metadata: { labels: { "cost centre": "a" } } }],
  ["no valid annotation key", web, { metadata: { annotations: { "a/b/c": "a" } } }],
  ["still has rollingUpdate", web, { spec: { strategy: { type: "Recreate" } } }],
  ["whenUnsatisfiable is required", web, pod({ topologySpreadConstraints: [{ topologyKey: "zone", maxSkew: 1 }] })],
  ["ports has the name http twice", service, { spec: { ports: [{ name: "http", port: 81 }] } }],
  ["has no name, and there are several", service, { spec: { ports: [{ port: 81 }] } }],
  ["nodePort cannot be 30080 where type is ClusterIP", service, { spec: { ports: [{ port: 80, nodePort: 30_080 }] } }],
  ["ports is required where type is not ExternalName", service, { spec: { ports: null } }],
  ["is no valid key", configMap("c", {}), { data: { "a/b": "c" } }],
  ["both data and binaryData", configMap("c", { a: "b" }), { binaryData: { a: "Yg==" } }],
  ["is not base64", resource("v1", "Secret", "s"), { data: { a: "plain text" } }],
  ["has minAvailable and maxUnavailable", budget("web"), { spec: { maxUnavailable: 1 } }],
  ["is above its maximum", autoscaler("web", 1, 3), { spec: { minReplicas: 4 } }],
  ["at most 15", web, inMain({ ports: [{ name: "prometheus-metrics", containerPort: 81 }] })],
  ["no valid name for a ConfigMap", configMap("c", {}), { metadata: { name: "My_Config" } }],
  ["keep the container privileged", driver, inMain({ securityContext: { privileged: false } })],
  ['did you mean "Always"', web, inMain({ imagePullPolicy: "always" })],
  ["where os.name is windows", web, pod({ os: { name: "windows" }, securityContext: { runAsUser: 1 } })],
  ["minReplicas cannot be 0", autoscaler("web", 1, 3), { spec: { minReplicas: 0 } }],
];

/** Patches that come close to those, and that the server accepts. */
export const ACCEPTED = [
  ["a second named port", service, { spec: { ports: [{ name: "tls", port: 443 }] } }],
  ["a node port with its type", service, { spec: { type: "NodePort", ports: [{ port: 80, nodePort: 30_080 }] } }],
  ["another handler in place of the old", web, inMain({ readinessProbe: { httpGet: null, tcpSocket: { port: 80 } } })],
  ["an extended resource", web, inMain({ resources: { limits: { "example.com/gpu": 1 } } })],
  ["a toleration of everything", web, pod({ tolerations: [{ operator: "Exists" }] })],
  [
    "a probe on a sidecar",
    web,
    pod({ initContainers: [container("log", { restartPolicy: "Always", livenessProbe: { tcpSocket: { port: 1 } } })] }),
  ],
  ["an empty label", web, { metadata: { labels: { "example.com/a_b.c": "" } } }],
];
