// Where images hide, and what only looks like one.
import { describe, expect, test } from "vitest";
import { listImages } from "../../../fn/index.ts";
import { attempt, override } from "../../support/core.ts";
import { configMap, container, DIGEST, deployment, resource } from "../../support/manifests.ts";
import { stream } from "../../support/yaml.ts";

const MIRROR = { registry: { mirrors: { "*": "m.invalid" } } };
const runner = deployment("runner", [
  { name: "a", image: "known.example/team/app:1" },
  { name: "b", image: "redis:7" },
  { name: "c", image: "vendor/tool:1.0" },
]);
const inEnv = (name, value) => deployment("d", [container("c", { env: [{ name, value }] })]);
const inArgs = (...args) => deployment("d", [container("c", { args })]);
const inData = (key, value) => configMap("c", { [key]: value });
const inSpec = (spec) => resource("example.com/v1", "Thing", "t", { spec });

function found(input) {
  const listed = listImages(attempt({}, runner, input)).filter(
    ({ resource: { name }, image }) => name !== "runner" && image !== "example.com/acme/c:1",
  );
  return listed.map(({ image, certain }) => (certain ? image : `?${image}`));
}

describe("hiding places", () => {
  test.each([
    ["a variable named for it", inEnv("SIDECAR_IMAGE", "nginx:1.27"), ["nginx:1.27"]],
    ["a related image", inEnv("RELATED_IMAGE_PROXY_SERVER", "acme/proxy"), ["acme/proxy"]],
    ["a variable with any name", inEnv("X", "reg.example/a/b:v2"), ["reg.example/a/b:v2"]],
    ["a host with a port", inEnv("X", "localhost:5000/b:1"), ["localhost:5000/b:1"]],
    ["an IPv6 host", inEnv("X", "[::1]:5000/b:1"), ["[::1]:5000/b:1"]],
    ["a digest", inEnv("X", `tool@${DIGEST}`), [`tool@${DIGEST}`]],
    ["a repository that a container runs", inEnv("X", "known.example/team/app"), ["known.example/team/app"]],
    ["a short name that a container runs", inEnv("X", "redis:7"), ["redis:7"]],
    ["an account that a container pulls from", inEnv("X", "vendor/other:2.0"), ["vendor/other:2.0"]],
    ["lists", inEnv("IMAGES", "a/b:1,c/d:2;e:3.1|f/g:x h/i:4"), ["a/b:1", "c/d:2", "e:3.1", "f/g:x", "h/i:4"]],
    ["a map of versions", inEnv("DB_IMAGES", "15=postgres:15\n16=postgres:16.1\n"), ["postgres:15", "postgres:16.1"]],
    [
      "flags",
      inArgs("--agent-image=agent:2", "-init-image", "acme/init", "--reloader=reg.example/a/r:v0.1"),
      ["agent:2", "acme/init", "reg.example/a/r:v0.1"],
    ],
    [
      "a script",
      inArgs(
        'docker pull alpine:3.20 && skopeo copy docker://reg.example/a/b dir:/x\nIMG="${IMG:-reg.example/c/d:1.2}"\n',
      ),
      ["alpine:3.20", "reg.example/a/b", "reg.example/c/d:1.2"],
    ],
    ["JSON in a string", inData("a", '{"defaultImage":"acme/x:v1","n":{"image":"y:2"}}'), ["acme/x:v1", "y:2"]],
    [
      "escaped JSON in JSON",
      inData("a", JSON.stringify({ pod: JSON.stringify({ image: "acme/x:v1" }) })),
      ["acme/x:v1"],
    ],
    [
      "YAML in a string",
      inData("a", "images:\n  db: acme/db:dev\ncontainers:\n- image: busybox\n"),
      ["acme/db:dev", "busybox"],
    ],
    [
      "a template",
      inData(
        "a",
        'containers:\n{{- if .X }}\n- image: busybox:1\n{{- end }}\n- image: {{ .Y | default "reg.example/a/b:1.0" }}\n',
      ),
      ["busybox:1", "reg.example/a/b:1.0"],
    ],
    ["properties", inData("a.properties", "job.image=acme/job:3\njob.port=8080\n"), ["acme/job:3"]],
    ["a ConfigMap of images", configMap("tool-images", { lint: "acme/lint:2" }), ["acme/lint:2"]],
    [
      "an annotation",
      resource("v1", "Service", "s", { metadata: { annotations: { "example.com/sidecar-image": "envoy:v1.30" } } }),
      ["envoy:v1.30"],
    ],
    ["steps", inSpec({ steps: [{ name: "s", image: "alpine" }] }), ["alpine"]],
    ["a choice of images", inSpec({ imageGroup: { options: ["acme/a:v1", "acme/b"] } }), ["acme/a:v1"]],
    [
      "a default registry",
      inSpec({ image: { registry: null, defaultRegistry: "reg.example", repository: "a/b", tag: "v1" } }),
      ["reg.example/a/b:v1"],
    ],
    ["a parameter", inSpec({ params: [{ name: "builderImage", default: "golang:1.22" }] }), ["golang:1.22"]],
    [
      "an image volume",
      deployment("d", [container("c")], { pod: { volumes: [{ name: "v", image: { reference: "acme/data:1" } }] } }),
      ["acme/data:1"],
    ],
    ["repository and tag", inSpec({ image: { repository: "redis", tag: 7.2 } }), ["redis:7.2"]],
    [
      "registry, repository and digest",
      inSpec({ x: { registry: "reg.example", repository: "a/b", digest: DIGEST } }),
      [`reg.example/a/b@${DIGEST}`],
    ],
    [
      "repository, image and version",
      inData("a", `[{"repository": "reg.example/a", "image": "b", "version": "${DIGEST}"}]`),
      [`reg.example/a/b@${DIGEST}`],
    ],
    [
      "dotted keys",
      configMap("c", { "scan.repository": "reg.example/a/s", "scan.tag": "2.1" }),
      ["reg.example/a/s:2.1"],
    ],
    [
      "variables that spell one together",
      deployment("d", [
        container("c", {
          env: [
            { name: "AGENT_IMAGE_REPOSITORY", value: "reg.example/a/agent" },
            { name: "AGENT_IMAGE_TAG", value: "v3" },
          ],
        }),
      ]),
      ["reg.example/a/agent:v3"],
    ],
    [
      "a registry, an account and a name",
      inSpec({ images: { log: { registry: "reg.example", repository: "a", name: "log", tag: "v2" } } }),
      ["reg.example/a/log:v2"],
    ],
    ["a repository whose tag is a variable", inArgs("--image=reg.example/a/b:$(TAG)"), ["reg.example/a/b"]],
    ["escaped slashes in JSON", inData("a", '{"image":"reg.example\\/a\\/b:1.0"}'), ["reg.example/a/b:1.0"]],
    ["TOML", inData("a", '[jobs]\n  image = "debian:12"\n'), ["debian:12"]],
    ["a bare related image", inEnv("RELATED_IMAGE_DB", "mariadb"), ["mariadb"]],
    [
      "an image volume",
      deployment("d", [container("c")], { pod: { volumes: [{ name: "v", image: { reference: "models" } }] } }),
      ["models"],
    ],
  ])("%s", (_, input, images) => {
    expect(found(input)).toEqual(images);
    const moved = listImages(override(MIRROR, runner, input));
    expect(moved.filter(({ image }) => !image.startsWith("m.invalid/"))).toEqual([]);
  });
});

