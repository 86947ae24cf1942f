// kustomize reads any folder and downloads any URL that a kustomization names. This looks first. It does not predict
// kustomize's choices: where text can be read in two ways, both are checked, or the text is refused.

import { existsSync, lstatSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { asList, asMap, isList, isMap, type Json, type Scalar } from "../core/json.ts";
import { Failure } from "../core/result.ts";
import { readUnambiguous } from "../yaml/unambiguous.ts";
import { type Guard, isFolder, onFile, realPath } from "./files.ts";
import { KUSTOMIZATION_FILES } from "./manifest-files.ts";
import { contains, willRead } from "./outputs.ts";
import { readText } from "./text.ts";

/** Go reads keys in any case, and folds U+017F to s and U+212A to k. With the `u` flag, so does a pattern. */
const NAMES_FOLDERS = /^(?:resources|bases|components|transformers|generators|validators)$/iu;
/** These name only files, which kustomize itself keeps inside the kustomization's folder unless they are URLs. */
const NAMES_FILES =
  /^(?:crds|configurations|patchesStrategicMerge|paths?|files|envs?|targetFilePath|valuesFile|additionalValuesFiles)$/iu;
/** These name configs of built-in plugins, which name files in turn. */
const NAMES_PLUGINS = /^(?:transformers|generators|validators)$/iu;
/** Under these, `path` is a field of a resource, or a value of a chart. */
const FIELD_SPECS =
  /^(?:fieldSpecs|fields|target|targets|source|metadata|labels|annotations|commonLabels|commonAnnotations|valuesInline|valuesLocal)$/iu;
/** The fields of a kustomization that change no more of a plugin's config than its metadata. */
const KEEPS_PLUGINS =
  /^(?:apiVersion|kind|metadata|resources|bases|namespace|namePrefix|nameSuffix|commonLabels|commonAnnotations)$/iu;
const ALLOW_DOWNLOADS = "pass --fetch; under Argo CD, set APPLY_OVERRIDES_FETCH=1 on the sidecar";
const REMOTE_FILE = /^https?:/i;
const REMOTE_FOLDER = /^(?:[a-z][\w+.-]*:\/\/|https?:|git::|[\w.-]+@|github\.com[/:])/i;

/** A folder for kustomize, which has been checked. */
export interface Build {
  readonly path: string;
  /** The files that it reads, with those of every kustomization that it uses. */
  readonly reads: ReadonlySet<string>;
  readonly mayDownload: boolean;
}

/** The entries of a folder that have a kustomization's name, whatever they are. */
export function kustomizationsIn(folder: string): string[] {
  return KUSTOMIZATION_FILES.map((name) => join(folder, name)).filter((path) =>
    onFile(path, () => lstatSync(path, { throwIfNoEntry: false })),
  );
}

/** kustomize passes over a name that it cannot load, and builds the next. So there must be one, and it must load. */
export function onlyKustomizationIn(folder: string, guard: Guard = () => {}): string | undefined {
  const paths = kustomizationsIn(folder);
  for (const path of paths) guard(path);
  const [file, second] = paths;
  if (second) throw new Failure("invalid-input", `${file} and ${second} are both kustomizations; keep one`);
  if (!file || (existsSync(file) && statSync(file).isFile() && contains(realPath(folder), realPath(file)))) return file;
  throw new Failure("invalid-input", `kustomize cannot load ${file}; make it a file that lies in that folder`);
}

/** A patch could write a URL into a plugin's config after the check has read it. */
function checkKeepsPlugins(kustomization: Json, file: string): void {
  const field = Object.keys(asMap(kustomization)).find((key) => !KEEPS_PLUGINS.test(key));
  const message = `"${field}" could change which files a transformer, generator or validator reads; write their configs out in full, or ${ALLOW_DOWNLOADS}`;
  if (field !== undefined) throw new Failure("invalid-input", message, { file: { file } });
}

/** What stands under the keys that Go would take for one of `names`. */
function valuesAt(map: Json, names: string): Json[] {
  const pattern = new RegExp(`^(?:${names})$`, "iu");
  return Object.entries(asMap(map)).flatMap(([key, value]) => (pattern.test(key) && value ? [value] : []));
}

/** The paths that kustomize itself looks at for the charts of a kustomization, or of a generator's config. */
function chartPaths(document: Json): string[] {
  const isGenerator = valuesAt(document, "kind").includes("HelmChartInflationGenerator");
  const charts = isGenerator
    ? [document]
    : valuesAt(document, "helmCharts|helmChartInflationGenerator").flatMap(asList);
  const textsAt = (maps: Json[], names: string) => maps.flatMap((map) => valuesAt(map, names)).map(String);
  const homes = textsAt([...valuesAt(document, "helmGlobals"), ...charts], "chartHome");
  return charts.flatMap((chart) => {
    const names = textsAt([chart], "name|chartName");
    const slash = `a chart's name holds a "/"; put its folder into chartHome, or its URL into repo`;
    // kustomize also makes the name of a temporary file of it.
    if (names.some((name) => name.includes("/"))) throw new Failure("invalid-input", slash);
    const versions = textsAt([chart], "version|chartVersion");
    const folders = names.flatMap((name) => [name, ...versions.map((version) => `${name}-${version}/${name}`)]);
    const defaults = ["charts", ...homes].flatMap((home) => folders.map((folder) => `${home}/${folder}/values.yaml`));
    return [...defaults, ...textsAt([chart], "values")];
  });
}

/** Throws a Failure if the kustomization reaches further than it may, or cannot be read exactly as kustomize will read it. */
export function checkKustomization(folder: string, mayDownload: boolean, guard: Guard = () => {}): Build {
  const seen = new Set<string>();
  const reads = new Set<string>();

  function checkText(text: string, file: string, base: string, holdsPlugins: boolean): Json[] {
    const documents = readUnambiguous(text, { file });
    for (const document of documents) {
      checkValue(document, "", base, holdsPlugins);
      for (const path of chartPaths(document)) checkTarget(path, base, REMOTE_FILE);
    }
    return documents;
  }

  /** The file's documents, or none if it has been checked in this role. */
  function checkFile(file: string, base: string, holdsPlugins: boolean, role: "kustomization" | "plugins"): Json[] {
    const key = JSON.stringify([realPath(file), base, holdsPlugins, role]);
    if (seen.has(key)) return [];
    seen.add(key);
    reads.add(file);
    return checkText(readText(file), file, base, holdsPlugins);
  }

  /** With `holdsPlugins`, the resources of this kustomization are plugin configs. */
  function checkFolder(path: string, holdsPlugins: boolean): void {
    const file = onlyKustomizationIn(path, guard);
    if (!file) return;
    const documents = checkFile(file, realPath(path), holdsPlugins, "kustomization");
    if (holdsPlugins && !mayDownload) for (const document of documents) checkKeepsPlugins(document, file);
  }

  function checkValue(value: Json, key: string, base: string, holdsPlugins: boolean): void {
    if (isList(value)) for (const item of value) checkValue(item, key, base, holdsPlugins);
    else if (isMap(value)) {
      for (const [name, item] of Object.entries(value))
        if (!FIELD_SPECS.test(name)) checkValue(item, name, base, holdsPlugins);
    } else if (NAMES_FOLDERS.test(key)) checkFolderEntry(value, key, base, holdsPlugins || NAMES_PLUGINS.test(key));
    else if (NAMES_FILES.test(key) && typeof value === "string")
      checkTarget(/^files$/iu.test(key) ? value.slice(value.indexOf("=") + 1) : value, base, REMOTE_FILE);
  }

  function checkFolderEntry(entry: Scalar, key: string, base: string, isPlugin: boolean): void {
    if (entry === null) return;
    // Readers disagree on what is a number, so kustomize may see a path here.
    if (typeof entry !== "string")
      throw new Failure("invalid-input", `an entry of "${key}" in ${base} is not text; put it in quotes`);
    // kustomize takes such text for a plugin's config if it is one, and else for a path, so it is checked as both.
    if (isPlugin && /\n|^\s*[{[]|:\s/.test(entry)) checkText(entry, `inline ${key}`, base, true);
    const path = checkTarget(entry, base, REMOTE_FOLDER);
    if (isFolder(path)) checkFolder(realPath(path), isPlugin);
    else if (isPlugin && existsSync(path)) checkFile(path, base, true, "plugins");
  }

  /** The target as a path. kustomize falls back on that reading if it cannot use a URL, so a URL is guarded too. */
  function checkTarget(target: string, base: string, remote: RegExp): string {
    if (remote.test(target) && (!mayDownload || /\bfile:/i.test(target)))
      throw new Failure("load-failed", `the kustomization names a remote resource; vendor it, or ${ALLOW_DOWNLOADS}`);
    const path = resolve(base, target);
    guard(path);
    if (existsSync(path) && !isFolder(path)) {
      willRead(path);
      reads.add(path);
    }
    return path;
  }

  checkFolder(folder, false);
  return { path: folder, reads, mayDownload };
}
