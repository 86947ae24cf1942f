import { expect, test } from "vitest";
import { listImages } from "../../../../fn/index.ts";
import { attempt, cleanly, cleanlyTogether, together } from "../../../support/core.ts";
import { configMap, container, deployment, mainOf, podOf, resource } from "../../../support/manifests.ts";

const target = { name: "*" };
const edit = (path, operation) => ({ edits: [{ target, path, ...operation }] });
const thing = (spec) => resource("example.com/v1", "Thing", "t", { spec });
const jobs = [
  { name: "a", on: ["x", "y"], n: 1 },
  { name: "b", on: ["z"], n: 2 },
];
const web = deployment("web", [container("web", { env: [{ name: "A", value: "1" }] })]);
const MAIN = "spec.template.spec.containers[web]";

test.each([
  ["spec.jobs[b].n", { set: 3 }, [jobs[0], { ...jobs[1], n: 3 }]],
  ["spec.jobs[0].n", { set: null }, [{ name: "a", on: ["x", "y"] }, jobs[1]]],
  ["spec.jobs[*].n", { default: 9 }, jobs],
  ["spec.jobs[on=y].on", { add: ["y", "w"] }, [{ ...jobs[0], on: ["x", "y", "w"] }, jobs[1]]],
  ["spec.jobs[on=z][n=2].name", { set: "c" }, [jobs[0], { ...jobs[1], name: "c" }]],
  ["spec.jobs[a].name", { set: "c" }, [{ ...jobs[0], name: "c" }, jobs[1]]],
  ["spec.jobs[a].on[x]", { set: "w" }, [{ ...jobs[0], on: ["w", "y"] }, jobs[1]]],
  ["spec.jobs[*]", { set: null }, []],
  ["spec.jobs[c]", { default: { n: 3 } }, [...jobs, { name: "c", n: 3 }]],
  ["spec.jobs", { remove: [{ n: 1 }] }, [jobs[1]]],
  ["spec.jobs[b].on", { replace: { from: "z", to: "zz" } }, [jobs[0], { ...jobs[1], on: ["zz"] }]],
])("%s with %j", (path, operation, result) =>
  expect(cleanly(edit(path, operation), thing({ jobs }))[0].spec.jobs).toEqual(result),
);

test.each([
  ['[ {"a":1} ]', "[0].b", { set: "x" }, '[ {"a":1, "b": "x"} ]'],
  ["{}", ".a", { set: ["on"] }, '{"a": ["on"]}'],
  ['{\n  "a": [1]\n}\n', ".a", { add: [2] }, '{\n  "a": [1, 2]\n}\n'],
  ["a: 1 # why\r\nb: 2\r\n", ".a", { set: "no" }, 'a: "no" # why\r\nb: 2\r\n'],
  ["kind: A\n---\nkind: B\nm: 1\n", "[kind=B].m", { set: 2 }, "kind: A\n---\nkind: B\nm: 2\n"],
  ['inner: |\n  {"a": 1}\n', ".inner.a", { set: 2 }, 'inner: |\n  {"a": 2}\n'],
  ["labels:\n  a: 1", ".labels.a", { set: 2 }, "labels:\n  a: 2"],
])("inside %j, only the value at %s changes", (text, path, operation, result) =>
  expect(cleanly(edit(`data.k${path}`, operation), configMap("c", { k: text }))[0].data.k).toBe(result),
);

test("maps are made where the types vouch for them, and a number becomes text where text is expected", () => {
  expect(
    podOf(cleanly(edit("spec.template.spec.securityContext.runAsUser", { set: 1 }), web)[0]).securityContext,
  ).toEqual({ runAsUser: 1 });
  expect(
    cleanly("edits: [{target: {name: web}, path: 'metadata.annotations[\"a.b/c\"]', set: 1.10}]", web)[0].metadata
      .annotations,
  ).toEqual({ "a.b/c": "1.10" });
  expect(mainOf(cleanly(edit(`${MAIN}.ports[http]`, { set: { containerPort: 80 } }), web)[0]).ports).toEqual([
    { name: "http", containerPort: 80 },
  ]);
});

