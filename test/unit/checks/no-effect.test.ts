// What a config could get wrong with exit 0 and no message, and the result that it gives.
import { describe, expect, test } from "vitest";
import { attempt, cleanly, outcomeOf, override } from "../../support/core.ts";
import { budget, config, configMap, container, deployment, mainOf, podOf, resource } from "../../support/manifests.ts";
import { ACCEPTED, REFUSED } from "../../support/refusals.ts";
import { libraryOf } from "../../support/releases.ts";

const patch = (merge) => ({ patches: [{ target: { name: "*" }, merge }] });
const pod = (spec) => ({ spec: { template: { spec } } });
const web = (fields, options) => deployment("web", [container("web", fields)], options);
const onWeb = (fields) => ({ workloads: [{ name: "web", ...fields }] });

describe("an unknown key that would widen its entry is an error without strict", () => {
  test.each([
    [{ remove: [{ kind: "Deployment", naem: "x" }] }],
    [{ patches: [{ target: { kind: "Deployment", label: "a" }, merge: { metadata: { labels: { a: "b" } } } }] }],
    [{ registry: { overrides: [{ container: "web", form: "x", image: "a.example/b:1" }] } }],
    [{ env: [{ name: "A", value: "b", contianer: "x" }] }],
    [{ workloads: [{ name: "*", namepsace: "x", replicas: 2 }] }],
  ])("%j", (spec) => expect(attempt({ strict: false, ...spec }, web()).codes).toEqual(["error unknown-field"]));
});

describe("a patch", () => {
  test.each(REFUSED)("is refused with: %s", (words, shipped, merge) =>
    expect(attempt(patch(merge), shipped).report).toMatch(new RegExp(`^error .*spec.patches.0..*${words}`)),
  );

  test.each(ACCEPTED)("may set %s", (_, shipped, merge) =>
    expect(cleanly(patch(merge), shipped)).not.toEqual([shipped]),
  );

  test("is not blamed for a fault that was shipped", () => {
    const ports = [80, 81].map((containerPort) => ({ name: "http", containerPort }));
    expect(cleanly(patch({ spec: { paused: true } }), web({ ports }))[0].spec.paused).toBe(true);
  });

  test.each([
    [{ spec: { paused: "maybe" } }, /^error .invalid-config.*paused: must be true or false, but is text$/],
    [{ spec: { replicas: "3" } }, /^error .*remove its quotes$/],
    [pod({ tolerations: { key: "a" } }), /^error .*must be a list/],
    [pod({ containers: [{ name: "web", resources: { limits: { cpu: "lots" } } }] }), /^error .*must be a quantity/],
    [pod({ containers: [{ name: "web", imagePulPolicy: "Always" }] }), /^error .unknown-field.*"imagePullPolicy"/],
    [{ spec: { tolerations: [] } }, /^error .unknown-field.*at template.spec.tolerations/],
    [pod({ tolerations: [{ $patch: "merge" }] }), /^error .*merge cannot work in tolerations/],
    [{ metadata: { finalizers: [{ $patch: "delete" }] } }, /^error .*list it under \$deleteFromPrimitiveList/],
    [pod({ containers: [{ name: "gone", $patch: "delete" }] }), /^error .unmatched.*no such entry to delete/],
  ])("%j is reported", (merge, report) => expect(attempt(patch(merge), web()).report).toMatch(report));

  test("may change a field that is newer than our types, if the vendor ships it", () =>
    expect(podOf(cleanly(patch(pod({ future: 2 })), web({}, { pod: { future: 1 } }))[0]).future).toBe(2));

  test("merges a pod template in a custom resource as in a Deployment", () => {
    const shipped = web({ ports: [{ containerPort: 80 }] }, { pod: { hostAliases: [{ ip: "10.0.0.1" }] } });
    const merge = pod({
      hostAliases: [{ ip: "10.0.0.2" }],
      containers: [{ name: "web", ports: [{ containerPort: 81 }] }],
    });
    const [builtIn, custom] = cleanly(patch(merge), shipped, { ...shipped, apiVersion: "example.com/v1", kind: "App" });
    expect(custom.spec).toEqual(builtIn.spec);
    expect([podOf(custom).hostAliases.length, mainOf(custom).ports.length]).toEqual([2, 2]);
  });

  test("replaces a budget's selector", () => {
    const selector = { matchLabels: { tier: "a" } };
    expect(cleanly(patch({ spec: { selector } }), budget("b"))[0].spec.selector).toEqual(selector);
  });
});

