// Generated bundles, and configs that fit them.
import fc from "fast-check";
import { parseReference } from "../../fn/k8s/image-reference.ts";
import { autoscaler, budget, configMap, DIGEST, deployment, resource } from "../support/manifests.ts";
import { stream } from "../support/yaml.ts";
import { anyString } from "./arbitraries.ts";

const some = (model) => fc.record(model, { requiredKeys: [] });
export const few = (item) => fc.array(item, { minLength: 1, maxLength: 3 });
export const image = fc
  .tuple(
    fc.constantFrom("", "docker.io/", "example.com/", "example.com:5000/", "other.example/", "mirror.example/"),
    fc.constantFrom("redis", "acme/web", "acme/deep/web", "acme/tool"),
    fc.constantFrom("", ":7", ":1.2.3", `@${DIGEST}`, `:v1@${DIGEST}`),
  )
  .map((parts) => parts.join(""));

export const bundle = fc.array(image, { minLength: 8, maxLength: 8 }).map(([a, b, c, d, e, f, g, h]) =>
  stream(
    deployment("web", [
      {
        name: "app",
        image: a,
        args: [`--helper-image=${b}`, "--gone=1", "--level", "info", "serve"],
        env: [
          { name: "TOOL_IMAGE", value: c },
          { name: "SELF", value: a },
        ],
      },
    ]),
    deployment(
      "worker",
      [
        { name: "app", image: d },
        { name: "side", image: e },
      ],
      { spec: { replicas: 2 } },
    ),
    autoscaler("web", 1, 4),
    budget("web"),
    configMap("config-jobs", { "job.yaml": `containers:\n- name: job\n  image: ${f}\n`, IMAGES: `1=${g},2=${b}` }),
    resource("example.com/v1", "Runner", "runner", {
      spec: { image: { repository: parseReference(h).name, tag: "1.0" } },
    }),
  ),
);

export const registry = some({
  mirrors: some({
    "*": fc.constantFrom("mirror.example", "mirror.example/all", "example.com/cache"),
    "example.com/acme": fc.constantFrom("corp.example/acme", "corp.example:5000"),
    "docker.io": fc.constant("hub.example/proxy"),
  }),
  default: fc.constantFrom(
    "corp.example/${NAME}:v1",
    "corp.example/x-${NAME}-y",
    "corp.example/${NAME}/${NAME}:1",
    "one.example/image:1",
  ),
  nameFrom: fc.constantFrom("container", "image"),
  scope: fc.constantFrom("all", "containers"),
  override: some({ app: image, "worker/side": image, web: image, TOOL_IMAGE: image }),
  overrides: fc.oneof(
    few(fc.record({ from: image, image, container: fc.constant("app") }, { requiredKeys: ["from", "image"] })),
    fc
      .tuple(
        fc.constantFrom("example.com/*", "redis", "acme/web:7"),
        fc.constantFrom({ tag: "9" }, { repository: "own.example/a" }, { tag: "9", repository: "own.example/a" }),
      )
      .map(([from, part]) => [{ from, ...part }]),
  ),
  maxDepth: fc.constantFrom(2, 3),
  imagePullSecrets: fc.constant([{ name: "pull" }]),
});

