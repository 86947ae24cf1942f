// Images in source code and in settings files, and the fields that stand beside them.
import { describe, expect, test } from "vitest";
import { attempt, cleanly } from "../../support/core.ts";
import { configMap, container, DIGEST, deployment, resource } from "../../support/manifests.ts";
import { parseAll } from "../../support/yaml.ts";

const mirrors = { "*": "m.example" };
const runner = deployment("runner", [
  { name: "flow", image: "acme/flow:2.9.3" },
  { name: "cache", image: "redis:7" },
]);
const file = (text) => configMap("c", { file: text });
const thing = (spec) => resource("example.com/v1", "Thing", "t", { spec });
const pod = (more) => deployment("d", [container("c", { image: "m.example/c:1", ...more })]);
const retag = { overrides: [{ from: "acme/flow", tag: "2.10.0" }] };

describe("a mirror changes only whole references in source code", () => {
  test.each([
    ["CUE", "out: {\n  containers: [{\n    name: in.name\n    image: in.image\n  }]\n}\nin: {\n  image: string\n}\n"],
    ["CUE that parses as YAML", "containers: [{name: in.name, image: in.image}]\nin: {image: string}\n"],
    ["a split in CUE", "image: {registry: in.registry, repository: in.repo, tag: in.tag}\nn: 1\n"],
    ["a split's types", "image: {\n  repository: string\n  tag: string\n}\n"],
    ["CEL", "Object{spec: Object.spec{containers: all.map(c, Object{name: c.name, image: c.image})}}"],
    ["Rego", 'deny[msg] {\n  image := input.containers[_].image\n  image = redis\n  msg := {"image": image}\n}\n'],
    ["Jsonnet", "local img = std.extVar('i');\n{ containers: [{ name: 'a', image: img }] }\n"],
    ["Jsonnet that parses as YAML", "{ local img = x, containers: [{ name: 'a', image: img }] }\n"],
    ["Python", "run(containers=all, image=redis, tag=tag)\nimage = redis\nregistry = args.registry\n"],
    ["a script's unrelated variables", "set -e\nrepo=origin\nimage=logo\ntag=v1\nREPO=acme/tool\nTAG=v1\n"],
    ["JavaScript", 'show(1);\nvar image = "logo";\nimage = total/count;\n'],
    ["a template", "containers:\n{{- range .All }}\n- image: {{ .image }}\n{{- end }}\n"],
  ])("%s", (_, code) => {
    const text = (prefix) => `${code}\n// \nhelper: "${prefix}reg.example/a/b:1.0"\n`;
    expect(cleanly({ registry: { mirrors } }, runner, file(code))[1]).toEqual(file(code));
    expect(cleanly({ registry: { mirrors } }, runner, file(text("")))[1]).toEqual(file(text("m.example/")));
  });

  test.each([
    "containers:\n- image: @busybox\n",
    "containers:\n- image: @my.app\n",
    "spec: {containers: [{name: a, image: @busybox}]}\nkind: Pod\n",
    '{"containers": [{"image": "@busybox"}]}',
    'in: {\n  image: *"@tool:v1.2" | string\n  n: int\n}\n',
  ])("but moves the image in %j", (text) =>
    expect(cleanly({ registry: { mirrors } }, file(text.replace("@", "")))).toEqual([
      file(text.replace("@", "m.example/docker.io/library/")),
    ]),
  );
});

