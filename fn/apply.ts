// The core: resources and configs in, an Outcome out. Synchronous, with no files, network, environment or clock.

import { checkAllowed, checkMirrored } from "./checks/allow.ts";
import { runChecks } from "./checks/index.ts";
import { checkRelations } from "./checks/relations/index.ts";
import { isConfig } from "./configs.ts";
import { isEmpty } from "./core/json.ts";
import { memoize } from "./core/memoize.ts";
import { attempt, errorResult, hasErrors, type Result } from "./core/result.ts";
import { Context } from "./engine/context.ts";
import { Draft } from "./engine/draft.ts";
import { finalResults } from "./engine/final-results.ts";
import { addLoaded } from "./engine/load/add-loaded.ts";
import type { Library, Missing } from "./engine/load/library.ts";
import { readSources } from "./engine/load/read-sources.ts";
import { earlierOutput, withSuccessors } from "./engine/load/regenerate.ts";
import { actionOf, type History, type Outcome, tally } from "./engine/outcome.ts";
import { findImages } from "./images/find/index.ts";
import { Mirrors } from "./images/mirrors.ts";
import { cameLaterTest, registryOfAll } from "./images/run-rules.ts";
import { isCrd } from "./k8s/kinds.ts";
import { isHostFile, isLocalConfig, markOf } from "./kio/bookkeeping.ts";
import { identityOf, type Manifest, type Resource } from "./kio/resource.ts";
import { conventionsFor, LOADING_SECTIONS, operatorOf, operatorTransforms } from "./operators/index.ts";
import type { Config } from "./spec/config.ts";
import { followChartChecksums, renewChecksums, setChecksums } from "./transforms/checksums.ts";
import { runTransforms } from "./transforms/index.ts";

const NO_MOVES: History["moves"] = new Map();

const ALL_REMOVED =
  "every resource was removed, and hosts would take that as an order to delete everything; narrow remove";

const NO_LIBRARY: Library = {
  list: () => [],
  read: () => ({
    resources: [],
    results: [errorResult("load-failed", "this config loads manifests; pass apply() a Library that holds them")],
  }),
  fetchCommand: () => "apply-overrides fetch -c CONFIG, and pass apply() a Library over the store",
};

/** Tells the resources that are for the cluster. The others are never searched, matched or changed. */
export function overridableTest(configs: readonly Config[]): (resource: Resource) => boolean {
  const names = new Set(configs.map(({ source }) => source.ref.name));
  const identities = new Set(configs.map(({ source }) => identityOf(source)));
  return (resource) =>
    !(isConfig(resource) || isHostFile(resource) || isLocalConfig(resource)) &&
    !(names.has(resource.ref.name) && identities.has(identityOf(resource)));
}

export interface ApplyOptions {
  /** Holds what the configs load. */
  readonly library?: Library;
  /** More CRDs to check custom resources against. They are no part of the output. */
  readonly crds?: readonly Manifest[];
  /** What went wrong while reading the resources and configs; an error among them fails the run too. */
  readonly results?: readonly Result[];
  /** Leaves out the checks of the output, for a config that is not complete yet. */
  readonly skipsChecks?: boolean;
  /** As `failOnWarnings: true` in a config. */
  readonly failOnWarnings?: boolean;
  /** As `--strict` or `--no-strict`, for the `results` of reading. */
  readonly strict?: boolean;
  /** Leaves `accept` and `failOnWarnings` to a command that has more warnings to add. */
  readonly deferWarningPolicy?: boolean;
}

interface Run {
  drafts: Draft[];
  readonly results: Result[];
  readonly missing: Missing[];
  readonly titles: string[];
  readonly configs: readonly Config[];
  /** The CRDs that are at hand, and are not among the drafts. */
  readonly crds: Manifest[];
  /** The last config with a `"*"` mirror, and each resource as it left it. Absent if it cannot have left any image. */
  mirrored?: { readonly config: Config; readonly states: ReadonlyMap<Resource, Manifest> };
  isOverridable(resource: Resource): boolean;
}

/** Applies the configs in order. All or nothing: after any error, the resources come back as they were. */
export function apply(resources: readonly Manifest[], configs: readonly Config[], options: ApplyOptions = {}): Outcome {
  const run: Run = {
    drafts: resources.map((resource) => new Draft(resource, resource)),
    results: [...(options.results ?? [])],
    missing: [],
    titles: [],
    configs,

    crds: [...(options.crds ?? [])],
    isOverridable: overridableTest(configs),
  };
  const completed = configs.filter((config) => attempt(run.results, () => applyConfig(run, config, options)));
  // A config that did only part of its work leaves images outside `allow`, which would be false errors.
  if (completed.length === configs.length) attempt(run.results, () => finishOutput(run, configs, options));
  // After an error some entries have not been applied, and those may be the ones that fix a relation.
  const checksRelations = !options.skipsChecks && !hasErrors(run.results);
  const relations = () => checkRelations(run.drafts.filter((draft) => draft.derived(run.isOverridable)));
  for (const result of (checksRelations && attempt(run.results, relations)) || []) run.results.push(result);

  const histories = run.drafts.filter(({ before, isRemoved }) => before || !isRemoved).map(historyOf);
  const output = histories.flatMap(({ after }) => after ?? []);
  if (resources.length > 0 && output.length === 0 && completed.length === configs.length)
    run.results.push(errorResult("no-resources", ALL_REMOVED));
  const results = finalResults(run.results, { ...options, configs, histories });
  const { missing, crds } = run;
  if (hasErrors(results)) return { resources, results, histories: [], missing };
  if (run.titles.length > 0 || histories.some(actionOf)) results.push(summaryOf(run, histories));
  return { resources: output, results, histories, missing, crds };
}

