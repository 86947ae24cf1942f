// kustomize reads any folder and downloads any URL that a kustomization names. This looks first.

import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { isList, isMap, type Json } from "../core/json.ts";
import { Failure } from "../core/result.ts";
import { readUnambiguous } from "../yaml/unambiguous.ts";
import { type Guard, readBytes, realPath } from "./files.ts";
import { KUSTOMIZATION_FILES } from "./manifest-files.ts";
import { decodeText } from "./text.ts";

/** Go reads keys in any case, and folds U+017F to s and U+212A to k. With the `u` flag, so does a pattern. */
const NAMES_FILES =
  /^(?:resources|bases|components|crds|configurations|transformers|generators|validators|patchesStrategicMerge|paths?|files|envs?|targetFilePath)$/iu;
/** These name configs of built-in plugins, which name files in turn. */
const NAMES_PLUGINS = /^(?:transformers|generators|validators)$/iu;
/** Under these, `path` is a field of a resource. */
const FIELD_SPECS =
  /^(?:fieldSpecs|fields|target|targets|source|metadata|labels|annotations|commonLabels|commonAnnotations)$/iu;
const REMOTE = /^(?:[a-z][\w+.-]*:\/\/|git::|[\w.-]+@|github\.com[/:])/i;

export interface Confinement {
  readonly guard: Guard;
  readonly mayDownload: boolean;
}

export function kustomizationIn(folder: string): string | undefined {
  return KUSTOMIZATION_FILES.map((name) => join(folder, name)).find((path) => existsSync(path));
}

/**
 * The files that the kustomization in `folder` reads, with those of every kustomization that it uses. Throws a Failure
 * if one reaches beyond the confinement, or cannot be read exactly as kustomize will read it.
 */
export function checkKustomization(folder: string, { guard, mayDownload }: Confinement): Set<string> {
  const seen = new Set<string>();
  const files = new Set<string>();

  function checkText(text: string, file: string, base: string, holdsPlugins: boolean): void {
    for (const value of readUnambiguous(text, { file })) checkValue(value, "", base, holdsPlugins);
  }

  function checkFile(file: string, base: string, holdsPlugins: boolean): void {
    const key = JSON.stringify([realPath(file), base, holdsPlugins]);
    if (seen.has(key)) return;
    seen.add(key);
    guard(file);
    files.add(file);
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
    // kustomize takes such text for a plugin's config if it is one, and else for a path, so it is checked as both.
    if (isPlugin && /\n|^\s*[{[]|:\s/.test(value)) checkText(value, `inline ${key}`, base, true);
    checkTarget(
      /^files$/iu.test(key) ? value.slice(value.indexOf("=") + 1) : value,
      base,
      isPlugin && !/^(?:files|envs?|paths?)$/iu.test(key),
    );
  }

  function checkTarget(target: string, base: string, isPlugin: boolean): void {
    if (REMOTE.test(target)) {
      if (mayDownload && !/\bfile:/i.test(target)) return;
      throw new Failure(
        "load-failed",
        "the kustomization names a remote resource; vendor it, or set APPLY_OVERRIDES_FETCH=1 on the sidecar",
      );
    }
    const path = resolve(base, target);
    guard(path);
    if (!existsSync(path)) return;
    if (statSync(path).isDirectory()) checkFolder(realPath(path), isPlugin);
    else if (isPlugin) checkFile(path, base, true);
    else files.add(path);
  }

  checkFolder(folder, false);
  return files;
}
