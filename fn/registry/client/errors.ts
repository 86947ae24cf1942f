// Reads what a registry answers, and says what a refusal means for the user, with the registry's own reason.

import { buffer } from "node:stream/consumers";
import { asList, asMap, asText, child, type JsonMap } from "../../core/json.ts";
import { Failure, orUndefined } from "../../core/result.ts";
import type { Response } from "../../io/http/client.ts";
import { pauseOf, ServerError, TRIES } from "../../io/http/retry.ts";
import { hideCredentials, hideInMessage, MASK } from "../../redaction/credentials.ts";

/** The part that a registry plays in a command. */
export type Side = "the source" | "the mirror" | "the source or the mirror" | "the registry";

interface Problem {
  readonly status?: number;
  /** The first error code of the answer, such as DENIED. */
  readonly code?: string;
  /** The registry's own words. */
  readonly reason: string;
  readonly isWrite: boolean;
}

/** Four times what the distribution specification asks a registry to take. */
const MAX_DOCUMENT_BYTES = 16 * 2 ** 20;
/** Ends a document that trickles in, and so is never silent for long. */
const MAX_DOCUMENT_MS = 60_000;
const MAX_REASON_LENGTH = 300;
const ABSENCE_CODES = ["MANIFEST_UNKNOWN", "NAME_UNKNOWN", "BLOB_UNKNOWN", "NOT_FOUND"];

/** Every password and token that has passed through this process. */
export const secrets = new Set<string>();

const isRateLimit = ({ status, code }: Problem) => status === 429 || code === "TOOMANYREQUESTS";
const isServerError = ({ status = 0, code }: Problem) =>
  status === 408 || status >= 500 || code === "UNAVAILABLE" || code === "UNKNOWN";
const isBadLogin = ({ status, code }: Problem) => code === "UNAUTHORIZED" || (status === 401 && code !== "DENIED");
const isForbidden = ({ status, code }: Problem) => status === 403 || code === "DENIED";
const isAbsence = ({ isWrite, status, code = "" }: Problem) =>
  !isWrite && (status === 404 || ABSENCE_CODES.includes(code));

/** What the side does, and what the user can do, by the first test that holds. */
const MEANINGS: readonly [(problem: Problem) => boolean, string, string][] = [
  [isRateLimit, "has reached its rate limit", "log in, or run this again later"],
  [isServerError, "has a fault of its own", "run this again later"],
  [
    ({ isWrite, code, reason }) => isWrite && (code === "PRECONDITION" || /immutable/i.test(reason)),
    "does not let this tag change",
    "lift its rule for this tag, or give the image another one",
  ],
  [
    ({ isWrite, status, reason }) => isWrite && (status === 413 || /quota|exceed|limit of/i.test(reason)),
    "has no room for it",
    "raise its quota or size limit",
  ],
  [
    isBadLogin,
    "refuses the login",
    "run crane auth login for it, and check that the repository exists and that you may use it",
  ],
  [isForbidden, "refuses this", "check your login's permissions, and the registry's rules"],
  [
    ({ isWrite, code, status }) =>
      isWrite && (code === "NAME_UNKNOWN" || code === "NOT_FOUND" || (status === 404 && !code)),
    "has no such repository, and makes none on a push",
    "create the repository or its project first; copy --dry-run lists them all",
  ],
  [isAbsence, "does not have it", "check the image's name"],
  [({ code }) => code === "NAME_INVALID", "does not take this name", "for too deep a path, set registry.maxDepth"],
];

/** One short line, less anything that may be a credential. */
export function shownReason(reason: string): string {
  const text = [...secrets]
    .reduce((text, secret) => (secret ? text.replaceAll(secret, MASK) : text), reason.slice(0, 2 ** 16))
    .replace(/<\/?[a-z!][^<>]*>/gi, " ");
  const line = hideInMessage(String(hideCredentials(text)))
    .replace(/\s+/g, " ")
    .trim();
  return line.length > MAX_REASON_LENGTH ? `${line.slice(0, MAX_REASON_LENGTH)}…` : line;
}

export class Refusal extends ServerError {
  readonly isAbsence: boolean;
  readonly isBadLogin: boolean;
  /** Whether the login is wrong, or lacks the permission. */
  readonly isDenial: boolean;

  constructor(problem: Problem, pauseMs?: number) {
    const [, does = "refuses this", advice] = MEANINGS.find(([fits]) => fits(problem)) ?? [];
    const reason = shownReason(problem.reason);
    const details = [problem.status && `HTTP ${problem.status}`, problem.code, reason && JSON.stringify(reason)];
    const isFinal = !isRateLimit(problem) && !isServerError(problem);
    const words = `${does} (${details.filter(Boolean).join(", ")})${advice ? `; ${advice}` : ""}`;
    super(words, isFinal ? 1 : TRIES, pauseMs);
    this.isAbsence = isFinal && isAbsence(problem);
    this.isBadLogin = isFinal && isBadLogin(problem);
    this.isDenial = this.isBadLogin || (isFinal && isForbidden(problem));
  }
}

/** A manifest, a list, a token or an error. */
export function readDocument({ chunks }: Response): Promise<Buffer> {
  const tooLarge = `sends a document of more than ${MAX_DOCUMENT_BYTES >> 20} MiB; check that the host is a registry`;
  return buffer(chunks(MAX_DOCUMENT_BYTES, tooLarge, MAX_DOCUMENT_MS));
}

/** Empty unless it is a JSON object. */
export function jsonIn(content: Buffer | string): JsonMap {
  return asMap(orUndefined(() => JSON.parse(String(content))));
}

/** What to throw for an answer that is no success. Its status counts even if its body cannot be read. */
export async function refusalIn(response: Response, isWrite: boolean): Promise<Refusal> {
  const body = await readDocument(response).catch(() => "");
  const errors = asList(jsonIn(body).errors);
  const reason = errors.length > 0 ? errors.map((error) => asText(child(error, "message"))).join("; ") : String(body);
  const code = asText(child(errors[0], "code"))?.match(/^[A-Z_]{1,40}$/)?.[0];
  return new Refusal({ status: response.status, code, reason, isWrite }, pauseOf(response.header("retry-after")));
}

/** The Failure for the words of a ServerError. `subject` is an image or a repository. */
export class RegistryFailure extends Failure {
  readonly refusalByMirror: Refusal | undefined;

  constructor(subject: string, side: Side, words: string, error?: ServerError) {
    const refusal = error instanceof Refusal ? error : undefined;
    super(refusal?.isAbsence ? "image-missing" : "registry-failed", `${subject}: ${side} ${words}`);
    this.refusalByMirror = side === "the mirror" ? refusal : undefined;
  }
}

/**
 * For a `catch`. Quay and others answer 401 or 403 for a repository before its first push, so from the mirror that counts as
 * "not there". Use it only where nothing is lost if the image is there after all. Any other error is thrown again.
 */
export function absentIfRefused(error: unknown): undefined {
  if (error instanceof RegistryFailure && error.refusalByMirror?.isDenial) return undefined;
  throw error;
}
