// Leaks and losses that need several steps, a signal or a server, so that no table of cases can hold them.
import { readdirSync, readFileSync, watch } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { COMMAND, folder, start } from "../support/command.ts";
import { config, container, deployment } from "../support/manifests.ts";
import { reply } from "../support/server.ts";
import { stream } from "../support/yaml.ts";
import { memoryRegistry } from "./support/registry.ts";
import { outputOf, RUN_ENV, run, TIMEOUT } from "./support/run.ts";

const INDEX = "application/vnd.oci.image.index.v1+json";

const call = (cwd, line) => run(line.split(" "), { cwd, env: { DOCKER_CONFIG: cwd } });
const running = ({ host }, tag) => deployment("a", [container("a", { image: `${host}/lib/a:${tag}` })]);

test("a login does not follow a redirect to another host's challenge", async () => {
  const auth = btoa("tester:made-up");
  const seen = [];
  const other = await memoryRegistry((url, request, response) => {
    seen.push(request.headers.authorization);
    if (url.pathname === "/token") return reply(response, 200, {}, '{"token":"t"}');
    return reply(response, 401, { "www-authenticate": `Bearer realm="http://${other.host}/token",service="s"` });
  });
  const own = await memoryRegistry((url, request, response) => {
    const isLoggedIn = request.headers.authorization === `Basic ${auth}`;
    if (!isLoggedIn) return reply(response, 401, { "www-authenticate": 'Basic realm="r"' });
    return (
      url.pathname.includes("/blobs/") && reply(response, 307, { location: `http://${other.host}${url.pathname}` })
    );
  });
  own.addImage("1.0");
  const logins = JSON.stringify({ auths: { [own.host]: { auth } } });
  await call(folder({ "config.json": logins, "in.yaml": running(own, "1.0") }), "verify in.yaml");
  expect(seen, "requests to the other host").not.toEqual([]);
  expect(seen).not.toContain(`Basic ${auth}`);
});

/** Copies an image whose two signatures are listed on two pages. `PATH` in the link is the list's own path. */
async function copyWithTwoPages(link, secondStatus) {
  const source = await memoryRegistry(({ pathname, searchParams }, _, response) => {
    if (!pathname.includes("/referrers/")) return false;
    const [isSigned, isSecond] = [pathname.endsWith(subject.digest), searchParams.has("page")];
    const headers = { "content-type": INDEX };
    if (isSigned && !isSecond) headers.link = `<${link.replace("PATH", pathname)}>; rel="next"`;
    const manifests = isSigned ? [signatures[isSecond ? 1 : 0]] : [];
    const body = JSON.stringify({ schemaVersion: 2, mediaType: INDEX, manifests });
    return reply(response, isSecond ? secondStatus : 200, headers, body);
  });
  const subject = source.addImage("1.0");
  const signatures = ["one", "two"].map((name) => source.addImage(name, { subject }));
  const cwd = folder({
    "c.yaml": config({ registry: { mirrors: { "*": `${source.host}/m` } } }),
    "in.yaml": running(source, "1.0"),
  });
  return { cwd, signatures, outcome: await call(cwd, "copy -c c.yaml in.yaml --to out") };
}

test.each(["PATH?page=2", "?page=2"])("a list of signatures is followed to its relative link %s", async (link) => {
  const { cwd, signatures, outcome } = await copyWithTwoPages(link, 200);
  expect(outcome.status, outcome.stderr).toBe(0);
  const blobs = readdirSync(join(cwd, "out/blobs/sha256")).map((hash) => `sha256:${hash}`);
  for (const { digest } of signatures) expect(blobs).toContain(digest);
});

test("a list of signatures that breaks off is an error", async () => {
  const { outcome } = await copyWithTwoPages("PATH?page=2", 403);
  expect(outcome.status, outcome.stderr).toBe(1);
});

test("locks at one time lose no entry", async () => {
  // Every answer comes on the full second, so that the runs reach the config together.
  const source = await memoryRegistry(() => sleep(1000 - (Date.now() % 1000), false));
  const tags = ["1.0", "2.0", "3.0"];
  for (const tag of tags) source.addImage(tag);
  const inputs = Object.fromEntries(tags.map((tag) => [`${tag}.yaml`, running(source, tag)]));
  for (let round = 0; round < 6; round++) {
    const cwd = folder({ ...inputs, "c.yaml": config({ optional: true, registry: { pin: true } }) });
    const outcomes = await Promise.all(tags.map((tag) => call(cwd, `lock -c c.yaml ${tag}.yaml`)));
    for (const { status, stderr } of outcomes) expect(status, stderr).toBe(0);
    for (const tag of tags) expect(readFileSync(join(cwd, "c.yaml"), "utf8")).toContain(`lib/a:${tag}`);
  }
});

test.each(["SIGINT", "SIGKILL"])("a render that gets %s leaves every file in place", async (signal) => {
  const count = 800;
  const render = "render -c c.yaml in.yaml --to out";
  const input = stream(Array.from({ length: count }, (_, index) => deployment(`web-${index}`)));
  const cwd = folder({ "c.yaml": config({}), "in.yaml": input });
  const out = join(cwd, "out");
  const isManifest = (file) => /^[^.].*\.yaml$/.test(file);
  outputOf(await call(cwd, render));

  const args = [COMMAND, ...render.split(" "), "--set", "labels.a=b"];
  const { child, ended } = start(process.execPath, args, { cwd, env: RUN_ENV, timeout: TIMEOUT });
  child.stdin.end();
  child.stdout.resume();
  child.stderr.resume();
  const watcher = watch(out, (_, file) => isManifest(file) && setTimeout(() => child.kill(signal), 3));
  await ended;
  watcher.close();
  expect(readdirSync(out).filter(isManifest).length, "manifests after the signal").toBe(count);

  outputOf(await call(cwd, render));
  expect(readdirSync(out).length, "files of any name after the next run").toBe(count);
});
