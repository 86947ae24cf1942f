// `registry.pin` in the core. test/hosts/registry.test.ts has lock, copy and verify against real registries.
import { expect, test } from "vitest";
import { planCopies } from "../../../fn/images/inventory/transfers.ts";
import { readConfig, readManifests } from "../../../fn/index.ts";
import { inventoryOf } from "../../../fn/list-images.ts";
import { IMAGE_FORMATS } from "../../../fn/report/image-formats.ts";
import { attempt, cleanly, cleanlyTogether, override } from "../../support/core.ts";
import { config, configMap, DIGEST, deployment, mainOf, resource } from "../../support/manifests.ts";

const OTHER = `sha256:${"cd34".repeat(16)}`;
const mirrors = { "*": "m.example" };
const running = (...images) =>
  deployment(
    "web",
    images.map((image, index) => ({ name: `c${index}`, image })),
  );
const pinning = (digests, more) => ({ registry: { pin: true, digests, ...more } });
const rowsOf = (spec, input) =>
  inventoryOf(attempt(spec, input), [readConfig(readManifests(config(spec)).resources[0]).config]).rows;

test.each([
  ["redis:7", { "docker.io/library/redis:7": DIGEST }, {}, "redis:7"],
  ["redis", { redis: DIGEST }, { mirrors }, "m.example/docker.io/library/redis:latest"],
  ["a.example/x/y:1", { "a.example/x/y:1": DIGEST }, { mirrors, maxDepth: 1 }, "m.example/a.example-x-y:1"],
  ["a.example/y:1", { "m.example/own:2": DIGEST }, { mirrors, override: { c0: "m.example/own:2" } }, "m.example/own:2"],
  [
    "a.example/y:1",
    { "a.example/y:2": DIGEST },
    { mirrors, overrides: [{ from: "a.example/y", tag: "2" }] },
    "m.example/a.example/y:2",
  ],
])("%s is pinned by %j, and a new digest replaces that pin", (image, digests, more, result) => {
  const first = override(pinning(digests, more), running(image));
  expect([first.report, mainOf(first.items[0]).image]).toEqual(["", `${result}@${DIGEST}`]);
  expect(mainOf(cleanly(pinning({ [Object.keys(digests)[0]]: OTHER }, more), first.text)[0]).image).toBe(
    `${result}@${OTHER}`,
  );
});

test("a vendor's own digest needs no entry, and stays", () =>
  expect(mainOf(cleanly(pinning({}), running(`a:1@${OTHER}`))[0]).image).toBe(`a:1@${OTHER}`));

test("a missing entry is one error with the command to run", () =>
  expect(attempt(pinning({}, { mirrors }), running("a:1", "a:1")).report).toMatch(
    /^error \[image-not-pinned\].* docker.io\/library\/a:1 .*lock -c config[^\n]*$/,
  ));

test("an image that an entry adds is pinned, and added once", () => {
  const spec = {
    ...pinning({ "a.example/job:1": DIGEST }),
    workloads: [{ name: "web", pod: { containers: [{ name: "*", args: ["--job-image=a.example/job:1"] }] } }],
  };
  expect(mainOf(cleanlyTogether(spec, running(`a@${OTHER}`))[0]).args).toEqual([
    `--job-image=a.example/job:1@${DIGEST}`,
  ]);
});

test("a split reference takes a digest only in a field of its own, inside text too", () => {
  const spec = pinning({ "a.example/x:1": DIGEST });
  const values = (digest) =>
    configMap("c", { k: `image:\n  repository: a.example/x\n  tag: "1"\n  digest: "${digest}"\n` });
  expect(cleanly(spec, values(""))).toEqual([values(DIGEST)]);
  const bare = resource("example.com/v1", "Thing", "t", { spec: { image: { repository: "a.example/x", tag: "1" } } });
  expect(attempt(spec, bare).codes).toEqual(["error image-not-pinned"]);
  cleanly(pinning({}, { unpinned: ["a.example/x"] }), bare);
});

