// An entry of `accept`: the stops and warnings that a team has read, and means to live with.

import * as z from "zod";
import { RESULT_CODES } from "../../core/result.ts";
import { suggest } from "../../core/suggest.ts";
import { pathText } from "./edit.ts";
import { optional, text } from "./fields.ts";
import { target } from "./selector.ts";

function explainUnknownCode({ input }: { input?: unknown }): string {
  const advice = suggest(String(input), RESULT_CODES, "use the word that the message shows in brackets");
  return `no result has the code "${input}"; ${advice}`;
}

export function acceptEntry() {
  return z.strictObject({
    code: z
      .string()
      .refine((code) => RESULT_CODES.some((known) => known === code), { error: explainUnknownCode })
      .meta({ enum: [...RESULT_CODES], description: "The code that the message shows in brackets." }),
    target: optional(
      target(),
      "Only results about these resources, by what they are called before or after the run. Each field may be a glob.",
    ),
    path: optional(
      pathText(),
      "Only results at or below this path: a field of the resource, written as in `edits`, or an entry of the config.",
    ),
    file: optional(text(), "Only results about this file of the input. It may be a glob."),
    reason: optional(text(), "Why it is harmless, for whoever reads the config."),
  });
}
