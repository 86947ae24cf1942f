// Changed copies of a chart, for what Flux does to one and `helm template` has no flag for.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { isFolder, onFile, readBytes } from "./files.ts";
import { TemporaryFolder } from "./temporary-folder.ts";
import { type Env, runTool } from "./tools.ts";

export interface ChartChanges {
  /** `.Release.Revision`, which is otherwise 1. */
  readonly revision?: number;
  readonly version?: string;
  /** Whether the chart's own `values.yaml` is left out. */
  readonly dropsDefaults?: boolean;
}

/** Helm runs the template with the deepest path first, and all templates share the map `.Release`, those of subcharts too. */
const FIRST_TEMPLATE = `templates/${"0/".repeat(30)}revision.yaml`;
const TAR_BLOCK = 512;
const [SIZE_AT, MTIME_AT, CHECKSUM_AT] = [124, 136, 148];

/** The tar entries of a chart's folder or archive. Throws a Failure if Helm cannot pack the chart. */
export function packChart(chart: string, env: Env): Buffer {
  const archive = isFolder(chart) ? helmPackage(chart, env) : readBytes(chart);
  const tar = onFile(chart, () => gunzipSync(archive));
  let end = 0;
  while (tar[end]) {
    const size = Number.parseInt(tar.toString("latin1", end + SIZE_AT, end + MTIME_AT), 8) || 0;
    end += TAR_BLOCK * (1 + Math.ceil(size / TAR_BLOCK));
  }
  return tar.subarray(0, end);
}

/**
 * The archive of a changed chart. The changes are further entries: Helm reads a second `Chart.yaml` over the first, and a
 * second `values.yaml` in place of the first.
 */
export function changedChart(packed: Buffer, { revision, version, dropsDefaults }: ChartChanges): Buffer {
  const entries = [
    revision ? tarEntry(FIRST_TEMPLATE, `{{ $_ := set .Release "Revision" ${revision} }}`) : [],
    version ? tarEntry("Chart.yaml", `version: ${version}\n`) : [],
    dropsDefaults ? tarEntry("values.yaml", "{}\n") : [],
  ].flat();
  return gzipSync(Buffer.concat([packed, ...entries]), { level: 0 });
}

function helmPackage(chart: string, env: Env): Buffer {
  using folder = new TemporaryFolder();
  runTool({ program: "helm", args: ["package", chart, "--destination", folder.path], env });
  return readBytes(join(folder.path, String(readdirSync(folder.path)[0])));
}

/** A file of a chart's archive. Its name is at most 94 ASCII characters, and its text at most one block. */
function tarEntry(name: string, text: string): Buffer {
  const entry = Buffer.alloc(2 * TAR_BLOCK);
  entry.write(`chart/${name}`);
  entry.write(text.length.toString(8), SIZE_AT);
  // The checksum counts its own eight bytes as spaces.
  const checksum = entry.reduce((sum, byte) => sum + byte, 8 * " ".charCodeAt(0));
  entry.write(checksum.toString(8), CHECKSUM_AT);
  entry.write(text, TAR_BLOCK);
  return entry;
}
