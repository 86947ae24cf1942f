// What a tool has computed from a ConfigMap or Secret: a chart's checksum annotations and a generator's name hashes. A
// config that stated one would be wrong as soon as the data changes, so the fork is read without them.

import { asMap, groupBy, isEmpty, type Json, type JsonMap, mergeKeys, stringsIn } from "../core/json.ts";
import { isSecret } from "../k8s/kinds.ts";
import { generatedStemOf, HASH_SUFFIX } from "../k8s/names.ts";
import { templatesIn } from "../k8s/workloads.ts";
import type { Manifest } from "../kio/resource.ts";
import type { Pairing } from "../pairing/pair-resources.ts";

const DIGEST = /^(?:\w+[:-])?[\da-f]{8,}$/i;
/** A whole name that ends as a generated one does. */
const HASHED_NAME = new RegExp(String.raw`(?<![\w.-])[\w.-]+${HASH_SUFFIX.source.replace(/\$$/, "")}(?![\w-])`, "g");

/** The words of a value that may be generated names. */
export function hashedNamesIn(value: Json | undefined): string[] {
  return stringsIn(value).flatMap(([, text]) => text.match(HASHED_NAME) ?? []);
}

/**
 * The pairing with a fork that has upstream's checksums and hashes, and none of its own. A generated resource whose
 * upstream name is in `stated` loses its hash too, since the config must write that name somewhere.
 * `checksums` is the section that restarts pods as they did; undefined if none differs.
 */
export function withoutOwnHashes({ pairs, gone, added }: Pairing, stated: ReadonlySet<string>) {
  const upstreamOf = new Map(Array.from(pairs, ([upstream, fork]) => [fork, upstream]));
  const forks = [...upstreamOf.keys(), ...added];
  const stemKey = (fork: Manifest) =>
    `${fork.ref.kind} ${fork.ref.namespace} ${generatedStemOf(fork) ?? fork.ref.name}`;
  const namesakes = groupBy(forks, stemKey);
  const renamed = forks.flatMap((fork) => {
    const [stem, upstream] = [generatedStemOf(fork), upstreamOf.get(fork)];
    // Two resources that only their hashes tell apart must keep them.
    if (!stem || namesakes.get(stemKey(fork))?.length !== 1) return [];
    const name =
      upstream && generatedStemOf(upstream) === stem && !stated.has(upstream.ref.name) ? upstream.ref.name : stem;
    return name === fork.ref.name ? [] : { fork, name };
  });
  const names = new Map(renamed.map(({ fork, name }) => [fork.ref.name, name]));
  const keys: string[] = [];
  function withoutOwn(fork: Manifest, upstream?: Manifest): Manifest {
    let result = names.size > 0 ? withNames(fork, names) : fork;
    for (const { path, key, value } of checksumsIn(fork)) {
      const upstreamValue = upstream?.get([...path, key]);
      if (upstreamValue === value) continue;
      keys.push(key);
      const annotations = mergeKeys(asMap(result.get(path)), [[key, upstreamValue]]);
      result = result.with(path, isEmpty(annotations) ? undefined : annotations);
    }
    return result;
  }
  const pairing: Pairing = {
    pairs: new Map(Array.from(pairs, ([upstream, fork]) => [upstream, withoutOwn(fork, upstream)])),
    gone,
    added: added.map((fork) => withoutOwn(fork)),
  };
  if (keys.length === 0 && renamed.length === 0) return { pairing, checksums: undefined };
  const secrets = keys.some((key) => /secret/i.test(key)) || renamed.some(({ fork }) => isSecret(fork));
  // A fork that takes a workload's checksums away does not want it restarted.
  const except = [...pairs].flatMap(([upstream, fork]) =>
    checksumsIn(upstream).length > 0 && checksumsIn(fork).length === 0 ? { name: fork.ref.name } : [],
  );
  const options: JsonMap = { ...(secrets && { secrets }), ...(except.length > 0 && { except }) };
  return { pairing, checksums: isEmpty(options) || options };
}

function withNames(fork: Manifest, names: ReadonlyMap<string, string>): Manifest {
  const keys = fork.keys().filter((key) => fork.mayMention(key, /-[245-9bcdfghkmt]{10}\b/));
  const texts = keys.flatMap((key) => [...stringsIn(fork.get([key]), [key])]);
  return texts.reduce((result, [path, text]) => {
    const plain = text.replace(HASHED_NAME, (name) => names.get(name) ?? name);
    return plain === text ? result : result.with(path, plain);
  }, fork);
}

/** Each checksum annotation, with the path of the map that holds it. */
function checksumsIn(resource: Manifest) {
  if (!resource.keys().some((key) => resource.mayMention(key, /checksum/i))) return [];
  return templatesIn(resource)
    .flatMap(({ annotations, podMetadata }) => [[...podMetadata, "annotations"], ...(annotations ? [annotations] : [])])
    .flatMap((path) => Object.entries(asMap(resource.get(path))).map(([key, value]) => ({ path, key, value })))
    .filter(({ key, value }) => /checksum/i.test(key) && DIGEST.test(String(value)));
}