const pod = some({
  nodeSelector: some({ pool: fc.constantFrom("a", null) }),
  tolerations: few(fc.constantFrom("a", "b").map((key) => ({ key, operator: "Exists" }))),
  containers: few(
    fc.record(
      {
        name: fc.constantFrom("*", "app"),
        args: fc.constantFrom(["--source", "a"], ["--source=b", "--job-image=example.com/a/job:1"]),
        env: image.map((value) => [{ name: "POD_IMAGE", value }]),
        resources: fc.constant({ requests: { memory: "2Gi" } }),
      },
      { requiredKeys: ["name"] },
    ),
  ),
});
const edit = fc.oneof(
  fc.constantFrom(
    { target: { kind: "Deployment", name: "web" }, path: "metadata.name", set: "shop" },
    {
      target: { kind: "Deployment" },
      path: "spec.template.spec.containers",
      add: [{ name: "late", image: "example.com/a/late:1" }],
    },
    { target: { kind: "Deployment" }, path: "spec.template.spec.containers[app].env", remove: [{ name: "SELF" }] },
    { target: { kind: "ConfigMap", name: "inline" }, path: "metadata.name", set: "mine" },
    { target: { kind: "Deployment" }, path: "pod.containers[*].args[--gates]", add: ["A=true", "B=false"] },
    { target: { kind: "ConfigMap" }, path: "data.hosts", separator: " ", add: ["a", "b=1"] },
    { target: { kind: "HorizontalPodAutoscaler" }, path: "spec.minReplicas", set: 1 },
    {
      target: { kind: "ConfigMap" },
      path: 'data["job.yaml"].containers',
      add: [{ name: "more", image: "example.com/a/more:1" }],
    },
    { target: { kind: "ConfigMap" }, path: 'data["job.yaml"]', replace: { from: "name: job", to: "name: job-2" } },
  ),
  anyString.map((value) => ({ target: { kind: "Runner" }, path: "spec.description", default: value })),
);
export const workload = fc.record(
  {
    name: fc.constantFrom("web", "worker", "w*"),
    replicas: fc.nat(6),
    autoscaling: some({ minReplicas: fc.constant(2), maxReplicas: fc.constant(9) }),
    labels: some({ team: anyString, gone: fc.constant(null) }),
    env: fc
      .tuple(fc.constantFrom("TOOL_IMAGE", "NEW_IMAGE"), image)
      .map(([name, value]) => [{ envVars: [{ name, value }] }]),
    args: few(
      fc.constantFrom(
        ["--level=debug"],
        ["--level", "warn"],
        ["--verbose"],
        ["--helper-image", "example.com/a/b:1"],
        ["example.com/a/c:1"],
      ),
    ).map((words) => [{ args: words.flat(), remove: words.length > 2 ? ["--gone"] : undefined }]),
    configMaps: fc
      .boolean()
      .map((enabled) => [{ name: "extra", mountPath: "/extra", data: { image: "example.com/a/b:1" }, enabled }]),
    resources: fc.constant([{ limits: { memory: "1Gi", cpu: null } }]),
    labelSelector: fc.constantFrom("!legacy", "cost=a"),
    except: fc.constant([{ name: "worker" }]),
    optional: fc.boolean(),
    pod,
    podDefaults: pod,
    sidecars: image.map((value) => [{ name: "log", image: value, args: [`--job-image=${value}`] }]),
    initContainers: image.map((value) => [{ name: "wait", image: value }]),
  },
  { requiredKeys: ["name"] },
);

export const spec = some({
  registry,
  workloads: few(workload),
  "high-availability": fc.record({ replicas: fc.nat(4) }),
  config: fc.record({ jobs: some({ note: anyString, IMAGES: fc.constant(null) }) }),
  env: fc.constant([{ name: "PROXY", value: "http://proxy:3128" }]),
  podDisruptionBudgets: fc.constant([{ name: "web", maxUnavailable: 1 }]),
  optional: fc.boolean(),
  namespace: fc.constant({ name: "apps" }),
  labels: fc.constant({ cost: "a" }),
  annotations: some({ note: anyString }),
  commonMetadata: fc.constant({ except: [{ kind: "ConfigMap" }] }),
  checksums: fc.boolean(),
  additionalManifests: fc
    .tuple(fc.constantFrom("inline", "config-jobs"), image)
    .map(([name, value]) => [{ inline: configMap(name, { image: value, "job.yaml": "containers:\n- name: job\n" }) }]),
  edits: few(edit),
  remove: fc.constant([{ kind: "Deployment", name: "worker" }]),
  patches: fc.constant([
    {
      target: { kind: "Deployment" },
      merge: { spec: { template: { spec: { containers: [{ name: "app", env: [{ name: "P", value: "1" }] }] } } } },
    },
  ]),
});
