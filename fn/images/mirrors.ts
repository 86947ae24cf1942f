import { completePrefix, isUnder, parseReference, repositoryOf, suffixOf, trimSlash } from "../k8s/image-reference.ts";

export interface Mirrored {
  /** The keys of the rules that the image counts as a match for; the first decides. */
  readonly sources: readonly string[];
  readonly image: string;
}

/** Gives an image's mirror. One that is under a target already stays, which makes a second run change nothing. */
export function mirrorer(mirrors: Readonly<Record<string, string>>): (image: string) => Mirrored | undefined {
  const rules = Object.entries(mirrors).map(([source, target]) => ({
    source,
    target: trimSlash(target),
    home: completePrefix(target),
  }));
  const prefixes = rules
    .flatMap((rule) => (rule.source === "*" ? [] : completePrefix(rule.source).map((prefix) => ({ ...rule, prefix }))))
    .sort((a, b) => b.prefix.length - a.prefix.length);
  const rest = rules.find(({ source }) => source === "*");

  return (image) => {
    const reference = parseReference(image);
    if (!reference) return undefined;
    const repository = repositoryOf(reference);
    const fitting = prefixes.filter(({ prefix }) => isUnder(repository, prefix));
    // A rule that a longer one shadows did find its images, here or before they moved.
    const withShadowed = (sources: readonly string[]) => [
      ...sources,
      ...prefixes
        .filter(({ prefix }) => sources.some((source) => isUnder(completePrefix(source)[0] ?? "", prefix)))
        .map(({ source }) => source),
      "*",
    ];
    const homes = rules.filter(({ home }) => home.some((prefix) => isUnder(repository, prefix)));
    if (homes.length > 0) return { sources: withShadowed([...homes, ...fitting].map(({ source }) => source)), image };
    const [rule] = fitting;
    if (rule)
      return {
        sources: withShadowed([rule.source]),
        image: rule.target + repository.slice(rule.prefix.length) + suffixOf(reference),
      };
    return rest && { sources: ["*"], image: `${rest.target}/${hostAsPath(repository)}${suffixOf(reference)}` };
  };
}

/** A path segment holds no colon or bracket: `host:5000` becomes `host-5000`. */
function hostAsPath(repository: string): string {
  return repository.replace(/^[^/]+/, (host) => host.replace(/[:[\]]+/g, "-").replace(/^-|-$/g, ""));
}
