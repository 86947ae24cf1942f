// A Component meets a kustomization half built: references and hashes are still to come, and a target also matches a
// resource's earlier names. Only kustomize can tell what the patches then do.

import { WAY_ROUND } from "../../compile/obstacles.ts";
import { differences } from "../../core/differences.ts";
import { formatPath } from "../../core/field.ts";
import { asList, asMap, child, type Json } from "../../core/json.ts";
import { attempt, errorResult, type Result } from "../../core/result.ts";
import type { History } from "../../engine/outcome.ts";
import { isFolder } from "../../io/files.ts";
import { sourcesAt } from "../../io/input-folder.ts";
import { buildInScratch, buildName } from "../../io/kustomize.ts";
import { parseFile } from "../../io/manifest-files.ts";
import { generatedStemOf } from "../../k8s/names.ts";
import { identityOf, type Manifest } from "../../kio/resource.ts";
import { printStream } from "../../kio/stream.ts";
import type { Call } from "../call.ts";

/** An error for each resource that kustomize builds otherwise with the Component than `render` gives it. */
export function trialBuild(
  call: Call,
  component: ReadonlyMap<string, string>,
  histories: readonly History[],
): Result[] {
  const mayDownload = call.mayFetch;
  const sources = [...new Set(call.paths)].filter(isFolder).flatMap((folder) => sourcesAt(folder, mayDownload));
  const builds = sources.filter((source) => "reads" in source);
  if (builds.length === 0) return [];
  const built = new Set(builds.map(({ path }) => buildName(path)));
  const plain = histories.flatMap(({ before }) => (before && !built.has(before.document.origin.file) ? before : []));
  const rendered = histories.flatMap(({ after }) => after ?? []);
  const failures: Result[] = [];
  // Both go through kustomize, which spells some values in its own way.
  const [actual, expected] = [{ text: printStream(plain), builds, component }, { text: printStream(rendered) }].map(
    (input) => attempt(failures, () => resourcesIn(buildInScratch(input, call.env, mayDownload))),
  );
  const refusal = (what: string) => `over this kustomization, ${what}; ${WAY_ROUND}`;
  if (!actual || !expected)
    return [errorResult("not-compilable", refusal(`the patches fail (${failures[0]?.message})`))];
  return [...new Map([...actual, ...expected])].flatMap(([identity, { ref }]) => {
    const [first] = differences(dataOf(expected.get(identity)), dataOf(actual.get(identity)), []);
    const place = { resourceRef: ref, field: (first && formatPath(first.field)) || undefined };
    return first ? errorResult("not-compilable", refusal("the patches give another result than render"), place) : [];
  });
}

/** By identity, and less the hashes in generated names, which kustomize renews with the data. */
function resourcesIn(output: Buffer): Map<string, Manifest> {
  const read = (text: string) => parseFile("kustomize build", Buffer.from(text)).resources;
  const text = read(String(output)).reduce((rest, resource) => {
    const stem = generatedStemOf(resource);
    return stem === undefined ? rest : rest.replaceAll(resource.ref.name, stem);
  }, String(output));
  return new Map(read(text).map((resource) => [identityOf(resource), resource]));
}

/** kustomize may write a RoleBinding's namespace into a subject that has none, which means the same. */
function dataOf(resource: Manifest | undefined): Json | undefined {
  const data = resource?.peek([]);
  if (resource?.ref.kind !== "RoleBinding") return data;
  const { namespace = "default" } = resource.ref;
  const subjects = asList(child(data, "subjects")).map((subject) => ({ namespace, ...asMap(subject) }));
  return { ...asMap(data), subjects };
}
