// The `WWW-Authenticate` header, by which a registry asks for a login.

export interface Challenge {
  /** In lower case, as the names of the parameters are. */
  readonly scheme: string;
  readonly parameters: Map<string, string>;
}

/** A word alone begins a challenge. With a value, it is a parameter of the last one. */
const ITEM = /([^\s,="]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g;

/** Of several challenges, the one for a token, or else the first. */
export function challengeIn(header = ""): Challenge | undefined {
  const challenges: Challenge[] = [];
  for (const [, word = "", quoted, bare] of header.matchAll(ITEM)) {
    const value = quoted?.replace(/\\(.)/g, "$1") ?? bare;
    if (value === undefined) challenges.push({ scheme: word.toLowerCase(), parameters: new Map() });
    else challenges.at(-1)?.parameters.set(word.toLowerCase(), value);
  }
  return challenges.find(({ scheme }) => scheme === "bearer") ?? challenges[0];
}
