// The rules that `pod`, `edits` and `derive` share: the same list entry, a part of a value, and words of a command line.
import { expect, test } from "vitest";
import { holds } from "../../../fn/core/json.ts";
import { derive } from "../../../fn/index.ts";
import { addArguments } from "../../../fn/k8s/merge/arguments.ts";
import { droppedEntries } from "../../../fn/k8s/merge/dropped-entries.ts";
import { identifyingKeys, isSameEntry } from "../../../fn/k8s/merge/list-entries.ts";
import { pairEntries } from "../../../fn/pairing/pair-entries.ts";
import { attempt } from "../../support/core.ts";
import { container, deployment } from "../../support/manifests.ts";
import { parse, stream } from "../../support/yaml.ts";

const zone = (whenUnsatisfiable) => ({ topologyKey: "zone", whenUnsatisfiable });

test.each([
  ["V1Container.env", { name: "A", value: "1" }, { name: "A", value: "2" }, true],
  ["V1Container.ports", { containerPort: 53 }, { containerPort: 53, protocol: "TCP" }, true],
  ["V1Container.ports", { containerPort: 53, protocol: "UDP" }, { containerPort: 53 }, false],
  ["V1ServiceSpec.ports", { port: 53 }, { port: 53, protocol: "UDP" }, false],
  ["V1PodSpec.topologySpreadConstraints", zone("DoNotSchedule"), zone("ScheduleAnyway"), false],
  ["V1PodSpec.topologySpreadConstraints", zone("DoNotSchedule"), { topologyKey: "zone" }, true],
  ["V1PodSpec.tolerations", { key: "a" }, { key: "a", effect: "NoSchedule" }, false],
  ["V1ObjectMeta.finalizers", "a", "b", false],
  ["V1ObjectMeta.finalizers", "a", "a", true],
])("in %s, %j is the same entry as %j: %s", (list, entry, given, isSame) =>
  expect(isSameEntry(entry, given, identifyingKeys(...list.split(".")))).toBe(isSame),
);

test.each([
  [{ a: { b: 1, c: 2 } }, { a: { b: 1 } }, true, true],
  [{ a: 1 }, { b: null }, true, true],
  [{ a: 1 }, { a: null }, false, false],
  [{ a: 1 }, { a: "1" }, false, false],
  ["text", {}, false, false],
  [{ verbs: ["get", "delete"] }, { verbs: ["get"] }, false, true],
  [[{ name: "a", value: "1" }], [{ name: "a" }], false, true],
  [["a"], ["a", "b"], false, false],
])("%j holds %j: %s, or among further entries: %s", (value, part, isHeld, isAmong) =>
  expect([holds(value, part), holds(value, part, "among")]).toEqual([isHeld, isAmong]),
);

test.each([
  ["--min 1", "--max 1 --set a=1 --set b=2", "--min 1 --max 1 --set a=1 --set b=2"],
  ["--set a=1", "--set a=1 --set b=2", "--set a=1 --set b=2"],
  ["--range 1 5", "--range 2 5", "--range 1 5 --range 2 5"],
  ["--from -1", "--to -1", "--from -1 --to -1"],
  ["serve -v", "-v -v", "serve -v -v"],
  ["serve a", "a b", "serve a b"],
  ["--debug", "serve", "--debug serve"],
  ["run -- job --fast", "--fast", "run --fast -- job --fast"],
  ["--n 1", "-- job --n 1", "--n 1 -- job --n 1"],
  ["run -- job", "-- --n 1", "run -- job --n 1"],
])("%s gains %s, once", (line, more, result) => {
  const added = addArguments(line.split(" "), more.split(" "));
  expect([added.join(" "), addArguments(added, more.split(" "))]).toEqual([result, added]);
});

test("a replaced list loses no entry that it restates under a field which derive would pick it by", () => {
  const job = (job_name, interval) => ({ job_name, interval });
  expect(droppedEntries([job("a", "1m"), job("b", "1m")], [job("a", "5m")])).toEqual(["[job_name=b]"]);
});

test("namesakes pair by their kind, as in a diff", () => {
  const [before, after] = [1, 2].map((spec) => ["A", "B"].map((kind) => ({ kind, name: "web", x: spec, y: spec })));
  expect(pairEntries(before, after.toReversed(), { key: "", isBuiltIn: false }).pairs).toEqual([
    [before[0], after[0]],
    [before[1], after[1]],
  ]);
});

const spread = (...entries) => ({
  pod: { topologySpreadConstraints: entries.map((entry) => ({ maxSkew: 1, labelSelector: {}, ...entry })) },
});
const [hard, soft] = [zone("DoNotSchedule"), zone("ScheduleAnyway")];

test.each([
  ["a second value of a flag", [{ args: ["--to=a"] }], [{ args: ["--to=a", "--to=b"] }], "edits"],
  [
    "a third value of a flag",
    [{ args: ["--to=a", "--to=b"] }],
    [{ args: ["--to=a", "--to=b", "--to=c"] }],
    "workloads",
  ],
  [
    "a constraint with no selector",
    [{}],
    [{}, { pod: { topologySpreadConstraints: [{ ...hard, maxSkew: 1 }] } }],
    "edits",
  ],
  ["a second spread constraint", [{}, spread(hard)], [{}, spread(hard, soft)], "workloads"],
  ["a change to one of two", [{}, spread(hard, soft)], [{}, spread({ ...hard, maxSkew: 2 }, soft)], "workloads"],
])("derive gives a config for %s that applies with no warning", (_, before, after, section) => {
  const [upstream, fork] = [before, after].map(([main, more]) => deployment("web", [container("web", main)], more));
  const { spec } = parse(derive(stream([upstream]), stream([fork])).text);
  const { items, report } = attempt(spec, upstream);
  expect([Object.keys(spec), items, report]).toEqual([[section], [fork], ""]);
});
