// Secret data on its way into a file, which goes to Git.

import { isList, isMap, type Json } from "../core/json.ts";
import { isCrd } from "../k8s/kinds.ts";
import type { Manifest } from "../kio/resource.ts";
import { type SecretValue, valuesOfSecretsIn } from "./secret-values.ts";

/** A blank, what SOPS has encrypted, and a variable that Flux or envsubst fills in later. */
const NO_DATA = /^\s*(?:ENC\[AES256_GCM,.*\]|\$\{\w+\})?\s*$/;

/** The data of a Secret, or of those that stand inside another resource. */
export function secretDataIn(resource: Manifest | undefined): SecretValue[] {
  if (!resource || isCrd(resource) || !String(resource).includes("Secret")) return [];
  return [...valuesOfSecretsIn(resource.peek([]))].filter(({ text, isPart }) => !isPart && !NO_DATA.test(text));
}

/** Whether a value is, or holds, one of these values of a Secret, or a whole Secret with data. */
export function holdsSecretData(value: Json | undefined, data: readonly SecretValue[]): boolean {
  if (isList(value) || isMap(value)) return Object.values(value).some((item) => holdsSecretData(item, data));
  const isData = (text: string) => data.some((secret) => secret.text === text);
  return isData(String(value)) || [...valuesOfSecretsIn(value)].some(({ text }) => isData(text));
}
