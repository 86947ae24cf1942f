// Each patch gives what `kubectl patch --local --type strategic` gives, order included.
import { expect, test } from "vitest";
import { ok } from "../support/command.ts";
import { override } from "../support/core.ts";
import { container, deployment, resource } from "../support/manifests.ts";

const variables = (...names) => names.map((name) => ({ name, value: name }));
const web = deployment(
  "web",
  [
    container("a", {
      args: ["--x"],
      env: variables("A", "B", "C"),
      ports: [{ containerPort: 80, name: "http" }, { containerPort: 81 }],
      volumeMounts: [
        { name: "v", mountPath: "/one" },
        { name: "v", mountPath: "/two" },
      ],
    }),
    container("b"),
  ],
  {
    metadata: { labels: { a: "1", b: "2" }, finalizers: ["x.example/a", "x.example/b"] },
    spec: { strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: 1 } } },
    pod: {
      volumes: [
        { name: "v", emptyDir: {} },
        { name: "w", emptyDir: {} },
      ],
      tolerations: [{ key: "a" }],
      imagePullSecrets: [{ name: "a" }],
      hostAliases: [{ ip: "192.0.2.1", hostnames: ["a"] }],
    },
  },
);
const pod = (spec) => [web, { spec: { template: { spec } } }];
const first = (fields) => pod({ containers: [{ name: "a", ...fields }] });

test.each([
  ["a container's field", ...pod({ containers: [{ name: "b", image: "x:2" }] })],
  ["a new container", ...pod({ containers: [container("c")] })],
  ["containers in a new order", ...pod({ containers: [{ name: "b" }, container("c"), { name: "a" }] })],
  ["a deleted container", ...pod({ containers: [{ name: "a", $patch: "delete" }] })],
  ["a replaced list", ...pod({ containers: [{ $patch: "replace" }, container("c")] })],
  ["a first init container", ...pod({ initContainers: [container("i")] })],
  ["env", ...first({ env: [{ name: "B", value: "new" }, ...variables("D")] })],
  ["env around the old", ...first({ env: variables("D", "C", "E") })],
  [
    "a deleted variable",
    ...first({
      env: [
        { name: "A", $patch: "delete" },
        { name: "Z", $patch: "delete" },
      ],
    }),
  ],
  [
    "value to valueFrom",
    ...first({ env: [{ name: "A", value: null, valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }] }),
  ],
  ["args", ...first({ args: ["--y"] })],
  ["ports", ...first({ ports: [{ containerPort: 81, name: "admin" }, { containerPort: 82 }] })],
  [
    "volume mounts",
    ...first({
      volumeMounts: [
        { mountPath: "/two", readOnly: true },
        { name: "w", mountPath: "/three" },
      ],
    }),
  ],
  [
    "volumes",
    ...pod({
      volumes: [
        { name: "w", emptyDir: { medium: "Memory" } },
        { name: "x", emptyDir: {} },
      ],
    }),
  ],
  [
    "a volume's source",
    ...pod({ volumes: [{ name: "v", $retainKeys: ["name", "secret"], secret: { secretName: "s" } }] }),
  ],
  ["tolerations", ...pod({ tolerations: [{ key: "b" }] })],
  [
    "pull secrets and host aliases",
    ...pod({ imagePullSecrets: [{ name: "b" }], hostAliases: [{ ip: "192.0.2.1", hostnames: ["b"] }] }),
  ],
  ["null", web, { metadata: { labels: { a: null, c: "3" } }, spec: { strategy: null } }],
  ["a replaced map", web, { spec: { strategy: { $patch: "replace", type: "Recreate" } } }],
  [
    "finalizers",
    web,
    { metadata: { finalizers: ["x.example/c"], "$deleteFromPrimitiveList/finalizers": ["x.example/a"] } },
  ],
  [
    "Service ports",
    resource("v1", "Service", "s", { spec: { ports: [{ port: 80 }, { port: 81 }] } }),
    { spec: { ports: [{ port: 81, name: "b" }] } },
  ],
  [
    "a ServiceAccount's lists",
    resource("v1", "ServiceAccount", "s", { secrets: [{ name: "a" }], imagePullSecrets: [{ name: "a" }] }),
    { secrets: [{ name: "b" }], imagePullSecrets: [{ name: "b" }] },
  ],
  [
    "a role's rules",
    resource("rbac.authorization.k8s.io/v1", "Role", "r", { rules: [{ verbs: ["get"] }] }),
    { rules: [{ verbs: ["list"] }] },
  ],
  [
    "webhooks",
    resource("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "w", {
      webhooks: [{ name: "a" }, { name: "b" }],
    }),
    { webhooks: [{ name: "b", timeoutSeconds: 5 }] },
  ],
])("%s", async (_, input, merge) => {
  const theirs = await ok(
    "kubectl",
    ["patch", "--local", "--type=strategic", "-f", "-", "-p", JSON.stringify(merge), "-o", "json"],
    { input: JSON.stringify(input) },
  );
  const spec = {
    patches: [{ target: { kind: input.kind }, merge }],
    accept: [{ code: "replaced" }, { code: "unmatched" }],
  };
  expect(override(spec, input).items).toEqual([JSON.parse(theirs)]);
});
