// kustomize prints a config afresh before it hands it over, so `tag: 1.20` arrives as 1.2, and `tag: 7.0` as 7.

import { asMap, asText, getIn, type JsonMap, type Path, scalarsIn } from "../core/json.ts";
import { type Cause, type Result, resultAt } from "../core/result.ts";
import { holdsText } from "../k8s/types/index.ts";
import { hostOrigin } from "../kio/bookkeeping.ts";
import { type Manifest, metadataText } from "../kio/resource.ts";

/** kustomize runs a config by one of these annotations. kpt keeps the spelling, and says which file it is from. */
function isFromKustomize(source: Manifest): boolean {
  return (
    source.base[0] === "functionConfig" &&
    !hostOrigin(source) &&
    ["config.kubernetes.io/function", "config.k8s.io/function"].some((key) => metadataText(source, "annotations", key))
  );
}

/** What names a value: its key, its variable, or the path of its edit. */
function nameAt(spec: JsonMap, path: Path): string {
  const key = String(path.at(-1));
  const beside = key === "value" ? "name" : /^(?:set|default)$/.test(key) && "path";
  return (beside && asText(getIn(spec, path.with(-1, beside)))) || key;
}

/** A stop for each tag or version that may have lost a zero. `spec` is conformed, and so shows where text is expected. */
export function roundedNumbers(source: Manifest, spec: JsonMap, causeAt: (path: Path) => Cause): Result[] {
  if (!isFromKustomize(source)) return [];
  const written = asMap(source.get(["spec"]));
  return [...scalarsIn(written)].flatMap(([path, number]) => {
    if (typeof number !== "number") return [];
    const [, word] = /(tag|version)(?:"?\])?(?:\.value)?$/i.exec(nameAt(written, path)) ?? [];
    const taken = getIn(spec, path);
    const isInResource = path[2] === "merge" || path[2] === "inline";
    const isText = isInResource ? holdsText(path.slice(3)) : taken === source.spelling(["spec", ...path]);
    // A whole number may be just what a custom resource wants as its version.
    const mayBeText = isText || (taken === number && (word?.toLowerCase() === "tag" || !Number.isInteger(number)));
    const isRelease = path.length === 1;
    // No release has a minor version of three digits.
    if (!word || !mayBeText || (isRelease && /\.\d\d$/.test(String(number)))) return [];
    const longer = `${number}${Number.isInteger(number) ? ".0" : "0"}`;
    const message = `kustomize hands this over as the number ${number}, whether you wrote ${number} or ${longer}; put it in quotes`;
    return resultAt(isRelease ? "hazard" : "stop", "ambiguous", message, { cause: causeAt(path) });
  });
}
