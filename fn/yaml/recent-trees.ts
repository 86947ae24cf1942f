// A tree takes some twenty times the memory of its text, so only the newest are kept. A document parses its text again
// if it is read after its trees have gone; no result depends on this.

/** The characters of text whose trees are kept. Usual input stays below this, and is parsed once. */
const BUDGET = 4 * 2 ** 20;
/** What any tree costs beside its text, in characters. */
const OVERHEAD = 64;

/** Two trees of more characters would push each other out at every turn. */
export const MAX_NOTED = BUDGET / 2;

type Trees = Map<unknown, unknown>;

let [older, newer]: [WeakRef<Trees>[], WeakRef<Trees>[]] = [[], []];
let spent = 0;

/** Notes that `trees` has gained the tree of so many characters, and empties the maps that were noted longest ago. */
export function noteTree(trees: Trees, characters: number): void {
  if (characters > MAX_NOTED) return;
  if (spent > BUDGET / 2) {
    for (const stale of older) stale.deref()?.clear();
    [older, newer, spent] = [newer, [], 0];
  }
  newer.push(new WeakRef(trees));
  spent += characters + OVERHEAD;
}
