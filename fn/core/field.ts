// Paths as people read them: `spec.containers[web].env[LEVEL].value`.
import { asText, child, type Json, type Path, startsWith } from "./json.ts";

/** A path whose steps are already printed. It names list entries, so it survives a shift of their indexes. */
export type Field = readonly string[];

/** One printed step. `entry` is the value that the step leads to. */
export function fieldStep(step: string | number, entry?: Json): string {
  if (typeof step === "number") {
    const name = asText(child(entry, "name"));
    if (name === undefined) return `[${step}]`;
    // core/path.ts must read it back as a name, and not as an index or a condition.
    return /^(?!\d+$|\*$)[^\]="']+$/.test(name) ? `[${name}]` : `[name=${JSON.stringify(name)}]`;
  }
  return /^[\w-]+$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`;
}

/** Whether a printed step leads to a list entry that has no name. */
export function isIndexStep(step: string): boolean {
  return /^\[\d+\]$/.test(step);
}

/** The field at `path`, with list entries named by what `read` finds there. */
export function fieldAt(path: Path, read?: (path: Path) => Json | undefined): Field {
  return path.map((step, index) =>
    fieldStep(step, typeof step === "number" ? read?.(path.slice(0, index + 1)) : undefined),
  );
}

export function formatField(field: Field): string {
  return field.join("").replace(/^\./, "");
}

export function formatPath(path: Path): string {
  return formatField(fieldAt(path));
}

/** Whether one field is the other, or lies inside it. */
export function overlaps(a: Field, b: Field): boolean {
  return startsWith(a, b) || startsWith(b, a);
}
