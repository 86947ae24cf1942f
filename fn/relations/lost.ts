// The relations that hold in one state of a bundle, and not in a later one. What was loose already is not among them.

import { asMap, canonical, equal, groupBy, indexBy, type Json, type JsonMap, type Path } from "../core/json.ts";
import { describeRef } from "../core/result.ts";
import { listSome } from "../core/suggest.ts";
import { isSecret } from "../k8s/kinds.ts";
import { fitsSelector, labelKeysOf } from "../k8s/selectors.ts";
import type { Resource } from "../kio/resource.ts";
import { printedField } from "../kio/resource.ts";
import { followPort, lostProbePorts } from "./probes.ts";
import { type LabelReference, type NameReference, type Reference, referencesOf } from "./references.ts";
import { describeTarget, labelsPathOf, nameWithin, partsOf, type Target, targetFinder } from "./targets.ts";

/** Two states of a bundle: before and after a run, or the outputs for two releases. */
export interface BundleChange {
  readonly before: readonly Resource[];
  readonly after: readonly Resource[];
  /** What each resource of `before` has become. One that is gone has no entry. */
  readonly successors: ReadonlyMap<Resource, Resource>;
}

export interface LostRelation {
  readonly by: Reference["by"];
  readonly code: "dangling-reference" | "selector-mismatch";
  /** The resource that refers, in the later state. */
  readonly source: Resource;
  readonly path: Path;
  /** A resource at the other end, in the earlier state. */
  readonly target: Resource;
  /** The fields of the target whose change would explain the loss. */
  readonly targetPaths: readonly Path[];
  /** What is asked for and what has become of it, as data. It tells two losses at one path apart. */
  readonly params: JsonMap;
  /** What is wrong, with both ends. It shows no text of a Secret but a resource's name or port. */
  readonly problem: string;
  /** The fix, in words. */
  readonly remedy: string;
  /** The operation of an edit at `path` that is the fix, if one is known. */
  readonly edit?: JsonMap;
}

type Loss = Omit<LostRelation, "by" | "code" | "source" | "path"> & { readonly path?: Path };

/** One reference in both states, with what it finds in each. */
interface Pair<Kind extends Reference> {
  readonly old: Kind;
  readonly now: Kind;
  readonly found: readonly Target[];
  readonly finds: readonly Target[];
  readonly successors: BundleChange["successors"];
}

const IDENTITY: readonly Path[] = [["metadata", "name"], ["metadata", "namespace"], ["kind"]];
const VERBS = {
  name: "this still names",
  address: "this holds the address of",
  certificate: "this certificate is made out to",
  mention: "this may still name",
};

/** `isSuspect` may spare the work for resources of the earlier state whose references cannot have changed. */
export function lostRelations(
  { before, after, successors }: BundleChange,
  isSuspect: (earlier: Resource) => boolean = () => true,
): LostRelation[] {
  const [oldTargetsOf, targetsOf] = [targetFinder(before), targetFinder(after)];
  return [...successors].flatMap(([earlier, source]) => {
    if (!isSuspect(earlier)) return [];
    const references = referencesOf(source);
    const previous = earlier === source ? references : referencesOf(earlier);
    const oldReferences = indexBy(previous, (old) => keysOf(earlier, old));
    const lost = references.flatMap((now): LostRelation[] => {
      const [old] = oldReferences(keysOf(source, now).find((key) => oldReferences(key).length > 0) ?? "");
      const found = old ? oldTargetsOf(old) : [];
      if (!old || found.length === 0) return [];
      // A word may not say which kind it means, and then any of them that still has the name will do.
      const kinds = now.by === "mention" ? (now.kinds ?? []) : [];
      if (kinds.some((kind) => kind !== now.kind && targetsOf({ ...now, kind }).length > 0)) return [];
      const ends = { found, finds: targetsOf(now), successors };
      if (isPointedElsewhere({ old, now, ...ends }, earlier, source)) return [];
      let losses: Loss[] = [];
      if (old.by === "label" && now.by === "label") losses = lossesByLabel({ old, now, ...ends });
      else if (old.by !== "label" && now.by !== "label") losses = lossesByName({ old, now, ...ends }, source);
      const code = now.by === "label" && losses.length > 0 ? "selector-mismatch" : "dangling-reference";
      if (losses.length === 0) losses = lostParts({ old, now, ...ends });
      return losses.map((loss) => ({ by: now.by, code, source, path: now.path, ...loss }));
    });
    const distinct = new Map(lost.map((loss) => [canonical([loss.path, loss.target.ref.kind, loss.params]), loss]));
    return [...distinct.values(), ...lostProbePorts(earlier, source)];
  });
}

