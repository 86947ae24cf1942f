// Where a login goes, and what becomes of a refusal, a broken answer, a stall and a body with no end.
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:https";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { refusal, startFront } from "../rigs/front.ts";
import { loginFor, PASSWORD, startRegistry } from "../rigs/registry.ts";
import { mirrorProject, OCI, putImage, running } from "../support/air-gap.ts";
import { cli, expectFailure, folder, write } from "../support/command.ts";
import { config, configMap } from "../support/manifests.ts";
import { reply, serve } from "../support/server.ts";
import { toText } from "../support/yaml.ts";

const BASIC = `Basic ${btoa(`tester:${PASSWORD}`)}`;
const DENIED = refusal(403, "DENIED", "no");
let [upstream, inside, image, signatures] = [];
beforeAll(async () => {
  [upstream, inside] = await Promise.all([startRegistry(folder()), startRegistry(folder())]);
  image = await putImage(upstream, "lib/app:1");
  signatures = [];
  for (const name of ["one", "two"]) signatures.push(await putImage(upstream, "lib/app", [name], { subject: image }));
});
afterAll(() => Promise.all([upstream?.stop(), inside?.stop()]));

/** A front on each side, and a project that mirrors one image with no lock. The user has a login for the source. */
async function fronted(more = {}) {
  const [source, mirror] = [await startFront(upstream), await startFront(inside)];
  mirror.env = { DOCKER_CONFIG: loginFor(folder(), source.host, PASSWORD) };
  const project = mirrorProject(running(`${source.host}/lib/app:1`), source, mirror, { pin: false, ...more });
  return { source, mirror, ...project };
}

const challenge = (header) => refusal(401, "UNAUTHORIZED", "log in", { "www-authenticate": header });
const granted = (token) => ({ status: 200, body: JSON.stringify({ token }) });
const redirect = (location) => ({ status: 307, headers: { location } });
const dockerConfig = (auths) => ({ DOCKER_CONFIG: folder({ "config.json": JSON.stringify({ auths }) }) });

describe("a login", () => {
  test.each([
    ["blobs", /blobs/],
    ["everything", /./],
  ])("stays away from a host that %s redirects to, which gets an anonymous token", async (_, moved) => {
    const [{ source, succeed }, store, seen] = [await fronted(), await startFront(upstream), new Set()];
    source.answer = ({ url, headers }) => {
      if (moved.test(url)) return redirect(`http://${store.host}${url}`);
      return headers.authorization !== BASIC && challenge('Basic realm="r"');
    };
    store.answer = ({ url, headers }) => {
      seen.add(headers.authorization);
      if (url.startsWith("/token")) return granted("anonymous");
      return headers.authorization !== "Bearer anonymous" && store.challenge();
    };
    await succeed("copy --to images");
    expect(seen).toEqual(new Set([undefined, "Bearer anonymous"]));
  });

  test.each([
    ["copy", /./],
    ["copy", /blobs/],
    ["copy --to images", /./],
    ["copy --to images", /blobs/],
  ])("is not shown by %s to a host that insists on one for %s", async (call, moved) => {
    const [{ source, run, succeed }, store, seen] = [
      await fronted({ pin: true }),
      await startFront(upstream),
      new Set(),
    ];
    await succeed("lock");
    source.answer = ({ url, headers }) => {
      if (moved.test(url)) return redirect(`http://${store.host.replace("127.0.0.1", "localhost")}${url}`);
      if (url.startsWith("/token")) return granted("own");
      return headers.authorization !== "Bearer own" && source.challenge();
    };
    store.answer = ({ headers }) => {
      seen.add(headers.authorization);
      return challenge(`Bearer realm="http://${headers.host}/token"`);
    };
    expectFailure(await run(call), /the source/);
    expect(seen).toEqual(new Set([undefined]));
  });

  test.each(["names", "redirects to"])("stays away from a private address that a realm %s", async (how) => {
    const [{ source, run }, other] = [await fronted(), await serve(() => '{"token":"t"}')];
    const realm = how === "names" ? other.url : `http://${source.host}/token`;
    source.answer = ({ url }) =>
      url.startsWith("/token") ? redirect(other.url) : challenge(`Bearer realm="${realm}"`);
    expectFailure(await run("copy --to images"), /no safe address for its tokens|must not go/);
    expect(other.requests).toEqual([]);
  });

  test("that is an identity token does not follow the token service's redirect", async () => {
    const [{ source, run }, other] = [await fronted(), await serve(() => '{"token":"t"}')];
    const elsewhere = redirect(other.url.replace("127.0.0.1", "localhost"));
    source.answer = ({ url }) => (url.startsWith("/token") ? elsewhere : source.challenge());
    const env = dockerConfig({ [source.host]: { identitytoken: PASSWORD } });
    expectFailure(await run("copy --to images", env), /must not go/);
    expect(other.requests).toEqual([]);
  });

  const auth = BASIC.slice("Basic ".length);
  const byPassword = ({ headers }) => headers.authorization === BASIC && granted("good");
  test.each([
    ["Bearer among several challenges", { auth }, ["Negotiate", "BEARER", 'Basic realm="r"'], byPassword],
    [
      "the scope that a challenge names",
      { auth },
      ['BEARER,scope="own"'],
      ({ url }) => granted(/\?.*scope=own/.test(url) ? "good" : "weak"),
    ],
    ["a registrytoken", { registrytoken: "good" }, ["BEARER"], () => false],
    [
      "a token service that knows no POST",
      { auth, identitytoken: "x" },
      ["BEARER"],
      (request) => (request.method === "POST" ? { status: 404 } : byPassword(request)),
    ],
  ])("works with %s", async (_, login, headers, tokenAnswer) => {
    const { source, mirror, succeed } = await fronted();
    mirror.env = dockerConfig({ [source.host]: login });
    source.answer = (request) => {
      if (request.url.startsWith("/token")) return tokenAnswer(request) || DENIED;
      const own = headers.map((text) =>
        text.replace("BEARER", `Bearer realm="http://${source.host}/token",service="s"`),
      );
      return request.headers.authorization !== "Bearer good" && challenge(own);
    };
    expect((await succeed("copy --to images", "copy")).stderr).toContain("1 copied");
  });
});

