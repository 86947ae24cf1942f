// Finds the first syntax error in a document's tokens.
import { Composer, CST } from "yaml";
import type { Origin } from "./result.ts";
import { reasonFor, syntaxFailure } from "./syntax-error.ts";

/** Throws a Failure that names the line. */
export function checkSyntax(tokens: CST.Token[], text: string, origin: Origin): void {
  // Only the composer finds every syntax error. Its own check of keys is quadratic, so that is off.
  const [document, second] = new Composer({ schema: "failsafe", uniqueKeys: false }).compose(tokens, true, text.length);
  const [error] = document?.errors ?? [];
  if (error) {
    const [offset] = error.pos;
    throw syntaxFailure(reasonFor(error.code), text, startOfStringEndingAt(tokens, offset) ?? offset, origin);
  }
  if (second) throw syntaxFailure("a second document starts where only one may stand", text, second.range[0], origin);
}

/** An open quote is reported where the string gives out, which may be far below the line to mend. */
function startOfStringEndingAt(tokens: readonly CST.Token[], end: number): number | undefined {
  let start: number | undefined;
  for (const document of tokens.filter((token) => token.type === "document")) {
    CST.visit(document, ({ key, value }) => {
      const open = [key, value]
        .filter(CST.isScalar)
        .find(({ type, offset, source }) => type.includes("quoted") && offset + source.length === end);
      start ??= open?.offset;
    });
  }
  return start;
}