describe("a field that cannot act says so", () => {
  const service = resource("v1", "Service", "web", { spec: { selector: { app: "web" } } });
  const hook = web({}, { metadata: { annotations: { "argocd.argoproj.io/hook": "PreSync" } } });
  const later = pod({ containers: [{ name: "web", env: [{ name: "B", value: "$(A)" }] }] });
  test.each([
    [
      "an empty replacement",
      onWeb({ tolerations: [] }),
      [web({}, { pod: { tolerations: [{ key: "a" }] } })],
      /vendor's tolerations stays/,
    ],
    [
      "settings for no probe",
      onWeb({ livenessProbes: [{ timeoutSeconds: 2 }] }),
      [web()],
      /unmatched.*no livenessProbe/,
    ],
    [
      "one flag for several",
      onWeb({ args: [{ args: ["-I=c"] }] }),
      [web({ args: ["-I", "a", "-I=b"] })],
      /ambiguous.*-I a, -I=b/,
    ],
    [
      "a word that may be a value",
      onWeb({ args: [{ args: ["--tls=1"] }] }),
      [web({ args: ["--tls", "run"] })],
      /"run" after it stays/,
    ],
    [
      "a budget at the new count",
      onWeb({ replicas: 4 }),
      [web(), budget("web", { minAvailable: "90%" })],
      /budget-blocks-drain/,
    ],
    [
      "a Service that loses its pods",
      { services: [{ name: "web", selector: { a: "b" } }] },
      [web(), service],
      /no longer selects/,
    ],
    [
      "a hook's mount",
      onWeb({ configMaps: [{ name: "ca", mountPath: "/ca", data: { a: "b" } }] }),
      [hook],
      /the hook runs before/,
    ],
    [
      "a reference to a later variable",
      patch(later),
      [web({ env: [{ name: "A", value: "a" }] })],
      /in this order: A, B/,
    ],
    ["a field from habit", onWeb({ image: "a.example/b:1" }), [web()], /registry: .overrides: /],
  ])("%s", (_, spec, input, report) => {
    const outcome = attempt(spec, input);
    expect([outcome.codes.length, outcome.report]).toEqual([1, expect.stringMatching(report)]);
  });

  test("a config among additionalManifests", () => {
    const library = libraryOf({ "policy.yaml": config({ strict: true }, "Overrides", { name: "policy" }) });
    const { report, items } = outcomeOf(config({ additionalManifests: [{ URL: "policy.yaml" }] }), [web()], {
      library,
    });
    expect([report, items]).toEqual([expect.stringMatching(/^error .no-effect.*config policy/), []]);
  });
});

test("a variable moves up to before one that the config makes refer to it", () => {
  const env = [
    { name: "DSN", value: "$(USER)@$(HOST)" },
    { name: "HOST", value: "db" },
  ];
  const [output] = cleanly(
    { env },
    web({
      env: [
        { name: "DSN", value: "old" },
        { name: "USER", value: "u" },
      ],
    }),
  );
  expect(mainOf(output).env.map(({ name }) => name)).toEqual(["USER", "HOST", "DSN"]);
});

test.each([
  [5, undefined],
  [150, 150],
])("KEDA's maximum follows its default at %i replicas", (replicas, maximum) => {
  const scaler = resource("keda.sh/v1alpha1", "ScaledObject", "s", { spec: { scaleTargetRef: { name: "web" } } });
  const { spec } = cleanly(onWeb({ replicas }), web(), scaler)[1];
  expect([spec.minReplicaCount, spec.maxReplicaCount]).toEqual([replicas, maximum]);
});

test("a given Job does not answer to its name less what looks like a release", () => {
  const jobs = ["seed", "seed-data-2.0"].map((name) => resource("batch/v1", "Job", name));
  expect(override({ remove: [{ name: "seed" }] }, jobs).items).toEqual([jobs[1]]);
});

test.each([
  ["settings.json", "", '{\n  "a": [\n    1\n  ]\n}\n'],
  ["settings", '{"b":2}', '{"b":2, "a": [1]}'],
  ["settings.yaml", "", "a:\n- 1\n"],
])("a map for the key %s is written in its format", (key, shipped, text) =>
  expect(cleanly({ config: { c: { [key]: { a: [1] } } } }, configMap("c", { [key]: shipped }))[0].data[key]).toBe(text),
);

test.each([
  ["contorller", /did you mean "controller"\?/],
  ["controller-manager", /did you mean "controller"\?/],
  ["gateway", /nothing there is named like it/],
])("a suggestion for %s is made only if it is near", (name, advice) =>
  expect(attempt({ workloads: [{ name, replicas: 1 }] }, deployment("controller"), deployment("db")).report).toMatch(
    advice,
  ),
);
