// One step of `kpt fn render`. kpt writes the output over the input, so a step takes back what the last render did,
// applies its config to what is left, and records what that has changed.

import { type ApplyOptions, apply } from "../../apply.ts";
import { isConfig, readConfig } from "../../configs.ts";
import { groupBy, indexBy } from "../../core/json.ts";
import { attempt, describeRef, errorResult, hasErrors, type Result, resultAt } from "../../core/result.ts";
import { listSome } from "../../core/suggest.ts";
import { finalResults } from "../../engine/final-results.ts";
import type { Outcome } from "../../engine/outcome.ts";
import { markOf } from "../../kio/bookkeeping.ts";
import { fileOf, RECORD_FILE } from "../../kio/kpt.ts";
import type { Manifest } from "../../kio/resource.ts";
import type { Config } from "../../spec/config.ts";
import { changesBetween } from "./field-changes.ts";
import { type Files, filesOf, placeIn, resourcesIn, textOf, withIndexes } from "./files.ts";
import { findStep } from "./find-step.ts";
import { hasSelectors, isConfigOf, type Package, packagesIn, type Step, selects, stepIn } from "./packages.ts";
import { type Changed, damaged, keyOf, type Layer, printRecord, type Removed, refIn } from "./record.ts";
import { takeBack, withExtras } from "./take-back.ts";
import { judgeUnrecorded, type Pipeline } from "./unrecorded.ts";

interface Render extends Pipeline {
  readonly packages: readonly Package[];
  /** The package whose pipeline runs. */
  readonly root: Package;
  readonly step: Step;
}

/** As `apply`. A config that is not in the pipeline is an edit by hand, and is not recorded. */
export function applyUnderKpt(items: readonly Manifest[], config: Config, options: ApplyOptions): Outcome {
  const results: Result[] = [];
  const outcome = attempt(results, () => {
    const render = renderOf(items, config);
    return render ? renderStep(items, render, options) : apply(items, [config], options);
  });
  if (outcome && !hasErrors(outcome.results)) return outcome;
  return { resources: items, histories: [], results: outcome?.results ?? results, missing: outcome?.missing ?? [] };
}

function renderOf(items: readonly Manifest[], config: Config): Render | undefined {
  const packages = packagesIn(items);
  const withKptfile = packages.filter(({ kptfile }) => kptfile);
  const [[root], step] = [withKptfile, findStep(items, withKptfile, config.source)];
  if (!root || !step) return undefined;
  const stray = packages.find(({ kptfile }) => !kptfile);
  if (stray) throw damaged(stray.record, "it does not stand beside a Kptfile");
  const configOf = (other: Step) => {
    const source = items.find((item) => isConfig(item) && isConfigOf(root, other, item));
    return (source && readConfig(source).config) ?? [];
  };
  const earlierConfigs = root.steps.slice(0, step.index).flatMap(configOf);
  const laterConfigs = root.steps.slice(step.index + 1).flatMap(configOf);
  return { packages, root, step, earlierConfigs, config, laterConfigs };
}

function renderStep(items: readonly Manifest[], render: Render, options: ApplyOptions): Outcome {
  const { packages, root, step, config } = render;
  const files = filesOf(items);
  const stops = packages.flatMap((owner) => oldCopies(render, owner, items));
  takeBack(files, packages, step);
  const { input, waiting } = inputOf(render, files);
  const applied = apply(input, [config], { ...options, deferWarningPolicy: true });
  const hasRecord = packages.some(({ record }) => record);
  const unrecorded = hasRecord ? [] : judgeUnrecorded([...input, ...waiting], render, applied, options);
  if (!Array.isArray(unrecorded)) return { ...unrecorded, resources: items };

  const results = [...stops, ...unrecorded, ...applied.results, ...changedSelections(render, applied)];
  const isMaker = applied.resources.some((resource) => markOf(resource)?.owner === config.owner);
  const records = packages.flatMap((owner) => {
    const layer = newLayer(render, owner, files, applied);
    const layers = keptLayers(render, owner, results);
    if (hasEntries(layer) || (isMaker && owner === root)) layers.push(layer);
    // It goes out as a new resource. kpt would copy the old one's comments over, and fails where a value has a new type.
    return layers.length > 0 ? printRecord(layers, placeIn(owner, RECORD_FILE)) : [];
  });
  return {
    ...applied,
    resources: withIndexes([...withExtras(packages, applied.resources), ...waiting, ...records], !hasSelectors(step)),
    results: finalResults(results, { ...options, configs: [config], histories: applied.histories }),
  };
}

function ownerOf({ packages, root }: Render, resource: Manifest): Package {
  const path = fileOf(resource);
  return packages.findLast(({ folder }) => path.startsWith(folder)) ?? root;
}

/** The layer of the config that loaded or made a resource, and that makes it afresh in each render. */
function makerOf({ layers }: Package, resource: Manifest): Layer | undefined {
  const config = markOf(resource)?.owner;
  return layers.find((layer) => layer.config === config);
}

function isOfLaterStep({ root, step }: Render, owner: Package, layer: Layer): boolean {
  return root.steps.slice(step.index + 1).some(({ id }) => stepIn(owner, root, id) === layer.step);
}

/** Whether the layer's step is still to come, in this pipeline or in a parent package's. */
function isAwaited(render: Render, owner: Package, layer: Layer): boolean {
  return isOfLaterStep(render, owner, layer) || layer.step.startsWith(stepIn(owner, render.root, "../"));
}