test.each([
  [{ digests: { "a:1": DIGEST } }, /^error \[no-effect\].*without registry.pin/],
  [{ pin: true, digests: { "a:1": "sha256:ab" } }, /must be a digest/],
  [{ pin: true, unpinned: ["a", "b"] }, /^error \[unmatched\].*unpinned\[1\]/],
])("%j is reported", (registry, message) => expect(attempt({ registry }, running("a:1")).report).toMatch(message));

test("a pair copies the locked digest to the tag, also where upstream has pinned it", () => {
  const spec = pinning({ "a.example/x:1": DIGEST }, { mirrors });
  for (const image of ["a.example/x:1", `a.example/x:1@${OTHER}`])
    expect(IMAGE_FORMATS.pairs(rowsOf(spec, running(image))).text).toBe(
      `a.example/x:1@${DIGEST} m.example/a.example/x:1\n`,
    );
});

test("every copy goes to a tag of its own, and never to the one for referrers", () => {
  const { transfers } = planCopies(
    rowsOf(
      { registry: { mirrors } },
      running(`a.example/x@${DIGEST}`, `a.example/x:1@${OTHER}`, "a.example/x:1", "a.example/x"),
    ),
  );
  expect(transfers.map(({ target }) => target.split(":")[1])).toEqual([
    `digest-${DIGEST.slice(7)}`,
    `digest-${OTHER.slice(7)}`,
    "1",
    "latest",
  ]);
});

test("a digest in a field of its own is part of its reference, and no image itself", () => {
  const image = { registry: "a.example", repository: "team/x", tag: "1", digest: DIGEST };
  const rows = rowsOf({}, resource("example.com/v1", "Thing", "t", { spec: { image, imageDigest: OTHER } }));
  expect(IMAGE_FORMATS.list(rows).text).toBe(`a.example/team/x:1@${DIGEST}\n`);
});

const digits = (digest) => digest.slice("sha256:".length);
test.each([
  ["in the tag field", (digest) => ({ image: { repository: "a.example/x", tag: `1@${digest}` } })],
  ["in a version field", (digest) => ({ image: "a.example/x", version: `1@${digest}` })],
  ["under sha", (digest) => ({ image: { repository: "a.example/x", tag: "1", sha: digest } })],
  ["with no algorithm", (digest) => ({ image: { repository: "a.example/x", tag: "1", digest: digits(digest) } })],
  ["in a tag inside a text", (digest) => ({ values: `image:\n  repository: a.example/x\n  tag: 1@${digest}\n` })],
  ["unquoted inside a text", (digest) => ({ values: `image:\n  repo: a.example/x\n  tag: 1\n  digest: ${digest}\n` })],
])("the lock wins over a digest %s, and with no entry that digest stays", (_, specWith) => {
  const input = resource("example.com/v1", "Thing", "t", { spec: specWith(OTHER) });
  expect(cleanly(pinning({ "a.example/x:1": DIGEST }), input)[0].spec).toEqual(specWith(DIGEST));
  expect(cleanly(pinning({}), input)[0].spec).toEqual(specWith(OTHER));
  const mirrored = cleanly(pinning({ "a.example/x:1": DIGEST }, { mirrors }), input)[0].spec;
  expect(JSON.stringify(mirrored)).toBe(JSON.stringify(specWith(DIGEST)).replace("a.example", "m.example/a.example"));
});

test("a digest field with no algorithm keeps that form under a new tag", () => {
  const specWith = (tag, digest) => {
    const image = { repository: "a.example/x", tag, digest: digits(digest) };
    return { image, values: JSON.stringify({ image }) };
  };
  const spec = pinning({ "a.example/x:2": DIGEST }, { overrides: [{ from: "a.example/x", tag: "2" }] });
  const input = resource("example.com/v1", "Thing", "t", { spec: specWith("1", OTHER) });
  expect(cleanly(spec, input)[0].spec).toEqual(specWith("2", DIGEST));
});
