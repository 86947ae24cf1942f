import { expect, test } from "vitest";
import { derive, readManifests } from "../../../fn/index.ts";
import { attempt, cleanly, outcomeOf } from "../../support/core.ts";
import { config, resource } from "../../support/manifests.ts";
import { stream } from "../../support/yaml.ts";

const [text, integer] = [{ type: "string" }, { type: "integer" }];
const object = (properties, more = {}) => ({ type: "object", properties, ...more });
const list = (items, more = {}) => ({ type: "array", items, ...more });
const OPEN = { "x-kubernetes-preserve-unknown-fields": true };
const version = (name, spec) => ({ name, served: true, schema: { openAPIV3Schema: object({ spec }) } });

const fields = {
  size: { ...integer, minimum: 1, maximum: 9 },
  release: text,
  tier: { ...text, enum: ["gold", "silver"] },
  zone: { ...text, pattern: "(?i)^[a-z\\_]+$", maxLength: 5 },
  bucket: { ...text, pattern: "^([a-z0-9]+-?)+$" },
  word: { ...text, pattern: "\\A[[:alpha:]]\\S+\\z" },
  port: { "x-kubernetes-int-or-string": true },
  args: list(integer, { maxItems: 2 }),
  notes: list({ ...text, nullable: true }),
  quotas: { type: "object", additionalProperties: integer },
  free: object({ known: integer }, OPEN),
  backup: object({
    target: object({ bucket: text, region: { ...text, default: "a" } }, { required: ["bucket", "region"] }),
  }),
  child: { type: "object", "x-kubernetes-embedded-resource": true, ...OPEN },
  routes: list(object({ host: text, weight: integer }, { required: ["host"] }), {
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": ["host"],
  }),
  template: object({ spec: object({ containers: list(object({}, OPEN)), idleSeconds: integer }) }),
};
const crd = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "queues.example.org" },
  spec: {
    group: "example.org",
    scope: "Namespaced",
    names: { kind: "Queue", plural: "queues" },
    versions: [version("v1beta1", object({ size: text })), version("v1", object(fields))].map((entry) => ({
      ...entry,
      storage: entry.name === "v1",
    })),
  },
};
const queue = (spec = {}, apiVersion = "example.org/v1") => ({
  apiVersion,
  kind: "Queue",
  metadata: { name: "jobs" },
  spec,
});
const routes = [{ host: "a" }, { host: "b" }];
const target = { kind: "Queue" };
const edit = (path, operation) => ({ edits: [{ target, path, ...operation }] });
const patch = (spec) => ({ patches: [{ target, merge: { spec } }] });
const inline = (resource) => ({ additionalManifests: [{ inline: resource }] });

/** The same write as an edit, as a patch and as an inline resource. */
const writes = (key, value) => [
  [edit(`spec.${key}`, { set: value }), [crd, queue()]],
  [patch({ [key]: value }), [crd, queue()]],
  [inline(queue({ [key]: value })), [crd]],
];

test.each([
  ["szie", 2, /Queue.spec has no field "szie"; did you mean "size"/],
  ["colour", 2, /no field "colour" in its CRD/],
  ["size", "two", /must be a whole number/],
  ["size", 0, /at least 1/],
  ["size", 10, /at most 9/],
  ["tier", "glod", /one of "gold", "silver".*did you mean "gold"/],
  ["zone", "a1", /must match the pattern/],
  ["bucket", `${"a".repeat(60)}_`, /must match the pattern/],
  ["word", "1st", /must match the pattern/],
  ["zone", "abcdef", /5 or fewer characters/],
  ["port", true, /a whole number or text/],
  ["args", [1, 2, 3], /2 or fewer entries/],
  ["args", [null], /but is empty/],
  ["quotas", { a: "many" }, /must be a whole number/],
  ["free", { known: "x" }, /must be a whole number/],
  ["backup", { target: {} }, /spec.backup.target.bucket is required/],
  ["child", { apiVersion: "v1" }, /spec.child.kind is required/],
  ["routes", [{ host: "a" }, { host: "a" }], /has host=a twice/],
])("%s: %j is reported once", (key, value, message) => {
  for (const [spec, input] of writes(key, value)) {
    const { report, codes } = attempt(spec, input);
    expect(report).toMatch(message);
    expect(codes).toHaveLength(1);
  }
});

test.each([
  ["release", 2, "2"],
  ["port", 0.5, "0.5"],
  ["port", 80, 80],
  ["zone", "A_b", "A_b"],
  ["word", "a\u3000b", "a\u3000b"],
  ["args", [1], [1]],
  ["notes", [null], [null]],
  ["free", { other: [1] }, { other: [1] }],
  ["backup", { target: { bucket: 7 } }, { target: { bucket: "7" } }],
])("%s: %j is written as %j", (key, value, written) => {
  for (const [spec, input] of writes(key, value))
    expect(cleanly(spec, input).find(({ kind }) => kind === "Queue").spec[key]).toEqual(written);
});

test("a number keeps its spelling as text", () => {
  const configText = config(patch({ release: 987 })).replace("987", "1.10");
  expect(outcomeOf(configText, [crd, queue()]).find("Queue").spec.release).toBe("1.10");
});

test("maps above a path are made only where the CRD names them", () => {
  expect(cleanly(edit("spec.backup.target.bucket", { set: "b" }), crd, queue())[1].spec.backup).toEqual({
    target: { bucket: "b" },
  });
  expect(attempt(edit("spec.bakcup.target.bucket", { set: "b" }), crd, queue()).report).toMatch(
    /did you mean "backup"/,
  );
  expect(attempt(edit("spec.free.a.b", { set: 1 }), crd, queue()).codes).toEqual(["error unmatched"]);
});

