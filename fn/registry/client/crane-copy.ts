// Has crane copy one image, and reads from its log what was pushed, and who has failed.

import { retrying, ServerError, TRIES, timedOut } from "../../io/http/retry.ts";
import { contentsOf, type Meter } from "../oci/contents.ts";
import { Refusal, RegistryFailure, type Side, shownReason } from "./errors.ts";
import type { Repository } from "./repository.ts";

/** From this time on, a copy is worth one request for the size of each blob, so that its progress shows before it ends. */
const SLOW_COPY_MS = 2000;

/**
 * Copies a manifest with all that it names, from a repository or from the path of an OCI layout of one entry. `reference`
 * is a tag, or the digest itself.
 */
export async function craneCopy(
  from: Repository | string,
  digest: string,
  to: Repository,
  reference: string,
  meter: Meter,
) {
  const source = typeof from === "string" ? undefined : from;
  const start = typeof from === "string" ? ["push", from] : ["copy", from.at(digest)];
  const flags = await Promise.all([source?.craneFlags() ?? [], to.craneFlags()]);
  const args = [...start, to.at(reference), ...new Set(flags.flat())];

  // crane names the blobs that it pushes, but not their sizes.
  const [unmetered, begun] = [new Set<string>(), Date.now()];
  const count = (blob: string, size = 0) => unmetered.delete(blob) && meter(size);
  async function onLine(line: string): Promise<void> {
    const [, blob] = /^[\d/: ]+ pushed blob: (\w+:[\da-f]+)$/.exec(line) ?? [];
    if (!blob) return;
    to.blobs.add(blob);
    unmetered.add(blob);
    const size = Date.now() - begun > SLOW_COPY_MS && (await to.sizeOf(blob).catch(() => undefined));
    if (size) count(blob, size);
  }

  let side = to.side;
  async function once(): Promise<void> {
    const { crane } = to.connection;
    // Foreign layers go too, since an air gap cannot reach them. crane fetches none from a private address, even for a
    // private source. It then copies the rest, and those are restored like any lost layer, under `mayFetchLayerFrom`.
    let run = await crane.transfer([...args, "--allow-nondistributable-artifacts"], onLine);
    if (run.error && run.stderr.includes("foreign layer URL")) run = await crane.transfer(args, onLine);
    if (!run.error) return;
    const failed = failedRequestIn(run.error.killed ? "" : run.stderr);
    if (source) side = sideOf(failed, to);
    throw run.error.killed ? timedOut() : errorOf(failed, String(run.error.signal ?? run.error.code));
  }
  const subject = source ? `${source.name} to ${to.at(reference)}` : to.at(reference);
  // crane repeats a request itself for some seconds. Further tries are of its whole call.
  await retrying(to.connection.host, once, (words, error) => new RegistryFailure(subject, side, words, error));
  // The check after the copy reads these manifests anyway.
  for (const { descriptor } of (await contentsOf(to, digest)).blobs) count(descriptor.digest, descriptor.size);
}

type FailedRequest = ReturnType<typeof failedRequestIn>;

/** The request that crane's error names last, and the text that follows it. */
function failedRequestIn(log: string) {
  // A call logs refusals that it gets past, and a server's body may hold "Error: " too.
  const text = log.slice(Math.max(0, log.search(/^Error: /m))).replace(/^Error: /, "");
  const ownWords = text.replace(/\n.*/s, "").replace(/: (?:unexpected status code|[A-Z_]{6,}:) .*/, ": ");
  const request = [...ownWords.matchAll(/\b(get|head|post|put|patch) "?(https?:\/\/[^\s"]+)"?: /gi)].at(-1);
  const [named = "", method = "", url = ""] = request ?? [];
  const rest = text.slice((request?.index ?? 0) + named.length).trim();
  return { url: URL.parse(url), isWrite: /^p/i.test(method), text: rest };
}

/** Both may be on one host, and a token service or a store for blobs may be on another. */
function sideOf({ url, isWrite }: FailedRequest, target: Repository): Side {
  if (!url) return "the source or the mirror";
  const isOnTarget = url.host.replace(/^index\.(?=docker\.io$)/, "") === target.connection.host;
  const isForTarget = isOnTarget && (url.pathname === "/v2/" || url.pathname.startsWith(`/v2/${target.path}/`));
  const isForPush = url.searchParams.getAll("scope").some((scope) => scope.includes("push"));
  return isWrite || isForTarget || isForPush ? "the mirror" : "the source";
}

function errorOf({ text, isWrite }: FailedRequest, exitStatus: string): ServerError {
  const [, status, code, answer] = /^(?:unexpected status code (\d+)[^:(]*|([A-Z_]{6,})):? ?(.*)/s.exec(text) ?? [];
  // crane appends the error's details as Go prints them.
  const reason = answer?.replace(/; (?:\[?map\[|<nil>).*|^\(HEAD responses.*/s, "");
  if (reason !== undefined) return new Refusal({ status: Number(status) || undefined, code, reason, isWrite });
  const words = JSON.stringify(shownReason(text) || `it ended with ${exitStatus}`);
  return /timeout|connection reset|broken pipe|\bEOF\b|stream error/i.test(text)
    ? new ServerError(`broke off or did not answer (${words}); run this again`, TRIES)
    : new ServerError(`makes crane fail (${words})`);
}
