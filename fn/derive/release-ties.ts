// The parts of a derived config that are exact for this release, and that an upgrade would leave behind without a word.

import { asText, groupBy } from "../core/json.ts";
import type { Result } from "../core/result.ts";
import { isCrd, isNamespace } from "../k8s/kinds.ts";
import { containersIn } from "../k8s/workloads.ts";
import type { Manifest } from "../kio/resource.ts";
import type { Pairing } from "../pairing/pair-resources.ts";
import { MIN_MEMBERS } from "./lift.ts";

const VERSION_LABELS = ["app.kubernetes.io/version", "helm.sh/chart"];
const TIE = { severity: "info", code: "tied-to-release" } as const;

/** The values that a release renews, as a message words them. An image has the name of its container. */
function versionedValuesOf(resource: Manifest): { text: string; container?: string }[] {
  const images = containersIn(resource).flatMap(({ name, path }) => {
    const image = asText(resource.get([...path, "image"]));
    return image ? { text: `image ${image}`, container: name } : [];
  });
  const labels = VERSION_LABELS.flatMap((key) => {
    const version = asText(resource.get(["metadata", "labels", key]));
    return version ? { text: `label ${key}: ${version}` } : [];
  });
  return [...images, ...labels];
}

/** One result for each new resource, and each resource with a new container, that repeats a version of upstream's. */
function copiedVersions({ pairs, gone, added }: Pairing): Result[] {
  const withNewContainers = [...pairs]
    .filter(([upstream, fork]) => !upstream.equals(fork))
    .map(([upstream, fork]) => {
      const known = new Set(versionedValuesOf(upstream).map(({ container }) => container));
      return { fork, values: versionedValuesOf(fork).filter(({ container }) => container && !known.has(container)) };
    });
  const copies = [...withNewContainers, ...added.map((fork) => ({ fork, values: versionedValuesOf(fork) }))];
  if (copies.every(({ values }) => values.length === 0)) return [];
  const ofUpstream = new Set([...pairs.keys(), ...gone].flatMap(versionedValuesOf).map(({ text }) => text));
  return copies.flatMap(({ fork, values }) => {
    const copy = values.find(({ text }) => ofUpstream.has(text));
    if (!copy) return [];
    const message = `this holds a copy of upstream's ${copy.text}, which no upgrade renews; if the vendor ships it, put its file on the upstream side`;
    return { ...TIE, message, resourceRef: fork.ref };
  });
}

/** A prefix or suffix that at least half of the names have gained. Neither a CRD nor a Namespace takes one. */
function spelledOutAffix({ pairs }: Pairing): Result[] {
  const names = [...pairs]
    .filter(([upstream]) => !isCrd(upstream) && !isNamespace(upstream))
    .map(([upstream, fork]) => [upstream.ref.name, fork.ref.name] as const);
  const forms = names.flatMap(([old, now]) => (old !== now && now.includes(old) ? now.replace(old, "NAME") : []));
  const least = Math.max(MIN_MEMBERS, names.length / 2);
  const common = [...groupBy(forms, String)].find(([, { length }]) => length >= least);
  if (!common) return [];
  const [form, { length }] = common;
  const message = `the config renames ${length} resources to ${form} one by one, and will miss those that a release adds; derive from the fork without that, and keep namePrefix or nameSuffix in a kustomization`;
  return [{ ...TIE, message }];
}

export function tiesToRelease(pairing: Pairing): Result[] {
  return [...spelledOutAffix(pairing), ...copiedVersions(pairing)];
}
