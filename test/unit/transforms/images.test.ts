import { describe, expect, test } from "vitest";
import { attempt, cleanly, override, together } from "../../support/core.ts";
import { configMap, container, DIGEST, deployment, mainOf, podOf, resource } from "../../support/manifests.ts";

const imagesOf = (items) =>
  items.flatMap((item) => [...podOf(item).containers, ...(podOf(item).initContainers ?? [])].map(({ image }) => image));
const running = (image) => deployment("d", [{ name: "c", image }]);
const pair = [
  deployment("a", [{ name: "main", image: "up.example/x/one:1" }]),
  deployment("b", [{ name: "main", image: "up.example/x/two:1" }]),
];

describe("mirrors", () => {
  const mirrors = {
    "up.example/team": "c.example/team",
    "up.example/team/deep/": "c.example/deep",
    "docker.io": "hub.example",
    "*": "m.example/all",
  };
  test.each([
    [`up.example/team/a:1@${DIGEST}`, `c.example/team/a:1@${DIGEST}`],
    ["up.example/team/deep/a", "c.example/deep/a"],
    ["up.example/teammate/a:1", "m.example/all/up.example/teammate/a:1"],
    ["redis:7", "hub.example/library/redis:7"],
    ["index.docker.io/acme/a:1", "hub.example/acme/a:1"],
    ["host.example:5000/a:1", "m.example/all/host.example-5000/a:1"],
    ["c.example/team/a:1", "c.example/team/a:1"],
  ])("%s becomes %s", (before, after) =>
    expect(imagesOf(override({ strict: false, registry: { mirrors } }, running(before)).items)).toEqual([after]),
  );

  test.each([
    [{ "a.example": "b.example", "b.example/x": "c.example" }, /invalid-config.*lies under b.example/],
    [{ "up.example": "https://c.example" }, /invalid-config.*no scheme/],
    [{ "up.exmple": "c.example" }, /unmatched.*did you mean "up.example"/],
  ])("%j is refused", (rules, message) =>
    expect(attempt({ registry: { mirrors: rules } }, pair).report).toMatch(message),
  );

  test("an image that is no reference is reported", () => {
    expect(override({ registry: { mirrors: { "*": "m.example" } } }, running("ko://a/b"), pair).codes).toEqual([
      "warning image-invalid",
    ]);
  });
});

describe("precedence", () => {
  const rules = [
    [
      "overrides",
      {
        overrides: [
          { container: "main", image: "r.example/early:1" },
          { workload: "a", image: "r.example/overrides:1" },
        ],
      },
    ],
    ["qualified", { override: { "a/main": "r.example/qualified:1" } }],
    ["workload", { override: { a: "r.example/workload:1" } }],
    ["container", { override: { main: "r.example/container:1" } }],
    ["glob", { override: { "*/m*": "r.example/glob:1" } }],
    ["main", { default: "r.example/${NAME}:1" }],
    ["one", { mirrors: { "up.example/x": "r.example" } }],
  ];
  test.each(rules.map(([winner], index) => [winner, rules.slice(index).map(([, rule]) => rule)]))(
    "%s wins over what follows",
    (winner, active) => {
      const registry = Object.assign({}, ...active, {
        override: Object.assign({}, ...active.map((rule) => rule.override)),
      });
      expect(imagesOf(override({ strict: false, registry }, pair[0]).items)).toEqual([`r.example/${winner}:1`]);
    },
  );
});