describe("a repository whose tag stands beside it", () => {
  const variables = (entries) => pod({ env: Object.entries(entries).map(([name, value]) => ({ name, value })) });
  const forms = {
    INI: (name, tag) =>
      file(`[a]\ntag = x\n[b]\nworker_container_repository = ${name}\nworker_container_tag = ${tag}\n`),
    "INI with colons": (name, tag) => file(`[b]\nrepository: ${name}\ntag: ${tag}\n`),
    "a TOML table": (name, tag) => file(`[job.image]\nname = "${name}"\ntag = "${tag}"\n`),
    TOML: (name, tag) => file(`[job]\nimage = "${name}" # ours\ntag = "${tag}"\n[web]\ntag = "x"\n`),
    properties: (name, tag) => file(`job.image.repository=${name}\r\njob.image.tag=${tag}\r\n`),
    "an env file": (name, tag) => file(`export JOB_TAG=${tag}\nexport JOB_REPO=${name}\n`),
    "a script": (name, tag) => file(`set -e\nIMAGE="${name}"\nVERSION=${tag}\nrun "$IMAGE:$VERSION"\n`),
    "a command line": (name, tag) => pod({ args: [`exec run --job-repository ${name} --job-tag=${tag}`] }),
    Jsonnet: (name, tag) => file(`local a = 1;\n{\n  version: '${tag}',\n  baseImage: '${name}',\n}\n`),
    "a template": (name, tag) => file(`{{ if .X }}\nimage:\n  repository: ${name}\n  tag: ${tag}\n{{ end }}\n`),
    variables: (name, tag) => variables({ WORKER_REPOSITORY: name, WORKER_TAG: tag }),
    flags: (name, tag) => pod({ args: [`--job-repo=${name}`, "--job-version", tag] }),
    baseImage: (baseImage, version) => thing({ baseImage, version }),
  };
  test.each(Object.entries(forms))("in %s", (_, form) => {
    const after = (registry) => cleanly({ registry }, runner, form("acme/flow", "2.9.3"))[1];
    expect(after(retag)).toEqual(form("acme/flow", "2.10.0"));
    expect(after({ mirrors })).toEqual(form("m.example/docker.io/acme/flow", "2.9.3"));
    expect(after({ ...retag, mirrors })).toEqual(form("m.example/docker.io/acme/flow", "2.10.0"));
    const pinned = { pin: true, digests: { "acme/flow:2.9.3": DIGEST }, unpinned: ["*redis*", "*/c:1"] };
    const { items, codes } = attempt(
      { strict: false, optional: true, registry: pinned },
      runner,
      form("acme/flow", "2.9.3"),
    );
    expect([items[1], codes]).toEqual([form("acme/flow", "2.9.3"), ["warning image-not-pinned"]]);
  });

  test.each([
    ["is empty", thing({ image: "acme/flow", tag: "" })],
    ["is left to a chart", thing({ image: { repository: "acme/flow" } })],
    ["is blank in a file", file("[a]\njob_repository = acme/flow\njob_tag =\n")],
    ["is a variable", variables({ JOB_IMAGE: "acme/flow", JOB_IMAGE_TAG: "$(V)" })],
    ["is a script's variable", file('set -e\nIMAGE=acme/flow\nTAG="$1"\n')],
  ])("stops a new tag where its own %s", (_, input) => {
    expect(attempt({ registry: retag }, runner, input).report).toMatch(/^error .*tag is set elsewhere/);
    expect(JSON.stringify(cleanly({ registry: { mirrors } }, runner, input)[1])).toContain(
      "m.example/docker.io/acme/flow",
    );
  });

  test("takes its tag from an edit, and from no edit of another field", () => {
    const input = thing({ image: { repository: "acme/flow" } });
    const setting = (key) => ({
      registry: { ...retag, mirrors },
      edits: [{ target: { kind: "Thing" }, path: `spec.image.${key}`, set: "2.10.0" }],
    });
    expect(attempt(setting("note"), runner, input).codes).toEqual(["error no-effect"]);
    const { items, report } = attempt(setting("tag"), runner, input);
    expect([items[1].spec.image, report]).toEqual([{ repository: "m.example/docker.io/acme/flow", tag: "2.10.0" }, ""]);
  });

  test("is no image if it is one of Git", () => {
    const input = variables({ GIT_REPO: "acme/flow", GIT_TAG: "v1" });
    expect(cleanly({ registry: { mirrors } }, runner, input)[1]).toEqual(input);
  });

  test.each(["m.example", "localhost:5000"])("keeps its name under a shared registry, which moves to %s", (mirror) => {
    const values = (registry) => ({
      images: { job: { repository: "acme", name: "flow", tag: "1" } },
      defaults: { registry },
    });
    const chart = (imageRegistry) => ({ global: { imageRegistry }, image: { repository: "acme/flow", tag: "1" } });
    const input = (registry) => [file(JSON.stringify(values(registry))), thing(chart(registry))];
    const registry = { mirrors: { "*": mirror }, allow: [mirror] };
    expect(cleanly({ registry }, runner, input("docker.io")).slice(1)).toEqual(input(`${mirror}/docker.io`));
  });
});

