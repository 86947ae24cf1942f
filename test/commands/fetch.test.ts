import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { COMMAND, cli, expectFailure, folder, snapshot, start } from "../support/command.ts";
import { config, configMap } from "../support/manifests.ts";
import { eventing } from "../support/releases.ts";
import { reply, serve } from "../support/server.ts";
import { toText } from "../support/yaml.ts";

const EXTRA = toText(configMap("extra"));
const RELEASE = eventing("1.23.2");
const CORE = "/knative/eventing/releases/download/knative-v1.23.2/eventing-core.yaml";
const KAFKA = "/knative-extensions/eventing-kafka-broker/releases/download/knative-v1.23.5/eventing-kafka-";
const FILLERS = [
  ...["eventing-crds", "eventing-tls-networking", "in-memory-channel", "mt-channel-broker"].map((name) =>
    CORE.replace("eventing-core", name),
  ),
  `${KAFKA}post-install.yaml`,
  `${KAFKA}source.yaml`,
];
const ASSETS = {
  ...Object.fromEntries(FILLERS.map((url) => [url, EXTRA])),
  [CORE]: RELEASE["knative-eventing/1.23.2/2-eventing-core.yaml"],
  [CORE.replace("core", "post-install")]: RELEASE["knative-eventing/1.23.2/6-eventing-post-install.yaml"],
  [`${KAFKA}controller.yaml`]: RELEASE["eventing-source/1.23/kafka/eventing-kafka-controller.yaml"],
};
const tags = (...versions) => versions.map((version) => ({ tag_name: `knative-v${version}` }));

function project(spec, kind, env = {}) {
  const [cwd, store] = [folder({ "o.yaml": config(spec, kind) }), folder()];
  const options = { cwd, env: { APPLY_OVERRIDES_RELEASES: store, ...env } };
  return {
    options,
    stored: () => Object.keys(snapshot(store)),
    run: (...args) => cli([...args, "-c", "o.yaml"], options),
  };
}

async function github(spec, assets = (url) => ASSETS[url]) {
  const downloads = await serve(assets);
  const api = await serve((url, response) => {
    if (url.includes("kafka")) return JSON.stringify(tags("1.24.0", "1.23.5"));
    if (url.includes("page=2")) return JSON.stringify(tags("1.23.2"));
    const first = [{ tag_name: "knative-v1.23.9", prerelease: true }, ...tags("1.23.0", "1.22.7")];
    return reply(response, 200, { link: `<${api.url}/r?page=2>; rel="next"` }, JSON.stringify(first));
  });
  const env = {
    APPLY_OVERRIDES_RELEASE_URL: downloads.url,
    APPLY_OVERRIDES_RELEASE_API: api.url,
    GITHUB_TOKEN: "token",
  };
  return { downloads, api, ...project(spec, "KnativeEventing", env) };
}