describe("a list of referrers", () => {
  const page = (manifests, link) => ({
    status: 200,
    headers: link && { link },
    body: JSON.stringify({ schemaVersion: 2, mediaType: `${OCI}.index.v1+json`, manifests }),
  });
  const first = (link = '<?page=2>; rel="next"') => page([signatures[0]], link);
  const pages =
    (one, two) =>
    ({ url }) =>
      url.includes(`referrers/${image.digest}`) && (url.includes("?") ? two : one);

  test.each([
    '<?page=2>; rel="next"',
    "<DIGEST?page=2>;rel=next",
    '<x>; rel="prev", <?page=2>; title="a"; rel="last next"',
  ])("is followed through the link %s", async (link) => {
    const { source, succeed } = await fronted();
    source.answer = pages(first(link.replace("DIGEST", `./${image.digest}`)), page([signatures[1]]));
    expect((await succeed("copy --to images")).stderr).toContain("attachments: 2 copied");
  });

  test.each([
    ["is refused", () => [DENIED], /refuses this/],
    ["is a login page", () => [{ status: 200, body: "<html>" }], /is no OCI index/],
    ["has a refused page", () => [first(), DENIED], /refuses this/],
    ["has a missing page", () => [first(), { status: 404 }], /does not have it/],
    ["has a cut page", () => [first(), { status: 200, body: '{"schemaVersion":2,"manif' }], /is no OCI index/],
    ["has a broken link", () => [first('?page=2; rel="next"')], /link to the next page is broken/],
    ["goes round", () => [first(), first()], /never ends/],
  ])("that %s is an error", async (_, answers, message) => {
    const { source, run, succeed } = await fronted();
    source.answer = pages(...answers());
    for (const call of ["copy", "copy --to images"])
      expectFailure(await run(call), new RegExp(`${message.source}.*--no-attachments`));
    await succeed("copy --no-attachments");
  });
});

describe("a refusal is no absence", () => {
  const lostManifest = { status: 200, headers: { "docker-content-digest": `sha256:${"0".repeat(64)}` } };
  test.each([
    ["a refused signature tag", /\.sig$/, DENIED],
    ["a signature tag with no manifest", /\.sig$/, lostManifest],
    ["a refused tag of referrers", /sha256-\w+$/, DENIED],
    ["a tag of referrers with no manifest", /sha256-\w+$/, lostManifest],
  ])("%s fails the copy", async (_, pattern, answer) => {
    const { source, run } = await fronted();
    source.answer = ({ url }) => pattern.test(url) && answer;
    for (const call of ["copy", "copy --to images"]) expectFailure(await run(call), /the source/);
  });

  test.each(["copy", "copy --force"])("%s does not move a tag that it may not read", async (call) => {
    const { mirror, run, target } = await fronted();
    const name = `${target.split("/")[1]}/lib/app:1`;
    const own = await putImage(inside, name, ["the mirror's own"]);
    mirror.answer = ({ method, url }) => method !== "PUT" && url.endsWith("/manifests/1") && DENIED;
    expectFailure(await run(call), /the mirror refuses this/);
    expect(await inside.crane("digest", `${inside.host}/${name}`)).toBe(own.digest);
  });

  test("a mirror that refuses every read until it holds a manifest is filled", async () => {
    const { mirror, succeed } = await fronted();
    const isMade = () => mirror.requests.some((line) => /^PUT .*manifests/.test(line));
    mirror.answer = ({ url }) => url.includes("/manifests/") && !isMade() && DENIED;
    expect((await succeed("copy --dry-run --size")).stderr).toContain("at most, since the mirror refuses");
    await succeed("copy", "verify");
  });

  test("lock does not take the source's digest for a target that it may not read", async () => {
    const target = await startFront(inside);
    target.answer = ({ url }) => url.includes("/manifests/") && DENIED;
    const overrides = [{ container: "c0", repository: `${target.host}/own/app` }];
    expectFailure(await (await fronted({ pin: true, overrides })).run("lock"), /own\/app:1: the registry refuses this/);
  });
});

