// Keeps Secret data out of reports, wherever a copy of it stands: in a Secret, in a Secret inside another resource
// or inside its text, and in any other text that repeats one of the values.

import type { Json, JsonMap } from "../core/json.ts";
import { asMap, child, equal, getIn, isList, isMap, mapValues } from "../core/json.ts";
import { decodeSecretValue, isSecret } from "../k8s/kinds.ts";
import { Manifest } from "../kio/resource.ts";

export const MASK = "(hidden)";
const DATA_KEYS = ["data", "stringData"];
/** Text that holds a Secret with its data, as YAML or JSON. */
const EMBEDDED_SECRET = /^(?=.*\bkind\\*"?: *\\*["']?Secret\b)(?=.*\b(?:stringD|d)ata\\*"?:)/s;
/** A shorter value, or a plain word such as `postgres`, stands in manifests for other reasons too. */
const DISTINCTIVE = /^(?![a-z]+$).{8}/s;

function isSecretValue(value: Json | undefined): value is JsonMap {
  return isMap(value) && value.kind === "Secret" && DATA_KEYS.some((key) => key in value);
}

/** The values of a Secret, as they are written and as a pod reads them. */
function valuesOf(secret: JsonMap): string[] {
  const [encoded = [], plain = []] = DATA_KEYS.map((key) => Object.values(asMap(secret[key])).map(String));
  return [...encoded, ...encoded.map(decodeSecretValue), ...plain]
    .map((text) => text.trim())
    .filter((text) => text !== "");
}

/** Hides the data of the Secrets among some resources, in whatever value or resource it is then shown. */
export class Masker {
  readonly #copies: string[];

  constructor(resources: readonly Manifest[]) {
    const names = new Set(resources.flatMap(({ ref }) => [ref.name, ref.namespace]));
    const values = resources.filter(isSecret).flatMap((secret) => valuesOf(asMap(secret.get([]))));
    this.#copies = [...new Set(values)]
      .filter((text) => DISTINCTIVE.test(text) && !names.has(text))
      .sort((a, b) => b.length - a.length);
  }

  text(text: string): string {
    return this.#copies.reduce((result, copy) => result.replaceAll(copy, MASK), text);
  }

  /** The value with Secret data hidden. What differs from the same place in `earlier` says that it has changed. */
  value(value: Json, earlier?: Json): Json {
    if (isList(value)) return value.map((item, index) => this.value(item, child(earlier, index)));
    if (isSecretValue(value)) return this.#secret(value, earlier);
    if (isMap(value)) return mapValues(value, (item, key) => this.value(item, child(earlier, key)));
    if (typeof value !== "string") return value;
    return value.includes("Secret") && EMBEDDED_SECRET.test(value) ? hidden(value, earlier) : this.text(value);
  }

  /** The resource with Secret data hidden. One that held any loses its comments too, which may hold more. */
  manifest(manifest: Manifest, earlier?: Manifest): Manifest {
    const text = String(manifest);
    if (!text.includes("Secret") && !this.#copies.some((copy) => text.includes(copy.slice(0, 8)))) return manifest;
    const value = manifest.get([]) ?? null;
    const masked = this.value(value, earlier?.get([]));
    return equal(masked, value) && !isSecret(manifest)
      ? manifest
      : Manifest.of(asMap(masked), manifest.document.origin);
  }

  #secret(secret: JsonMap, earlier: Json | undefined): Json {
    const own = [...valuesOf(secret), ...valuesOf(asMap(earlier))];
    const isCopy = (text: Json) =>
      /\b(?:stringD|d)ata\\*"?:/.test(String(text)) ||
      own.some((value) => value.length > 3 && String(text).includes(value));
    return mapValues(secret, (item, key) => {
      const before = child(earlier, key);
      if (DATA_KEYS.includes(key) && item !== null)
        return isMap(item) ? mapValues(item, (one, name) => hidden(one, child(before, name))) : hidden(item, before);
      const annotations = key === "metadata" ? child(item, "annotations") : undefined;
      if (!isMap(annotations)) return this.value(item, before);
      const masked = mapValues(annotations, (one, name) =>
        isCopy(one) ? hidden(one, getIn(before, ["annotations", name])) : one,
      );
      return this.value({ ...asMap(item), annotations: masked }, before);
    });
  }
}

function hidden(value: Json, earlier: Json | undefined): string {
  return earlier === undefined || equal(earlier, value) ? MASK : "(hidden, changed)";
}
