// Changed copies of a chart, for what Flux does to one and `helm template` has no flag for.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { createTar } from "nanotar";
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
const FIRST_TEMPLATE = `chart/templates/${"0/".repeat(30)}revision.yaml`;
const TAR_BLOCK = 512;
const [SIZE_AT, MTIME_AT] = [124, 136];

/** The tar entries of a chart's folder or archive. Throws a Failure if Helm cannot pack the chart. */
export function packChart(chart: string, env: Env): Buffer {
  const archive = isFolder(chart) ? helmPackage(chart, env) : readBytes(chart);
  const tar = onFile(chart, () => gunzipSync(archive));
  // Parsing and packing again with nanotar would lose the start of each path of over 100 characters.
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
    revision ? { name: FIRST_TEMPLATE, data: `{{ $_ := set .Release "Revision" ${revision} }}` } : [],
    version ? { name: "chart/Chart.yaml", data: `version: ${version}\n` } : [],
    dropsDefaults ? { name: "chart/values.yaml", data: "{}\n" } : [],
  ].flat();
  return gzipSync(Buffer.concat([packed, createTar(entries)]), { level: 0 });
}

function helmPackage(chart: string, env: Env): Buffer {
  using folder = new TemporaryFolder();
  runTool({ program: "helm", args: ["package", chart, "--destination", folder.path], env });
  return readBytes(join(folder.path, String(readdirSync(folder.path)[0])));
}
