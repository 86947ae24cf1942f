// Places in a resource as people name them, and how they are printed: `spec.containers[web].env[LEVEL].value`.
import { type Json, type Path, startsWith } from "./json.ts";
import { nameOf } from "./list-entries.ts";
import { type ByName, isByName, isWhere, type Step } from "./path.ts";

/** A path that names the list entries which have a name, so that it survives a shift of their indexes. */
export type Field = readonly (string | number | ByName)[];

/** The step to a list's entry: its name, or else its index. */
export function entryStep(index: number, entry: Json | undefined): number | ByName {
  const name = nameOf(entry);
  return name === undefined ? index : { name };
}

/** The field at `path`, with list entries named by what `read` finds there. */
export function fieldAt(path: Path, read: (path: Path) => Json | undefined): Field {
  return path.map((step, at) => (typeof step === "number" ? entryStep(step, read(path.slice(0, at + 1))) : step));
}

/** Whether one field is the other, or lies inside it. */
export function overlaps(a: Field, b: Field): boolean {
  return startsWith(a, b) || startsWith(b, a);
}

/** Whether `[name]` is read back as that name, and not as an index or a condition. */
export function isPlainName(name: string): boolean {
  return /^(?!\d+$|\*$)[^\]="']+$/.test(name);
}

export function formatStep(step: Step): string {
  if (typeof step === "string") return /^[\w-]+$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`;
  if (typeof step === "number") return `[${step}]`;
  if (isByName(step)) return isPlainName(step.name) ? `[${step.name}]` : `[name=${JSON.stringify(step.name)}]`;
  if (!isWhere(step)) return "[*]";
  return `[${step.field.join(".")}=${/^[\w./:*@-]+$/.test(step.value) ? step.value : JSON.stringify(step.value)}]`;
}

/** The text that `parsePath` reads. */
export function formatPath(steps: readonly Step[]): string {
  return steps.map(formatStep).join("").replace(/^\./, "");
}
