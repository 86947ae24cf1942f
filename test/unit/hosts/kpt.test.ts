import { describe, expect, test } from "vitest";
import { RECORD, renderPackage, settled } from "../../support/kpt.ts";
import {
  autoscaler,
  configMap,
  container,
  DIGEST,
  deployment,
  mainOf,
  podOf,
  resource,
} from "../../support/manifests.ts";

const web = (fields, pod) => deployment("web", [container("web", fields)], { pod, metadata: { namespace: "vendor" } });
const mirror = (target) => ({ registry: { mirrors: { "*": target } } });
const tolerate = (key) => ({ workloads: [{ name: "web", pod: { tolerations: [{ key, operator: "Exists" }] } }] });
const at = (commit) => ({ upstreamLock: { git: { commit } } });
const first = ({ manifests }) => manifests["a.yaml"][0];

/** The files after someone has changed the first resource. */
function edited({ files }, edit) {
  const copy = structuredClone(files);
  edit(copy["a.yaml"][0]);
  return copy;
}

test("the record holds only what changed", () => {
  const { record } = settled({ "a.yaml": [web(), configMap("other", { a: "b" })] }, { app: mirror("m.example") });
  expect(record).toEqual({
    apiVersion: "record.apply-overrides.dev/v1",
    kind: "RenderRecord",
    metadata: { name: "apply-overrides", annotations: { "config.kubernetes.io/local-config": "true" } },
    steps: [
      {
        step: "app.yaml",
        config: "Overrides/app",
        changed: [
          {
            resource: "apps|Deployment|vendor|web",
            file: "a.yaml",
            fields: [
              {
                path: "spec.template.spec.containers[web].image",
                was: "example.com/acme/web:1",
                now: "m.example/example.com/acme/web:1",
              },
            ],
          },
        ],
      },
    ],
  });
});

test("a new mirror replaces the old, and a new toleration the old", () => {
  const old = settled({ "a.yaml": [web()] }, { app: tolerate("old"), policy: mirror("old.example") });
  const now = first(settled(old.files, { app: tolerate("new"), policy: mirror("new.example") }));
  expect([mainOf(now).image, podOf(now).tolerations]).toEqual([
    "new.example/example.com/acme/web:1",
    [{ key: "new", operator: "Exists" }],
  ]);
});

test("an autoscaler that replicas: 0 removed comes back to its place", () => {
  const upstream = { "a.yaml": [autoscaler("web", 1, 3), deployment("web")] };
  const off = settled(upstream, { app: { workloads: [{ name: "web", replicas: 0 }] } });
  expect(off.manifests["a.yaml"]).toHaveLength(1);
  expect(settled(off.files, { app: {} }).files).toEqual(upstream);
});

test("a step that leaves the pipeline takes its changes and its additions along", () => {
  const upstream = { "a.yaml": [web()] };
  const adding = { labels: { a: "b" }, additionalManifests: [{ inline: configMap("mine", { big: "text" }) }] };
  const both = settled(upstream, { app: { annotations: { c: "d" } }, more: adding, policy: { labels: { e: "f" } } });
  expect(JSON.stringify(both.record)).not.toMatch(/mine|big/);
  expect(both.manifests["ConfigMap_mine.yaml"][0].metadata).not.toHaveProperty("annotations.c");
  expect(settled(both.files, { app: {} }).files).toEqual(upstream);
});

test.each([
  ["a name", { workloads: [{ name: "wbe", replicas: 2 }] }],
  ["a mirror", { registry: { mirrors: { "exmaple.com": "m.example" } } }],
])("a miss of %s is an error, with or without a record", (_, spec) => {
  const upstream = { "a.yaml": [web()] };
  for (const files of [upstream, settled(upstream, { app: { labels: { a: "b" } } }).files])
    expect(renderPackage(files, { app: spec }).report).toMatch(/^error \[unmatched\]/);
});

