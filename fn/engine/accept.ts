// `accept`. It holds for the whole run, whichever of its configs says it: a result may come from the input, or from a
// shared config that the team cannot edit.

import { formatPath } from "../core/field.ts";
import { equal, groupBy, type JsonMap, mergeKeys, startsWith } from "../core/json.ts";
import { memoize } from "../core/memoize.ts";
import { isEvery, parsePath, type Step, wordOf } from "../core/path.ts";
import { attempt, type Cause, type ResourceRef, type Result } from "../core/result.ts";
import { isGlob, namesOf, selects } from "../k8s/names.ts";
import { Manifest } from "../kio/resource.ts";
import type { Config } from "../spec/config.ts";
import type { AcceptEntry } from "../spec/schema/index.ts";
import { Draft } from "./draft.ts";
import type { History } from "./outcome.ts";
import { followIn } from "./select/follow.ts";
import { type Selector, selectsResource } from "./select/index.ts";

/** What a run's results are judged against. */
export interface RunRecord {
  readonly configs: readonly Config[];
  readonly histories: readonly History[];
  /** Fails on warnings even if no config asks for it. */
  readonly failOnWarnings?: boolean;
  /** `--strict` or `--no-strict`, for a run with no config. */
  readonly strict?: boolean;
}

/** A path, and where it leads in a resource. Each entry meets each warning, so a path is followed only once. */
type Route = ReturnType<typeof routeOf>;

function routeOf(steps: readonly Step[] = []) {
  return { steps, placesIn: memoize((version: Manifest) => followIn(new Draft(version), steps)) };
}

/** An entry of `accept`, with its config and its index there. With no path, its route is empty and covers every field. */
type Acceptance = AcceptEntry & { readonly route: Route; readonly config: Config; readonly index: number };

/** A resource that a warning is about, as it came and as it ends, and the fields in it. */
interface Subject {
  readonly versions: readonly Manifest[];
  readonly fields: readonly Route[];
}

/** The results less the accepted ones. `idle` gives an info for each entry that has settled nothing. */
export function withoutAccepted(results: readonly Result[], run: RunRecord) {
  const acceptances = run.configs.flatMap((config) =>
    (config.spec.accept ?? []).map((entry, index): Acceptance => {
      return { ...entry, route: routeOf(entry.path ? parsePath(entry.path) : []), config, index };
    }),
  );
  const acceptancesOf = memoize(matcher(acceptances, run));
  const warnings = results.filter(({ severity }) => severity === "warning");
  const used = new Set(warnings.flatMap(acceptancesOf));
  const remaining = results.filter((result) => result.severity !== "warning" || acceptancesOf(result).length === 0);
  const errors = remaining.filter(({ severity }) => severity === "error");
  const refused = new Set(errors.flatMap(acceptancesOf));
  const idle = acceptances.flatMap((acceptance): Result[] => {
    // A run that failed may have ended before the result that the entry is for.
    if (used.has(acceptance) || (errors.length > 0 && !refused.has(acceptance))) return [];
    const message = refused.has(acceptance)
      ? "settles nothing, since this error cannot be accepted; correct it"
      : "settles nothing in this run; if no other run needs it, correct or drop the entry";
    const cause = acceptance.config.causeAt(["accept", acceptance.index]);
    return [{ severity: "info", code: "no-effect", message, cause }];
  });
  return { remaining, idle };
}

/** The narrowest entry that settles all of some equal results. */
export function acceptanceOf(group: readonly Result[]): JsonMap {
  function common(read: (result: Result) => string | undefined): string | undefined {
    const [value, ...others] = new Set(group.map(read));
    return others.length === 0 && value ? value : undefined;
  }
  const [kind, name] = [common(({ resourceRef }) => resourceRef?.kind), common(({ resourceRef }) => resourceRef?.name)];
  const field = common(({ field }) => (field && parsePath(field) ? field : undefined));
  const entry = common(({ cause }) => cause && formatPath(cause.path));
  const file = kind || entry ? undefined : common(({ file }) => file?.file);
  const target = kind || name ? mergeKeys({}, Object.entries({ kind, name })) : undefined;
  return mergeKeys({}, Object.entries({ code: group[0]?.code, target, path: field ?? entry, file }));
}