/** What a reference may share with its earlier form, the closest first: what it asks for, and at last only its field. */
function keysOf(resource: Resource, reference: Reference): string[] {
  const { by, kind, path, namespaces } = reference;
  const subject = canonical([by, kind, by === "label" ? reference.selector : reference.name]);
  const parts = canonical(reference.parts.map(({ value }) => value));
  const keys = [`${subject} ${parts} ${canonical(namespaces)}`, `${subject} ${parts}`, subject];
  // A text may hold several names, so its field does not tell which one this was.
  if (by !== "name" && by !== "label") return keys;
  const field = `${by} ${printedField(resource, path)}`;
  return [`${subject} ${field}`, ...keys, field];
}

/** An address that has been given a namespace to which neither end has moved means something outside the bundle. */
function isPointedElsewhere({ old, now, found, successors }: Pair<Reference>, earlier: Resource, source: Resource) {
  if (now.by === "name" || now.by === "label" || equal(old.namespaces, now.namespaces)) return false;
  const homes = found.map(({ resource }) => successors.get(resource)?.ref.namespace);
  if (earlier.ref.namespace !== source.ref.namespace) homes.push(source.ref.namespace);
  return !now.namespaces.some((namespace) => homes.includes(namespace));
}

function lossesByName({ old, now, found: [target], finds, successors }: Pair<NameReference>, source: Resource): Loss[] {
  if (!target || finds.length > 0) return [];
  const { resource, madeAt } = target;
  const successor = successors.get(resource);
  const ends = { target: resource, targetPaths: madeAt ? [madeAt, ...IDENTITY] : IDENTITY };
  const kind = madeAt ? now.kind : resource.ref.kind;
  if (now.name !== old.name || now.kind !== old.kind) {
    const problem = `this named the ${kind} ${old.name}, and now names ${now.kind === old.kind ? "" : `the ${now.kind} `}${now.name}, which the output lacks`;
    const params = { name: now.name, kind: now.kind };
    return [{ ...ends, params, problem, remedy: "correct the name, unless the cluster has it" }];
  }
  const name = now.path[0] === "kind" ? resource.ref.name : now.name;
  const verb = now.by === "address" && kind !== "Service" ? VERBS.name : VERBS[now.by];
  const subject = `${verb} the ${kind} ${name}`;
  if (!successor) {
    const remedy = "keep it or drop what needs it, unless the cluster has it";
    return now.isOptional ? [] : [{ ...ends, params: { name }, problem: `${subject}, which is gone`, remedy }];
  }
  const newName = String(madeAt ? successor.get(madeAt) : successor.ref.name);
  let fate = `is now ${newName}`;
  if (successor.ref.kind !== resource.ref.kind) fate = `is now ${describeRef(successor.ref)}`;
  else if (newName === name) fate = `is in ${successor.ref.namespace} and not in ${listSome(now.namespaces)}`;
  const remedy = now.by === "certificate" ? "have it issued for the new address" : "add an edit that sets it";
  const isSecretData = isSecret(source) && now.path[0] === "data";
  const isRenamed = newName !== name && successor.ref.kind === resource.ref.kind && now.by !== "certificate";
  const edit = isRenamed && !isSecretData ? renaming(source.get(now.path), name, newName) : undefined;
  const params = { name, successor: [successor.ref.kind, successor.ref.namespace ?? "", newName] };
  return [{ ...ends, params, problem: `${subject}, which ${fate}`, remedy, edit }];
}

/** Undefined if the text holds the name twice, since the other may be a part of some other word. */
function renaming(text: Json | undefined, from: string, to: string): JsonMap | undefined {
  if (text === from) return { set: to };
  return String(text).split(from).length === 2 ? { replace: { from, to } } : undefined;
}