test.each([
  [thing({ jobs }), "spec.other.a", { set: 1 }, /^error \[unmatched\].*spec has no key "other"; the choices are jobs/],
  [thing({ jobs }), "spec.jobs[n=3].on", { set: 1 }, /^error \[unmatched\].*the choices are 1, 2/],
  [thing({ jobs }), "spec.jobs[c]", { set: null }, /^error \[unmatched\]/],
  [thing({ jobs }), "spec.jobs", { remove: [{ n: 1 }, { n: 7 }] }, /^error.*remove\[1\]/],
  [thing({ jobs }), "spec.jobs[0]", { set: null }, /^error.*removal by index/],
  [thing({ jobs }), "spec", { add: [1] }, /^error.*add needs a list/],
  [thing({ jobs }), "/spec/jobs/0", { set: 1 }, /must be a path/],
  [thing({ jobs }), "spec", { set: 1, add: [1] }, /exactly one of/],
  [thing({ jobs }), "spec", { op: "add", set: 1 }, /^error.*JSON Patch.*derive/],
  [configMap("c", { "a.conf": "x y" }), "data.a.conf", { replace: { from: "x", to: "z" } }, /as \["a.conf"\]/],
  [configMap("c", { k: "x y" }), "data.k.x", { set: 1 }, /change it with replace/],
  [configMap("c", { k: "x y" }), "data.k", { replace: { from: "q", to: "z" } }, /^error \[unmatched\]/],
  [web, "spec.replicas", { set: "three" }, /^error \[invalid-config\].*whole number/],
  [web, "spec.replcas", { set: 3 }, /^error \[unknown-field\].*did you mean "replicas"/],
  [web, "spec.quantumMode", { set: 3 }, /^error \[unknown-field\]/],
  [web, "spec.template.spec.securityContxt.runAsUser", { set: 3 }, /^error.*did you mean "securityContext"/],
  [web, `${MAIN}.env`, { add: [{ name: "A", value: "2" }] }, /^error.*another entry with name=A/],
  [web, "metadata.name", { set: null }, /^error.*use remove/],
  [
    resource("v1", "Secret", "s", { stringData: { k: "users: [{pw: swordfish}]" } }),
    "stringData.k.users[pw=x].a",
    { set: 1 },
    /^(?!.*sword).*check the path/,
  ],
])("%#: a fault at a path is reported with what is there", (input, path, operation, message) =>
  expect(attempt(edit(path, operation), input).report).toMatch(message),
);

test("one hit among the targets is enough", () =>
  expect(cleanly(edit("spec.jobs[a].n", { set: 2 }), thing({ jobs }), web)[1]).toEqual(web));

test("a path can be copied from diff and images, whatever the names", () => {
  const input = thing({
    "a.b": ["7", "x=y", "*", "a]b"].map((name, index) => ({ name, image: `a.example/i:${index}` })),
  });
  const moved = attempt({ registry: { mirrors: { "*": "m.example" } } }, input);
  const paths = moved.changes.map(({ field }) => field.join("").slice(1));
  expect(listImages(moved).map(({ field }) => field)).toEqual(paths);
  expect(
    cleanly({ edits: paths.map((path, index) => ({ target, path, set: index })) }, input)[0].spec["a.b"].map(
      ({ image }) => image,
    ),
  ).toEqual([0, 1, 2, 3]);
});

test("find takes the same paths, into embedded text too", () => {
  const input = [
    thing({
      jobs: [
        { kind: "a", run: "one" },
        { kind: "b", run: "two" },
      ],
    }),
    configMap("c", { k: "run: three\nother: four\n" }),
  ];
  const [first, second] = cleanly(
    { registry: { mirrors: { "*": "m.example" }, find: [{ path: "spec.jobs[kind=b].run" }, { path: "data.k.run" }] } },
    input,
  );
  expect([first.spec.jobs.map(({ run }) => run), second.data.k]).toEqual([
    ["one", "m.example/docker.io/library/two"],
    "run: m.example/docker.io/library/three\nother: four\n",
  ]);
});

test.each([{ set: "shop" }, { replace: { from: "web", to: "shop" } }])(
  "after %j, a resource answers to its old name on every run",
  (operation) => {
    const spec = {
      workloads: [{ name: "web", replicas: 2 }],
      edits: [{ target: { name: "web" }, path: "metadata.name", ...operation }],
    };
    expect(cleanlyTogether(spec, web)[0]).toMatchObject({ metadata: { name: "shop" }, spec: { replicas: 2 } });
  },
);

test("a reference to the old name stops the run until an edit sets it, and two of one name are an error", () => {
  const rename = { target: { name: "old" }, path: "metadata.name", set: "new" };
  const input = [
    configMap("old", {}),
    deployment("web", undefined, { pod: { volumes: [{ name: "old", configMap: { name: "old" } }] } }),
  ];
  expect(attempt({ edits: [rename] }, input).report).toMatch(
    /^error \[dangling-reference\].*volumes\[old\].configMap.name.*\n {2}accept: .*$/,
  );
  cleanly({ edits: [rename, { target, path: "spec.template.spec.volumes[old].configMap.name", set: "new" }] }, input);
  expect(attempt({ edits: [rename] }, input, configMap("new", {})).report).toMatch(/^error.*two of ConfigMap new/);
});

test("an edit that changes what its target selects by still matches", () => {
  const input = configMap("c", {}, { namespace: "a" });
  expect(
    cleanly({ edits: [{ target: { namespace: "a" }, path: "metadata.namespace", set: "b" }] }, input)[0].metadata
      .namespace,
  ).toBe("b");
});

