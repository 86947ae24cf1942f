// The generated files that a run must not remove: another application's, and those that hold data. A host that prunes
// would delete their resources from the cluster.

import { isEmpty } from "../core/json.ts";
import { describeRef } from "../core/result.ts";
import type { History } from "../engine/outcome.ts";
import { DATA_KINDS } from "../k8s/kinds.ts";
import { readStream } from "../kio/stream.ts";
import { fileNamer } from "./resource-files.ts";

/** A file that an earlier run wrote. */
export interface GeneratedFile {
  /** The comment that holds the call. */
  readonly firstLine: string;
  /** All that follows it. */
  readonly text: string;
}

export interface Generation {
  readonly firstLine: string;
  readonly files: ReadonlyMap<string, string>;
  readonly histories: readonly History[];
}

const WORKLOAD_FILE = /^(?:deployment|statefulset|daemonset|cronjob)_/;
/** The last part of an image's repository, in a manifest or a patch. */
const IMAGE_NAME = /\bimage"?(?:, value)?: *["']?(?:[^\s"',]*\/)?([\w.-]+)/g;

type Call = ReturnType<typeof callIn>;

/** The `input` is undefined if its paths may have meant other files, as with a pipe or in another working directory. */
function callIn(firstLine: string) {
  const [, call = ""] = /apply-overrides \w+ (.*)/.exec(firstLine) ?? [];
  const words = (call.match(/(?:'[^']*'|\S)+/g) ?? []).map((word) => word.replace(/^\.\/|\/$/g, ""));
  const valuesOf = (flag: string) => words.filter((_, index) => words[index - 1] === flag);
  const firstFlag = words.findIndex((word) => /^-./.test(word));
  const paths = words.slice(0, firstFlag);
  const isPipe = paths.length === 0 || paths.some((path) => /^(?:-$|\/dev\/|\/proc\/)/.test(path));
  const isFromElsewhere = valuesOf("--to").some((path) => /^'?(?:\.\.|\/)/.test(path));
  const isCertain = !isPipe && (!isFromElsewhere || paths.every((path) => /^'?\//.test(path)));
  return { configs: valuesOf("-c"), input: isCertain ? paths.join(" ") : undefined };
}

/** The names of the files that tell applications apart. Any two may share a Namespace. */
function tellingNames(files: ReadonlyMap<string, unknown>): string[] {
  const names = Array.from(files.keys(), (file) => file.slice(file.lastIndexOf("/") + 1));
  return names.filter((name) => name !== "kustomization.yaml" && !name.startsWith("00-namespace_"));
}

function withoutNamespace(name: string): string {
  return name.replace(/_.*_/, "_").replace(/\+\w+\.yaml$/, ".yaml");
}

function withoutVersions(paths: string | undefined): string | undefined {
  return paths?.replace(/(?<![a-z\d])v?\d+(?:\.\d+)*/gi, "0");
}

/** Whether a workload's old file names images, and the workload now has none of them under any registry or tag. */
function runsOtherImages(oldText: string, { before, after }: History): boolean {
  const namesIn = (text: string) => [...text.matchAll(IMAGE_NAME)].map(([, name]) => name);
  const [old, current] = [namesIn(oldText), namesIn(`${before}\n${after}`)];
  return old.length > 0 && current.length > 0 && !old.some((name) => current.includes(name));
}

/**
 * No name tells: applications share a config, each pipe looks alike, and a release's file or a config may be renamed. So
 * the calls in the files' first lines are weighed together with the resources that the two runs have in common.
 */
export function isSameApplication(earlier: ReadonlyMap<string, GeneratedFile>, now: Generation): boolean {
  const call = callIn(now.firstLine);
  const calls = [...new Set([...earlier.values()].map(({ firstLine }) => firstLine))].map(callIn);
  const isWithin = (some: Call, all: Call) => some.configs.every((config) => all.configs.includes(config));
  // A policy may have been added or dropped.
  const hasSameConfigs = calls.some((other) => isWithin(other, call) || isWithin(call, other));
  const hasSameInput = calls.some(({ input }) => input !== undefined && input === call.input);
  if (hasSameConfigs && hasSameInput) return true;
  const isNextRelease =
    hasSameConfigs && calls.some(({ input }) => input && withoutVersions(input) === withoutVersions(call.input));

  const nameOf = (resource: History["after"]) => (resource ? [fileNamer()(resource)] : []);
  const isMoved = now.histories.some(
    ({ before, after }) => before && after && before.ref.namespace !== after.ref.namespace,
  );
  const keyOf = (name: string) => (hasSameConfigs && isMoved ? withoutNamespace(name) : name);
  const [old, written] = [tellingNames(earlier), tellingNames(now.files)];
  // Many applications have a workload named `web`.
  const isNamesake = (name: string, history: History) => {
    const file = earlier.get(name) ?? earlier.get(`patches/${name}`);
    return !hasSameInput && file && WORKLOAD_FILE.test(name) && runsOtherImages(file.text, history);
  };
  const namesakes = new Set(
    now.histories.flatMap((step) => nameOf(step.after).filter((name) => isNamesake(name, step))),
  );
  const oldNames = new Set(old.filter((name) => !namesakes.has(name)));
  const bringsNothing = written.every((name) => oldNames.has(name));
  if (old.length === 0 || (bringsNothing && (written.length > 0 || hasSameConfigs))) return true;

  // A shared config adds the same resources to every application.
  const hasInput = now.histories.some(({ before }) => before);
  const added = new Set(now.histories.flatMap(({ before, after }) => (hasInput && !before ? nameOf(after) : [])));
  const resources = now.histories.flatMap(({ before, after }) => (hasSameConfigs ? [after, before] : [after]));
  const known = new Set(resources.flatMap(nameOf).map(keyOf));
  const own = old.filter((name) => !added.has(name));
  // A release may stop naming its namespace.
  const isKnown = (name: string) => known.has(keyOf(name)) || (isNextRelease && known.has(withoutNamespace(name)));
  const isKept = (name: string) => isKnown(name) && !namesakes.has(name);
  const keepsMostOf = (names: readonly string[]) => 2 * names.filter(isKept).length > names.length;
  const workloads = own.filter((name) => WORKLOAD_FILE.test(name));
  const program = workloads.length > 0 ? workloads : own;
  if (hasSameInput || isNextRelease) return keepsMostOf(own) || program.some(isKept);
  // The configs may be a policy for all, and a workload such as `redis` may be in both.
  return keepsMostOf(program) && (hasSameConfigs || keepsMostOf(own));
}

/** The resource in a file that is to go, if it holds data. `kept` has the files that stay. */
export function dataHolderIn(file: string, text: string, kept: ReadonlyMap<string, unknown>): string | undefined {
  // A patch is no resource, and a numbered file repeats one.
  if (file.startsWith("patches/") || kept.has(file.replace(/~\d+\.yaml$/, ".yaml"))) return undefined;
  const holder = readStream(text, file).resources.find(
    (resource) =>
      DATA_KINDS.includes(resource.ref.kind) ||
      (resource.ref.kind.endsWith("StatefulSet") && !isEmpty(resource.get(["spec", "volumeClaimTemplates"]))),
  );
  return holder && describeRef(holder.ref);
}
