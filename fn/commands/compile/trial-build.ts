// A Component meets a kustomization half built: references and hashes are still to come, and a target also matches a
// resource's earlier names. Only kustomize can tell what the patches then do.

import { join, relative } from "node:path";
import { WAY_ROUND } from "../../compile/obstacles.ts";
import { differences } from "../../core/differences.ts";
import { formatPath } from "../../core/field.ts";
import { asList, asMap, child, type Json } from "../../core/json.ts";
import { attempt, errorResult, type Result } from "../../core/result.ts";
import type { History } from "../../engine/outcome.ts";
import { realPath } from "../../io/files.ts";
import type { Build } from "../../io/kustomization.ts";
import { buildKustomization, buildName } from "../../io/kustomize.ts";
import { parseFile } from "../../io/manifest-files.ts";
import { TemporaryFolder } from "../../io/temporary-folder.ts";
import type { Env } from "../../io/tools.ts";
import { generatedStemOf } from "../../k8s/names.ts";
import { identityOf, type Manifest } from "../../kio/resource.ts";
import { printStream } from "../../kio/stream.ts";

/** The files of a Component, by their paths in its folder. */
type Component = ReadonlyMap<string, string>;

/** An error for each resource that kustomize builds otherwise with the Component than `render` gives it. */
export function trialBuild(builds: Build[], component: Component, histories: readonly History[], env: Env): Result[] {
  const built = new Set(builds.map(({ path }) => buildName(path)));
  const plain = histories.flatMap(({ before }) => (before && !built.has(before.document.origin.file) ? before : []));
  const rendered = histories.flatMap(({ after }) => after ?? []);
  const failures: Result[] = [];
  // Both go through kustomize, which spells some values in its own way.
  const actual = attempt(failures, () => resourcesIn(buildInScratch(env, plain, builds, component)));
  const expected = attempt(failures, () => resourcesIn(buildInScratch(env, rendered, [])));
  const refusal = (what: string) => `over this kustomization, ${what}; ${WAY_ROUND}`;
  if (!actual || !expected)
    return [errorResult("not-compilable", refusal(`the patches fail (${failures[0]?.message})`))];
  return [...new Map([...actual, ...expected])].flatMap(([identity, { ref }]) => {
    const [first] = differences(dataOf(expected.get(identity)), dataOf(actual.get(identity)), []);
    const place = { resourceRef: ref, field: (first && formatPath(first.field)) || undefined };
    return first ? errorResult("not-compilable", refusal("the patches give another result than render"), place) : [];
  });
}

/** Builds a kustomization that lists all of these, in a folder that is gone afterwards. */
function buildInScratch(env: Env, plain: Manifest[], builds: Build[], component?: Component): Buffer {
  using folder = new TemporaryFolder();
  // kustomize takes no absolute path for a folder.
  const resources = ["plain.yaml", ...new Set(builds.map(({ path }) => relative(folder.path, realPath(path))))];
  folder.write("kustomization.yaml", JSON.stringify({ resources, components: component ? ["component"] : [] }));
  folder.write("plain.yaml", printStream(plain));
  for (const [name, content] of component ?? []) folder.write(join("component", name), content);
  const reads = new Set(builds.flatMap((build) => [...build.reads]));
  return buildKustomization({ path: folder.path, reads, mayDownload: builds.some((build) => build.mayDownload) }, env);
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
