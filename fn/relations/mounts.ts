// The keys of a ConfigMap or Secret that a pod needs as files, though its volume lists none.

import { asList, asMap, asText, type Path, stringsIn } from "../core/json.ts";
import type { Resource } from "../kio/resource.ts";
import type { Part } from "./references.ts";

/** Each `subPath` of the volume whose source is named at `namePath`, and each file in it that its container names. */
export function mountedKeys(resource: Resource, namePath: Path): Part[] {
  if (namePath.at(-4) !== "volumes" || resource.get([...namePath.slice(0, -1), "items"])) return [];
  const podSpec = namePath.slice(0, -4);
  const volume = resource.get([...namePath.slice(0, -2), "name"]);
  return ["containers", "initContainers"]
    .flatMap((list) => asList(resource.get([...podSpec, list])).map((_, index) => [...podSpec, list, index]))
    .flatMap((container) => {
      const mounts = asList(resource.get([...container, "volumeMounts"])).map(asMap);
      const isCovered = (file: string) => mounts.some(({ mountPath }) => mountPath === file);
      return mounts.flatMap(({ name, mountPath, subPath }, index): Part[] => {
        if (name !== volume) return [];
        const key = asText(subPath);
        if (key) return [{ noun: "key", value: key, path: [...container, "volumeMounts", index, "subPath"] }];
        const folder = String(mountPath).replace(/\/?$/, "/");
        return filesNamedIn(resource, container, folder).filter(({ value }) => !isCovered(folder + value));
      });
    });
}

function filesNamedIn(resource: Resource, container: Path, folder: string): Part[] {
  const file = new RegExp(String.raw`(?<![\w./-])${folder.replace(/\W/g, "\\$&")}([\w.-]+)`, "g");
  return ["command", "args", "env"]
    .flatMap((field) => [...stringsIn(resource.get([...container, field]), [...container, field])])
    .flatMap(([path, text]) => Array.from(text.matchAll(file), ([, value = ""]) => ({ value, path })))
    .map((named) => ({ ...named, noun: "key", isInText: true }));
}
