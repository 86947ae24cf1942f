import { describe, expect, test } from "vitest";
import { Bundle } from "../../../fn/k8s/bundle.ts";
import { Manifest } from "../../../fn/kio/resource.ts";
import { attempt, outcomeOf } from "../../support/core.ts";
import { config, configMap, deployment, resource } from "../../support/manifests.ts";

const manifest = (value) => Manifest.of(value, { file: "test.yaml" });
const crd = (kind, spec, apiVersion = "apiextensions.k8s.io/v1") =>
  resource(apiVersion, "CustomResourceDefinition", `${kind.toLowerCase()}s.example.com`, {
    spec: { group: "example.com", names: { kind }, scope: "Namespaced", ...spec },
  });
const custom = (kind, namespace) => resource("example.com/v1", kind, "main", { metadata: { namespace } });

describe("a bundle", () => {
  test("takes a kind's scope from its CRD, and only without one from its name", () => {
    const bundle = new Bundle([crd("Zone", { scope: "Cluster" }), crd("ClusterPool")].map(manifest));
    const kinds = ["Zone", "ClusterPool", "ClusterIssuer", "Issuer"];
    expect(kinds.filter((kind) => bundle.isClusterScoped(manifest(custom(kind))))).toEqual(["Zone", "ClusterIssuer"]);
  });

  test.each([
    ["Zone", true],
    ["Store", false],
    ["ClusterIssuer", false],
  ])("ignores a namespace only where it is known not to count: %s", (kind, isSame) => {
    const bundle = new Bundle([crd("Zone", { scope: "Cluster" }), crd("Store")].map(manifest));
    const [first, second] = ["a", "b"].map((namespace) => bundle.identityOf(manifest(custom(kind, namespace))));
    expect(first === second).toBe(isSame);
  });

  test("gives the schema of a resource's own version", () => {
    const version = (name) => ({ name, schema: { openAPIV3Schema: { properties: { [`in-${name}`]: {} } } } });
    const bundle = new Bundle([manifest(crd("Store", { versions: [version("v1"), version("v2")] }))]);
    const schemaOf = (apiVersion) => bundle.schemaOf({ apiVersion, kind: "Store" });
    expect(schemaOf("example.com/v2").fieldNames).toEqual(["apiVersion", "kind", "metadata", "in-v2"]);
    expect(schemaOf("example.com/v3")).toBeUndefined();
  });

  test("knows the one version of an old CRD", () => {
    const bundle = new Bundle([manifest(crd("Store", { version: "v1" }, "apiextensions.k8s.io/v1beta1"))]);
    expect(bundle.servedVersions(custom("Store"))).toEqual(["example.com/v1"]);
  });

  test("reads no CRD for a built-in kind, or for one of another group", () => {
    const unread = { ref: manifest(crd("Store")).ref, get: expect.unreachable, mayMention: expect.unreachable };
    const others = [deployment("web"), resource("example.org/v1", "Store", "main")].map(manifest);
    expect(others.map(({ ref }) => new Bundle([unread]).schemaOf(ref))).toEqual([undefined, undefined]);
  });
});

test("a move gives no namespace to a kind that a CRD of --crds makes cluster-scoped", () => {
  const crds = [manifest(crd("Zone", { scope: "Cluster" }))];
  const input = [configMap("settings", {}, { namespace: "old" }), custom("Zone")];
  const { codes, items } = outcomeOf(config({ namespace: { name: "new" } }), input, { crds });
  expect(codes).toEqual([]);
  expect(items.map(({ metadata }) => metadata.namespace)).toEqual(["new", undefined]);
});

test("a rename collides with a cluster-scoped resource that states a namespace", () => {
  const role = (name, metadata) => resource("rbac.authorization.k8s.io/v1", "ClusterRole", name, { metadata });
  const edits = [{ target: { name: "b" }, path: "metadata.name", set: "a" }];
  expect(attempt({ edits }, role("a", { namespace: "stray" }), role("b")).codes).toEqual(["error invalid-config"]);
});
