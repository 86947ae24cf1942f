export interface TextEdit {
  readonly start: number;
  readonly end: number;
  /** Absent: the characters are only taken out. */
  readonly text?: string;
}

/** `edits` are sorted, and `original` starts at position `offset`. An edit that overlaps the previous is dropped. */
export function withEdits(original: string, edits: readonly TextEdit[], offset = 0): string {
  let result = "";
  let copied = 0;
  for (const { start, end, text = "" } of edits) {
    if (start - offset < copied) continue;
    result += original.slice(copied, start - offset) + text;
    copied = end - offset;
  }
  return result + original.slice(copied);
}