/** Finds the entries that cover a result. Those that name one resource are looked up by that name. */
function matcher(acceptances: readonly Acceptance[], run: RunRecord): (result: Result) => Acceptance[] {
  const codes = new Set(acceptances.map(({ code }) => code));
  const byName = groupBy(acceptances, ({ code, target }) => `${code} ${isGlob(target?.name) ? "*" : target?.name}`);
  const finder = memoize(() => subjectFinder(run));
  return (result) => {
    if (!codes.has(result.code)) return [];
    const subjects = finder()(result);
    const names = new Set(["*", ...(subjects[0]?.versions.flatMap(namesOf) ?? [])]);
    const candidates = [...names].flatMap((name) => byName.get(`${result.code} ${name}`) ?? []);
    // Input that cannot be parsed has an error of its own.
    return candidates.filter((acceptance) => attempt([], () => covers(acceptance, result, subjects)));
  };
}

function covers({ target, route, file }: Acceptance, result: Result, subjects: readonly Subject[]): boolean {
  if (!selects(file, result.file?.file)) return false;
  const isInEntry = leadsInto(route.steps, result.cause?.path ?? []);
  if (!target && isInEntry) return true;
  const fits = ({ versions, fields }: Subject) =>
    (!target || selectsAnyVersion(target, versions)) &&
    (isInEntry || fields.some((field) => coversField(route, field, versions)));
  return subjects.length > 0 && subjects.every(fits);
}

/** A result is about the resource that it names or, if it names none, about those that its entry has changed. */
function subjectFinder({ histories }: RunRecord): (result: Result) => Subject[] {
  const refKey = ({ apiVersion, kind, namespace, name }: ResourceRef) => [apiVersion, kind, namespace, name].join("\0");
  const entryKey = ({ origin, path }: Cause) => [origin?.file, ...path.slice(0, 3)].join("\0");
  const byRef = new Map<string, Manifest[]>();
  const writes = histories.flatMap(({ upstream, after, changes }) => {
    const versions = [after ?? [], upstream ?? []].flat();
    // A name that one resource ends with may be the one that another came with, and most warnings use the last.
    for (const ref of [...versions.map((version) => version.ref), ...changes.map(({ target }) => target)])
      if (ref === after?.ref || !byRef.has(refKey(ref))) byRef.set(refKey(ref), versions);
    return changes.map((change) => ({ change, versions }));
  });
  const byEntry = groupBy(writes, ({ change }) => entryKey(change.cause));
  return ({ resourceRef, field, cause }) => {
    if (resourceRef) {
      // Of a resource that is not in the run, only the identity is known.
      const { apiVersion, kind, ...metadata } = resourceRef;
      const versions = byRef.get(refKey(resourceRef)) ?? [Manifest.of({ apiVersion, kind, metadata }, { file: "" })];
      return [{ versions, fields: field ? [routeOf(parsePath(field))] : [] }];
    }
    const written = (cause && byEntry.get(entryKey(cause))) ?? [];
    return Array.from(
      groupBy(written, ({ versions }) => versions),
      ([versions, own]) => ({ versions, fields: own.map(({ change }) => routeOf(change.field)) }),
    );
  };
}

/** Each field may fit another version, so that an old name may go with a new namespace. */
function selectsAnyVersion({ except = [], ...fields }: Selector, versions: readonly Manifest[]): boolean {
  return (
    Object.entries(fields).every(([key, value]) =>
      versions.some((version) => selectsResource({ [key]: value }, version)),
    ) && !except.some((exception) => selectsAnyVersion(exception, versions))
  );
}

/** Whether a field lies at or below a path: as both are written, or by where they lead, since `[0]` may be `[web]`. */
function coversField({ steps, placesIn }: Route, fieldRoute: Route, versions: readonly Manifest[]): boolean {
  const field = fieldRoute.steps;
  if (leadsInto(steps, field)) return true;
  return versions.some((version) => {
    const places = fieldRoute.placesIn(version);
    return placesIn(version).some(({ path, stuckAt }) =>
      places.some((place) =>
        stuckAt === undefined
          ? startsWith(place.path, path)
          : equal(place.path, path) && leadsInto(steps.slice(stuckAt), field.slice(place.stuckAt ?? field.length)),
      ),
    );
  });
}

function leadsInto(steps: readonly Step[], field: readonly Step[]): boolean {
  return steps.every((step, index) => {
    const other = field[index];
    return other !== undefined && (isEvery(step) || equal(wordOf(step) ?? step, wordOf(other) ?? other));
  });
}
