// The generated files that a run must not remove. A host that prunes would delete their resources from the cluster.

import { isEmpty } from "../core/json.ts";
import { describeRef } from "../core/result.ts";
import { DATA_KINDS } from "../k8s/kinds.ts";
import { readStream } from "../kio/stream.ts";

/** A file that an earlier run wrote. */
export interface GeneratedFile {
  /** The comment that holds the call. */
  readonly firstLine: string;
  /** All that follows it. */
  readonly text: string;
}

/** The resource in a file that is to go, if it holds data. `kept` has the files that stay. */
export function dataHolderIn(file: string, text: string, kept: ReadonlyMap<string, unknown>): string | undefined {
  // A patch is no resource, and a numbered file repeats one.
  if (file.startsWith("patches/") || kept.has(file.replace(/~\d+\.yaml$/, ".yaml"))) return undefined;
  const holder = readStream(text, file).resources.find(
    (one) =>
      DATA_KINDS.includes(one.ref.kind) ||
      (one.ref.kind.endsWith("StatefulSet") && !isEmpty(one.get(["spec", "volumeClaimTemplates"]))),
  );
  return holder && describeRef(holder.ref);
}
