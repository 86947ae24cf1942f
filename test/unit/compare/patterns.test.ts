// Whether a new pattern takes all that the old one did.
import fc from "fast-check";
import { expect, test } from "vitest";
import { textNoLongerMatched } from "../../../fn/compare/crds/patterns.ts";

test.each([
  ["^[a-zS]+$", "^[Sa-z]+$", false],
  ["^\\d+(s|m)$", "^([0-9]+(ms|s|m|h))+$", false],
  ["^a$", "a", false],
  ["a", "^a", "0a"],
  ["^a*$", "^a+$", ""],
  ["^a{1,5}$", "^a{1,3}$", "aaaa"],
  ["^(?i)y$", "^y$", "Y"],
  ["^.$", "^[\\x00-\\x7f]$", "\u0080"],
  ["^(?s).$", "^.$", "\n"],
  ["\\ba", "a", undefined],
  ["(", "a", undefined],
  ["a[ab]{20}$", "[ab]{21}$", undefined],
])("from %s to %s: %j", (old, now, expected) => expect(textNoLongerMatched(old, now)).toBe(expected));

test("an example tells the patterns apart, and with none, no text does", () => {
  const part = fc.constantFrom("a", "b*", "[ab]", "(a|bc)+", "c?", ".", "^", "$", "|");
  const pattern = fc.array(part, { maxLength: 4 }).map((parts) => parts.join(""));
  const texts = fc.array(fc.string({ unit: fc.constantFrom("a", "b", "c"), maxLength: 4 }), { minLength: 20 });
  fc.assert(
    fc.property(pattern, pattern, texts, (old, now, samples) => {
      const isLost = (text) => new RegExp(old).test(text) && !new RegExp(now).test(text);
      const example = textNoLongerMatched(old, now);
      return typeof example === "string" ? isLost(example) : example === false && !samples.some(isLost);
    }),
  );
});