describe("look-alikes stay as they are", () => {
  const values = [
    ...[
      "redis:6379",
      "db.example.com:5432",
      "db.example.com:5432/orders",
      "kube-system/dns:53",
      "team/secret",
      "10.0.0.0/8",
      "12:30",
      "system:auth-delegator",
    ],
    ...[
      "apps.example.com/v1",
      "example.com/team",
      "example.com/gpu:NoSchedule",
      "image/png",
      "https://reg.example/a/b:1.0",
      "/var/lib/a.b/c:1",
      "user@host.example/a:1",
    ],
    ...[
      "git@example.com:a/b.git",
      "example.com/a/main.go:12",
      "example.com/mod@v1.2.3",
      "urn:a:b",
      "$(REGISTRY)/a/b:1.0",
      "${HUB}/a:1.0",
      "{{ .Hub }}/a/b:1.0",
      "job:requests:rate5m",
      `v1.2@${DIGEST}`,
    ],
  ];
  test.each([
    ...values.map((value) => [value, inEnv("SETTING", value)]),
    ["a pull secret", inArgs("--image-pull-secret=team/secret", "--image-server=images:8080", "--use-image=true")],
    ["a pattern", inSpec({ imageReferences: ["reg.example/a/b:*", "reg.example/a/*"] })],
    ["an annotation's prefix", inData("a", 'package p\ncontainer_key_prefix := "container.example.io/"\n')],
    ["a registry to push to", inEnv("PUSH_REGISTRY", "registry.example.com")],
    ["a picture", inSpec({ image: "assets/logo.png", logo: { image: "cdn.example.com/logo.svg" } })],
    ["source code", inSpec({ repository: "github.com/acme/app", tag: "v1.0" })],
    ["a chart", inSpec({ repository: "charts.example.com/stable", version: "1.2.3" })],
    [
      "a virtual machine's image",
      inSpec({ sourceImage: "os-cloud/os-12", bootDisk: [{ params: { image: "os-cloud/os-12" } }] }),
    ],
    ["a volume in a script", inArgs("docker run -v data/x:ro $IMAGE")],
    ["the key of a rewrite rule", inSpec({ images: [{ name: "reg.example/a/b", newTag: "v2" }] })],
    ["prose", inSpec({ description: "Runs reg.example/a/b:1.0" })],
    ["a comment in a string", inData("a", "# image: reg.example/a/b:1.0\nk: v # was reg.example/a/b:0.9\n")],
    ["an _example key", inData("_example", "image: reg.example/a/b:1.0")],
    ["a Secret", resource("v1", "Secret", "s", { stringData: { image: "reg.example/a/b:1.0" } })],
    [
      "a CRD's schema",
      resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "c", {
        spec: { image: { default: "reg.example/a/b:1.0" } },
      }),
    ],
  ])("%s", (_, input) => expect(found(input)).toEqual([]));
});

