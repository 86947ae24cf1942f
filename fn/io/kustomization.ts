// kustomize reads any folder and downloads any URL that a kustomization names. This looks first.
import { existsSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { isList, isMap, type Json } from "../core/json.ts";
import { Failure } from "../core/result.ts";
import { readStream } from "../kio/stream.ts";
import { type Guard, readBytes, realPath } from "./files.ts";
import { KUSTOMIZATION_FILES } from "./manifest-files.ts";
import { decodeText } from "./text.ts";

/** kustomize reads its keys in any case. */
const NAMES_FILES =
  /^(?:resources|bases|components|crds|configurations|transformers|generators|validators|patchesStrategicMerge|paths?|files|envs?|targetFilePath)$/i;
/** These name configs of built-in plugins, which name files in turn. */
const NAMES_PLUGINS = /^(?:transformers|generators|validators)$/i;
/** Under these, `path` is a field of a resource. */
const FIELD_SPECS =
  /^(?:fieldSpecs|fields|target|targets|source|metadata|labels|annotations|commonLabels|commonAnnotations)$/i;
const REMOTE = /^(?:[a-z][\w+.-]*:\/\/|git::|[\w.-]+@|github\.com[/:])/i;

export interface Confinement {
  readonly guard: Guard;
  readonly mayDownload: boolean;
}

export function kustomizationIn(folder: string): string | undefined {
  return KUSTOMIZATION_FILES.map((name) => join(folder, name)).find((path) => existsSync(path));
}

/** Throws a Failure if the kustomization in `folder`, or one that it uses, reaches beyond the confinement. */
export function checkKustomization(folder: string, { guard, mayDownload }: Confinement): void {
  const seen = new Set<string>();

  function checkText(text: string, file: string, base: string, holdsPlugins: boolean): void {
    const { resources, results } = readStream(text, file);
    if (results[0]) throw new Failure("invalid-input", results[0].message, { file: results[0].file });
    for (const resource of resources) checkValue(resource.get([]), "", base, holdsPlugins);
  }

  function checkFile(file: string, base: string, holdsPlugins: boolean): void {
    const key = JSON.stringify([realPath(file), base, holdsPlugins]);
    if (seen.has(key)) return;
    seen.add(key);
    guard(file);
    checkText(decodeText(readBytes(file), file), file, base, holdsPlugins);
  }

  /** With `holdsPlugins`, the resources of this kustomization are plugin configs. */
  function checkFolder(path: string, holdsPlugins: boolean): void {
    const file = kustomizationIn(path);
    if (file) checkFile(file, realPath(path), holdsPlugins);
  }

  function checkValue(value: Json | undefined, key: string, base: string, holdsPlugins: boolean): void {
    if (isList(value)) for (const item of value) checkValue(item, key, base, holdsPlugins);
    if (isMap(value)) {
      for (const [name, item] of Object.entries(value))
        if (!FIELD_SPECS.test(name)) checkValue(item, name, base, holdsPlugins);
    }
    if (typeof value !== "string" || !NAMES_FILES.test(key)) return;
    const isPlugin = holdsPlugins || NAMES_PLUGINS.test(key);
    if (/\n|^\s*\{/.test(value)) {
      if (isPlugin) checkText(value, `inline ${key}`, base, true);
      return;
    }
    checkTarget(
      /^files$/i.test(key) ? value.slice(value.indexOf("=") + 1) : value,
      base,
      isPlugin && !/^(?:files|envs?|paths?)$/i.test(key),
    );
  }

  function checkTarget(target: string, base: string, isPlugin: boolean): void {
    if (REMOTE.test(target)) {
      if (mayDownload && !/^(?:git::)?file:/i.test(target)) return;
      throw new Failure(
        "load-failed",
        "the kustomization names a remote resource; vendor it, or set APPLY_OVERRIDES_FETCH=1 on the sidecar",
      );
    }
    const path = isAbsolute(target) ? target : join(base, target);
    guard(path);
    if (!existsSync(path)) return;
    if (statSync(path).isDirectory()) checkFolder(path, isPlugin);
    else if (isPlugin) checkFile(path, base, true);
  }

  checkFolder(folder, false);
}
