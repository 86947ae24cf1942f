// Knative's version numbers: `1.23.0`, or `1.23` for the newest patch.

const VERSION = /^v?(\d+)\.(\d+)(?:\.(\d+))?$/;
/** The release before 1.0. */
const LAST_OF_ZERO = 26;

function numbers(version: string): number[] {
  return (VERSION.exec(version) ?? []).slice(1).map((part) => Number(part ?? 0));
}

export function isVersion(text: string): boolean {
  return VERSION.test(text);
}

export function isExact(version: string): boolean {
  return VERSION.exec(version)?.[3] !== undefined;
}

/** `1.23.0` for `v1.23.0`, `latest` for `Latest`, and undefined for the empty string. */
export function normalise(version: string | undefined): string | undefined {
  const bare = version?.trim().replace(/^v(?=\d)/, "");
  return bare?.replace(/^latest$/i, "latest") || undefined;
}

export function minorOf(version: string): string {
  return version.split(".", 2).join(".");
}

export function compareVersions(a: string, b: string): number {
  const right = numbers(b);
  return numbers(a).reduce((order, part, index) => order || part - (right[index] ?? 0), 0);
}

export function satisfies(version: string, wanted: string): boolean {
  return wanted === "latest" || version === wanted || (!isExact(wanted) && minorOf(version) === wanted);
}

/** The newest of the exact versions that the wanted one allows. */
export function newest(versions: readonly string[], wanted: string): string | undefined {
  return versions
    .filter((version) => isExact(version) && satisfies(version, wanted))
    .sort(compareVersions)
    .at(-1);
}

/** The minor version to go through first, if `to` is more than one minor version away from `from`. */
export function stepBetween(from: string, to: string): string | undefined {
  if (!isVersion(from) || !isVersion(to)) return undefined;
  const [[major = 0, minor = 0], direction] = [numbers(from), Math.sign(compareVersions(minorOf(to), minorOf(from)))];
  let next = `${major}.${minor + direction}`;
  if (next === `0.${LAST_OF_ZERO + 1}`) next = "1.0";
  if (next === "1.-1") next = `0.${LAST_OF_ZERO}`;
  return next === minorOf(to) ? undefined : next;
}
