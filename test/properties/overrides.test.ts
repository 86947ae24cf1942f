import fc from "fast-check";
import { expect, test } from "vitest";
import { printableJson } from "../../fn/core/printable.ts";
import { render } from "../../fn/index.ts";
import { parseReference, suffixOf } from "../../fn/k8s/image-reference.ts";
import { matchesGlob } from "../../fn/k8s/names.ts";
import { autoscaler, budget, config, configMap, DIGEST, deployment, resource } from "../support/manifests.ts";
import { parse, stream } from "../support/yaml.ts";
import { anyString, damaged, holds, manifestText } from "./arbitraries.ts";

const some = (model) => fc.record(model, { requiredKeys: [] });
const few = (item) => fc.array(item, { minLength: 1, maxLength: 3 });
const image = fc
  .tuple(
    fc.constantFrom("", "docker.io/", "example.com/", "example.com:5000/", "other.example/", "mirror.example/"),
    fc.constantFrom("redis", "acme/web", "acme/deep/web", "acme/tool"),
    fc.constantFrom("", ":7", ":1.2.3", `@${DIGEST}`, `:v1@${DIGEST}`),
  )
  .map((parts) => parts.join(""));

const bundle = fc.array(image, { minLength: 8, maxLength: 8 }).map(([a, b, c, d, e, f, g, h]) =>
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

const registry = some({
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
const workload = fc.record(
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

const spec = some({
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

function expectIdempotent(configText, input, isExcused = () => false) {
  const first = render(configText, input);
  if (first.text === "") return expect(first.results[0].severity).toBe("error");
  const second = render(configText, first.text);
  const errors = second.results.filter(({ severity }) => severity === "error");
  expect(errors.filter((error) => !isExcused(error))).toEqual([]);
  if (errors.length === 0) expect(second.text).toBe(first.text);
}

test("an empty spec changes no byte", () => {
  holds(few(manifestText), (texts) => {
    const input = texts.map((text) => `---\n${text}`).join("");
    expect(render(config({}), input).text).toBe(input);
  });
});

test("a second run changes nothing, and does not fail", () => {
  const isImageMiss = ({ code, cause }) => code === "unmatched" && /^(?:mirrors|overrides)$/.test(cause.path[2]);
  holds(bundle, spec, fc.boolean(), (input, fields, strict) => {
    // A stated limit: an added image with no tag counts only while a container runs it, and a rule may replace that.
    const added = fields.additionalManifests?.[0].inline.data.image;
    const replacesImages = ["default", "override", "overrides"].some((rule) => fields.registry?.[rule]);
    fc.pre(!(added && replacesImages && suffixOf(parseReference(added)) === ""));
    // Another: a config that removes the last image that its own rule moved then reports that miss.
    const isExcused = (error) => fields.config?.jobs.IMAGES === null && isImageMiss(error);
    expectIdempotent(config(printableJson({ ...fields, strict })), input, isExcused);
  });
});

test("mirroring twice equals mirroring once, for every rule and template", () => {
  holds(
    bundle,
    registry,
    fc.boolean(),
    (input, rules, strict) => void expectIdempotent(config({ registry: rules, strict }), input),
  );
});

test("a resource that no entry names comes back byte for byte", () => {
  holds(bundle, manifestText, few(workload), (input, bystander, workloads) => {
    const { text } = render(config(JSON.stringify({ workloads, strict: false })), `${input}---\n${bystander}`);
    if (text !== "") expect(text).toContain(bystander);
  });
});

test("the reference parser agrees with the grammar written as one expression", () => {
  const label = "[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?";
  const segment = "[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*";
  const host = `(?:localhost|(?=[^/]*[A-Z])${label}|${label}(?:\\.${label})+|${label}(?=:))(?::[0-9]+)?`;
  const noHost = "(?![^/]*[.:][^/]*/)";
  const grammar = new RegExp(
    `^(?:${host}/|${noHost})${segment}(?:/${segment})*(?::\\w[\\w.-]{0,127})?(?:@sha256:[0-9a-f]{64})?$`,
  );
  holds(damaged(image), (text) => {
    const reference = parseReference(text);
    expect(reference !== undefined).toBe(grammar.test(text));
    if (reference) expect(reference.name + suffixOf(reference)).toBe(text);
  });
});

test("a mirror only ever inserts its own prefix", () => {
  holds(damaged(few(image).map((images) => images.join(" "))), (value) => {
    const { text } = render(
      config({ strict: false, registry: { mirrors: { "*": "m.invalid" } } }),
      JSON.stringify(configMap("c", { images: value })),
    );
    const strip = (written) => written.replace(/m\.invalid\/|docker\.io\/|library\//g, "").replaceAll(":", "-");
    expect(strip(parse(text).data.images)).toBe(strip(value));
  });
});

test("globs agree with a regular expression", () => {
  const text = (...letters) => fc.array(fc.constantFrom(...letters), { maxLength: 6 }).map((parts) => parts.join(""));
  holds(
    text("a", "b", "*"),
    text("a", "b"),
    (glob, name) => matchesGlob(glob, name) === new RegExp(`^${glob.replaceAll("*", ".*")}$`).test(name),
  );
});

test("a setting gives what the same field gives in a config", () => {
  const key = fc.stringMatching(/^[a-z]{1,3}([./][a-z]{1,3}){0,3}$/);
  const input = stream(deployment("my.web"), configMap("config-log", {}));
  holds(
    key,
    anyString.filter((value) => value !== "null"),
    (name, value) => {
      const dataKey = name.replaceAll("/", "-");
      const paths = [`workloads.my.web.annotations.${name}`, `config.log.${dataKey}`];
      const settings = paths.map((path) => ({ path, value, origin: { file: "--set" } }));
      // Go reads a raw U+0085 in quotes as a line break.
      const written = printableJson({
        workloads: [{ name: "my.web", annotations: { [name]: value } }],
        config: { log: { [dataKey]: value } },
      });
      expect(render(config({}), input, { settings }).text).toBe(render(config(written), input).text);
    },
  );
});

test("no path of a setting crashes", () => {
  const step = fc.constantFrom(
    "spec",
    "registry",
    "workloads",
    "web",
    "env",
    "0",
    "7",
    "name",
    "labels",
    "config",
    "patches",
    "merge",
    "__proto__",
    "constructor",
    "",
    "*",
    "replicas",
    "affinity",
    "args",
  );
  holds(fc.array(step, { maxLength: 6 }), anyString, (steps, value) => {
    const { text, results } = render(config({}), stream(deployment("web")), {
      settings: [{ path: steps.join("."), value, origin: { file: "--set" } }],
    });
    expect(text === "").toBe(results.some(({ severity }) => severity === "error"));
  });
});
