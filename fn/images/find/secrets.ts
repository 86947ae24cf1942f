// Images in a Secret's data. They are reported by their place, and never shown or changed.

import { asMap, asText } from "../../core/json.ts";
import { decodeSecretValue } from "../../k8s/kinds.ts";
import type { Resource } from "../../kio/resource.ts";
import type { ImageMatch } from "../site.ts";
import type { KnownImages } from "./known.ts";
import { hintOf } from "./naming.ts";
import { walk } from "./walk.ts";

export function matchesInSecret(secret: Resource, known: KnownImages): ImageMatch[] {
  const found: ImageMatch[] = [];
  for (const section of ["data", "stringData"]) {
    const texts = new Map(
      Object.entries(asMap(secret.get([section]))).map(([key, value]) => {
        const text = asText(value) ?? "";
        return [key, section === "data" ? decodeSecretValue(text) : text];
      }),
    );
    const never = () => false;
    walk(
      Object.fromEntries(texts),
      [section],
      hintOf(section),
      {
        known,
        spanAt: (path) => ({ path, start: 0, text: texts.get(String(path[1])) ?? "" }),
        mayHoldImage: () => true,
        isForced: never,
        isTaken: never,
        isEmbedded: false,
      },
      found,
    );
  }
  // An offset into decoded text says nothing of the file.
  return found.map((match) => (match.path[0] === "data" ? { ...match, start: 0 } : match));
}
