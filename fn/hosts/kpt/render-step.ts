// One step of `kpt fn render`. kpt writes the output over the input, so a step takes back what the last render did,
// applies its config to what is left, and records what that has changed.

import { type ApplyOptions, apply } from "../../apply.ts";
import { isEmpty } from "../../core/json.ts";
import { attempt, errorResult, hasErrors, type Result } from "../../core/result.ts";
import { listSome } from "../../core/suggest.ts";
import { finalResults } from "../../engine/final-results.ts";
import type { Outcome } from "../../engine/outcome.ts";
import { markOf } from "../../kio/bookkeeping.ts";
import { RECORD_FILE } from "../../kio/kpt.ts";
import type { Manifest } from "../../kio/resource.ts";
import type { Config } from "../../spec/config.ts";
import { changesBetween, describeKey, Files, keyOf, type Place, placeIn, textOf, withIndexes } from "./files.ts";
import { findStep } from "./find-step.ts";
import { hasSelectors, type Package, packagesIn, type Step, selects, stepIn } from "./packages.ts";
import { type Changed, damaged, type Layer, printRecord, type Removed } from "./record.ts";
import { makerOf, takeBack, withExtras } from "./take-back.ts";
import { judgeUnrecorded, pipelineConfigs, type StepConfig } from "./unrecorded.ts";

/** As `apply`. A config that is not in the pipeline is an edit by hand, and is not recorded. */
export function applyUnderKpt(items: readonly Manifest[], config: Config, options: ApplyOptions): Outcome {
  const results: Result[] = [];
  const outcome = attempt(results, () => {
    const packages = packagesIn(items);
    const withKptfile = packages.filter(({ kptfile }) => kptfile);
    const [[root], step] = [withKptfile, findStep(items, withKptfile, config.source)];
    if (!root || !step) return apply(items, [config], options);
    const stray = packages.find(({ kptfile }) => !kptfile);
    if (stray) throw damaged(stray.record, "it does not stand beside a Kptfile");
    const configs = pipelineConfigs(items, root, step, config);
    return renderStep(items, { packages, root, step, config, configs }, options);
  }) ?? { results, missing: [] };
  if ("resources" in outcome && !hasErrors(outcome.results)) return outcome;
  return { resources: items, histories: [], results: outcome.results, missing: outcome.missing };
}

interface Render {
  readonly packages: readonly Package[];
  /** The package whose pipeline runs. */
  readonly root: Package;
  readonly step: Step;
  readonly config: Config;
  readonly configs: readonly StepConfig[];
}

type OwnedPlace = Place & { readonly owner: Package };

