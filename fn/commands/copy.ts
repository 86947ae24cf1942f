import { hasErrors, type Result } from "../core/result.ts";
import { placeOfListed } from "../images/inventory/rows.ts";
import { listedTest, planCopies, type Transfer } from "../images/inventory/transfers.ts";
import { readBytes } from "../io/files.ts";
import { willRead } from "../io/outputs.ts";
import { decodeText } from "../io/text.ts";
import { repositoryOfText } from "../k8s/image-reference.ts";
import { type RepositoryOf, withRegistries } from "../registry/client/registries.ts";
import { copyToFolder } from "../registry/copy-to-folder.ts";
import { copyToMirror, type Sent } from "../registry/copy-to-mirror.ts";
import { claimLayout, type Layout, LayoutWriter, layoutToRead, layoutToWrite } from "../registry/layout.ts";
import type { Meter } from "../registry/oci/contents.ts";
import { folderOrigin, type Origin, partsToMove, registryOrigin } from "../registry/origin.ts";
import { type Call, UsageError } from "./call.ts";
import { lostSources, outputImages } from "./images.ts";
import { type Reply, reply, summary } from "./reply.ts";
import { forEachImage, formatBytes } from "./run/each-image.ts";

/** What the flags make of a copy. */
interface Job {
  readonly call: Call;
  readonly transfers: readonly Transfer[];
  readonly repositoryOf: RepositoryOf;
  readonly withAttachments: boolean;
  readonly from: Layout | undefined;
}

export async function copyCommand(call: Call): Promise<Reply> {
  const [to, from, since] = [call.lastValue("to"), call.lastValue("from"), call.lastValue("since")];
  const [isDry, wantsSize] = [call.flags.has("dry-run"), call.flags.has("size")];
  if (to && from) throw new UsageError("copy takes --to or --from, one on each side of the air gap");
  if (since && !to) throw new UsageError("--since leaves images out of a folder, so it needs --to DIR");
  if (wantsSize && !isDry) throw new UsageError("--size needs --dry-run; a real copy says what it has moved");
  if (to) claimLayout(to, "--to");
  if (from) willRead(from);
  const wasCarried = since ? listedTest(decodeText(readBytes(since), since), since) : () => false;
  const output = await outputImages(call);
  const plan = planCopies(output.rows);
  const transfers = plan.transfers.filter((transfer) => !wasCarried(transfer));
  const leftOut = plan.transfers.filter(wasCarried).map(({ source }) => source);
  const settled = (failures: readonly Result[]) =>
    output.settle([...failures, ...output.results, ...lostSources(output), ...plan.results]);
  const print = () => (isDry ? transfers.map(({ source, target }) => `${source} ${target}\n`).join("") : "");
  if (hasErrors(settled([])) || (isDry && !wantsSize)) return reply(settled([]), print);

  const { failures, message } = await withRegistries(call.env, call.flags.has("insecure"), async (repositoryOf) => {
    const folder = to ? layoutToWrite(to) : undefined;
    const withAttachments = !call.flags.has("no-attachments");
    const job = { call, transfers, repositoryOf, withAttachments, from: from ? layoutToRead(from) : undefined };
    if (isDry) return measure(job, folder);
    using writer = to ? new LayoutWriter(to, leftOut) : undefined;
    return await send(job, writer, call.flags.has("force"));
  });
  const unpinned = leftOut.filter((source) => !source.includes("@")).length;
  const caveat = unpinned > 0 ? ` (${unpinned} by tag alone, which may have moved since)` : "";
  const tail = since ? `; ${leftOut.length} images left out, which ${since} lists${caveat}` : "";
  const outcome = summary(plan.transfers.length > 0 ? message + tail : "the config moves no image");
  return reply([...settled(failures), outcome], print);
}

function forEachTransfer(
  { call, transfers, repositoryOf, from }: Job,
  verb: string,
  step: (transfer: Transfer, origin: Origin) => Promise<void>,
) {
  const originOf = ({ source }: Transfer, meter: Meter) =>
    from ? folderOrigin(from, source, meter) : registryOrigin(repositoryOf(source, "the source"), source, meter);
  const withOrigin = async (transfer: Transfer, meter: Meter) => step(transfer, await originOf(transfer, meter));
  return forEachImage(call, verb, transfers, withOrigin, ({ listed }) => placeOfListed(listed));
}

async function send(job: Job, to: LayoutWriter | undefined, mayMoveTag: boolean) {
  const { repositoryOf, withAttachments } = job;
  const copy = (transfer: Transfer, origin: Origin) =>
    to
      ? copyToFolder(to, transfer.source, origin, withAttachments)
      : copyToMirror(repositoryOf(transfer.target, "the mirror"), transfer, origin, { withAttachments, mayMoveTag });
  const sent: Sent[] = [];
  const { failures, bytes } = await forEachTransfer(job, "copying", async (transfer, origin) => {
    sent.push(await copy(transfer, origin));
  });
  const copied = sent.filter(({ isNew }) => isNew).length;
  const parts = [
    `images: ${copied} copied, ${sent.length - copied} already there, ${failures.length} failed`,
    withAttachments && `attachments: ${sent.reduce((sum, { attachments }) => sum + attachments, 0)} copied`,
    `${formatBytes(bytes)} moved`,
  ];
  return { failures, message: parts.filter(Boolean).join("; ") };
}

async function measure(job: Job, to: Layout | undefined) {
  const { repositoryOf, withAttachments } = job;
  const sizes = new Map<string, number>();
  let caveat = "";
  const onRefusal = () => {
    caveat = " at most, since the mirror refuses to say what it has";
  };
  const { failures } = await forEachTransfer(job, "measuring", async ({ target }, origin) => {
    const destination = to ?? repositoryOf(target, "the mirror");
    // A folder holds a shared layer once, but each repository of a mirror is sent its own.
    for (const { digest, size = 0 } of await partsToMove(origin, destination, withAttachments, onRefusal))
      sizes.set(to ? digest : `${repositoryOfText(target)}@${digest}`, size);
  });
  const bytes = [...sizes.values()].reduce((sum, size) => sum + size, 0);
  const amount = bytes < 1000 ? formatBytes(bytes) : `${bytes} bytes (${formatBytes(bytes)})`;
  const except = failures.length > 0 ? ", apart from the images that failed" : "";
  return { failures, message: `${amount} would move${caveat}${except}` };
}
