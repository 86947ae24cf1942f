// Text that holds YAML or JSON. It is changed by path, which gives the fork's data in upstream's layout.

import { asMap, canonical, isMap, type Json, stringsIn } from "../core/json.ts";
import type { Manifest } from "../kio/resource.ts";
import { isJsonText, openEmbedded } from "../yaml/embedded.ts";

/** The map or list in a text. A script or a sentence may parse as a map by chance, and then has blanks in its keys. */
export function dataIn(text: string): Json | undefined {
  if (!/\n|^\s*[[{]/.test(text) || text.startsWith("#!")) return undefined;
  const data = openEmbedded(text);
  const isProse = isMap(data) && !isJsonText(text) && Object.keys(asMap(data)).some((key) => /\s/.test(key));
  return isProse ? undefined : data;
}

/** The output with each text spelt as the fork spells the same data, so that a comparison passes over the layout. */
export function inLayoutOf(fork: Manifest, output: Manifest): Manifest {
  const keys = output.keys().filter((key) => !output.agreesOn(key, fork));
  const textsIn = (manifest: Manifest) => keys.flatMap((key) => [...stringsIn(manifest.get([key]), [key])]);
  const forkTexts = new Set(textsIn(fork).map(([, text]) => text));
  return textsIn(output).reduce((result, [path, text]) => {
    const data = forkTexts.has(text) ? undefined : dataIn(text);
    const spelling = data && [...forkTexts].find((other) => canonical(dataIn(other)) === canonical(data));
    return spelling ? result.with(path, spelling) : result;
  }, output);
}
