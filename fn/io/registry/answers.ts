// Reads what a registry answers, and sorts its failures into those that are final and those worth another try.

import { asList, asMap, asText, child, type JsonMap } from "../../core/json.ts";
import { Failure } from "../../core/result.ts";
import { describeFault, type Fault, isPassing, RegistryFailure, type Side } from "../../oci/faults.ts";
import { errorCode } from "../files.ts";
import { proxyRefusalIn } from "../http.ts";
import type { Response } from "../http-client.ts";
import { RetryableError } from "../retry.ts";

/** Four times what the distribution specification asks a registry to take. */
const MAX_DOCUMENT_BYTES = 16 * 2 ** 20;

/** Whose fault a failure is, and what must not be shown of it. */
export interface Blame {
  /** The image or repository. */
  readonly subject: string;
  readonly side: Side;
  readonly secrets: Iterable<string>;
}

export function failure({ subject }: Pick<Blame, "subject">, message: string): Failure {
  return new Failure("registry-failed", `${subject}: ${message}`);
}

/** A manifest, a token or an error. A longer body is cut, and then fails to parse. */
export async function readDocument({ body }: Response): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > MAX_DOCUMENT_BYTES) break;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Empty unless the bytes are a JSON object. */
export function jsonIn(bytes: Buffer): JsonMap {
  try {
    return asMap(JSON.parse(String(bytes)));
  } catch {
    return {};
  }
}

export async function faultIn(response: Response, isWrite: boolean): Promise<Fault> {
  const bytes = await readDocument(response);
  const errors = asList(jsonIn(bytes).errors);
  const reason = errors.length > 0 ? errors.map((error) => asText(child(error, "message"))).join("; ") : String(bytes);
  const code = asText(child(errors[0], "code"))?.match(/^[A-Z_]{1,40}$/)?.[0];
  return { status: response.status, code, reason, isWrite };
}

export function errorOf(fault: Fault, { subject, side, secrets }: Blame, pauseMs?: number): Error {
  return isPassing(fault)
    ? new RetryableError(describeFault(side, fault, secrets), pauseMs)
    : new RegistryFailure(subject, side, fault, secrets);
}

export function isCertificateError(error: unknown): boolean {
  return /CERT|SIGNATURE|UNABLE_TO_/.test(errorCode(error) ?? "");
}

/** What to throw for a request that got no answer. */
export function connectionError(error: unknown, blame: Blame): unknown {
  const [code, { side }] = [errorCode(error), blame];
  if (error instanceof Failure || error instanceof RetryableError || code === undefined) return error;
  const proxyRefusal = proxyRefusalIn(error);
  if (proxyRefusal) return failure(blame, `${side} cannot be reached: ${proxyRefusal}`);
  if (isCertificateError(error))
    return failure(blame, `the certificate of ${side} is not trusted (${code}); name its CA in SSL_CERT_FILE`);
  if (/^ERR_SSL_(?:WRONG_VERSION|PACKET_LENGTH)|^EPROTO$/.test(code))
    return failure(blame, `${side} does not speak HTTPS; if plain HTTP is what you want, pass --insecure`);
  if (/^E(?:CONNREFUSED|NOTFOUND|HOSTUNREACH|NETUNREACH)$/.test(code))
    return failure(blame, `${side} cannot be reached (${code}); check its name, and HTTPS_PROXY if you need a proxy`);
  if (code === "INSECURE_REDIRECT") return failure(blame, `${side} redirects to http://, which is less safe`);
  return new RetryableError(`${side} broke off or did not answer (${code}); run this again`);
}
