// Runs the pure core.

import { expect } from "vitest";
import { formatResult, render } from "../../fn/index.ts";
import { renderPackage } from "./kpt.ts";
import { config } from "./manifests.ts";
import { parseAll, stream } from "./yaml.ts";

export function outcomeOf(configText, input, options) {
  const { text, results, ...rest } = render(configText, stream(input), options);
  const items = parseAll(text);
  const problems = results.filter(({ severity }) => severity !== "info");
  return {
    ...rest,
    text,
    results,
    items,
    /** Errors and warnings, as `SEVERITY CODE`. */
    codes: problems.map(({ severity, code }) => `${severity} ${code}`),
    report: problems.map(formatResult).join("\n"),
    find: (kind, name) =>
      items.find((item) => item.kind === kind && (name === undefined || item.metadata.name === name)),
  };
}

export const attempt = (spec, ...input) => outcomeOf(config(spec), input.flat());

/** Expects success, and that a second run changes nothing. */
export function applied(configText, input, options) {
  const first = outcomeOf(configText, input, options);
  expect(first.report).not.toMatch(/^error/m);
  const second = outcomeOf(configText, first.text, options);
  // A removal finds nothing in its own output, which is a stop.
  const errors = second.results.filter(({ severity }) => severity === "error");
  const onlyAbsent = errors.length > 0 && errors.every(({ code, accept }) => code === "unmatched" && accept);
  expect((onlyAbsent ? outcomeOf(configText, first.text, { ...options, strict: false }) : second).text).toBe(
    first.text,
  );
  return first;
}

export const override = (spec, ...input) => applied(config(spec), input.flat());

/** As `override`, with no warning either; gives the resources. */
export function cleanly(spec, ...input) {
  const { report, items } = override(spec, ...input);
  expect(report).toBe("");
  return items;
}

/** As `override`, for entries that work on each other's results. The second run is a render in place, as under kpt. */
export function together(spec, ...input) {
  const first = attempt(spec, ...input);
  expect(first.report).not.toMatch(/^error/m);
  const once = renderPackage({ "all.yaml": input.flat() }, { test: spec });
  expect(Object.values(once.manifests).flat()).toEqual(first.items);
  expect(renderPackage(once.files, { test: spec })).toMatchObject({ failed: false, files: once.files });
  return first;
}

/** As `together`, with no warning either; gives the resources. */
export function cleanlyTogether(spec, ...input) {
  const { report, items } = together(spec, ...input);
  expect(report).toBe("");
  return items;
}

/** Expects stops, and that the entries of `edits` which they print settle them all; gives the resources. */
export function withPrintedEdits(spec, ...input) {
  const printed = attempt(spec, ...input).results.flatMap(
    ({ message }) => /add this entry to edits: (.*)$/.exec(message)?.[1] ?? [],
  );
  expect(printed).not.toEqual([]);
  return cleanlyTogether({ ...spec, edits: [...(spec.edits ?? []), ...printed.flatMap(parseAll)] }, ...input);
}