describe("a release", () => {
  const spec = { version: "1.23", source: { kafka: { enabled: true } } };

  test("is never downloaded unasked", async () => {
    const { run, downloads, api } = await github(spec);
    expectFailure(await run("render"), /not-in-store.*run: apply-overrides fetch -c o.yaml$/m);
    expect([...downloads.requests, ...api.requests]).toEqual([]);
  });

  test("is fetched at its newest patch, with its parts, and the token goes to the API alone", async () => {
    const { run, stored, downloads, api } = await github(spec);
    expect(await run("fetch")).toMatchObject({ status: 0, stdout: "" });
    expect([stored().length, stored()]).toEqual([
      9,
      expect.arrayContaining([
        "eventing-source/1.23/kafka/eventing-kafka-controller.yaml",
        "knative-eventing/1.23.2/2-eventing-core.yaml",
      ]),
    ]);
    expect(
      [api, downloads].map(({ requests }) => [...new Set(requests.map(({ headers }) => headers.authorization))]),
    ).toEqual([["Bearer token"], [undefined]]);
    const before = downloads.requests.length;
    expect((await run("render")).stdout).toContain("kafka-controller");
    expect(downloads.requests).toHaveLength(before);
  });

  test("is fetched on the way with --fetch, also by several at once", async () => {
    const { run, stored } = await github(spec);
    const results = await Promise.all([1, 2, 3].map(() => run("render", "--fetch")));
    expect(new Set(results.map(({ status, stdout }) => status + stdout)).size).toBe(1);
    expect([results[0].status, stored().length]).toEqual([0, 9]);
  });

  test("that does not exist is an error", async () => {
    expectFailure(await (await github({ version: "1.30" })).run("fetch"), /no release 1.30; its newest are 1.23.2/);
    expectFailure(await (await github({ version: "1.30.0" })).run("fetch"), /eventing-crds.yaml: HTTP 404/);
  });

  test("leaves nothing behind if a later file fails, or the process is killed", async () => {
    const failing = await github(spec, (url, response) =>
      url.includes("post-install") ? reply(response, 500) : ASSETS[url],
    );
    expectFailure(await failing.run("fetch"), /HTTP 500; gave up after 4 tries/);
    const killed = await github(spec, (url) =>
      url.includes("post-install") ? running.child.kill("SIGKILL") : ASSETS[url],
    );
    const running = start(process.execPath, [COMMAND, "fetch", "-c", "o.yaml"], killed.options);
    expect([(await running.ended).signal, failing.stored(), killed.stored()]).toEqual(["SIGKILL", [], []]);
  });
});

describe("a remote manifest", () => {
  async function remote(answer, { sha256, env } = {}) {
    const server = await serve(answer);
    return {
      server,
      ...project({ additionalManifests: [{ URL: `${server.url}/a.yaml?signature=secret`, sha256 }] }, "Overrides", env),
    };
  }
  function cut(response) {
    response.writeHead(200, { "content-length": 1000 }).write(EXTRA, () => response.destroy());
    return true;
  }

  test.each([
    ["at once", () => EXTRA],
    ["after a redirect", (url, response) => (url === "/moved" ? EXTRA : reply(response, 302, { location: "/moved" }))],
    ["after a 429", (_, response, tries) => (tries > 1 ? EXTRA : reply(response, 429, { "retry-after": "0" }))],
    ["after a 500", (_, response, tries) => (tries > 1 ? EXTRA : reply(response, 500))],
    ["after a cut connection", (_, response, tries) => (tries > 1 ? EXTRA : cut(response))],
  ])("arrives %s", async (_, answer) => {
    const { run } = await remote(answer, { sha256: createHash("sha256").update(EXTRA).digest("hex") });
    expect((await run("fetch")).status).toBe(0);
    expect((await run("render")).stdout).toContain("name: extra");
  });

  const spent = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "99999999999" };
  test.each([
    ["a 404", () => undefined, /HTTP 404/],
    ["a spent rate limit", (_, response) => reply(response, 403, spent), /rate limit.*try again in/],
    ["a connection that is always cut", (_, response) => cut(response), /was cut/],
    ["endless redirects", (url, response) => reply(response, 302, { location: `/x${url}` }), /redirects more than 5/],
    ["a redirect loop", (url, response) => reply(response, 302, { location: url }), /redirects in a loop/],
    ["an HTML page", () => "<!DOCTYPE html>\n<html>Sign in</html>\n", /HTML page/],
    [
      "a file that is too large",
      (_, response) => reply(response, 200, { "content-length": 2 ** 30 }, "x"),
      /larger than 64 MiB/,
    ],
    ["a wrong checksum", () => EXTRA, /has the sha256/, { sha256: "f".repeat(64) }],
    ["silence", () => true, /did not answer in time/, { env: { APPLY_OVERRIDES_FETCH_TIMEOUT: "0.02" } }],
  ])("is refused on %s", async (_, answer, message, options) => {
    const { run, stored } = await remote(answer, options);
    const result = await run("fetch");
    expectFailure(result, message);
    expect([stored(), result.stderr.includes("secret")]).toEqual([[], false]);
  });

  test("goes through the proxy that the environment names, by the rules of Go", async () => {
    const proxy = await serve(() => EXTRA);
    const env = { HTTP_PROXY: proxy.url.replace("http://", ""), NO_PROXY: "other.example" };
    const URL = "http://files.localhost:0/a.yaml";
    expect((await project({ additionalManifests: [{ URL }] }, "Overrides", env).run("fetch")).status).toBe(0);
    const { run, server } = await remote(() => EXTRA, { env });
    expect((await run("fetch")).status).toBe(0);
    expect([proxy.requests.map(({ url }) => url), server.requests.length]).toEqual([[URL], 1]);
  });
});

