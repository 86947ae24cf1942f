import * as z from "zod";
import { completePrefix, isPrefix, prefixesOf, trimSlash } from "../k8s/image-reference.ts";
import { name, optional } from "./fields.ts";

const NOT_A_PREFIX =
  "must be a registry host, with or without a path, such as registry.corp/mirror: no scheme, tag or *";

function checkMirrors(mirrors: Record<string, string>, context: z.RefinementCtx): void {
  const rules = Object.entries(mirrors);
  const byTarget = new Map(rules.toReversed().map((rule) => [completePrefix(rule[1])[0], rule]));
  for (const [source, target] of rules) {
    const refuse = (message: string) => context.addIssue({ code: "custom", path: [source], message });
    if (source !== "*" && !isPrefix(source)) refuse(`the source ${NOT_A_PREFIX}, unless it is "*" alone`);
    else if (!isPrefix(target)) refuse(`the target ${NOT_A_PREFIX}`);
    else if (source !== "*" && trimSlash(source) !== trimSlash(target)) {
      const [full = ""] = completePrefix(source);
      const outer = prefixesOf(full)
        .map((prefix) => byTarget.get(prefix))
        .find((rule) => rule !== undefined);
      if (outer)
        refuse(
          `the source lies under ${outer[1]}, the target of "${outer[0]}", where images stay; map the first source straight to its final place`,
        );
    }
  }
}

function overridesEntry() {
  return z
    .strictObject({
      namespace: optional(name(), "Only in this namespace."),
      deployment: optional(name(), "Only in this workload, of any kind."),
      workload: optional(name(), "Another spelling of `deployment`."),
      container: optional(name(), "Only this container."),
      env: optional(name(), "This environment variable, in place of the container's image."),
      from: optional(name(), "Only this image: a repository, a whole reference, or a glob."),
      image: name().describe("The new image."),
    })
    .refine((entry) => Object.keys(entry).length > 1, {
      error: "needs a selector: namespace, deployment, container, env or from; for every image, use registry.default",
    });
}

export function registrySchema() {
  return z.strictObject({
    mirrors: optional(
      z.record(z.string(), name()).superRefine(checkMirrors),
      'Source prefix to target prefix, keeping path, tag and digest. The longest source wins. `"*"` takes the rest and keeps their host in the path.',
    ),
    default: optional(z.string(), "A template for every image in `scope`. `${NAME}` is filled in as `nameFrom` says."),
    override: optional(
      z.record(z.string(), name()),
      "The image by `workload/container`, workload, container or environment variable name.",
    ),
    overrides: optional(
      z.array(z.lazy(overridesEntry)),
      "Images by selectors, all of which must match. The later entry wins, and all win over `override`.",
    ),
    nameFrom: optional(
      z.enum(["container", "image"]),
      "What `${NAME}` is: the container's name (the default), or the last path segment of the old image.",
    ),
    scope: optional(
      z.enum(["all", "containers"]),
      "How far `default` reaches. The default is `all`, but `containers` in the Knative kinds.",
    ),
    imagePullSecrets: optional(
      z.array(z.lazy(() => z.strictObject({ name: name().describe("The Secret's name.") }))),
      "Added, once each, to every workload and caching Image.",
    ),
    patchServiceAccounts: optional(z.boolean(), "Add the pull secrets to every ServiceAccount too."),
    allow: optional(
      z.array(z.lazy(() => z.string().refine(isPrefix, { error: NOT_A_PREFIX }))),
      "An image outside these prefixes in the final output of the run is an error.",
    ),
    find: optional(
      z.array(
        z.lazy(() =>
          z.strictObject({
            kind: optional(name(), "Only resources of this kind."),
            name: optional(name(), "Only resources of this name."),
            path: name().describe("The field, dotted. Lists are entered by themselves, and `*` is any text."),
          }),
        ),
      ),
      "Fields that hold images although the search does not take them for such.",
    ),
    ignore: optional(z.array(name()), "Text that is not an image: a repository, a whole reference, or a glob."),
  });
}

export function olmSchema() {
  return z.strictObject({
    containerImage: optional(
      name(),
      "`follow` sets the `containerImage` annotation to the operator container's image; a reference sets it outright.",
    ),
  });
}