describe("limits", () => {
  test.each([
    ["layer", /blobs/, /more bytes than the layer/],
    ["manifest", /manifests\/sha256:/, /more than 16 MiB/],
  ])("a %s that never ends is cut off", async (_, pattern, message) => {
    const { source, run, cwd } = await fronted();
    const endless = await serve((_, response) => {
      const zeros = new Readable({ read: () => zeros.push(Buffer.alloc(2 ** 16)) });
      return Boolean(zeros.pipe(response));
    });
    source.answer = ({ url }) => pattern.test(url) && redirect(endless.url);
    expectFailure(await run("copy --to images"), message);
    expect(readdirSync(join(cwd, "images")).sort()).toEqual(["index.json", "oci-layout"]);
  });

  test.runIf(process.platform === "linux")("a transfer by crane that stalls is ended, and tried again", async () => {
    const { mirror, run } = await fronted();
    const env = { APPLY_OVERRIDES_FETCH_TIMEOUT: "1" };
    mirror.answer = ({ method }) => method === "POST" && new Promise(() => {});
    expectFailure(await run("copy", env), /the source or the mirror did not answer in time.*after 2 tries/);
    mirror.answer = () => undefined;
    expect((await run("copy", env)).status).toBe(0);
  });

  test("a registry that stalls is named once while lock waits, and is not asked for every image", async () => {
    const { source, run, cwd } = await fronted({ pin: true });
    write(cwd, { "upstream.yaml": running(...Array.from({ length: 100 }, (_, n) => `${source.host}/lib/app:${n}`)) });
    source.answer = ({ url }) => url.includes("/manifests/") && new Promise(() => {});
    const result = await run("lock", { APPLY_OVERRIDES_FETCH_TIMEOUT: "1" });
    expectFailure(result, /^waiting for 127.0.0.1:\d+, .*\nerror .*did not answer in time/);
    expect(source.requests.length).toBeLessThan(50);
  });

  test("verify uses its connections again", async () => {
    const { source, cwd } = await fronted();
    const layers = Array.from({ length: 30 }, (_, n) => `layer ${n}`);
    const names = Array.from({ length: 8 }, (_, n) => `many/app${n}:1`);
    await Promise.all(names.map((name) => putImage(upstream, name, layers)));
    write(cwd, { "upstream.yaml": running(...names.map((name) => `${source.host}/${name}`)) });
    expect((await cli(["verify", "upstream.yaml"], { cwd })).status).toBe(0);
    expect(source.requests.length).toBeGreaterThan(240);
    expect(source.connections).toBeLessThan(40);
  });
});

test("each variable for a CA serves fetch, our requests to a registry, and crane's", async () => {
  const secure = await startRegistry(folder(), { isSecure: true });
  onTestFinished(secure.stop);
  const file = secure.env.SSL_CERT_FILE;
  const pair = { cert: readFileSync(file), key: readFileSync(join(dirname(file), "tls.key")) };
  const files = createServer(pair, (_, response) => reply(response, 200, {}, toText(configMap("extra"))));
  await once(files.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void files.close());
  const URL = `https://bob:${PASSWORD}@127.0.0.1:${files.address().port}/a.yaml`;
  const cwd = folder({ "o.yaml": config({ additionalManifests: [{ URL }] }) });
  const none = { SSL_CERT_FILE: "", SSL_CERT_DIR: "", NODE_EXTRA_CA_CERTS: "" };
  const both = (env) =>
    Promise.all([
      cli(["fetch", "-c", "o.yaml"], { cwd, env: { ...none, ...env } }),
      mirrorProject(running(`${upstream.host}/lib/app:1`), upstream, secure, { pin: false }).run("copy", {
        ...none,
        ...env,
      }),
    ]);
  for (const env of [{ SSL_CERT_FILE: file }, { SSL_CERT_DIR: dirname(file) }, { NODE_EXTRA_CA_CERTS: file }])
    expect(await both(env)).toMatchObject([{ status: 0 }, { status: 0 }]);
  for (const result of await both({})) {
    expectFailure(result, /is not trusted.*SSL_CERT_FILE or NODE_EXTRA_CA_CERTS/);
    expect(result.stderr).not.toContain(PASSWORD);
  }
});

test("copy --dry-run shows no login of an image that is written as a URL", async () => {
  const input = running(`https://bob:${PASSWORD}@${upstream.host}/lib/app:1`, `${upstream.host}/lib/app:1`);
  const { stdout, stderr } = await mirrorProject(input, upstream, inside, { pin: false }).run("copy --dry-run");
  expect(stdout + stderr).toContain("lib/app:1");
  expect(stdout + stderr).not.toContain(PASSWORD);
});
