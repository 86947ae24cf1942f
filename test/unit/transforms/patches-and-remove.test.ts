// The sections that work on whole resources.
import { describe, expect, test } from "vitest";
import { applied, attempt, cleanly, cleanlyTogether, outcomeOf, override } from "../../support/core.ts";
import { autoscaler, budget, config, configMap, deployment, resource } from "../../support/manifests.ts";
import { libraryOf } from "../../support/releases.ts";
import { stream } from "../../support/yaml.ts";

const names = (items) => items.map(({ kind, metadata }) => `${kind} ${metadata.name}`);

test("config merges by short or full name, the full one winning, and null removes", () => {
  const spec = { config: { "config-log": { a: "full" }, log: { a: "short", b: "2", gone: null, absent: null } } };
  expect(cleanly(spec, configMap("config-log", { gone: "x", kept: "y" }))[0].data).toEqual({
    kept: "y",
    a: "full",
    b: "2",
  });
});

test("services and namespaces merge; a budget keeps one bound", () => {
  const spec = {
    services: [{ name: "s", labels: { a: "1" }, annotations: { b: "2" }, selector: { c: "3" } }],
    namespace: { labels: { d: "4" } },
    podDisruptionBudgets: [{ name: "b", maxUnavailable: "25%" }],
  };
  const [service, namespace, { spec: bounds }] = cleanly(
    spec,
    resource("v1", "Service", "s", { spec: { selector: { app: "s" } } }),
    resource("v1", "Namespace", "n"),
    budget("b"),
  );
  expect(service).toMatchObject({
    metadata: { labels: { a: "1" }, annotations: { b: "2" } },
    spec: { selector: { app: "s", c: "3" } },
  });
  expect([namespace.metadata.labels, bounds]).toEqual([
    { d: "4" },
    { selector: { matchLabels: { app: "b" } }, maxUnavailable: "25%" },
  ]);
});

describe("remove", () => {
  const spec = { remove: [{ kind: "Deployment", name: "web" }] };
  const input = [deployment("web"), autoscaler("web", 1, 2), budget("web"), deployment("api")];

  test("takes the autoscaler and budget along", () =>
    expect(names(override(spec, input).items)).toEqual(["Deployment api"]));

  test.each([
    ["a label in its own namespace", { matchLabels: { app: "web" } }, "a", true],
    ["a label in another namespace", { matchLabels: { app: "web" } }, "b", false],
    ["a label, with no namespace", { matchLabels: { app: "web" } }, undefined, true],
    ["an expression", { matchExpressions: [{ key: "app", operator: "In", values: ["web"] }] }, "a", true],
    ["every pod of its namespace", {}, "a", true],
    ["every pod of any namespace", {}, undefined, false],
  ])("judges a budget that selects by %s", (_, selector, namespace, goes) => {
    const placed = (name, where) => deployment(name, undefined, { metadata: { namespace: where } });
    const own = { ...budget("own", { selector }), metadata: { name: "own", namespace } };
    const { items } = override(spec, placed("web", "a"), placed("api", "b"), own);
    expect(names(items).includes("PodDisruptionBudget own")).toBe(!goes);
  });

  test("leaves a budget that another workload needs", () => {
    const canary = { ...deployment("web"), metadata: { name: "canary" } };
    expect(names(override(spec, input, canary).items)).toContain("PodDisruptionBudget web");
  });

  test("is named when another entry misses what it dropped", () => {
    expect(attempt({ ...spec, workloads: [{ name: "web" }] }, input).report).toContain("remove has dropped");
  });

  test("stops at a miss, and never empties the output", () => {
    expect(attempt(spec, deployment("api")).codes).toEqual(["error unmatched"]);
    expect(attempt(spec, deployment("web")).codes).toEqual(["error no-resources"]);
  });
});

