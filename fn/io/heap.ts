// Refuses input that Node's heap is unlikely to hold, since V8 would abort on it with no useful message.
import { isAscii } from "node:buffer";
import { getHeapStatistics } from "node:v8";
import { Failure } from "../core/result.ts";
import { countIn, type InputObserver } from "./tuning.ts";

const MIB = 2 ** 20;
/** What a run keeps on the heap for a document, and on top of that for a workload, which most configs edit. */
const DOCUMENT_BYTES = 4 * 2 ** 10;
const WORKLOAD_BYTES = 64 * 2 ** 10;
/** What a line, or an entry in brackets, takes while it is parsed. Documents are parsed one at a time. */
const ENTRY_BYTES = 2 ** 10;

/** The start of a ResourceList in block style. It captures what stands between two items. */
const RESOURCE_LIST = /^kind: ResourceList$.*?^items:\r?(\n *- )/ms;

/** About how much of the heap a run keeps for the input, and its largest document. */
function survey(bytes: Buffer): { kept: number; largest: Buffer } {
  const separator = RESOURCE_LIST.exec(bytes.toString("latin1", 0, 2 ** 16))?.[1] ?? "\n---";
  // V8 takes two bytes a character if any character needs them.
  let kept = (isAscii(bytes) ? 1 : 2) * bytes.length + countIn(bytes, "containers:") * WORKLOAD_BYTES;
  let largest = bytes.subarray(0, 0);
  for (let start = 0; start < bytes.length; kept += DOCUMENT_BYTES) {
    const end = bytes.indexOf(separator, start) + 1 || bytes.length;
    if (end - start > largest.length) largest = bytes.subarray(start, end);
    start = end;
  }
  return { kept, largest };
}

/** The observer throws a Failure once all input so far needs more than the heap that these flags give Node. */
export function limitToHeap(nodeFlags: string): InputObserver {
  const flag = [...nodeFlags.matchAll(/--max[-_]old[-_]space[-_]size=(\d+)/g)].at(-1);
  // V8 reports the room for lasting objects only together with the young generation, which is up to a fifth.
  const heapMiB = Number(flag?.[1]) || Math.round((0.8 * getHeapStatistics().heap_size_limit) / MIB);
  let total = 0;
  return (bytes) => {
    const { kept, largest } = survey(bytes);
    total += kept;
    const neededFor = (entries: number) => Math.ceil((total + entries * ENTRY_BYTES) / MIB);
    // Usual input would fit if each byte were an entry, which spares counting them.
    if (neededFor(largest.length) <= heapMiB) return;
    const neededMiB = neededFor(countIn(largest, "\n") + countIn(largest, ","));
    if (neededMiB <= heapMiB) return;
    const remedy = `raise it with NODE_OPTIONS=--max-old-space-size=${2 ** Math.ceil(Math.log2(2 * neededMiB))}`;
    const message = `the input needs more memory than Node's heap of ${heapMiB} MiB holds; ${remedy}, or split the input over several runs`;
    throw new Failure("invalid-input", message);
  };
}