/** What another config has made is not for this one to see. It waits for its step, or goes if there is none. */
function inputOf(render: Render, files: Files) {
  const { root, config, laterConfigs } = render;
  const later = laterConfigs.map(({ owner }) => owner);
  const [input, waiting]: [Manifest[], Manifest[]] = [[], []];
  for (const resource of resourcesIn(files)) {
    const owner = ownerOf(render, resource);
    const [madeBy = config.owner, maker] = [markOf(resource)?.owner, makerOf(owner, resource)];
    if (owner === root && madeBy !== config.owner && later.includes(madeBy)) waiting.push(resource);
    else if (!maker?.pending || (owner === root && maker.config === config.owner)) input.push(resource);
    else if (isAwaited(render, owner, maker)) waiting.push(resource);
  }
  return { input, waiting };
}

/** What the step has done to one package's files. */
function newLayer(render: Render, owner: Package, files: Files, { histories }: Outcome): Layer {
  const [changed, removed]: [Changed[], Removed[]] = [[], []];
  for (const { before, upstream: original, after } of histories) {
    if (!before || before !== original || before === after) continue;
    if (ownerOf(render, before) !== owner || makerOf(owner, before)) continue;
    const path = fileOf(before);
    const [resource, file] = [keyOf(after ?? before), path.slice(owner.folder.length)];
    const fields = after ? changesBetween(before, after) : [];
    if (fields.length > 0) changed.push({ resource, file, fields });
    if (after) continue;
    // One that is removed again is as old as it was, and has not returned after all.
    const earlier = owner.layers.flatMap(({ returned }) => returned).find((entry) => entry.resource === resource);
    for (const pending of owner.layers) pending.returned = pending.returned.filter((entry) => entry !== earlier);
    const position = files.get(path)?.indexOf(before) ?? 0;
    removed.push({ resource, file, position, upstream: earlier?.upstream ?? owner.upstream, text: textOf(before) });
  }
  const step = stepIn(owner, render.root, render.step.id);
  return { step, config: render.config.owner, upstream: owner.upstream, changed, extras: [], removed, returned: [] };
}

/** The layers of earlier steps, and the pending ones that a later step needs. Reports what no step has dealt with. */
function keptLayers(render: Render, owner: Package, results: Result[]): Layer[] {
  const { root, step, laterConfigs } = render;
  const runsAgain = laterConfigs.length > 0 || root.steps.findLast(({ program }) => program === step.program) !== step;
  return owner.layers.flatMap((old) => {
    if (!old.pending) return old;
    const isKept = isAwaited(render, owner, old);
    if (!isKept) results.push(...old.returned.map(staleCopy));
    if (!runsAgain && old.changed.length > 0) results.push(unreached(old));
    const rest = isKept ? old : { ...old, returned: [], extras: [] };
    return isOfLaterStep(render, owner, old) || hasEntries(rest) ? rest : [];
  });
}

function hasEntries({ changed, removed, returned, extras }: Layer): boolean {
  return [changed, removed, returned, extras].some(({ length }) => length > 0);
}

/** An update merges file by file. So a changed resource that upstream has moved to another file then stands in both. */
function oldCopies(render: Render, owner: Package, items: readonly Manifest[]): Result[] {
  const changed = owner.layers.flatMap((layer) => (layer.upstream === owner.upstream ? [] : layer.changed));
  const copiesOf = indexBy(items, (item) => (ownerOf(render, item) === owner ? [keyOf(item)] : []));
  return [...groupBy(changed, ({ resource }) => resource)].flatMap(([key, entries]) => {
    const isOld = (copy: Manifest) => entries.some(({ file }) => owner.folder + file === fileOf(copy));
    const [old, moved] = [copiesOf(key).find(isOld), copiesOf(key).find((copy) => !isOld(copy))];
    if (!old || !moved) return [];
    const message = `the update has brought this resource in ${fileOf(moved).slice(owner.folder.length)}, and kpt has kept this old copy; delete it`;
    return resultAt("hazard", "stale-file", message, { resourceRef: old.ref, file: { file: fileOf(old) } });
  });
}

function staleCopy({ resource, file, upstream }: Layer["returned"][number]): Result {
  const message = `${describeRef(refIn(resource))} is back as it was when it was removed (upstream's commit: ${upstream.slice(0, 12)}), and the package has been updated since; compare it with the release that the package has now`;
  return { severity: "warning", code: "tied-to-release", message, file: { file, index: 0 } };
}

function unreached({ step, changed }: Layer): Result {
  const message = `selectors keep ${listSome(changed.map(({ resource }) => describeRef(refIn(resource))))} from every step, so what ${step} changed there cannot be taken back; select it for one render, or delete its entry from ${RECORD_FILE} if it is gone`;
  return { severity: "warning", code: "stale-file", message, level: "hazard" };
}

/** kpt selects among the last render's output, so a selector that this config turns on or off would pick otherwise next time. */
function changedSelections({ root, step }: Render, { histories }: Outcome): Result[] {
  const isOurs = (other: Step) => other === step || root.layers.some((layer) => layer.step === other.id);
  return root.steps
    .filter((other) => other.index <= step.index && hasSelectors(other) && isOurs(other))
    .flatMap((other) => {
      const flipped = histories.find(
        ({ before, after }) => before && after && selects(other, before) !== selects(other, after),
      );
      const message = `this config changes what the selectors of pipeline.mutators[${other.index}] go by, so the next render would give that step other resources; select by kind, or use the config's own selectors`;
      return flipped?.after ? errorResult("invalid-input", message, { resourceRef: flipped.after.ref }) : [];
    });
}