function lossesByLabel({ old, now, found, finds, successors }: Pair<LabelReference>): Loss[] {
  const selected = groupBy(finds, ({ resource }) => resource);
  const successorOf = (target: Target) => {
    const resource = successors.get(target.resource);
    return resource && selected.get(resource)?.find((other) => nameWithin(other) === nameWithin(target));
  };
  const kept = new Set(found.map(successorOf));
  const survives = ({ resource, workload }: Target) => successors.has(resource) && !workload?.base.length;
  // A selector that was itself changed is meant to select others, and a target that is gone needs no selecting.
  // One that only rules some out is still of use when none is left.
  const dropped =
    finds.length === 0 && !fitsSelector(now.selector, {})
      ? found
      : found.filter((target) => equal(old.selector, now.selector) && survives(target) && !successorOf(target));
  const gained = now.rule.isExclusive && found.some(successorOf) ? finds.filter((target) => !kept.has(target)) : [];
  const keys = labelKeysOf(now.selector);
  const endsOf = (target: Target) => ({
    target: target.resource,
    targetPaths: [...keys.map((key) => [...labelsPathOf(target), key]), ...IDENTITY],
  });
  const namesOf = (targets: readonly Target[]) =>
    targets.map((target) => [target.resource.ref.name, nameWithin(target)]).sort();
  const losses: Loss[] = [];
  if (dropped[0]) {
    const problem = `this no longer selects ${listSome(dropped.map(describeTarget), 3)}${finds.length === 0 ? ", or any other of the input" : ""}`;
    const remedy = dropped.some(({ resource }) => successors.has(resource))
      ? `keep the labels that it asks for (${listSome(keys)}), or change the selector too`
      : "remove this too, unless the cluster has others";
    losses.push({ ...endsOf(dropped[0]), params: { dropped: namesOf(dropped) }, problem, remedy });
  }
  if (gained[0]) {
    const problem = `this now also selects ${listSome(gained.map(describeTarget), 3)}, and sends traffic there`;
    const remedy = `keep those pods from having all of its labels (${listSome(keys)})`;
    losses.push({ ...endsOf(gained[0]), params: { gained: namesOf(gained) }, problem, remedy });
  }
  return losses;
}

/** The name of a headless Service, or of an alias, leads straight to the other end, whatever ports it lists. */
function forwardsPorts(service: Resource): boolean {
  return service.get(["spec", "clusterIP"]) !== "None" && service.get(["spec", "type"]) !== "ExternalName";
}

/** The keys, ports and versions that a reference found in its targets, and finds in none of them now. */
function lostParts({ old, now, found, finds }: Pair<Reference>): Loss[] {
  const [present] = finds;
  if (!present || now.parts.length === 0 || (now.by !== "label" && now.isOptional)) return [];
  const offered = finds.map(partsOf);
  const missing = now.parts.filter(({ value }) => offered.every((parts) => parts && !parts.has(value)));
  const oldParts = missing.length > 0 ? found.map((target) => ({ target, parts: partsOf(target) })) : [];
  return missing.flatMap(({ noun, value, path, isInText }) => {
    if (isInText && noun === "port" && !forwardsPorts(present.resource)) return [];
    const asked =
      old.parts.find((part) => part.value === value) ?? old.parts.find((part) => !isInText && equal(part.path, path));
    const { target, parts } = oldParts.find((entry) => asked && entry.parts?.has(asked.value)) ?? {};
    const targetPath = asked && parts?.get(asked.value);
    // A pod need not declare the ports that it listens on, so a new number may well be right.
    if (!target || !targetPath || (present.workload && asked?.value !== value && /^\d+$/.test(value))) return [];
    const problem = `this asks for the ${noun} ${value} of ${describeTarget(present)}, and there is none now`;
    const choices = listSome(offered.flatMap((others) => [...(others?.keys() ?? [])]));
    const remedy = choices ? `keep that ${noun}, or use one of ${choices}` : `keep that ${noun}`;
    const targetPaths = [targetPath, targetPath.slice(0, -1)];
    const ports = Array.from(offered[0]?.values() ?? [], (at) => asMap(present.resource.get(at)));
    const edit =
      noun === "port" && !isInText ? followPort(value, asMap(target.resource.get(targetPath)), ports) : undefined;
    const params = { name: present.resource.ref.name, part: value };
    return { path, target: target.resource, targetPaths, params, problem, remedy, edit };
  });
}
