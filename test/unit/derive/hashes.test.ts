import { expect, test } from "vitest";
import { derive, formatResult, render } from "../../../fn/index.ts";
import { configMap, container, deployment, resource } from "../../support/manifests.ts";
import { parse, parseAll, stream } from "../../support/yaml.ts";

const [OLD, OWN, NEXT] = ["5g2fc488gf", "8gtb9cbct6", "b74h2k9m5t"];
const reader = (name, ...maps) =>
  deployment(name, [
    container(name, maps.length > 0 ? { envFrom: maps.map((map) => ({ configMapRef: { name: map } })) } : {}),
  ]);
function annotated(name, annotations) {
  const workload = reader(name, "app");
  workload.spec.template.metadata.annotations = annotations;
  return workload;
}
function derived(upstream, fork, options = {}) {
  const { text, extraText, results } = derive(stream(upstream), stream(fork), options);
  expect(results.filter(({ code }) => code !== "secret-in-file").map(formatResult)).toEqual([]);
  expect(text + extraText).not.toMatch(new RegExp(`${OLD}|${OWN}|2e2e`));
  return { text, extraText, spec: parse(text).spec };
}
function rendered(config, resources) {
  const { text, results } = render(config, stream(resources));
  expect(results.filter(({ severity }) => severity !== "info").map(formatResult)).toEqual([]);
  return parseAll(text);
}

test("checksums that differ become the section, less a workload that has dropped its own", () => {
  const [shipped, own] = ["1f", "2e"].map((pair) => pair.repeat(32));
  const { spec } = derived(
    [
      configMap("app", { k: "1" }),
      annotated("a", { "checksum/config": shipped }),
      reader("b", "app"),
      annotated("c", { "checksum/config": shipped }),
    ],
    [
      configMap("app", { k: "2" }),
      annotated("a", { "checksum/config": own }),
      annotated("b", { "checksum/secret": own }),
      reader("c", "app"),
    ],
  );
  expect(spec).toEqual({
    config: { app: { k: "2" } },
    checksums: { secrets: true, except: [{ name: "c" }] },
    workloads: [{ name: "c", annotations: { "checksum/config": null } }],
  });
});

const generated = (hash, data) => [configMap(`app-${hash}`, data), reader("web", `app-${hash}`)];

test("a glob reaches a generated name at the next release", () => {
  const { text, spec } = derived(generated(OLD, { k: "1" }), generated(OWN, { k: "2" }));
  expect(spec).toEqual({ config: { "app-*": { k: "2" } }, checksums: true });
  expect(rendered(text, generated(NEXT, { k: "1", m: "1" }))[0].data).toEqual({ k: "2", m: "1" });
});

test("the glob spares a longer name", () => {
  const more = configMap("app-more", { k: "1" });
  const { spec } = derived([...generated(OLD, { k: "1" }), more], [...generated(OWN, { k: "2" }), more]);
  expect(spec.edits).toEqual([
    { target: { kind: "ConfigMap", name: "app-*", except: [{ name: "app-more" }] }, path: "data.k", set: "2" },
  ]);
});

test("a resource that the fork generates has no hash", () => {
  const { spec } = derived([reader("web")], generated(OWN, { k: "1" }));
  expect([spec.checksums, spec.additionalManifests]).toEqual([true, [{ inline: configMap("app", { k: "1" }) }]]);
});

test("a generated resource that gains a reader loses its hash", () => {
  const { text } = derived(
    [...generated(OLD, { k: "1" }), reader("api")],
    [...generated(OLD, { k: "1" }), reader("api", `app-${OLD}`)],
  );
  const [map, ...readers] = rendered(text, [...generated(NEXT, { k: "2" }), reader("api")]);
  expect([map.metadata.name, ...readers.map(({ spec }) => spec.template.spec.containers[0].envFrom)]).toEqual([
    "app",
    [{ configMapRef: { name: "app" } }],
    [{ configMapRef: { name: "app" } }],
  ]);
});

test("a generated Secret goes into the extra file without its hash", () => {
  const side = (hash, k) => [
    resource("v1", "Secret", `app-${hash}`, { stringData: { k } }),
    deployment("web", undefined, { pod: { volumes: [{ name: "v", secret: { secretName: `app-${hash}` } }] } }),
  ];
  const { text, extraText, spec } = derived(side(OLD, "a"), side(OWN, "swordfish"), {
    extra: "extra.yaml",
    strict: false,
  });
  expect([text.includes("swordfish"), parse(extraText).metadata.name, spec.checksums]).toEqual([
    false,
    "app",
    { secrets: true },
  ]);
});
