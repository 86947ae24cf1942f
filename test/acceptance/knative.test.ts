// Holds each Knative config against what the operator's own code makes of it.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect } from "vitest";
import { parse, resourceList } from "../support/yaml.ts";
import { dataPath, namesIn, readData, testEach } from "./support/data.ts";
import { expectSame } from "./support/differences.ts";
import { normaliseInstall } from "./support/knative.ts";
import { outputOf, run } from "./support/run.ts";

const CASES = "knative/cases";

testEach("equals the operator's result", namesIn(CASES), async (name) => {
  const input = resourceList(readData(CASES, name, "config.yaml"));
  const { items } = parse(outputOf(await run([], { cwd: dataPath(CASES, name), input })));
  const actual = normaliseInstall(items);
  expectSame(JSON.parse(gunzipSync(readFileSync(dataPath(CASES, name, "expected.json.gz")))), actual);
  expect(items.length, "the output holds no resource twice").toBe(Object.keys(actual).length);
});
