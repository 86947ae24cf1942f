// What a registry's refusal means for the user, with the registry's own reason.

import { Failure } from "../../core/result.ts";
import { hideCredentials, hideInMessage, MASK } from "../../redaction/credentials.ts";

/** The part that a registry plays in a command. */
export type Side = "the source" | "the mirror" | "the registry";

export interface Problem {
  readonly status?: number;
  /** The first error code of the answer, such as DENIED. */
  readonly code?: string;
  /** The registry's own words. */
  readonly reason: string;
  readonly isWrite: boolean;
}

const MAX_REASON_LENGTH = 300;
const ABSENCE_CODES = ["MANIFEST_UNKNOWN", "NAME_UNKNOWN", "BLOB_UNKNOWN", "NOT_FOUND"];

function isRateLimit({ status, code }: Problem): boolean {
  return status === 429 || code === "TOOMANYREQUESTS";
}

export function isTransient(problem: Problem): boolean {
  const { status = 0, code } = problem;
  return isRateLimit(problem) || status === 408 || status >= 500 || code === "UNAVAILABLE" || code === "UNKNOWN";
}

function isAbsence({ status, code = "" }: Problem): boolean {
  return status === 404 || ABSENCE_CODES.includes(code);
}

function isRefusal({ status, code }: Problem): boolean {
  return status === 401 || status === 403 || code === "UNAUTHORIZED" || code === "DENIED";
}

function isBadLogin({ status, code }: Problem): boolean {
  return code === "UNAUTHORIZED" || (status === 401 && code !== "DENIED");
}

/** What the side does, and what the user can do, by the first test that holds. */
const MEANINGS: readonly [(problem: Problem) => boolean, string, string][] = [
  [isRateLimit, "has reached its rate limit", "log in, or run this again later"],
  [isTransient, "has a fault of its own", "run this again later"],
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
  [isRefusal, "refuses this", "check your login's permissions, and the registry's rules"],
  [
    ({ isWrite, code, status }) =>
      isWrite && (code === "NAME_UNKNOWN" || code === "NOT_FOUND" || (status === 404 && !code)),
    "has no such repository, and makes none on a push",
    "create the repository or its project first; copy --dry-run lists them all",
  ],
  [(problem) => !problem.isWrite && isAbsence(problem), "does not have it", "check the image's name"],
  [({ code }) => code === "NAME_INVALID", "does not take this name", "for too deep a path, set registry.maxDepth"],
];

/** One short line, less anything that may be a credential. `secrets` are those that we know of. */
export function shownReason(reason: string, secrets: Iterable<string>): string {
  const text = [...secrets]
    .reduce((text, secret) => (secret ? text.replaceAll(secret, MASK) : text), reason.slice(0, 2 ** 16))
    .replace(/<\/?[a-z!][^<>]*>/gi, " ");
  const line = hideInMessage(String(hideCredentials(text)))
    .replace(/\s+/g, " ")
    .trim();
  return line.length > MAX_REASON_LENGTH ? `${line.slice(0, MAX_REASON_LENGTH)}…` : line;
}

export function describeError(side: Side, problem: Problem, secrets: Iterable<string>): string {
  const [, does = "refuses this", advice] = MEANINGS.find(([fits]) => fits(problem)) ?? [];
  const reason = shownReason(problem.reason, secrets);
  const words = [problem.status && `HTTP ${problem.status}`, problem.code, reason && JSON.stringify(reason)].filter(
    Boolean,
  );
  return `${side} ${does} (${words.join(", ")})${advice ? `; ${advice}` : ""}`;
}

export class RegistryFailure extends Failure {
  readonly isRefusal: boolean;
  readonly isBadLogin: boolean;
  readonly side: Side;

  constructor(subject: string, side: Side, problem: Problem, secrets: Iterable<string>) {
    const isMissing = !problem.isWrite && isAbsence(problem);
    super(isMissing ? "image-missing" : "registry-failed", `${subject}: ${describeError(side, problem, secrets)}`);
    this.isRefusal = isRefusal(problem);
    this.isBadLogin = isBadLogin(problem);
    this.side = side;
  }
}

/**
 * For a `catch`. Quay and others answer 401 or 403 for a repository before its first push, so from the mirror that counts as
 * "not there". Use it only where nothing is lost if the image is there after all. Any other error is thrown again.
 */
export function absentIfRefused(error: unknown): undefined {
  if (error instanceof RegistryFailure && error.isRefusal && error.side === "the mirror") return undefined;
  throw error;
}