describe("an edit by hand", () => {
  const spec = { ...tolerate("ours"), ...mirror("m.example"), labels: { team: "a" } };
  const rendered = settled({ "a.yaml": [web({ args: ["--image=example.com/acme/job:1"] })] }, { app: spec });

  test("stays beside what the config wrote, and after it", () => {
    const files = edited(rendered, (one) => {
      one.metadata.labels.mine = "yes";
      podOf(one).tolerations.unshift({ key: "mine" });
      mainOf(one).args.unshift("--mine");
    });
    const expected = web({ args: ["--mine", "--image=example.com/acme/job:1"] }, { tolerations: [{ key: "mine" }] });
    expected.metadata.labels = { mine: "yes" };
    expect(first(settled(settled(files, { app: spec }).files, { app: {} }))).toEqual(expected);
  });

  test("of a value that the config wrote takes upstream's place", () => {
    const files = edited(rendered, (one) => Object.assign(mainOf(one), { image: "other.example/web:2" }));
    const again = settled(files, { app: spec });
    expect(mainOf(first(again)).image).toBe("m.example/other.example/web:2");
    expect(mainOf(first(settled(again.files, { app: {} }))).image).toBe("other.example/web:2");
  });

  test.each([
    ["m.example/example.com/acme/web:2", "new.example/example.com/acme/web:2"],
    [`m.example/example.com/acme/web@${DIGEST}`, `new.example/example.com/acme/web@${DIGEST}`],
  ])("of the version alone, to %s, follows a new mirror", (image, expected) => {
    const files = edited(rendered, (one) => Object.assign(mainOf(one), { image }));
    expect(mainOf(first(settled(files, { app: mirror("new.example") }))).image).toBe(expected);
  });

  test("of a tag does not keep the digest that pin gave the old one", () => {
    const registry = { pin: true, digests: { "example.com/acme/web:1": DIGEST } };
    const pinned = settled({ "a.yaml": [web()] }, { app: { registry } });
    const files = edited(pinned, (one) => Object.assign(mainOf(one), { image: `example.com/acme/web:2@${DIGEST}` }));
    expect(renderPackage(files, { app: { registry } }).report).toMatch(/image-not-pinned.*web:2/);
  });

  test("of a list leaves a removed flag its place, and does not part another from its value", () => {
    const args = ["--port", "80", "--debug", "--level", "1"];
    const app = { workloads: [{ name: "web", args: [{ remove: ["--debug"] }] }] };
    const files = edited(settled({ "a.yaml": [web({ args })] }, { app }), (one) => mainOf(one).args.unshift("--mine"));
    expect(mainOf(first(settled(files, { app: {} }))).args).toEqual(["--mine", ...args]);
  });

  test("may rename a resource", () => {
    const files = edited(rendered, (one) => Object.assign(one.metadata, { name: "shop" }));
    expect(mainOf(first(settled(files, { app: {} }))).image).toBe("example.com/acme/web:1");
  });

  test("of another line leaves ours in a text to be taken back", () => {
    const text = (level, size) => `a: 1\nlevel: ${level}\nb: 2\nsize: ${size}\n`;
    const edits = [{ target: { name: "c" }, path: 'data["c.yaml"].level', set: "debug" }];
    const once = settled({ "a.yaml": [configMap("c", { "c.yaml": text("info", 1) })] }, { app: { edits } });
    const files = edited(once, (one) => Object.assign(one.data, { "c.yaml": text("debug", 2) }));
    expect(first(settled(files, { app: {} })).data).toEqual({ "c.yaml": text("info", 2) });
  });
});

test("another function between two steps keeps its work, and the record stays as it is", () => {
  function other(one) {
    one.metadata.labels = { ...one.metadata.labels, other: "yes" };
    return one;
  }
  const pipeline = (word) => ({ app: { labels: { [word]: "a" } }, other, policy: mirror(`${word}.example`) });
  const upstream = { "a.yaml": [web()] };
  expect(settled(settled(upstream, pipeline("one")).files, pipeline("two")).files).toEqual(
    settled(upstream, pipeline("two")).files,
  );
});

describe("a sidecar that others have added fields to", () => {
  const sidecar = (name, tag = 1) => ({
    workloads: [{ name: "web", sidecars: [{ name, image: `example.com/log:${tag}` }] }],
  });
  const upstream = { "a.yaml": [web()] };

  test("goes when the config drops it", () => {
    function other(one) {
      for (const each of podOf(one).containers) each.imagePullPolicy = "Always";
      return one;
    }
    const pipeline = (name) => ({ app: sidecar(name), policy: mirror(`${name}.example`), other });
    expect(settled(settled(upstream, pipeline("one")).files, pipeline("two")).manifests).toEqual(
      settled(upstream, pipeline("two")).manifests,
    );
  });

  test("is upstream's if they came with an update", () => {
    const once = settled(upstream, { app: sidecar("log") }, at("a"));
    const files = edited(once, (one) => Object.assign(podOf(one).containers[1], { args: ["--theirs"] }));
    expect(settled(files, { app: {} }, at("b")).manifests["a.yaml"]).toEqual(files["a.yaml"]);
  });

  test("keeps them while the config has it", () => {
    const pipeline = (tag) => ({ policy: { labels: { a: "b" } }, app: sidecar("log", tag) });
    const mine = { args: ["--mine"], resources: { limits: { memory: "1Gi" } } };
    const files = edited(settled(upstream, pipeline(1)), (one) => Object.assign(podOf(one).containers[1], mine));
    const again = settled(files, pipeline(2));
    expect(podOf(first(again)).containers[1]).toEqual({ name: "log", image: "example.com/log:2", ...mine });
    expect(settled(again.files, { app: {} }).files).toEqual(upstream);
  });
});