describe("doubtful text is listed, stops the run, and is not rewritten", () => {
  test.each([
    ["a bare word", inSpec({ image: "ubuntu-22.04" }), "ubuntu-22.04"],
    ["a short name that nothing names", inEnv("MODEL", "acme/model:1.5"), "acme/model:1.5"],
    ["a prefix", inEnv("IMAGE_REGISTRY", "reg.example/acme"), "reg.example/acme"],
    ["a tag that is no version", inEnv("X", "example.org/role:admin"), "example.org/role:admin"],
    ["a registry on its own", inSpec({ image: { registry: "reg.example" } }), "reg.example"],
    ["a hub", inSpec({ hub: "reg.example/mesh", tag: "1.0" }), "reg.example/mesh"],
    ["an artifact", inSpec({ url: "oci://reg.example/a/b:1.0" }), "reg.example/a/b:1.0"],
    ["a bare word in a template", inData("a", "containers:\n{{- if .X }}\n- image: busybox\n{{- end }}\n"), "busybox"],
    ["a bare word in a program", inData("a", 'containers: [{\n  name: x.name\n  image: "busybox"\n}]\n'), "busybox"],
    ["a bare word in a script", inData("a", 'set -e\nIMAGE=nginx\nrun "$IMAGE"\n'), "nginx"],
    ["a host before a variable", inArgs("--image=reg.example/$(NAME)"), "reg.example"],
    ["source code", inEnv("X", "git.example.org/a/b:v1.2.3"), "git.example.org/a/b:v1.2.3"],
    ["a built reference", inArgs("--image=reg.example/a/b-$(ARCH)"), "reg.example/a/b"],
    ["a container's placeholder", deployment("d", [{ name: "c", image: "auto" }]), "auto"],
  ])("%s", (_, input, text) => {
    expect(found(input)).toEqual([`?${text}`]);
    const registry = { ...MIRROR.registry, allow: ["m.invalid"] };
    expect(attempt({ registry }, runner, input).codes).toEqual(["error image-not-allowed"]);
    expect(attempt(MIRROR, runner, input).codes).toEqual(text === "auto" ? [] : ["error image-left-behind"]);
    expect(override({ registry, strict: false }, runner, input).text).not.toMatch(new RegExp(`m\\.invalid\\S*${text}`));
  });
});

test("find makes a field an image, and ignore makes it none", () => {
  const registry = {
    ...MIRROR.registry,
    find: [{ kind: "Thing", path: "spec.jobs[*].runner" }],
    ignore: ["reg.example/not*"],
  };
  const { find, report } = override(
    { registry },
    inSpec({ jobs: [{ runner: "alpine", other: "alpine" }], image: "reg.example/not-an-image:1" }),
  );
  expect([find("Thing").spec, report]).toEqual([
    { jobs: [{ runner: "m.invalid/docker.io/library/alpine", other: "alpine" }], image: "reg.example/not-an-image:1" },
    "",
  ]);
  expect(
    attempt({ registry: { find: [{ kind: "Thng", path: "spec.x" }], ignore: ["nothing"] } }, inSpec({})).report,
  ).toMatch(/ignore\[0\].*\n.*did you mean "Thing"/);
});

