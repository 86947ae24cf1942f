// Compares large plain data, and says where it differs in a few short lines.
import { createHash } from "node:crypto";
import { expect } from "vitest";

export const isObject = (value) => value !== null && typeof value === "object";

function withSortedKeys(_, value) {
  if (!isObject(value) || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** A short hash of plain data that ignores key order. */
export const digest = (value) =>
  createHash("sha256").update(JSON.stringify(value, withSortedKeys)).digest("hex").slice(0, 16);

/** Yields each leaf at which two values differ. */
export function* differences(expected, actual, path = []) {
  if (isObject(expected) && isObject(actual) && Array.isArray(expected) === Array.isArray(actual)) {
    for (const key of new Set([...Object.keys(expected), ...Object.keys(actual)])) {
      yield* differences(expected[key], actual[key], [...path, key]);
    }
  } else if (!Object.is(expected, actual)) {
    yield { path, expected, actual };
  }
}

export const brief = (value) => (JSON.stringify(value) ?? "nothing").slice(0, 140);

export const describeDifferences = (wanted, found) =>
  Array.from(
    differences(wanted, found),
    ({ path, expected, actual }) => `${path.join(" > ")}: expected ${brief(expected)}, got ${brief(actual)}`,
  );

/** Fails with the first few of these lines, if there are any. */
export function expectNone(lines, title) {
  expect(lines.length, [title, ...lines.slice(0, 10), ""].join("\n")).toBe(0);
}

export const expectSame = (expected, actual) => expectNone(describeDifferences(expected, actual), "differences");