describe("a newer kpt", () => {
  const upstream = { "a.yaml": [web()] };

  test.each(["configRef", "others"])("that sends %s gets fresh renders, and its render status stays", (sends) => {
    const kptfile = { sends, status: { renderStatus: { mutationSteps: [{ image: "example.com/fn:1" }] } } };
    const pipeline = (word) => ({ app: tolerate(word), policy: mirror(`${word}.example`) });
    const changed = settled(settled(upstream, pipeline("one")).files, pipeline("two"), kptfile);
    expect(changed.manifests).toEqual(settled(upstream, pipeline("two")).manifests);
    expect(JSON.stringify(changed.record)).not.toContain("Kptfile");
    expect(settled(changed.files, { app: {} }, kptfile).files).toEqual(upstream);
  });

  test("that renders a package first is stopped only by a subpackage with a step of ours", () => {
    const topDown = { metadata: { annotations: { "kpt.dev/bfs-rendering": "true" } } };
    const withStep = (exec) => ({
      ...upstream,
      "sub/Kptfile": [resource("kpt.dev/v1", "Kptfile", "sub", { pipeline: { mutators: [{ exec }] } })],
    });
    expect(renderPackage(withStep("app"), { app: tolerate("a") }, topDown).report).toMatch(/^error.*bfs-rendering/);
    expect(renderPackage(withStep("other"), { app: tolerate("a") }, topDown).report).toBe("");
  });
});

describe("after an update", () => {
  test("a list that upstream has replaced is upstream's", () => {
    const spec = { workloads: [{ name: "web", args: [{ remove: ["--v"], args: ["--level", "4"] }] }] };
    const once = settled({ "a.yaml": [web({ args: ["--v=2", "--level", "1"] })] }, { app: spec }, at("a"));
    const args = ["--v=3", "--level", "1", "--workers", "4"];
    const files = edited(once, (one) => Object.assign(mainOf(one), { args }));
    expect(mainOf(first(settled(files, { app: {} }, at("b")))).args).toEqual(args);
  });

  test("a resource that upstream has moved to another file stops the render until its old copy is gone", () => {
    const pipeline = { app: tolerate("a"), policy: mirror("m.example") };
    const once = settled({ "a.yaml": [web()] }, pipeline, at("aaa"));
    const moved = { "b.yaml": [web({ image: "example.com/acme/web:2" })] };
    const { report } = renderPackage({ ...once.files, ...moved }, pipeline, at("bbb"));
    expect(report.match(/^error \[stale-file\].*in b\.yaml.*old copy.*a\.yaml/gm)).toHaveLength(1);
    const { "a.yaml": _, ...rest } = once.files;
    expect(settled({ ...rest, ...moved }, pipeline, at("bbb")).manifests).toEqual(settled(moved, pipeline).manifests);
  });

  test("a resource that has always stood in two files, or in a subpackage too, is no old copy", () => {
    const pipeline = { app: mirror("m.example") };
    const sub = { "sub/Kptfile": [resource("kpt.dev/v1", "Kptfile", "sub", {})], "sub/a.yaml": [web()] };
    const once = settled({ "a.yaml": [web()], "b.yaml": [web()], ...sub }, pipeline, at("aaa"));
    expect(renderPackage(once.files, pipeline, at("bbb")).report).toBe("");
  });

  test("a removed resource says that it is old when it comes back, and not before", () => {
    const pipeline = { app: { labels: { a: "b" } }, policy: { remove: [{ name: "demo" }] } };
    const once = settled({ "a.yaml": [web(), configMap("demo", {})] }, pipeline, at("aaa"));
    const updated = settled(once.files, pipeline, at("bbb"));
    const back = renderPackage(updated.files, { ...pipeline, policy: {} }, at("bbb"));
    expect(back.report).toMatch(/^warning \[tied-to-release\].*ConfigMap demo.*aaa[^\n]*$/);
    expect(back.manifests["a.yaml"]).toHaveLength(2);
  });
});