test("the token does not follow the API's redirect to another host", async () => {
  const other = await serve(() => "[]");
  const api = await serve((_, response) => reply(response, 302, { location: other.url }));
  await project({}, "KnativeEventing", { APPLY_OVERRIDES_RELEASE_API: api.url, GITHUB_TOKEN: "token" }).run("fetch");
  expect([api, other].map(({ requests }) => requests[0].headers.authorization)).toEqual(["Bearer token", undefined]);
});

test.each([
  ["missing", undefined, /HTTP 404/],
  ["empty", "# nothing\n", /it is empty/],
])("a release with a %s file is not stored", async (_, body, message) => {
  const { run, stored } = await github({ version: "1.23.2" }, (url) =>
    url.includes("in-memory") ? body : ASSETS[url],
  );
  expectFailure(await run("fetch"), message);
  expect(stored()).toEqual([]);
});

test("a release before 1.20 needs only its core file", async () => {
  const { run, stored } = await github({ version: "1.19.0" }, (url) =>
    url.includes("-core") ? ASSETS[CORE] : undefined,
  );
  expect([(await run("fetch")).status, stored()]).toEqual([0, ["knative-eventing/1.19.0/2-eventing-core.yaml"]]);
});

describe("what stands between us and the server", () => {
  const remote = (URL, env) => project({ additionalManifests: [{ URL }] }, "Overrides", env);

  test.each(["http", "https"])("a proxy that wants a login for %s is named", async (scheme) => {
    const proxy = await serve((_, response) => reply(response, 407));
    const env = { HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url, NO_PROXY: "other.example" };
    expectFailure(await remote(`${scheme}://files.localhost:0/a.yaml`, env).run("fetch"), /the proxy wants a login/);
  });

  test("a gzipped answer is unpacked, within the size limit, and a gzip file is named", async () => {
    const bodies = { "/a.yaml": gzipSync(EXTRA), "/bomb.yaml": gzipSync(Buffer.alloc(65 << 20)), "/cut.yaml": "x" };
    const { url } = await serve((path, response) =>
      bodies[path] ? reply(response, 200, { "content-encoding": "gzip" }, bodies[path]) : gzipSync(EXTRA),
    );
    expect((await remote(`${url}/a.yaml`).run("render", "--fetch")).stdout).toContain("name: extra");
    expectFailure(await remote(`${url}/bomb.yaml`).run("fetch"), /larger than 64 MiB/);
    expectFailure(await remote(`${url}/cut.yaml`).run("fetch"), /cut or damaged/);
    expectFailure(await remote(`${url}/a.yaml.gz`).run("fetch"), /this is a gzip file/);
  });

  test("a token may end in a newline, and one with a line break inside is named and not shown", async () => {
    const { api, options } = await github({ version: "1.23" });
    const run = (GITHUB_TOKEN) => cli(["fetch", "-c", "o.yaml"], { ...options, env: { ...options.env, GITHUB_TOKEN } });
    const refused = await run("first\nsecond");
    expectFailure(refused, /GITHUB_TOKEN holds a line break/);
    expect(refused.stderr).not.toContain("second");
    expect([(await run("token\r\n")).status, api.requests[0].headers.authorization]).toEqual([0, "Bearer token"]);
  });
});
