// Secret data on its way into a file, which goes to Git.

import { isList, isMap, type Json } from "../core/json.ts";
import type { Result } from "../core/result.ts";
import { isCrd } from "../k8s/kinds.ts";
import type { Manifest } from "../kio/resource.ts";
import { toFlowYaml } from "../yaml/write/emit.ts";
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

/**
 * Takes results that `accept` has had its turn at. Each `secret-in-file` that is left becomes an error, unless the user
 * has turned `strict` off, and ends with the lines that settle it.
 */
export function stopOnSecrets(results: readonly Result[], isLenient: boolean): Result[] {
  const stops = new Set(isLenient ? [] : results.filter(({ code }) => code === "secret-in-file"));
  const errors = [...stops].map((result): Result => {
    const { kind = "", name = "", namespace } = result.resourceRef ?? {};
    const entry = { code: result.code, target: { kind, name, ...(namespace && { namespace }) } };
    const settlement = `if it is not secret, pass --no-strict or write this under spec: accept: ${toFlowYaml([entry])}`;
    return { ...result, severity: "error", message: `${result.message}; ${settlement}` };
  });
  return [...errors, ...results.filter((result) => !stops.has(result))];
}