test("a container that an edit adds is mirrored, on a second run too", () => {
  const spec = {
    registry: { mirrors: { "*": "m.example" } },
    env: [{ name: "B", value: "2" }],
    ...edit("spec.template.spec.containers", { add: [container("log")] }),
  };
  const { items, codes } = together(spec, web);
  expect([podOf(items[0]).containers[1].image, codes]).toEqual(["m.example/example.com/acme/log:1", []]);
});

test("a rename is not blamed for a fault that the workload came with", () => {
  const broken = deployment("old");
  broken.spec.template.metadata.labels = { other: "x" };
  cleanly({ edits: [{ target: { name: "old" }, path: "metadata.name", set: "new" }] }, broken);
});

const withArgs = (args) => deployment("web", [container("web", { args })]);

test.each([
  [["--min", "1"], { add: ["--max", 1, "--set", "a=1", "--set", "b=2"] }, "--min 1 --max 1 --set a=1 --set b=2"],
  [["--min", "1", "--", "run"], { add: ["--min", "1", "-v", "-v"] }, "--min 1 -v -v -- run"],
  [["--min", "1", "--max", "1"], { remove: ["--min", 1] }, "--max 1"],
])("the command line %j with %j", (args, operation, result) =>
  expect(mainOf(cleanly(edit(`${MAIN}.args`, operation), withArgs(args))[0]).args).toEqual(result.split(" ")),
);

const HOST = "internal.config.kubernetes.io/path";
const annotated = (annotations) => configMap("c", {}, { annotations: { [HOST]: "app.yaml", ...annotations } });

test.each([
  ["metadata.annotations[*]", { set: "x" }, { own: "x" }],
  ["metadata.annotations[*]", { set: null }, {}],
  ["metadata.annotations", { set: { other: "x" } }, { other: "x" }],
  ["metadata", { replace: { from: "app", to: "shop" } }, { own: "shop" }],
])("%s with %j passes over the host's annotations", (path, operation, rest) =>
  expect(cleanly(edit(path, operation), annotated({ own: "app" }))[0].metadata.annotations).toEqual({
    [HOST]: "app.yaml",
    ...rest,
  }),
);

test.each([
  [`metadata.annotations["${HOST}"]`, { set: "x" }, /^error.*for itself/],
  [`metadata.annotations["${HOST}"]`, { set: null }, /^error.*for itself/],
  ["metadata.annotations", { set: { "config.kubernetes.io/index": "1" } }, /^error.*for itself/],
  ["metadata.annotations", { replace: { from: "app", to: "x" } }, /^error \[unmatched\]/],
])("%s with %j cannot reach the host's annotations", (path, operation, message) =>
  expect(attempt(edit(path, operation), annotated({ own: "1" })).report).toMatch(message),
);

const TOLERATIONS = "spec.template.spec.tolerations";
const editsOf = (...pairs) => pairs.map(([path, operation]) => ({ target, path, ...operation }));
const tolerant = deployment("web", [container("web", { args: ["--a=1", "--b", "--", "run"] })], {
  pod: { tolerations: [{ key: "v" }] },
});
const addToleration = [TOLERATIONS, { add: [{ key: "a" }] }];
const setEffects = [`${TOLERATIONS}[*].effect`, { set: "NoSchedule" }];

test.each([
  [
    [addToleration, setEffects],
    ["v NoSchedule", "a NoSchedule"],
  ],
  [
    [setEffects, addToleration],
    ["v NoSchedule", "a"],
  ],
  [
    [addToleration, [`${TOLERATIONS}[1].effect`, { set: "NoExecute" }]],
    ["v", "a NoExecute"],
  ],
  [
    [addToleration, [`${TOLERATIONS}[key=a].key`, { set: "b" }]],
    ["v", "b"],
  ],
  [
    [
      [TOLERATIONS, { remove: [{ key: "v" }] }],
      [TOLERATIONS, { add: [{ key: "v" }, { key: "a" }] }],
    ],
    ["v", "a"],
  ],
])("%#: edits of one list give the same list on a second run", (pairs, result) => {
  const { tolerations } = podOf(cleanlyTogether({ edits: editsOf(...pairs) }, tolerant)[0]);
  expect(tolerations.map((entry) => Object.values(entry).join(" "))).toEqual(result);
});

test("an entry that pod adds and an edit changes is added once", () => {
  const spec = {
    workloads: [{ name: "web", pod: { tolerations: [{ key: "p" }] } }],
    edits: editsOf(addToleration, setEffects),
  };
  expect(podOf(cleanlyTogether(spec, tolerant)[0]).tolerations.map(({ key }) => key)).toEqual(["v", "p", "a"]);
  expect(podOf(cleanlyTogether({ ...spec, edits: editsOf(setEffects) }, tolerant)[0]).tolerations).toHaveLength(2);
});