describe("override", () => {
  test("tells apart containers that share a name", () => {
    expect(
      imagesOf(cleanly({ registry: { override: { "a/main": "r.example/a:2", b: "r.example/b:2" } } }, pair)),
    ).toEqual(["r.example/a:2", "r.example/b:2"]);
  });

  test("sets a variable, and drops its valueFrom", () => {
    const env = [{ name: "WORKER", valueFrom: { configMapKeyRef: { name: "c", key: "k" } } }];
    const [item] = cleanly(
      { registry: { override: { WORKER: "r.example/w:1" } } },
      deployment("a", [container("a", { env })]),
    );
    expect(mainOf(item).env).toEqual([{ name: "WORKER", value: "r.example/w:1" }]);
  });

  test.each([
    [
      "a workload with several containers",
      { a: "r.example/a:1" },
      [deployment("a", [container("x"), container("y")])],
      /error \[ambiguous\].*a\/x, a\/y/,
    ],
    [
      "different repositories",
      { main: "r.example/a:1" },
      pair,
      /error \[image-collision\].*one \(a\/main\).*two \(b\/main\)/,
    ],
    ["a target that is no reference", { a: "<PLACEHOLDER>" }, pair, /error \[image-invalid\]/],
    ["a typo", { "a/mian": "r.example/a:1" }, pair, /error \[unmatched\].*did you mean "a\/main"/],
  ])("reports %s", (_, rules, input, message) =>
    expect(attempt({ registry: { override: rules } }, input).report).toMatch(message),
  );
});

describe("overrides", () => {
  test("takes every selector together", () => {
    const env = [{ name: "TOOL", value: "up.example/x/tool:1" }];
    const input = ["one", "two"].map((namespace) =>
      deployment("a", [container("c", { env })], { metadata: { namespace } }),
    );
    const overrides = [
      {
        namespace: "two",
        deployment: "a",
        container: "c",
        env: "TOOL",
        from: "up.example/x/tool",
        image: "r.example/t:2",
      },
    ];
    expect(cleanly({ registry: { overrides } }, input).map((item) => mainOf(item).env[0].value)).toEqual([
      "up.example/x/tool:1",
      "r.example/t:2",
    ]);
  });

  test("moves an image one step, however the entries chain", () => {
    const overrides = [
      { from: "up.example/x/one", image: "r.example/b:1" },
      { from: "r.example/b", image: "r.example/c:1" },
    ];
    expect(
      imagesOf(together({ strict: false, registry: { overrides, mirrors: { "*": "m.example" } } }, pair[0]).items),
    ).toEqual(["r.example/b:1"]);
  });

  test("names the selector that missed", () => {
    expect(
      attempt({ registry: { overrides: [{ deployment: "a", container: "mian", image: "x" }] } }, pair).report,
    ).toMatch(/container: mian; did you mean "main"/);
  });
});

describe("default", () => {
  const env = [
    { name: "SELF", value: "up.example/x/app:1" },
    { name: "TOOL_IMAGE", value: "up.example/x/tool:1" },
  ];
  const input = deployment("a", [{ name: "main", image: "up.example/x/app:1", env }], {
    pod: { initContainers: [{ name: "init", image: "busybox" }] },
  });
  const result = (rules) => {
    const { items, report } = override({ registry: { default: "r.example/${NAME}:2", ...rules } }, input);
    return [
      [...imagesOf(items), ...mainOf(items[0]).env.map(({ value }) => value)].map((image) =>
        image.replace(/^r.example\/|:2$/g, ""),
      ),
      report,
    ];
  };

  test("names containers by their name, lets copies follow, and names the rest by their last segment", () => {
    expect(result({})).toEqual([["main", "init", "main", "tool"], ""]);
  });

  test("with nameFrom: image, takes the last segment if there is a slash", () => {
    expect(result({ nameFrom: "image" })).toEqual([["app", "init", "app", "tool"], ""]);
  });

  test("with scope: containers, says what it left behind", () => {
    expect(result({ scope: "containers" })).toEqual([
      ["main", "init", "up.example/x/app:1", "up.example/x/tool:1"],
      expect.stringMatching(/image-left-behind.*SELF.*TOOL_IMAGE.*scope: all/),
    ]);
    expect(result({ scope: "containers", mirrors: { "*": "m.example" } })[1]).toBe("");
  });

  test("stops when two programs get one image", () => {
    expect(attempt({ registry: { default: "r.example/${NAME}:2" } }, pair).codes).toEqual(["error image-collision"]);
  });

  test("spreads over the fields of a split reference", () => {
    const thing = resource("example.com/v1", "Thing", "t", {
      spec: { repository: "up.example/x", image: "tool", version: "1" },
    });
    expect(cleanly({ registry: { default: "r.example/y/a-${NAME}:2" } }, thing)[0].spec).toEqual({
      repository: "r.example/y",
      image: "a-tool",
      version: "2",
    });
  });
});