test("find settles an artifact, and reports a field that holds no reference", () => {
  const registry = { ...MIRROR.registry, find: [{ path: "spec.url" }] };
  expect(override({ registry }, inSpec({ url: "oci://reg.example/a:1" })).items[0].spec.url).toBe(
    "oci://m.invalid/reg.example/a:1",
  );
  expect(attempt({ registry }, runner, inSpec({ url: "https://example.com/" })).codes).toEqual(["error unmatched"]);
});

test("only the reference's own characters change", () => {
  const text = stream(configMap("c", {})).replace(
    "data: {}",
    'data:\n  a: "{\\"image\\": \\"acme/a:1\\",\\n\\\n    \\"b\\": 1}"\n  b: >\n    run   --image acme/b:2\n    now',
  );
  expect(override(MIRROR, text).text).toBe(text.replaceAll("acme/", "m.invalid/docker.io/acme/"));
});

test.each([
  ["a base", inData("a", "base: known.example/team\nparts:\n  api:\n    image: team-api\n    tag: v1\n")],
  ["a container that runs the longer name", inSpec({ worker: { image: "app", env: [] } })],
])("a short name is not completed to Docker Hub beside %s", (_, input) => {
  const { text, codes } = override(
    { registry: { ...MIRROR.registry, allow: ["m.invalid"] }, strict: false },
    runner,
    input,
  );
  expect(text).not.toMatch(/docker.io\/(?:a\/b|library\/(?:team-api|app))/);
  expect(codes).toContain("warning image-not-allowed");
});

describe("find reads a value inside a text as it reads a field", () => {
  test.each([
    ["container-registry", "images.example.com", "m.invalid/images.example.com"],
    ["source", "images.example.com:5000", "m.invalid/images.example.com-5000"],
    ["source", "images.example.com/team/", "m.invalid/images.example.com/team/"],
    ["source", "localhost:5000", "m.invalid/localhost-5000"],
    ["hub", "acme", "m.invalid/docker.io/acme"],
    ["runner", "alpine", "m.invalid/docker.io/library/alpine"],
    ["flag", "--image=images.example.com", "--image=m.invalid/images.example.com"],
    ["url", "oci://reg.example/a:1", "oci://m.invalid/reg.example/a:1"],
  ])("%s: %s", (key, before, after) => {
    const find = [{ path: `spec.${key}` }, { path: `data.yaml.${key}` }, { path: `data.json.${key}` }];
    const texts = (value) => ({ yaml: `a: 1\n${key}: ${value}\n`, json: JSON.stringify({ [key]: value }) });
    const input = [inSpec({ [key]: before }), configMap("c", texts(before))];
    const { items, report } = override({ registry: { ...MIRROR.registry, allow: ["m.invalid"], find } }, input);
    expect([items[0].spec[key], items[1].data, report]).toEqual([after, texts(after), ""]);
  });

  test.each(["registry", "repository", "tag"])("the %s of a split reference stands for all of it", (key) => {
    const image = (registry) => ({ registry, repository: "team/a", tag: "v1" });
    const text = (registry) => JSON.stringify({ image: image(registry) });
    const find = [{ path: `spec.image.${key}` }, { path: `data.k.image.${key}` }];
    const input = [inSpec({ image: image("reg.example") }), inData("k", text("reg.example"))];
    const { items } = override({ registry: { ...MIRROR.registry, find } }, input);
    const moved = "m.invalid/reg.example";
    expect([items[0].spec.image, items[1].data.k]).toEqual([image(moved), text(moved)]);
  });
});

const GUARDED = { registry: { ...MIRROR.registry, allow: ["m.invalid"] } };