test("a variable that an edit adds and the next changes is no conflict on a second run", () => {
  const edits = editsOf([`${MAIN}.env`, { add: [{ name: "B", value: "1" }] }], [`${MAIN}.env[B].value`, { set: "2" }]);
  expect(mainOf(cleanlyTogether({ edits }, web)[0]).env.at(-1)).toEqual({ name: "B", value: "2" });
});

test("a flag that is removed and added again moves once", () => {
  const add = [`${MAIN}.args`, { add: ["--a=1", "--c"] }];
  for (const spec of [
    { edits: editsOf([`${MAIN}.args`, { remove: ["--a=1"] }], add) },
    { workloads: [{ name: "web", args: [{ remove: ["--a"] }] }], edits: editsOf(add) },
  ])
    expect(mainOf(cleanlyTogether(spec, tolerant)[0]).args).toEqual(["--b", "--a=1", "--c", "--", "run"]);
});

test.each([
  ["x\n", ["data.k", { add: ["a=1"] }], ["data.k", { replace: { from: "=1", to: "=2" } }], "x\na=2\n"],
  [
    "l:\n- v: 1.10\n",
    ["data.k.l", { add: [{ v: 2 }] }],
    ["data.k.l[*].w", { set: 1 }],
    "l:\n- v: 1.10\n  w: 1\n- v: 2\n  w: 1\n",
  ],
  ["name: a\n", ["data.k", { add: [{ name: "b" }] }], ["data.k[b].w", { set: 1 }], "name: a\n---\nname: b\nw: 1\n"],
])("what is added to %j and then changed is added once", (k, first, second, result) =>
  expect(cleanlyTogether({ edits: editsOf(first, second) }, configMap("c", { k }))[0].data.k).toBe(result),
);

test.each([
  [configMap("c", { k: "level=info\n" }), "data.k", { replace: { from: "debug", to: "info" } }, "warning"],
  [configMap("c", { k: "a=debug\nb=info\n" }), "data.k", { replace: { from: "degub", to: "info" } }, "error"],
  [thing({ jobs }), "spec.jobs[n=7].n", { set: 2 }, "warning"],
])(
  "%#: a miss whose result stands in the input is a warning, unless it is a typo",
  (input, path, operation, severity) =>
    expect(attempt(edit(path, operation), input).codes).toEqual([`${severity} unmatched`]),
);

test("what this run wrote excuses no miss, unless it did the edit's own work", () => {
  const spec = (from) => ({ config: { c: { k: "info" } }, ...edit("data.k", { replace: { from, to: "info" } }) });
  const input = configMap("c", { k: "debug" });
  expect(attempt(spec("degub"), input).codes).toEqual(["error unmatched"]);
  expect(attempt(spec("debug"), input).codes).toEqual([]);
  expect(attempt({ config: { c: { k: null } }, ...edit("data.k", { set: null }) }, input).codes).toEqual([]);
});

test("an added entry that the vendor ships too, and that a later edit changes, stays one", () => {
  const input = deployment(
    "web",
    [container("web", { env: [{ name: "A", value: "1" }, { name: "Z" }], args: ["--a=1", "--z"] })],
    {
      pod: { tolerations: [{ key: "a" }, { key: "z" }] },
    },
  );
  const edits = editsOf(
    addToleration,
    setEffects,
    [`${MAIN}.env`, { add: [{ name: "A", value: "1" }] }],
    [`${MAIN}.env[A].value`, { set: "2" }],
    [`${MAIN}.args`, { add: ["--a=1"] }],
    [`${MAIN}.args`, { replace: { from: "=1", to: "=2" } }],
  );
  const [result] = cleanlyTogether({ edits }, input);
  expect(podOf(result).tolerations.map(({ key }) => key)).toEqual(["a", "z"]);
  expect(mainOf(result)).toMatchObject({ env: [{ name: "A", value: "2" }, { name: "Z" }], args: ["--a=2", "--z"] });
});

test("of two entries that pod adds, the one that an edit changes is added once", () => {
  const workloads = [{ name: "web", pod: { tolerations: [{ key: "p" }, { key: "q" }] } }];
  const edits = editsOf([`${TOLERATIONS}[key=p].effect`, { set: "NoSchedule" }]);
  expect(podOf(cleanlyTogether({ workloads, edits }, tolerant)[0]).tolerations.map(({ key }) => key)).toEqual([
    "v",
    "p",
    "q",
  ]);
});

test("a word that add gives twice is not taken for earlier output", () => {
  const edits = editsOf([`${MAIN}.args`, { add: ["-v", "-v"] }], [`${MAIN}.args`, { add: ["-v"] }]);
  expect(mainOf(cleanly({ edits }, withArgs(["-v"]))[0]).args).toEqual(["-v", "-v"]);
});
