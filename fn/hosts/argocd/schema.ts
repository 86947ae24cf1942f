// Helm reads any file or URL that a chart's schema names. So a schema is applied only if its text shows that it names
// none. An archive is searched as a whole, and any doubt counts as a name.

import { gunzipSync } from "node:zlib";
import { MAX_INPUT_BYTES } from "../../core/limits.ts";
import { orUndefined } from "../../core/result.ts";
import { type Guard, readBytes } from "../../io/files.ts";
import { listFiles } from "../../io/manifest-files.ts";

const MAY_NAME_A_FILE = [
  /"\$(?:ref|dynamicRef|recursiveRef)"\s*:\s*"(?!#)/,
  // Helm has these drafts built in.
  /"\$schema"\s*:\s*"(?!https?:\/\/json-schema\.org\/(?:draft-0[467]\/|draft\/(?:2019-09|2020-12)\/)?schema#?")/,
  /"\$?id"\s*:\s*"file:/i,
  // An escaped `$` or letter could spell one of those keys.
  /\\u00(?:24|[4-7])/,
];
const GZIP_START = Buffer.of(0x1f, 0x8b, 0x08);

/** Whether the schemas of a chart and of all its subcharts stand on their own. */
export function hasClosedSchemas(chart: string, guard: Guard): boolean {
  return listFiles(chart, guard, (name) => /^values\.schema\.json$|\.tgz$/.test(name)).every(({ path }) => {
    const read = readBytes(path);
    const bytes = path.endsWith(".tgz")
      ? orUndefined(() => gunzipSync(read, { maxOutputLength: MAX_INPUT_BYTES }))
      : read;
    if (!bytes || bytes.includes(GZIP_START)) return false;
    const text = bytes.toString("latin1");
    return !MAY_NAME_A_FILE.some((pattern) => pattern.test(text));
  });
}