describe("allow stops on a tag with no repository", () => {
  test.each([
    ["in an image's map", inSpec({ image: { tag: "v1.2", pullPolicy: "Always" } }), "spec.image.tag"],
    ["as a number", inSpec({ sidecarImage: { repository: "", tag: 2 } }), "spec.sidecarImage.tag"],
    ["as a version", inSpec({ image: { version: "1.2" } }), "spec.image.version"],
    ["with its digest", inSpec({ image: { tag: "latest", digest: DIGEST } }), "spec.image.tag"],
    ["in one key", inSpec({ imageTag: "v1.2" }), "spec.imageTag"],
    ["beside another image", inSpec({ dbImage: "reg.example/db:1", webImageTag: "v1" }), "spec.webImageTag"],
    [
      "beside another part's registry",
      inSpec({ db: { image: { registry: "m.invalid" } }, web: { image: { tag: "v1" } } }),
      "spec.web.image.tag",
    ],
    ["in a variable", inEnv("AGENT_IMAGE_TAG", "v1.2"), "env[AGENT_IMAGE_TAG].value"],
    ["in a flag", inArgs("--agent-image-tag=v1.2"), "args[0]"],
    ["inside a text", inData("values", "agent:\n  image:\n    tag: v1.2\n"), "data.values"],
  ])("%s", (_, input, field) => {
    const { codes, results } = attempt(GUARDED, runner, input);
    expect(codes).toEqual(["error image-not-allowed"]);
    expect(results[0].message).toContain("tag with no repository");
    expect(results[0].field.slice(-field.length)).toBe(field);
    expect(found(input).filter((image) => /^\??(?:v?\d|latest)/.test(image))).toEqual([]);
  });

  test.each([
    ["a repository", inSpec({ image: { repository: "reg.example/a", tag: "v1" } })],
    ["a whole image", inSpec({ image: "reg.example/a:1", imageTag: "1" })],
    ["an allowed registry", inSpec({ image: { registry: "m.invalid", tag: "v1" } })],
    ["a shared tag", inSpec({ image: { api: { repository: "m.invalid/a", tag: "v2" }, tag: "v1" } })],
    ["a global registry", inSpec({ global: { imageRegistry: "m.invalid" }, web: { image: { tag: "v1" } } })],
    ["a variable's use", inSpec({ imageTag: "v1", steps: [{ image: "reg.example/a:$(imageTag)" }] })],
    ["a Git tag", inSpec({ ref: { tag: "v1" } })],
    ["a machine's image", inSpec({ image: { publisher: "acme", sku: "lts", version: "1.2" }, osImageVersion: "3" })],
    ["an empty tag or a switch", inSpec({ image: { tag: "" }, useImageTag: true })],
    ["an annotation", configMap("c", {}, { annotations: { "example.com/image-tag": "v1" } })],
  ])("but not of %s", (_, input) => expect(override(GUARDED, runner, input).report).toBe(""));

  test("until an edit gives it one", () => {
    const edits = [{ target: { kind: "Thing" }, path: "spec.image.repository", set: "m.invalid/a" }];
    expect(override({ ...GUARDED, edits }, runner, inSpec({ image: { tag: "v1" } })).report).toBe("");
  });
});

describe("allow and what a controller installs", () => {
  test.each([
    ["helm.toolkit.fluxcd.io/v2", "HelmRelease", { chartRef: { kind: "OCIRepository", name: "db" } }, true],
    ["kustomize.toolkit.fluxcd.io/v1", "Kustomization", { path: "./apps" }, true],
    ["argoproj.io/v1alpha1", "Application", { source: { path: "apps" } }, true],
    ["argoproj.io/v1alpha1", "ApplicationSet", { generators: [] }, true],
    ["operators.coreos.com/v1alpha1", "Subscription", { channel: "stable" }, true],
    ["helm.cattle.io/v1", "HelmChart", { chart: "db" }, true],
    ["example.com/v1", "Release", { forProvider: { chart: { name: "db", version: "1" } } }, true],
    ["example.com/v1", "Profile", { helmCharts: [{ chartName: "db" }] }, true],
    ["source.toolkit.fluxcd.io/v1", "HelmChart", { chart: "db", version: "1" }, false],
    ["app.k8s.io/v1beta1", "Application", { descriptor: { version: "1" } }, false],
    ["messaging.knative.dev/v1", "Subscription", { channel: { name: "c" } }, false],
    ["example.com/v1", "Dashboard", { panels: [{ chart: "line", title: "Load" }] }, false],
    ["example.com/v1", "Monitor", { selector: { matchLabels: { chart: "db", release: "db" } } }, false],
  ])("%s %s with %j stops: %s", (apiVersion, kind, spec, stops) => {
    const input = resource(apiVersion, kind, "db", { spec });
    const { report } = attempt(GUARDED, runner, input);
    expect(report).toMatch(stops ? new RegExp(`^error .*this ${kind} installs`) : /^$/);
    expect(override(MIRROR, runner, input).report).toBe("");
    const accept = [{ code: "image-not-allowed", target: { kind } }];
    expect(override({ ...GUARDED, accept, failOnWarnings: true }, runner, input).report).toBe("");
  });
});