function historyOf({ before, upstream, current, isRemoved, changes, images }: Draft): History {
  const after = isRemoved ? undefined : current;
  return { before, upstream, after, changes, moves: images?.moves ?? NO_MOVES, pins: images?.pins };
}

/** What is made afresh counts as added, so that each render of a kpt package has the same summary. */
function summaryOf({ titles, isOverridable }: Run, histories: readonly History[]): Result {
  const counted = histories
    .filter(({ upstream, after }) => upstream && isOverridable(upstream) && (after || !markOf(upstream)))
    .map((history) => (history.before === history.upstream ? history : { ...history, before: undefined }));
  const message = [...titles.map((title) => `loaded ${title}`), `resources: ${tally(counted)}`].join("; ");
  return { severity: "info", code: "summary", message };
}

/** The steps that must see the output of all the configs. */
function finishOutput(run: Run, configs: readonly Config[], { skipsChecks }: ApplyOptions): void {
  const resources = run.drafts.filter((draft) => !draft.isRemoved && draft.derived(run.isOverridable));
  const [conventions, registry] = [conventionsFor(), registryOfAll(configs)];
  function runFor(config: Config, step: (context: Context) => void): void {
    const context = new Context(config, resources, conventions);
    step(context);
    for (const result of context.results) run.results.push(result);
  }
  const input = () => run.drafts.flatMap(({ before }) => before ?? []).filter(run.isOverridable);
  const [summing, last] = [configs.findLast(({ spec }) => spec.checksums), configs.at(-1)];
  if (summing) runFor(summing, setChecksums);
  else if (last) runFor(last, (context) => renewChecksums(context, input));
  const isDefault =
    configs.some(({ kind }) => kind === "Overrides") && configs.every(({ spec }) => spec.checksums === undefined);
  if (last && isDefault) runFor(last, followChartChecksums);

  const search = memoize(() => findImages({ resources, conventions }, registry));
  const guards = configs.filter(({ spec }) => !isEmpty(spec.registry?.allow));
  for (const guard of guards) runFor(guard, (context) => checkAllowed(search(), context));
  // `allow` says where images may stay, so beside it a mirror has nothing to add.
  if (skipsChecks || guards.length > 0 || !run.mirrored) return;
  const cameLater = cameLaterTest(run.mirrored.states);
  runFor(run.mirrored.config, (context) => checkMirrored(search(), new Mirrors(registry), cameLater, context));
}

/** Returns whether the whole config was applied. */
function applyConfig(run: Run, config: Config, { library = NO_LIBRARY, skipsChecks }: ApplyOptions): boolean {
  if (LOADING_SECTIONS.some((section) => config.invalidSections.has(section))) return false;
  const operator = operatorOf(config);
  const present = run.drafts.filter(({ isRemoved }) => !isRemoved);
  const earlier = new Set(earlierOutput(present, config));
  const rest = present.filter((draft) => !earlier.has(draft));
  const given = new Set(
    rest.filter((draft) => draft.derived(run.isOverridable) && (operator?.isInScope(draft, config) ?? true)),
  );

  const installed = [...earlier].map((draft) => markOf(draft)?.version).find((version) => version !== undefined);
  const context = new Context(config, [...given], conventionsFor(config));
  const plan = operator?.plan(context, library, installed) ?? {};
  const { loaded, localCrds, missing } = readSources(context, plan, library);
  const ofLoading = context.results.splice(0);
  run.results.push(...ofLoading);
  run.missing.push(...missing);
  if (hasErrors(ofLoading)) return false;
  if (plan.title) run.titles.push(plan.title);

  context.journal.removedEarlier = run.drafts.filter(({ isRemoved }) => isRemoved);
  context.earlier = run.configs.slice(0, run.configs.indexOf(config));
  run.crds.unshift(...localCrds);
  context.otherCrds = [...run.drafts.filter((draft) => !earlier.has(draft) && isCrd(draft)), ...run.crds];
  const others = rest.filter((draft) => !given.has(draft));
  addLoaded(context, plan.adapt?.(loaded) ?? loaded, others, { owner: config.owner, version: plan.version });
  context.journal.takeOriginals(context.resources);
  runTransforms(context, operatorTransforms(config));
  // What is left of an invalid spec would fail the checks only because parts are missing.
  if (!skipsChecks && config.invalidSections.size === 0) {
    runChecks(context);
    for (const check of operator?.checks ?? []) check(context);
    context.runLaterChecks();
  }
  context.forgetNames();
  run.drafts = withSuccessors(run.drafts, [...earlier], context);
  if (config.spec.registry?.mirrors?.["*"]) {
    const isDone = config === run.configs.at(-1) && context.hasOnlyWholeImages;
    run.mirrored = isDone ? undefined : { config, states: new Map(run.drafts.map((draft) => [draft, draft.current])) };
  }
  // What is left of an invalid spec may look pointless only because parts are missing, and with no base so does every entry.
  const lacksBase = ofLoading.find(({ code }) => code === "no-base");
  if (lacksBase && !run.drafts.some(({ changes }) => changes.some(({ cause }) => cause.config === config.owner)))
    run.results[run.results.indexOf(lacksBase)] = { ...lacksBase, level: "hazard" };
  const isConsequence = ({ code, severity }: Result) =>
    code === "no-effect"
      ? lacksBase || config.invalidSections.size > 0
      : lacksBase && code === "unmatched" && severity === "warning";
  for (const result of context.results) if (!isConsequence(result)) run.results.push(result);
  return config.invalidSections.size === 0;
}
