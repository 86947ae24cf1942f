// Which workload of one release has become which of the next.

import { asText, groupBy } from "../core/json.ts";
import { containersOf, templatesIn, type Workload } from "../k8s/workloads.ts";
import type { BundleChange } from "../relations/lost.ts";

/** Each new workload with the old one that it continues, also where its kind or its operator's version has changed. */
export function pairWorkloads({ before, after, successors }: BundleChange): Map<Workload, Workload | undefined> {
  const pairs = new Map(
    after.flatMap(templatesIn).map((workload): [Workload, Workload | undefined] => [workload, undefined]),
  );
  const unpaired = new Set(before.flatMap(templatesIn));
  const pairBy = (keyOf: (workload: Workload) => string) => {
    const candidates = groupBy([...unpaired].reverse(), keyOf);
    for (const [workload, known] of pairs) {
      const earlier = known ? undefined : candidates.get(keyOf(workload))?.pop();
      if (earlier && unpaired.delete(earlier)) pairs.set(workload, earlier);
    }
  };
  const positions = new Map(after.map((resource, index) => [resource, index]));
  const positionOf = ({ resource }: Workload) => positions.get(successors.get(resource) ?? resource);
  pairBy((workload) => `${positionOf(workload)} ${workload.name}`);
  pairBy((workload) => `${positionOf(workload)}`);
  pairBy(({ resource, name }) => `${resource.ref.namespace} ${name}`);
  pairBy((workload) => `${workload.resource.ref.namespace} ${repositoriesOf(workload)}`);
  return pairs;
}

function repositoriesOf(workload: Workload): string[] {
  const images = containersOf(workload).map(({ path }) => asText(workload.resource.get([...path, "image"])) ?? "");
  return images.map((image) => image.replace(/(?::[\w.-]+)?(?:@.*)?$/, "")).sort();
}
