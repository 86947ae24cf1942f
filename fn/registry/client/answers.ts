// Reads what a registry answers, and sorts its refusals into those that are final and those worth another try.

import { buffer } from "node:stream/consumers";
import { asList, asMap, asText, child, type JsonMap } from "../../core/json.ts";
import { Failure, orUndefined } from "../../core/result.ts";
import type { Response } from "../../io/http/client.ts";
import { ifTooLarge } from "../../io/http/index.ts";
import { pauseOf, RetryableError } from "../../io/http/retry.ts";
import { describeError, isTransient, type Problem, RegistryFailure, type Side } from "../oci/errors.ts";

/** Four times what the distribution specification asks a registry to take. */
const MAX_DOCUMENT_BYTES = 16 * 2 ** 20;
/** Ends a document that trickles in, and so is never silent for long. */
const MAX_DOCUMENT_MS = 60_000;

/** Which image and side a failure is about, and what must not be shown of it. */
export interface ErrorContext {
  /** The image or repository. */
  readonly subject: string;
  readonly side: Side;
  readonly secrets: Iterable<string>;
}

export function failure({ subject }: Pick<ErrorContext, "subject">, message: string): Failure {
  return new Failure("registry-failed", `${subject}: ${message}`);
}

/** A manifest, a list, a token or an error. */
export function readDocument(response: Response, context: Omit<ErrorContext, "secrets">): Promise<Buffer> {
  const reason = `${context.side} sends a document of more than ${MAX_DOCUMENT_BYTES >> 20} MiB; check that the host is a registry`;
  return buffer(response.chunks(MAX_DOCUMENT_BYTES, MAX_DOCUMENT_MS)).catch(ifTooLarge(() => failure(context, reason)));
}

/** Empty unless it is a JSON object. */
export function jsonIn(content: Buffer | string): JsonMap {
  return asMap(orUndefined(() => JSON.parse(String(content))));
}

/** What to throw for an answer that is no success. Its status counts even if its body cannot be read. */
export async function refusalIn(response: Response, context: ErrorContext, isWrite: boolean): Promise<Error> {
  const bytes = await readDocument(response, context).catch(() => Buffer.alloc(0));
  const errors = asList(jsonIn(bytes).errors);
  const reason = errors.length > 0 ? errors.map((error) => asText(child(error, "message"))).join("; ") : String(bytes);
  const code = asText(child(errors[0], "code"))?.match(/^[A-Z_]{1,40}$/)?.[0];
  return errorOf({ status: response.status, code, reason, isWrite }, context, pauseOf(response.header("retry-after")));
}

export function errorOf(problem: Problem, { subject, side, secrets }: ErrorContext, pauseMs?: number): Error {
  return isTransient(problem)
    ? new RetryableError(describeError(side, problem, secrets), { pauseMs })
    : new RegistryFailure(subject, side, problem, secrets);
}
