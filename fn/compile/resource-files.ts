// `render --to`: one file for each resource.

import { isEmpty } from "../core/json.ts";
import type { Result } from "../core/result.ts";
import { isSecret } from "../k8s/kinds.ts";
import type { Manifest, Resource } from "../kio/resource.ts";
import { SECRET_DATA_KEYS } from "../redaction/secret-values.ts";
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
  const hasData = (secret: Resource) => SECRET_DATA_KEYS.some((key) => !isEmpty(secret.get([key])));
  return {
    files: new Map(named.map(([path, resource]) => [path, textOf(resource)])),
    results: named.flatMap(([path, resource]) =>
      isSecret(resource) && hasData(resource) ? secretWarning(resource, path) : [],
    ),
  };
}

function textOf(resource: Manifest): string {
  const text = portableJson(String(resource)).replaceAll("\r\n", "\n");
  return text.endsWith("\n") ? text : `${text}\n`;
}

export function secretWarning({ ref }: Resource, path: string): Result {
  const message = `${path} holds this Secret's data; before you commit it, drop the Secret with remove and supply it another way, or accept this if the data is not secret`;
  return { severity: "warning", code: "secret-in-file", message, resourceRef: ref };
}
