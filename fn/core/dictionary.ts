// Finds any of many literal texts in one pass, so that the time grows with the text and not with their number.

/** The least length of an entry. Entries are looked up by this many characters from each end. */
export const MIN_ENTRY_LENGTH = 6;

export class Dictionary {
  readonly #entries: ReadonlySet<string>;
  /** The lengths of the entries that start with some characters, longest first. */
  readonly #lengths = new Map<string, number[]>();
  readonly #ends = new Set<string>();

  constructor(entries: Iterable<string>) {
    this.#entries = new Set([...entries].filter(({ length }) => length >= MIN_ENTRY_LENGTH));
    for (const entry of [...this.#entries].sort((a, b) => b.length - a.length)) {
      const start = entry.slice(0, MIN_ENTRY_LENGTH);
      const lengths = this.#lengths.get(start) ?? [];
      if (lengths.at(-1) !== entry.length) lengths.push(entry.length);
      this.#lengths.set(start, lengths);
      this.#ends.add(entry.slice(-MIN_ENTRY_LENGTH));
    }
  }

  /** Whether the start of any entry stands in the text. */
  mayOccurIn(text: string): boolean {
    for (let at = 0; this.#entries.size > 0 && at < text.length; at++)
      if (this.#lengths.has(text.slice(at, at + MIN_ENTRY_LENGTH))) return true;
    return false;
  }

  /** The text with `replacement` for each entry that `counts` at its place. Of entries at one place, the longest wins. */
  replaceIn(text: string, replacement: string, counts: (entry: string, at: number) => boolean = () => true): string {
    let [result, copied] = ["", 0];
    for (let at = 0; this.#entries.size > 0 && at <= text.length - MIN_ENTRY_LENGTH; at++) {
      const length = this.#lengths
        .get(text.slice(at, at + MIN_ENTRY_LENGTH))
        ?.find((size) => this.#standsAt(text, at, at + size) && counts(text.slice(at, at + size), at));
      if (length === undefined) continue;
      result += text.slice(copied, at) + replacement;
      copied = at + length;
      at = copied - 1;
    }
    return result + text.slice(copied);
  }

  #standsAt(text: string, start: number, end: number): boolean {
    return (
      end <= text.length &&
      this.#ends.has(text.slice(end - MIN_ENTRY_LENGTH, end)) &&
      this.#entries.has(text.slice(start, end))
    );
  }
}