test("the schema is that of the resource's version", () => {
  expect(cleanly(edit("spec.size", { set: 20 }), crd, queue({}, "example.org/v1beta1"))[1].spec.size).toBe("20");
  expect(attempt(edit("apiVersion", { set: "example.org/v1beta1" }), crd, queue({ size: 1 })).report).toMatch(
    /must be text/,
  );
  expect(attempt(inline(queue({}, "example.org/v2")), crd).report).toMatch(/does not serve example.org\/v2/);
});

test("faults that the resource came with are not reported", () => {
  const shipped = queue({ size: 0, colour: "red", routes: [{ weight: 1 }], backup: { target: {} } });
  cleanly({ ...edit("spec.routes", { add: [{ host: "c" }] }), ...patch({ size: 0, colour: "blue" }) }, crd, shipped);
});

test("what a removal or a replacement leaves is checked", () => {
  const shipped = queue({ tier: "gold", routes });
  expect(attempt(edit("spec.routes[0].host", { set: null }), crd, shipped).report).toMatch(/host is required/);
  expect(attempt(edit("spec.tier", { replace: { from: "g", to: "b" } }), crd, shipped).report).toMatch(/one of/);
});

test("a pod template has the fields that its CRD gives it", () => {
  const shipped = queue({ template: { spec: { containers: [{ name: "app", image: "example.org/app:1" }] } } });
  cleanly(edit("spec.template.spec.idleSeconds", { set: 5 }), crd, shipped);
  expect(attempt({ workloads: [{ name: "jobs", pod: { priorityClassName: "high" } }] }, crd, shipped).report).toMatch(
    /no field "priorityClassName" in its CRD/,
  );
  expect(attempt(edit("spec.template.spec.containers[app].tty", { set: "x" }), crd, shipped).report).toMatch(
    /true or false/,
  );
});

test("a patch merges a list by the keys that its CRD declares, unless it asks to replace it", () => {
  const patched = (list) => attempt(patch({ routes: list }), crd, queue({ routes })).items[1].spec.routes;
  expect(patched([{ host: "c" }, { host: "a" }])).toEqual([...routes, { host: "c" }]);
  expect(
    attempt(patch({ routes: [{ host: "a", $patch: "delete" }] }), crd, queue({ routes })).items[1].spec.routes,
  ).toEqual(routes.slice(1));
  expect(attempt(patch({ routes: [{ host: "a" }] }), crd, queue({ routes })).codes).toEqual(["warning replaced"]);
  cleanly(patch({ routes: [{ host: "a" }, { $patch: "replace" }] }), crd, queue({ routes }));
  cleanly(patch({ routes: [...routes, { host: "c" }] }), crd, queue({ routes }));
});

test("the CRD may be local, loaded, removed, or an option", () => {
  const wrong = edit("spec.size", { set: 0 });
  const local = { ...crd, metadata: { ...crd.metadata, annotations: { "config.kubernetes.io/local-config": "true" } } };
  const outcomes = [
    attempt(wrong, local, queue()),
    attempt({ ...wrong, ...inline(crd) }, queue()),
    attempt({ ...wrong, ...inline(local) }, queue()),
    attempt({ ...wrong, remove: [{ kind: crd.kind }] }, crd, queue()),
    outcomeOf(config(wrong), [queue()], { crds: readManifests(stream(crd)).resources }),
  ];
  expect(outcomes.map(({ codes }) => codes)).toEqual(outcomes.map(() => ["error invalid-config"]));
  cleanly(wrong, queue());
});

const service = (spec) => ({ apiVersion: "v1", kind: "Service", metadata: { name: "door" }, spec });

test("an inline resource of a built-in kind is checked, as the config leaves it", () => {
  const refused = inline(service({ ports: [{ port: 70_000 }] }));
  expect(attempt(inline(service({ prots: [] })), queue()).report).toMatch(/^error.*did you mean "ports"/s);
  expect(attempt(refused, queue()).codes).toEqual(["error invalid-config"]);
  expect(attempt({ ...refused, strict: false }, queue()).codes).toEqual(["warning invalid-config"]);
  cleanly({ ...refused, edits: [{ target: { kind: "Service" }, path: "spec.ports[0].port", set: 80 }] }, queue());
});

test("a derived config applies, though the fork breaks its CRD", () => {
  const upstream = [crd, queue({ size: 1 })];
  const { text: derived } = derive(stream(upstream), stream(crd, queue({ size: 0, teir: "gold" })));
  expect(outcomeOf(derived, upstream).find("Queue").spec).toEqual({ size: 0, teir: "gold" });
});

test("an inline CRD may have a field named labels", () => {
  const labels = { type: "object", nullable: true, maxProperties: 3 };
  const versions = [{ ...version("v1", object({ labels, parts: list(object({ labels })) })), storage: true }];
  const written = { ...crd, spec: { ...crd.spec, versions } };
  expect(cleanly(inline(written), queue())[1].spec).toEqual(written.spec);
});

test.each(["$P", `\${P}`, "$(P)"])("%s is a placeholder in a CRD's field, as in a built-in one", (value) => {
  for (const [spec, input] of [...writes("tier", value), ...writes("zone", value)])
    expect(JSON.stringify(cleanly(spec, input))).toContain(value);
  const service = resource("v1", "Service", "web", { spec: { ports: [{ port: 80 }] } });
  const spec = { edits: [{ target: { kind: "Service" }, path: "spec.sessionAffinity", set: value }] };
  expect(cleanly(spec, [service])[0].spec.sessionAffinity).toBe(value);
});
