// Whether a generated folder is this application's, on an earlier day, or another's.
//
// No name tells: applications share a config, each pipe looks alike, and a release's file or a config may be renamed. So
// the calls in the files' first lines are weighed together with the resources that the two runs have in common.

import type { History } from "../engine/outcome.ts";
import { fileNamer } from "./file-names.ts";
import type { GeneratedFile } from "./removals.ts";

export interface Generation {
  readonly firstLine: string;
  readonly files: readonly string[];
  readonly histories: readonly History[];
}

interface Call {
  readonly configs: readonly string[];
  /** The input's paths. Undefined if they may have meant other files, as with a pipe or in another working directory. */
  readonly input: string | undefined;
}

const WORKLOAD_FILE = /^(?:deployment|statefulset|daemonset|cronjob)_/;

function callIn(firstLine: string): Call {
  const [, call = ""] = /apply-overrides \w+ (.*)/.exec(firstLine) ?? [];
  const words = (call.match(/(?:'[^']*'|\S)+/g) ?? []).map((word) => word.replace(/^\.\/|\/$/g, ""));
  const valuesOf = (flag: string) => words.filter((_, index) => words[index - 1] === flag);
  const paths = words.slice(
    0,
    words.findIndex((word) => /^-./.test(word)),
  );
  const isPipe = paths.length === 0 || paths.some((path) => /^(?:-$|\/dev\/|\/proc\/)/.test(path));
  const isFromElsewhere = valuesOf("--to").some((path) => /^'?(?:\.\.|\/)/.test(path));
  const isCertain = !isPipe && (!isFromElsewhere || paths.every((path) => /^'?\//.test(path)));
  return { configs: valuesOf("-c"), input: isCertain ? paths.join(" ") : undefined };
}

/** The names of the files that tell applications apart. Any two may share a Namespace. */
function tellingNames(files: readonly string[]): string[] {
  const names = files.map((file) => file.slice(file.lastIndexOf("/") + 1));
  return names.filter((name) => name !== "kustomization.yaml" && !name.startsWith("00-namespace_"));
}

function withoutNamespace(name: string): string {
  return name.replace(/_.*_/, "_").replace(/\+\w+\.yaml$/, ".yaml");
}

export function isSameApplication(earlier: ReadonlyMap<string, GeneratedFile>, now: Generation): boolean {
  const call = callIn(now.firstLine);
  const calls = [...new Set([...earlier.values()].map(({ firstLine }) => firstLine))].map(callIn);
  const isWithin = (some: Call, all: Call) => some.configs.every((config) => all.configs.includes(config));
  // A policy may have been added or dropped.
  const hasSameConfigs = calls.some((other) => isWithin(other, call) || isWithin(call, other));
  const hasSameInput = calls.some(({ input }) => input !== undefined && input === call.input);
  if (hasSameConfigs && hasSameInput) return true;

  const nameOf = (resource: History["after"]) => (resource ? [fileNamer()(resource)] : []);
  const isMoved = now.histories.some(
    ({ before, after }) => before && after && before.ref.namespace !== after.ref.namespace,
  );
  const keyOf = (name: string) => (hasSameConfigs && isMoved ? withoutNamespace(name) : name);
  const [old, written] = [tellingNames([...earlier.keys()]), tellingNames(now.files)];
  const oldNames = new Set(old);
  const bringsNothing = written.every((name) => oldNames.has(name));
  if (old.length === 0 || (bringsNothing && (written.length > 0 || hasSameConfigs))) return true;

  // A shared config adds the same resources to every application.
  const hasInput = now.histories.some(({ before }) => before);
  const added = new Set(now.histories.flatMap(({ before, after }) => (hasInput && !before ? nameOf(after) : [])));
  const known = new Set(
    now.histories
      .flatMap(({ before, after }) => [...nameOf(after), ...(hasSameConfigs ? nameOf(before) : [])])
      .map(keyOf),
  );
  const own = old.filter((name) => !added.has(name));
  const kept = own.filter((name) => known.has(keyOf(name)));
  const keepsMost = 2 * kept.length > own.length;
  const workloadsOf = (names: readonly string[]) => names.filter((name) => WORKLOAD_FILE.test(name));
  const keepsProgram = workloadsOf(own).length > 0 ? workloadsOf(kept).length > 0 : kept.length > 0;
  return hasSameConfigs || hasSameInput ? keepsMost || keepsProgram : keepsMost && keepsProgram;
}
