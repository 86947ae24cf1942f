// Regular expressions as Go runs them: RE2's syntax, in time that grows only in step with the text.

import { RE2JS } from "re2js";
import { orUndefined } from "./result.ts";

/** The test whether a text holds a match. Undefined if Go would refuse the pattern. */
export function goPattern(pattern: string): ((text: string) => boolean) | undefined {
  const compiled = orUndefined(() => RE2JS.compile(pattern));
  return compiled && ((text) => compiled.test(text));
}
