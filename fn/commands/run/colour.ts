import { styleText } from "node:util";
import type { Paint } from "../../report/lines.ts";
import type { System } from "../command.ts";

/** Colours text on a terminal, unless NO_COLOR or FORCE_COLOR says otherwise. */
export function painterFor({ env: { NO_COLOR, FORCE_COLOR, TERM }, streams }: System): Paint {
  const hasColour = !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== "0" : TERM !== "dumb" && streams.stdout.isTTY);
  return (style, text) => (hasColour ? styleText(style, text, { validateStream: false }) : text);
}
