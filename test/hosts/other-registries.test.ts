// What other registries answer, played by a front before a real one.
import { chmodSync, readdirSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { refusal, startFront } from "../rigs/front.ts";
import { loginFor, PASSWORD, startRegistry } from "../rigs/registry.ts";
import { blob, mirrorProject, OCI, putImage, putManifest, running } from "../support/air-gap.ts";
import { cli, expectFailure, folder } from "../support/command.ts";
import { serve } from "../support/server.ts";

let [upstream, inside] = [];
beforeAll(async () => {
  [upstream, inside] = await Promise.all([startRegistry(folder()), startRegistry(folder())]);
  await putImage(upstream, "lib/app:1");
});
afterAll(() => Promise.all([upstream?.stop(), inside?.stop()]));

/** A front on each side, and a project that mirrors one image with no lock. */
async function fronted(name = "lib/app:1", mirrorOptions = {}, sourceOptions = {}) {
  const [source, mirror] = [await startFront(upstream, sourceOptions), await startFront(inside, mirrorOptions)];
  mirror.env = { DOCKER_CONFIG: loginFor(folder(), mirror.host, PASSWORD) };
  return { source, mirror, ...mirrorProject(running(`${source.host}/${name}`), source, mirror, { pin: false }) };
}

const on =
  (pattern, answer) =>
  ({ method, url }) =>
    pattern.test(`${method} ${url}`) && answer;

/** The answer for the first `count` requests that fit. */
function atFirst(count, pattern, answer) {
  let left = count;
  return (request) => on(pattern, answer)(request) && left-- > 0 && answer;
}

test.each([401, 403])(
  "a first copy passes a mirror that answers %i for a repository that is not there yet",
  async (status) => {
    const { mirror, succeed, run } = await fronted("lib/app:1", { hasTokens: true });
    const unknown = status === 401 ? mirror.challenge() : refusal(403, "DENIED", "no");
    // Quay makes the repository when a token for a push is asked for.
    mirror.answer = ({ method, url }) =>
      !mirror.requests.some((line) => /^GET \/token.*push/.test(line)) &&
      /HEAD|GET/.test(method) &&
      url.includes("/manifests/") &&
      unknown;
    expectFailure(await run("verify"), /the mirror refuses/);
    expect((await succeed("copy --dry-run --size")).stderr).toMatch(/\d+ bytes would move/);
    await succeed("copy", "verify");
  },
);

test.each([
  [
    "a full quota",
    /^(POST|PUT) .*blobs/,
    refusal(403, "DENIED", "adding 9 B will exceed the limit of 1 GiB"),
    /the mirror has no room for it \(DENIED, "adding 9 B will exceed the limit of 1 GiB"\)/,
  ],
  [
    "an immutable tag",
    /^PUT .*manifests/,
    refusal(412, "PRECONDITION", "configured as immutable."),
    /the mirror does not let this tag change \(PRECONDITION, "configured as immutable."\)/,
  ],
  [
    "a missing repository",
    /\/p\d+\//,
    refusal(404, "NAME_UNKNOWN", "The repository with name 'x' does not exist"),
    /registry-failed.*the mirror has no such repository.*name 'x' does not exist.*create the repository/,
  ],
])("%s at the mirror is named, with its reason", async (_, pattern, answer, message) => {
  const { mirror, run } = await fronted();
  mirror.answer = on(pattern, answer);
  expectFailure(await run("copy"), message);
});

test("a refusal at the source names the source", async () => {
  const { source, run } = await fronted();
  source.answer = on(/^GET .*blobs/, refusal(403, "DENIED", "your subscription has ended"));
  for (const call of ["copy", "copy --to images"])
    expectFailure(await run(call), /the source refuses this \(.*"your subscription has ended"\)/);
});

test("a 500 is tried again, by us and by crane", async () => {
  const { source, mirror, succeed } = await fronted();
  source.answer = atFirst(3, /manifests\/1$/, { status: 500, body: "Error: oops" });
  mirror.answer = atFirst(4, /^PUT .*manifests/, { status: 500, body: "Error: oops" });
  await succeed("copy", "verify");
});

test.each([/manifests/, /^PUT .*manifests/])(
  "the body of a lasting fault at %s is escaped, cut, and shows no credential",
  async (pattern) => {
    const { mirror, run } = await fronted("lib/app:1", { hasTokens: true });
    const body = `<html>Error: \x1b[2J${PASSWORD}\nerror [forged] Bearer ${mirror.token} https://a.example/b?sig=secret ${"x".repeat(999)}`;
    mirror.answer = on(pattern, { status: pattern.source.startsWith("^") ? 418 : 500, body });
    const result = await run("copy");
    expectFailure(
      result,
      /^error [^\n]{0,400}the mirror [^\n]*HTTP (500|418), "Error: \\u001b\[2J\(hidden\) error \[forged\][^\n]{0,500}\ninfo/,
    );
    expect(result.stderr).not.toMatch(new RegExp(`${PASSWORD}|${mirror.token}|secret`));
  },
);

test.each([429, 503])("a %i on a layer is waited out, and is never called damage", async (status) => {
  const { mirror, succeed, run } = await fronted();
  await succeed("copy");
  const answer = { status, headers: { "retry-after": "1" } };
  mirror.answer = atFirst(2, /blobs/, answer);
  await succeed("verify");
  mirror.answer = on(/blobs/, { status, headers: { "retry-after": "3600" } });
  for (const call of ["verify", "copy"]) {
    const result = await run(call);
    expectFailure(result, new RegExp(`registry-failed.*the mirror .*HTTP ${status}.*try again in 60 minutes`));
    expect(result.stderr).not.toMatch(/delete|lacks/);
  }
});

describe.each([["copy"], ["copy --to images", "verify --from images", "copy --from images"]])("%s", (...calls) => {
  test("carries an OCI artifact", async () => {
    const artifact = {
      artifactType: "application/x.policy",
      config: blob("{}", "application/vnd.oci.empty.v1+json"),
      layers: [blob("allow", "text/plain")],
    };
    await putManifest(upstream, "lib/policy:1", artifact, ["{}", "allow"]);
    const { succeed } = await fronted("lib/policy:1");
    expect((await succeed(...calls, "verify")).stderr).toContain("1 of 1 images can be pulled");
  });

  test("carries a foreign layer, which upstream is sound without", async () => {
    const store = await serve(() => "windows");
    const foreign = { ...blob("windows", `${OCI}.layer.nondistributable.v1.tar`), urls: [`${store.url}/layer`] };
    await putImage(upstream, "lib/windows:1", ["own"], { layers: [foreign, blob("own")] });
    const { succeed, target, cwd } = await fronted("lib/windows:1");
    expect((await cli(["verify", "upstream.yaml"], { cwd })).status).toBe(0);
    await succeed(...calls, "verify");
    const [, path] = target.split("/");
    expect(await (await fetch(`http://${inside.host}/v2/${path}/lib/windows/blobs/${foreign.digest}`)).text()).toBe(
      "windows",
    );
  });
});

test("verify reads no manifest where a registry counts pulls, unless it is the mirror, and says what it cost", async () => {
  await upstream.pushIndex("lib/multi:1");
  const { source, mirror, succeed, cwd } = await fronted("lib/multi:1");
  for (const front of [source, mirror]) front.moreHeaders = { "ratelimit-remaining": "99;w=21600" };
  const pulls = () => source.requests.filter((line) => /^GET .*manifests/.test(line)).length;
  expect((await cli(["verify", "upstream.yaml"], { cwd })).stderr).toMatch(
    /0 manifests were read; .* of 1 were not checked/,
  );
  expect(pulls()).toBe(0);
  await succeed("copy");
  expect((await succeed("copy", "verify")).stderr).toMatch(/3 manifests were read\n/);
  expect(pulls()).toBe(3);
});

test("a registry that sends no digest header is read, and one that sends a login page is named", async () => {
  const { source, succeed, run } = await fronted();
  source.moreHeaders = { "docker-content-digest": undefined };
  await succeed("copy");
  source.answer = () => ({ status: 200, body: "<html>Log in</html>" });
  expectFailure(await run("copy"), /the source answers with something else.*login page/);
});

describe("logins", () => {
  const helper = (Username) => `#!/bin/sh\necho '${JSON.stringify({ Username, Secret: PASSWORD })}'\n`;

  test.each([
    ["a credential helper", (host) => ({ credHelpers: { [host]: "test" } }), "tester"],
    ["a helper's identity token", (host) => ({ credHelpers: { [host]: "test" } }), "<token>"],
    [
      "a login for one repository",
      (_, target) => ({ auths: { [`${target}/lib/app`]: { auth: btoa(`tester:${PASSWORD}`) } } }),
    ],
  ])("%s works as it does for crane", async (_, settings, username) => {
    const { mirror, target, succeed } = await fronted("lib/app:1", { hasTokens: true });
    const home = folder({
      "config.json": JSON.stringify(settings(mirror.host, target)),
      "docker-credential-test": helper(username),
    });
    chmodSync(`${home}/docker-credential-test`, 0o755);
    mirror.env = { DOCKER_CONFIG: home, PATH: `${home}:${process.env.PATH}` };
    expect((await succeed("copy", "verify")).stderr).toContain("1 of 1");
  });

  test("a token that expires is renewed, and a missing helper or a wrong password is named", async () => {
    const { mirror, succeed, run } = await fronted("lib/app:1", { hasTokens: true });
    await succeed("copy");
    mirror.answer = ({ url }) =>
      void (url.endsWith("manifests/1") && Object.assign(mirror, { token: "the-next-token" }));
    await succeed("verify");
    const missing = folder({ "config.json": JSON.stringify({ credHelpers: { [mirror.host]: "gone" } }) });
    expectFailure(await run("verify", { DOCKER_CONFIG: missing }), /its credential helper is installed/);
    const wrong = { DOCKER_CONFIG: loginFor(folder(), mirror.host, "wrong") };
    for (const call of ["verify", "copy"])
      expectFailure(await run(call, wrong), /the mirror refuses the login.*"bad login"/);
  });
});

test("plain HTTP needs --insecure, unless the host is local", async () => {
  const { run, succeed } = await fronted("lib/app:1", { address: "127.0.0.2" });
  expectFailure(await run("copy"), /the mirror does not speak HTTPS.*--insecure/);
  await succeed("copy --insecure", "verify --insecure");
});

test("a copy leaves nothing in the temporary folder, and needs none", async () => {
  const scratch = folder();
  for (const TMPDIR of [scratch, `${scratch}/absent`]) {
    const { status, stderr } = await (await fronted()).run("copy", { TMPDIR });
    expect([status, stderr]).toEqual([0, expect.stringContaining("1 copied")]);
  }
  expect(readdirSync(scratch)).toEqual([]);
});
