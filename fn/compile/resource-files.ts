// `render --to`: one file for each resource.

import type { Result } from "../core/result.ts";
import type { Manifest, Resource } from "../kio/resource.ts";
import { secretDataIn } from "../redaction/secret-files.ts";
import { portableJson } from "../yaml/write/portable-json.ts";
import { fileNamer } from "./file-names.ts";

/** What a command would put into a folder. */
export interface GeneratedFiles {
  /** The text of each file below its first line, by its path in the folder, with forward slashes. */
  readonly files: ReadonlyMap<string, string>;
  readonly results: readonly Result[];
}

/** `folder` is empty, or ends in a slash. */
export function resourceFiles(resources: readonly Manifest[], folder = ""): GeneratedFiles {
  const nameOf = fileNamer();
  const named = resources.map((resource) => [folder + nameOf(resource), resource] as const);
  return {
    files: new Map(named.map(([path, resource]) => [path, textOf(resource)])),
    results: named.flatMap(([path, resource]) =>
      secretDataIn(resource).length > 0 ? secretWarning(resource, path) : [],
    ),
  };
}

function textOf(resource: Manifest): string {
  const text = portableJson(String(resource)).replaceAll("\r\n", "\n");
  return text.endsWith("\n") ? text : `${text}\n`;
}

export function secretWarning({ ref }: Resource, path: string): Result {
  const message = `${path} would hold Secret data; drop the Secret with remove and supply it another way`;
  return { severity: "warning", level: "hazard", code: "secret-in-file", message, resourceRef: ref };
}
