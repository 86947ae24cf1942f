// Regular expressions as Go runs them: RE2's syntax, in time that grows only in step with the text.

import { RE2JS } from "re2js";

/** The test whether a text holds a match. Undefined if Go would refuse the pattern. */
export function goPattern(pattern: string): ((text: string) => boolean) | undefined {
  try {
    const compiled = RE2JS.compile(pattern);
    return (text) => compiled.test(text);
  } catch {
    return undefined;
  }
}
