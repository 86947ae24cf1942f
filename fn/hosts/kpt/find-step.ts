// Which step of the Kptfile's pipeline this run is.

import { equal } from "../../core/json.ts";
import { Failure } from "../../core/result.ts";
import { isConfigMap } from "../../k8s/kinds.ts";
import { fileOf, isSelected, packageOf } from "../../kio/kpt.ts";
import type { Manifest } from "../../kio/resource.ts";
import { placeIn } from "./files.ts";
import { hasSelectors, type Package, type Step, selects, settingsId } from "./packages.ts";
import { printRecord, RECORD_KIND } from "./record.ts";

/**
 * Undefined for a config that is not among the mutators, as under `kpt fn eval`. Throws a Failure if the step could not
 * keep a record.
 */
export function findStep(items: readonly Manifest[], root: Package | undefined, config: Manifest): Step | undefined {
  const [first] = items;
  const isFiltered = first !== undefined && isSelected(first);
  const [step, second] = root ? stepsWith(items, root, config) : [];
  if (step && second) {
    const message = `pipeline.mutators[${step.index}] and [${second.index}] have one config, so a render cannot tell them apart; give one of them a copy of it, under another name`;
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

function stepsWith(items: readonly Manifest[], { folder, steps }: Package, config: Manifest): Step[] {
  const isSame = (item: Manifest) =>
    item.ref.kind === config.ref.kind &&
    item.ref.name === config.ref.name &&
    ["spec", "data"].every((key) => equal(item.get([key]), config.get([key])));
  const byFile = new Map(items.map((item) => [fileOf(item), item]));
  const settings = isConfigMap(config) && settingsId(config, ["data"]);
  const isNamed = ({ id }: Step) => id === settings || id === fileOf(config).replace(folder, "");
  // Selectors, and newer versions of kpt, keep a config's own file out of the items.
  const fitting = steps.filter((step) => {
    const item = byFile.get(folder + step.id);
    return item ? isSame(item) : isNamed(step);
  });
  return fitting.some(isNamed) ? fitting.filter(isNamed) : fitting.slice(0, 1);
}
