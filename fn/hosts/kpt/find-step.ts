// Which step of the Kptfile's pipeline this run is.

import { equal } from "../../core/json.ts";
import { Failure } from "../../core/result.ts";
import { isConfigMap } from "../../k8s/kinds.ts";
import { isSelected, isTopDown, packageOf } from "../../kio/kpt.ts";
import type { Manifest } from "../../kio/resource.ts";
import { placeIn } from "./files.ts";
import { hasSelectors, isConfigOf, type Package, type Step, selects, settingsId } from "./packages.ts";
import { printRecord, RECORD_KIND } from "./record.ts";

/**
 * Undefined for a config that is not among the mutators, as under `kpt fn eval`. Throws a Failure if the step could not
 * keep a record.
 */
export function findStep(items: readonly Manifest[], [root, ...inner]: Package[], config: Manifest): Step | undefined {
  const [first] = items;
  const isFiltered = first !== undefined && isSelected(first);
  const [step, second] = root ? stepsWith(items, root, config) : [];
  if (step && second) {
    const message = `pipeline.mutators[${step.index}] and [${second.index}] have one config, so a render cannot tell them apart; give one of them a copy of it, under another name`;
    throw new Failure("invalid-input", message);
  }
  const hasOurs = ({ steps }: Package) => steps.some(({ program }) => program === step?.program);
  if (root?.kptfile && isTopDown(root.kptfile) && inner.some(hasOurs)) {
    const message = `a subpackage also runs this function, and under kpt.dev/bfs-rendering it would take this step's changes back; remove that annotation, or move the subpackage's step into this pipeline`;
    throw new Failure("invalid-input", message);
  }
  const isRender = isFiltered && packageOf(first) !== undefined;
  const isValidator = root?.kptfile?.get(["pipeline", "validators"]) !== undefined;
  if (root && step ? !selects(step, printRecord([], placeIn(root, ""))) : isRender && !isValidator) {
    const message = `selectors keep the Kptfile or the record of earlier renders from this function, so it could not take its changes back; let neither fit an entry of exclude, and add to its selectors, if it has any: [{kind: Kptfile}, {kind: ${RECORD_KIND}}]`;
    throw new Failure("invalid-input", message);
  }
  return step && (hasSelectors(step) || !isFiltered) ? step : undefined;
}

function stepsWith(items: readonly Manifest[], root: Package, config: Manifest): Step[] {
  const isSame = (item: Manifest) =>
    item.ref.kind === config.ref.kind &&
    item.ref.name === config.ref.name &&
    ["spec", "data"].every((key) => equal(item.get([key]), config.get([key])));
  const settings = isConfigMap(config) && settingsId(config, ["data"]);
  const isNamed = (step: Step) => step.id === settings || isConfigOf(root, step, config);
  // Selectors, and newer versions of kpt, keep a config's own file out of the items.
  const fitting = root.steps.filter((step) => {
    const item = items.find((candidate) => isConfigOf(root, step, candidate));
    return item ? isSame(item) : isNamed(step);
  });
  return fitting.some(isNamed) ? fitting.filter(isNamed) : fitting.slice(0, 1);
}