describe("a damaged record is an error that quotes no value", () => {
  const secret = resource("v1", "Secret", "s", { stringData: { token: "Zq9-made-up-Value" } });
  const spec = {
    edits: [{ target: { name: "s" }, path: "stringData.token", set: "other" }],
    remove: [{ name: "web" }],
  };
  const { files } = settled({ "a.yaml": [secret, web()] }, { app: spec });

  test.each([
    ["a newer format", (record) => Object.assign(record, { apiVersion: "record.apply-overrides.dev/v2" }), /v2/],
    ["another kind", (record) => Object.assign(record, { apiVersion: "v1", kind: "ConfigMap" }), /damaged/],
    ["no steps", (record) => delete record.steps, /steps is missing/],
    ["no path", ({ steps }) => delete steps[0].changed[0].fields[0].path, /fields\[0\]\.path/],
    [
      "a file elsewhere",
      ({ steps }) => Object.assign(steps[0].removed[0], { file: "../a.yaml" }),
      /removed\[0\]\.file/,
    ],
    [
      "conflict markers",
      ({ steps }) => Object.assign(steps[0].removed[0], { text: "<<<<<<< HEAD\na: b\n" }),
      /not one resource/,
    ],
  ])("%s", (_, damage, message) => {
    const copy = structuredClone(files);
    damage(copy[RECORD][0]);
    const { report } = renderPackage(copy, { app: spec });
    expect(report).toMatch(/^error \[invalid-input\] apply-overrides-record.yaml/);
    expect(report).toMatch(message);
    expect(report).not.toContain("Zq9");
  });

  test("and upstream's Secret data in a whole one is hidden like any other", () => {
    const edits = [
      { target: { name: "s" }, path: "stringData.token", replace: { from: "Zq9-made-up-Value!", to: "a" } },
    ];
    const { report } = renderPackage(files, { app: { edits } });
    expect([report.includes("unmatched"), report.includes("Zq9")]).toEqual([true, false]);
  });
});

describe("a rendered package with no record", () => {
  const pipeline = (target) => ({
    app: { remove: [{ name: "demo" }], registry: { override: { web: "example.com/own/web:2" } } },
    policy: mirror(target),
  });
  const { manifests } = settled({ "a.yaml": [web(), configMap("demo", {})] }, pipeline("old.example"));

  test("stays as it is under the same configs", () =>
    expect(settled(manifests, pipeline("old.example")).files).toEqual(manifests));

  test("stops under another mirror, and names the step", () =>
    expect(renderPackage(manifests, pipeline("new.example")).report).toMatch(/^error \[no-record\].*changelog/m));

  describe("and a mirror whose host is allowed", () => {
    const under = (target, more = {}) => ({
      app: { registry: { mirrors: { "*": target }, allow: ["corp.example"], ...more } },
    });

    test("stays as it is under the same path, and stops under another", () => {
      const files = settled({ "a.yaml": [web()] }, under("corp.example/old")).manifests;
      expect(renderPackage(files, under("corp.example/old"))).toMatchObject({ failed: false, files });
      expect(renderPackage(files, under("corp.example/new")).report).toMatch(/^error \[no-record\]/m);
    });

    test("stays as it is if the config itself writes an image of another path", () => {
      const own = under("corp.example/old", { override: { web: "corp.example/team/example.com/web:2" } });
      const files = settled({ "a.yaml": [web()] }, own).manifests;
      expect(renderPackage(files, own)).toMatchObject({ failed: false, files });
    });
  });

  test.each([
    [
      "a rename",
      {
        workloads: [{ name: "web", replicas: 2 }],
        edits: [{ target: { name: "web" }, path: "metadata.name", set: "shop" }],
      },
    ],
    [
      "a move with an addition",
      {
        namespace: { name: "apps" },
        additionalManifests: [{ inline: configMap("mine", {}, { namespace: "vendor" }) }],
      },
    ],
    [
      "an edit of what another adds",
      {
        edits: [
          { target: { name: "web" }, path: "spec.template.spec.tolerations", add: [{ key: "a" }] },
          { target: { name: "web" }, path: "spec.template.spec.tolerations[*].effect", set: "NoSchedule" },
        ],
      },
    ],
  ])("stays as it is after %s", (_, app) => {
    const files = settled({ "a.yaml": [web()] }, { app }).manifests;
    expect(renderPackage(files, { app })).toMatchObject({ failed: false, files, record: undefined });
  });

  test("is not suspected where upstream's own names hold a host", () => {
    const upstream = { "a.yaml": [web({ image: "gcr.io/releases/project.dev/web:1" })] };
    expect(settled(upstream, { app: mirror("m.example") }).record).toBeDefined();
  });
});