test("pull secrets are added once, and to ServiceAccounts on request", () => {
  const input = [
    deployment("a", undefined, { pod: { imagePullSecrets: [{ name: "own" }] } }),
    resource("v1", "ServiceAccount", "a"),
  ];
  const imagePullSecrets = [{ name: "own" }, { name: "corp" }];
  expect(cleanly({ registry: { imagePullSecrets } }, input)[1]).toEqual(input[1]);
  const [workload, account] = cleanly({ registry: { imagePullSecrets, patchServiceAccounts: true } }, input);
  expect([podOf(workload).imagePullSecrets, account.imagePullSecrets]).toEqual([imagePullSecrets, imagePullSecrets]);
});

test("allow judges an image that another section brings where it stands", () => {
  const spec = { registry: { allow: ["up.example"] }, config: { c: { image: "up.example.org/a:1" } } };
  expect(attempt(spec, pair, configMap("c", {})).report).toMatch(
    /^error .image-not-allowed.*in ConfigMap c, data.image/,
  );
});

describe("OLM", () => {
  const OPERATOR = "up.example/x/operator:2";
  function bundle(containerImage, names = ["proxy", "manager"]) {
    const containers = names.map((name, index) =>
      index === names.length - 1
        ? { name, image: OPERATOR, env: [{ name: "RELATED_IMAGE_SELF", value: OPERATOR }] }
        : container(name),
    );
    const deployments = [{ name: "op", spec: deployment("op", containers).spec }];
    const spec = { relatedImages: [{ name: "op", image: OPERATOR }], install: { spec: { deployments } } };
    return resource("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "op.v2", {
      metadata: { annotations: { containerImage } },
      spec,
    });
  }
  function places([{ metadata, spec }]) {
    const operator = podOf(spec.install.spec.deployments[0]).containers.at(-1);
    return [metadata.annotations.containerImage, operator.image, operator.env[0].value, spec.relatedImages[0].image];
  }
  const stale = bundle("up.example/x/operator:1");

  test.each([
    [{ override: { manager: "r.example/manager:3" }, scope: "containers" }],
    [{ overrides: [{ deployment: "op", container: "manager", image: "r.example/manager:3" }] }],
    [{ default: "r.example/${NAME}:3" }],
  ])("%j brings a stale annotation and every copy in step", (registry) => {
    expect(places(cleanly({ registry }, stale))).toEqual(Array(4).fill("r.example/manager:3"));
  });

  test("follow mends the annotation, with or without a mirror", () => {
    expect(places(cleanly({ olm: { containerImage: "follow" } }, stale))).toEqual(Array(4).fill(OPERATOR));
    expect(
      places(cleanly({ olm: { containerImage: "follow" }, registry: { mirrors: { "*": "m.example" } } }, stale)),
    ).toEqual(Array(4).fill(`m.example/${OPERATOR}`));
  });

  test("a related image follows its variable", () => {
    expect(
      places(cleanly({ registry: { override: { RELATED_IMAGE_SELF: "r.example/self:1" } } }, bundle(OPERATOR))),
    ).toEqual([OPERATOR, OPERATOR, "r.example/self:1", "r.example/self:1"]);
  });

  test("a mismatch that upstream has, or that the config asks for, is not reported", () => {
    cleanly({ registry: { mirrors: { "*": "m.example" } } }, stale);
    expect(places(cleanly({ olm: { containerImage: "r.example/other:1" } }, stale))[0]).toBe("r.example/other:1");
  });

  test("a mismatch that an entry causes stops the run, and follow settles it", () => {
    const workloads = [{ name: "op", pod: { containers: [{ name: "manager", image: "r.example/new:3" }] } }];
    expect(attempt({ workloads }, bundle(OPERATOR)).codes).toEqual(["error olm-mismatch"]);
    const items = cleanly({ workloads, olm: { containerImage: "follow" } }, bundle(OPERATOR));
    expect(places(items).slice(0, 2)).toEqual(["r.example/new:3", "r.example/new:3"]);
  });

  test("follow needs a bundle whose operator can be told", () => {
    expect(attempt({ olm: { containerImage: "follow" } }, bundle("x.example/y:1", ["a", "b"])).codes[0]).toBe(
      "error ambiguous",
    );
    expect(attempt({ olm: { containerImage: "follow" } }, pair).codes).toEqual(["error unmatched"]);
  });

  test("a bundle's deployment is a workload of its own name", () => {
    const [{ spec }] = cleanly({ workloads: [{ name: "op", replicas: 2, labels: { a: "b" } }] }, stale);
    expect(spec.install.spec.deployments[0]).toMatchObject({
      label: { a: "b" },
      spec: { replicas: 2, template: { metadata: { labels: { a: "b" } } } },
    });
  });
});