describe("patches", () => {
  const thing = (spec, metadata) => resource("example.com/v1", "Thing", "t", { spec, metadata });
  const patch = (merge) => ({ patches: [{ target: { kind: "Thing" }, merge }] });

  test("merge a custom resource's named maps by name, and replace its other lists", () => {
    const before = { steps: [{ name: "a", x: 1 }, { name: "b" }, { name: "c" }], hosts: ["a"], gone: 1 };
    const spec = {
      steps: [{ name: "d" }, { name: "a", y: 2 }, { name: "b", $patch: "delete" }],
      hosts: ["b"],
      gone: null,
    };
    expect(cleanly(patch({ spec }), thing(before))[0].spec).toEqual({
      steps: [{ name: "a", x: 1, y: 2 }, { name: "c" }, { name: "d" }],
      hosts: ["b"],
    });
  });

  test("keep an unnamed container beside a new one", () => {
    const containers = (list) => ({ template: { spec: { containers: list } } });
    const [main, side] = [{ image: "a:1" }, { name: "side", image: "b:1" }];
    expect(cleanly(patch({ spec: containers([side]) }), thing(containers([main])))[0].spec).toEqual(
      containers([side, main]),
    );
  });

  test("tell a port that is listed twice by its protocol", () => {
    const ports = [{ port: 53, protocol: "UDP" }, { port: 53 }];
    const merge = { spec: { ports: [{ port: 53, protocol: "TCP", targetPort: 5353 }] } };
    const [{ spec }] = cleanly(
      { patches: [{ target: { name: "dns" }, merge }] },
      resource("v1", "Service", "dns", { spec: { ports } }),
    );
    expect(spec.ports).toEqual([ports[0], merge.spec.ports[0]]);
  });

  test("tell two spread constraints on one key apart, as pod does", () => {
    const zone = (whenUnsatisfiable, maxSkew = 1) => ({ topologyKey: "zone", whenUnsatisfiable, maxSkew });
    const pod = (...topologySpreadConstraints) => ({ spec: { topologySpreadConstraints } });
    const upstream = pod(zone("DoNotSchedule"), zone("ScheduleAnyway")).spec;
    const [{ spec }] = cleanly(
      { patches: [{ target: { name: "web" }, merge: pod(zone("ScheduleAnyway", 3)) }] },
      resource("v1", "Pod", "web", { spec: { ...upstream, containers: [{ name: "main", image: "a:1" }] } }),
    );
    expect(spec).toMatchObject(pod(zone("DoNotSchedule"), zone("ScheduleAnyway", 3)).spec);
  });

  test("do not make other entries act again on the next run", () => {
    const side = { name: "side", image: "example.com/side:1" };
    const patches = [
      { target: { kind: "Deployment" }, merge: { spec: { template: { spec: { initContainers: [side] } } } } },
      { target: { name: "scales-web" }, merge: { spec: { minReplicas: 2 } } },
    ];
    const spec = {
      patches,
      env: [{ name: "A", value: "b" }],
      registry: { override: { web: "r.example/a:1" } },
      "high-availability": { replicas: 3 },
    };
    const [workload, scaler] = cleanlyTogether(
      spec,
      deployment("web", [{ name: "app", image: "a:1" }]),
      autoscaler("web", 2, 5),
    );
    expect([workload.spec.template.spec.initContainers, scaler.spec.maxReplicas]).toEqual([[side], 5]);
  });

  test.each([
    [{ name: "wbe", tty: true }, /container wbe has no image.*did you mean "web"/],
    [{ name: "web", image: null }, /container web has no image/],
    [{ name: "web", env: [{ name: "A", value: "b" }] }, /containers.web..env.name=A. has value and valueFrom/],
  ])("that leave the container %j invalid are refused", (container, message) => {
    const input = deployment("web", [{ name: "web", image: "a:1", env: [{ name: "A", valueFrom: { fieldRef: {} } }] }]);
    const merge = { spec: { template: { spec: { containers: [container] } } } };
    expect(attempt({ patches: [{ target: { name: "web" }, merge }] }, input).report).toMatch(message);
  });

  test("cannot remove what ties a resource to its file", () => {
    const kept = { "internal.config.kubernetes.io/path": "a.yaml" };
    expect(
      cleanly(patch({ metadata: { annotations: null } }), thing({}, { annotations: { ...kept, own: "x" } }))[0].metadata
        .annotations,
    ).toEqual(kept);
  });

  test.each([
    [{ $patch: "delete" }, /use remove/],
    [{ spec: { $patch: "drop" } }, /must be delete, replace or merge/],
    [{ metadata: null }, /removes the apiVersion, kind or name/],
  ])("refuse %j", (merge, message) => expect(attempt(patch(merge), thing({})).report).toMatch(message));
});

describe("additionalManifests", () => {
  const library = libraryOf({ extra: stream(configMap("new", { a: "1" }), configMap("given", { b: "2" })) });
  const spec = { additionalManifests: [{ URL: "extra" }], config: { new: { c: "3" } } };
  const input = [configMap("given", { old: "x" }), configMap("other", {})];
  const first = () => applied(config(spec), input, { library });

  test("are added with the mark and then overridden; a given resource is replaced in place, unmarked", () => {
    const made = configMap(
      "new",
      { a: "1", c: "3" },
      { annotations: { "apply-overrides.dev/source": "Overrides/test" } },
    );
    expect(first().items).toEqual([configMap("given", { b: "2" }), input[1], made]);
  });

  test("go when their entry goes, but only for the config that made them", () => {
    expect(outcomeOf(config({}), first().text).codes).toEqual(["error replaced"]);
    const { items, codes } = outcomeOf(config({ strict: false }), first().text);
    expect([names(items), codes]).toEqual([["ConfigMap given", "ConfigMap other"], ["warning replaced"]]);
    expect(outcomeOf(config({}, "Overrides", { name: "another" }), first().text).text).toBe(first().text);
  });

  test("are not dropped when their source cannot be read", () => {
    const { codes, resources } = outcomeOf(config(spec), first().text);
    expect([codes, resources.length]).toEqual([["error load-failed"], 3]);
  });
});
