// `helm template` has no flag for `.Release.Revision`, which it always sets to 1. A copy of the chart gets one more
// template instead, which sets the number in the map that all templates share, those of subcharts too.

import { mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { onFile, readBytes } from "./files.ts";
import { type Env, runTool } from "./tools.ts";

/** Helm runs the template with the deepest path first. */
const TEMPLATE_PATH = `chart/templates/${"0/".repeat(30)}revision.yaml`;
const TAR_BLOCK = 512;

/** Calls `use` with the path of such a copy, which is gone afterwards. Throws a Failure if Helm cannot pack the chart. */
export function atRevision<Value>(chart: string, revision: number, env: Env, use: (copy: string) => Value): Value {
  const folder = onFile(tmpdir(), () => mkdtempSync(join(tmpdir(), "apply-overrides-")));
  try {
    const archive = readBytes(statSync(chart).isDirectory() ? pack(chart, folder, env) : chart);
    const entry = tarEntry(TEMPLATE_PATH, `{{ $_ := set .Release "Revision" ${revision} }}`);
    const copy = join(folder, "copy.tgz");
    // Two gzip streams in a row read as one, so the chart need not be unpacked.
    onFile(copy, () => writeFileSync(copy, Buffer.concat([gzipSync(entry), archive])));
    return use(copy);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function pack(chart: string, emptyFolder: string, env: Env): string {
  runTool({ program: "helm", args: ["package", chart, "--destination", emptyFolder], env, redact: (text) => text });
  return join(emptyFolder, String(readdirSync(emptyFolder)[0]));
}

/** A file of a tar archive. Its name is at most 100 ASCII characters, and its text at most one block. */
function tarEntry(name: string, text: string): Buffer {
  const [sizeAt, checksumAt] = [124, 148];
  const entry = Buffer.alloc(2 * TAR_BLOCK);
  entry.write(name);
  entry.write(text.length.toString(8), sizeAt);
  // The checksum counts its own eight bytes as spaces.
  const checksum = entry.reduce((sum, byte) => sum + byte, 8 * " ".charCodeAt(0));
  entry.write(checksum.toString(8), checksumAt);
  entry.write(text, TAR_BLOCK);
  return entry;
}