function renderStep(items: readonly Manifest[], render: Render, options: ApplyOptions): Outcome {
  const { packages, root, step, config, configs } = render;
  const files = new Files(items, true);
  takeBack(packages, files, step);
  const ownerOf = ({ path }: Place) => packages.findLast(({ folder }) => path.startsWith(folder)) ?? root;
  const places = files.list().map((place) => ({ ...place, owner: ownerOf(place) }));
  const { input, waiting } = inputOf(render, places);
  const applied = apply(input, [config], { ...options, deferWarningPolicy: true });
  const hasRecord = packages.some(({ record }) => record);
  const unrecorded = hasRecord ? [] : judgeUnrecorded([...input, ...waiting], configs, applied, options);
  if (!Array.isArray(unrecorded)) return { ...unrecorded, resources: items };

  const results = [...unrecorded, ...applied.results, ...changedSelections(render, applied)];
  const isMaker = applied.resources.some((resource) => markOf(resource)?.owner === config.owner);
  const records = packages.flatMap((owner) => {
    const layer = newLayer(render, owner, places, applied);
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

function isOfLaterStep({ root, step }: Render, owner: Package, layer: Layer): boolean {
  return root.steps.slice(step.index + 1).some((later) => stepIn(owner, root, later) === layer.step);
}

/** Whether the layer's step is still to come, in this pipeline or in a parent package's. */
function isAwaited(render: Render, owner: Package, layer: Layer): boolean {
  return isOfLaterStep(render, owner, layer) || layer.step.startsWith(stepIn(owner, render.root, { id: "../" }));
}

/** What another config has made is not for this one to see. It waits for its step, or goes if there is none. */
function inputOf(render: Render, places: readonly OwnedPlace[]) {
  const { root, step, config, configs } = render;
  const later = configs.filter((other) => other.step.index > step.index).map((other) => other.config.owner);
  const [input, waiting]: [Manifest[], Manifest[]] = [[], []];
  for (const { resource, owner } of places) {
    const [madeBy = config.owner, maker] = [markOf(resource)?.owner, makerOf(owner, resource)];
    if (owner === root && madeBy !== config.owner && later.includes(madeBy)) waiting.push(resource);
    else if (!maker?.pending || (owner === root && maker.config === config.owner)) input.push(resource);
    else if (isAwaited(render, owner, maker)) waiting.push(resource);
  }
  return { input, waiting };
}

/** What the step has done to one package's files. */
function newLayer({ root, step, config }: Render, owner: Package, places: OwnedPlace[], { histories }: Outcome): Layer {
  const placeOf = new Map(places.map((place) => [place.resource, place]));
  const [changed, removed]: [Changed[], Removed[]] = [[], []];
  for (const { before, upstream: original, after } of histories) {
    const place = before === original && before && before !== after && placeOf.get(before);
    if (!place || place.owner !== owner || makerOf(owner, before)) continue;
    const [resource, file] = [keyOf(after ?? before), place.path.slice(owner.folder.length)];
    const fields = after ? changesBetween(before, after) : [];
    if (fields.length > 0) changed.push({ resource, file, fields });
    if (after) continue;
    const earlier = owner.layers.flatMap(({ returned = [] }) => returned).find((entry) => entry.resource === resource);
    const upstream = earlier?.upstream ?? owner.upstream;
    removed.push({ resource, file, position: place.position, upstream, text: textOf(before) });
    for (const pending of owner.layers) pending.returned = pending.returned?.filter((entry) => entry !== earlier);
  }
  return { step: stepIn(owner, root, step), config: config.owner, upstream: owner.upstream, changed, removed };
}

/** The layers of earlier steps, and the pending ones that a later step needs. Reports what no step has dealt with. */
function keptLayers(render: Render, owner: Package, results: Result[]): Layer[] {
  const { root, step, configs } = render;
  const isOurs = (one: Step) => one.program === step.program || configs.some((other) => other.step === one);
  const isLast = !root.steps.slice(step.index + 1).some(isOurs);
  return owner.layers.flatMap((old) => {
    if (!old.pending) return old;
    const isKept = isAwaited(render, owner, old);
    if (!isKept) results.push(...(old.returned ?? []).map(staleCopy));
    if (isLast && !isEmpty(old.changed)) results.push(unreached(old));
    const rest = isKept ? old : { ...old, returned: [], extras: [] };
    return isOfLaterStep(render, owner, old) || hasEntries(rest) ? rest : [];
  });
}

function hasEntries({ changed, removed, returned, extras }: Layer): boolean {
  return ![changed, removed, returned, extras].every(isEmpty);
}

function staleCopy({ resource, file, upstream }: NonNullable<Layer["returned"]>[number]): Result {
  const message = `${describeKey(resource)} is back as it was when it was removed, at upstream's commit ${upstream.slice(0, 12)}, and the package has been updated since; compare it with the release that the package has now`;
  return { severity: "warning", code: "tied-to-release", message, file: { file, index: 0 } };
}

function unreached({ step, changed = [] }: Layer): Result {
  const message = `selectors keep ${listSome(changed.map(({ resource }) => describeKey(resource)))} from every step, so what ${step} changed there cannot be taken back; select it for one render, or delete its entry from ${RECORD_FILE} if it is gone`;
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