describe("a version beside a new tag", () => {
  test.each([
    ["a field", thing({ image: "acme/flow:v2.9.3", version: "2.9.3" })],
    ["a shorter one", thing({ image: "acme/flow:2.9.3-slim", version: "v2.9" })],
    ["a settings file", file("[a]\njob_image = acme/flow:2.9.3\njob_version = 2.9.3\n")],
    ["flags", pod({ args: ["--job-image=acme/flow:2.9.3", "--job-version=2.9.3"] })],
  ])("stops the run in %s", (_, input) =>
    expect(attempt({ registry: retag }, input).report).toMatch(/^error .*keeps the old version v?2\.9/),
  );

  test.each(["2", "1.0"])("is fine if it is %s", (version) =>
    expect(cleanly({ registry: retag }, thing({ image: "acme/flow:2.9.3", version }))).toEqual([
      thing({ image: "acme/flow:2.10.0", version }),
    ]),
  );

  test("is settled by an edit", () => {
    const edits = [{ target: { kind: "Thing" }, path: "spec.version", set: "2.10.0" }];
    expect(cleanly({ registry: retag, edits }, thing({ image: "acme/flow:2.9.3", version: "2.9.3" }))).toEqual([
      thing({ image: "acme/flow:2.10.0", version: "2.10.0" }),
    ]);
  });
});

describe("the lines that a stop prints settle it", () => {
  test.each([
    ["a hub", (at) => configMap("c", { hub: `${at}quay.io/mesh` })],
    [
      "a hub in YAML",
      (at) => file(`mesh:\n  a.b:\n  - hub: ${at}quay.io/mesh\n  pilot: {image: pilot}\n  mode: team/x:rw\n`),
    ],
    ["a hub in a settings file", (at) => file(`[a]\nhub = ${at}quay.io/mesh\n`)],
    ["a flag", (at) => pod({ args: ["--container-registry", `${at}quay.io`] })],
    ["a template", (at) => pod({ env: [{ name: "IMAGE_BASE", value: `${at}quay.io/idp/%(type)s:%(version)s` }] })],
    ["a joined name", (at) => file(`local a = 1;\n{ job: '${at}quay.io/a/b:v' + a }\n`)],
    ["a container's image", (at) => pod({ image: `${at}quay.io/a/b-$(ARCH):1` })],
  ])("%s", (_, input) => {
    const [{ message, accept }, ...others] = attempt({ registry: { mirrors } }, runner, input("")).results;
    const [, find, ignore] = /add (\{.*\}) to registry.find.* add (".*") to registry.ignore/.exec(message);
    expect(others).toEqual([]);
    expect(cleanly({ registry: { mirrors, find: parseAll(find) } }, runner, input(""))[1]).toEqual(input("m.example/"));
    expect(cleanly({ registry: { mirrors }, accept: [accept] }, runner, input(""))[1]).toEqual(input(""));
    const ignoring = attempt({ registry: { mirrors, ignore: [JSON.parse(ignore)] } }, runner, input(""));
    expect(ignoring.report).not.toContain("quay.io");
  });
});

test.each([
  ["a prefix that is mapped to itself", { mirrors: { ...mirrors, "quay.io/mesh": "quay.io/mesh" } }],
  ["a prefix that allow covers", { mirrors, allow: ["m.example", "quay.io"] }],
  ["mirrors for some images only", { mirrors: { "docker.io": "m.example" } }],
])("doubtful text is no stop with %s", (_, registry) => {
  const input = configMap("c", { hub: "quay.io/mesh" });
  expect(cleanly({ registry }, runner, input, pod({ image: "quay.io/mesh/a:1" }))[1]).toEqual(input);
});

test("a prefix that is spelt with escapes moves, and the name after it stays", () => {
  const registry = { mirrors, find: [{ path: "data.file" }] };
  const [moved] = cleanly({ registry }, file('image = "reg.example\\/team\\/app" + suffix;\n'));
  expect(moved).toEqual(file('image = "m.example/reg.example/team\\/app" + suffix;\n'));
});