describe("a new tag and an old digest", () => {
  const BARE = DIGEST.slice("sha256:".length);
  const retag = { registry: { overrides: [{ from: "up.example/a", tag: "2.0" }] } };
  const thing = (spec) => resource("example.com/v1", "Thing", "t", { spec });
  const split = (more) => thing({ image: { repository: "up.example/a", tag: "1.0", ...more } });

  test.each([
    ["sha", BARE],
    ["sha", DIGEST],
    ["sha256", BARE],
    ["imageSHA", BARE],
    ["digest", BARE],
    ["hash", DIGEST],
  ])("%s: %s is cleared", (key, value) =>
    expect(cleanly(retag, split({ [key]: value }))[0]).toEqual(split({ tag: "2.0", [key]: "" })),
  );

  test("so is one in dotted keys, and inside a text", () => {
    const data = (tag, sha) => ({
      "db.repository": "up.example/a",
      "db.tag": tag,
      "db.sha": sha,
      values: `image:\n  repository: up.example/a\n  tag: "${tag}"\n  sha: "${sha}"\n`,
    });
    expect(cleanly(retag, configMap("c", data("1.0", BARE)))[0].data).toEqual(data("2.0", ""));
  });

  test("a mirror keeps it, and a commit's hash is none", () => {
    expect(cleanly({ registry: { mirrors: { "up.example": "m.example" } } }, split({ sha: BARE }))[0]).toEqual(
      split({ repository: "m.example/a", sha: BARE }),
    );
    expect(cleanly(retag, split({ sha: BARE.slice(0, 40) }))[0].spec.image.sha).toBe(BARE.slice(0, 40));
  });

  const setTag = { target: { kind: "Thing" }, path: "spec.image.tag", set: "2.0" };
  test.each([
    ["under another key", retag, split({ digestOfDebugBuild: DIGEST }), "spec.image.digestOfDebugBuild"],
    ["beside a whole reference", retag, thing({ image: "up.example/a:1.0", sha: BARE }), "spec.sha"],
    ["where an edit sets the tag", { edits: [setTag] }, split({ sha: BARE }), "spec.image.sha"],
  ])("one that stays %s stops the run, until an edit clears it", (_, spec, input, path) => {
    expect(attempt(spec, input).results[0]).toMatchObject({ severity: "error", code: "no-effect", field: path });
    cleanly({ ...spec, edits: [...(spec.edits ?? []), { target: { kind: "Thing" }, path, set: "" }] }, input);
  });
});
