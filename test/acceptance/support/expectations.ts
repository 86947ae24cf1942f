// Holds what a call printed against the `expect` of a case.
import { expect } from "vitest";
import { ok } from "../../support/command.ts";
import { parse } from "../../support/yaml.ts";

/** A case may give one value in place of a list. */
export const list = (value) => [value ?? []].flat();

async function readAsKubectl(input) {
  const stdout = await ok("kubectl", "patch --local -f - --type merge -p {} -o json".split(" "), { input });
  const objects = stdout.split(/(?<=\n})\n/).filter(Boolean);
  return objects.map((object) => JSON.parse(object));
}

function follow(value, steps) {
  if (steps.length === 0 || value == null) return value ?? null;
  if (typeof value === "string") return follow(parse(value), steps);
  const [step, ...rest] = steps;
  if (step === "*") return value.map((item) => follow(item, rest));
  const named = Array.isArray(value) ? value.find((item) => item?.name === step) : undefined;
  return follow(named ?? value[step], rest);
}

/** The value at `Kind/name path`, or at a path alone in a JSON report. */
function lookUp(output, place) {
  const [, kind, name, path] = /^(?:([A-Z]\w+)\/(\S+) ?)?(.*)$/.exec(place);
  const root = kind ? output.find((one) => one.kind === kind && one.metadata.name === name) : output;
  const matches = path.replace(/^pod\b/, "spec.template.spec").matchAll(/\["([^"]+)"\]|\[([^\]]+)\]|([^.[]+)/g);
  const steps = Array.from(matches, ([, quoted, entry, key]) => quoted ?? entry ?? key);
  return follow(root, steps);
}

async function expectEither(answers, outcome, isReport) {
  const attempts = await Promise.allSettled(answers.map((answer) => expectOutcome(answer, outcome, isReport)));
  if (attempts.some(({ status }) => status === "fulfilled")) return;
  expect.fail(attempts.map(({ reason }) => reason.message).join("\nor: "));
}

export async function expectOutcome(expected, outcome, isReport) {
  if (expected.either) return expectEither(expected.either, outcome, isReport);
  const { status, stdout, stderr } = outcome;
  expect(status, `the exit code, after\n${stderr}`).toBe(expected.exit ?? 0);
  expect(stderr).not.toContain("internal-error");

  const messages = stderr.split(/\n(?=\S)/).filter((line) => /^(warning|error)/.test(line));
  for (const pattern of list(expected.says)) {
    expect(messages, "warnings and errors").toContainEqual(expect.stringMatching(new RegExp(pattern)));
  }
  if (expected.quiet) expect(messages, "warnings and errors").toEqual([]);
  for (const text of list(expected.has)) expect(stdout).toContain(text);
  for (const text of list(expected.lacks)) expect(stdout).not.toContain(text);
  for (const text of list(expected.never)) expect(stdout + stderr).not.toContain(text);

  if (!expected.values) return;
  const output = isReport ? JSON.parse(stdout) : await readAsKubectl(stdout);
  for (const [place, value] of Object.entries(expected.values)) {
    expect(lookUp(output, place), place).toStrictEqual(value);
  }
}
