// Watches V8's heap for the core.
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { HeapExhausted, setHeapWatcher } from "../core/heap.ts";

const MIB = 2 ** 20;
/** At this share of the heap, garbage is collected to see what is in use. */
const COLLECT_AT = 0.85;
/** Past this share V8 does little but collect, and the steps that announce nothing need the rest. */
const REFUSE_AT = 0.75;

/** The room for lasting objects. V8 reports it only together with the young generation, which is up to a fifth. */
function oldSpaceBytes(nodeFlags: string): number {
  const flag = [...nodeFlags.matchAll(/--max[-_]old[-_]space[-_]size=(\d+)/g)].at(-1);
  return Number(flag?.[1]) * MIB || 0.8 * getHeapStatistics().heap_size_limit;
}

/** Starts to watch. The function that it returns gives the refusal, once there has been one. */
export function watchHeap(nodeFlags: string): () => HeapExhausted | undefined {
  let refusal: HeapExhausted | undefined;
  setHeapWatcher((bytes) => {
    const size = oldSpaceBytes(nodeFlags);
    const passes = (share: number) => getHeapStatistics().used_heap_size + bytes > share * size;
    if (!passes(COLLECT_AT)) return;
    setFlagsFromString("--expose-gc");
    runInNewContext("gc()");
    if (!passes(REFUSE_AT)) return;
    refusal = new HeapExhausted(Math.round(size / MIB));
    throw refusal;
  });
  return () => refusal;
}
