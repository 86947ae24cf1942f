// What `compare` says of applying a release over the one before, against a real API server.
import { afterAll, beforeAll, expect, test } from "vitest";
import { compare } from "../../fn/compare/index.ts";
import { apply, readManifests } from "../../fn/index.ts";
import { startApiServer } from "../rigs/api-server.ts";
import { resource } from "../support/manifests.ts";
import { definition } from "../support/shipped.ts";
import { stream } from "../support/yaml.ts";

let server;
beforeAll(async () => {
  server = await startApiServer();
});
afterAll(() => server?.stop());

function broken(old, now) {
  const run = (side) => apply(readManifests(stream(side)).resources, []);
  return compare(run(old), run(now), []).broken.map(({ message }) => message);
}

/** Applies both, and gives how the second ended. */
async function upgrade(old, now, isServerSide) {
  const send = (content) =>
    server.kubectl(
      ["apply", `--server-side=${isServerSide}`, "--validate=false", "--output=json", "--filename=-"],
      JSON.stringify(content),
    );
  expect(await send(old)).toMatchObject({ status: 0 });
  return send(now);
}

let count = 0;
/** Makes the states of one new workload. */
function workload(kind) {
  const name = `web-${count++}`;
  return (spec, pod = {}) =>
    resource("apps/v1", kind, name, {
      spec: {
        selector: { matchLabels: { name } },
        template: { metadata: { labels: { name } }, spec: { containers: [{ name, image: "web:1" }], ...pod } },
        ...spec,
      },
    });
}

const rolling = { type: "RollingUpdate" };
test.each([
  ["Deployment", {}, { strategy: { type: "Recreate" } }],
  ["Deployment", { strategy: rolling }, { strategy: { type: "Recreate" } }],
  ["Deployment", { strategy: { ...rolling, rollingUpdate: { maxSurge: 1 } } }, { strategy: { type: "Recreate" } }],
  [
    "Deployment",
    { strategy: { ...rolling, rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } },
    { strategy: { type: "Recreate" } },
  ],
  ["StatefulSet", {}, { updateStrategy: { type: "OnDelete" } }],
  ["StatefulSet", { updateStrategy: rolling }, { updateStrategy: { type: "OnDelete" } }],
  ["DaemonSet", {}, { updateStrategy: { type: "OnDelete" } }],
])("a %s from %j to %j, server-side", async (kind, old, now) => {
  const state = workload(kind);
  const { status, stderr } = await upgrade(state(old), state(now), true);
  const expected = status === 0 ? [] : [expect.stringContaining("server-side apply refuses")];
  expect(broken([state(old)], [state(now)]), stderr).toEqual(expected);
});

test.each([true, false])("pods keep an account that they stop naming (server-side: %s)", async (isServerSide) => {
  const state = workload("Deployment");
  const [old, now] = [state({}, { serviceAccountName: "web" }), state({})];
  const { stdout } = await upgrade(old, now, isServerSide);
  expect(JSON.parse(stdout).spec.template.spec.serviceAccountName).toBe("web");
  expect(broken([resource("v1", "ServiceAccount", "web"), old], [now])).toEqual([expect.stringContaining("keeps it")]);

  const advised = await upgrade(old, state({}, { serviceAccountName: "default" }), isServerSide);
  expect(JSON.parse(advised.stdout).spec.template.spec.serviceAccount).toBe("default");
});

test.each([
  ["x", 255 * 1024],
  ["x", 256 * 1024],
  ["<", 50 * 1024],
])("a CRD that grows by %s, %i times, client-side", async (character, times) => {
  const group = `g${count++}.example.com`;
  const [old, now] = ["", character.repeat(times)].map((description) =>
    definition(group, ["v1"], { type: "object", description }),
  );
  const { status, stderr } = await upgrade(old, now, false);
  expect(stderr).toMatch(status === 0 ? /^$/ : /annotations: Too long/);
  expect(broken([old], [now])).toEqual(status === 0 ? [] : [expect.stringContaining("client-side apply refuses")]);
});
