import * as z from "zod";
import {
  completePrefix,
  depthOfPrefix,
  isDigest,
  isPrefix,
  isTag,
  parseReference,
  prefixesOf,
  trimSlash,
} from "../k8s/image-reference.ts";
import { name, optional, optionalField, text } from "./fields.ts";
import { narrowingFields } from "./selector-schema.ts";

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

function checkDepth(
  { mirrors = {}, maxDepth }: { mirrors?: Record<string, string>; maxDepth?: number },
  context: z.RefinementCtx,
): void {
  if (maxDepth === undefined) return;
  const full = Object.values(mirrors).find((target) => depthOfPrefix(target) >= maxDepth);
  if (full)
    context.addIssue({
      code: "custom",
      path: ["maxDepth"],
      message: `leaves no segment for an image below ${full}; raise it, or shorten that target`,
    });
}

function overridesEntry() {
  return z
    .strictObject({
      workload: optional(name(), "Only in workloads of this name or glob."),
      deployment: optional(name(), "Another spelling of `workload`."),
      kind: optional(name(), "Only in workloads, or other resources, of this kind."),
      namespace: optional(name(), "Only in this namespace."),
      ...narrowingFields(),
      container: optional(name(), "Only this container."),
      env: optional(name(), "This environment variable, in place of the container's image."),
      from: optional(name(), "Only this image: a repository, a whole reference, or a glob."),
      image: optional(name(), "The new image."),
      tag: optional(
        text().refine(isTag, { error: 'must be a tag: letters, digits, "_", "." and "-"' }),
        "In place of `image`: only the tag changes, and a digest is dropped. With no `repository`, mirrors still apply.",
      ),
      repository: optional(
        z.string().refine((text) => parseReference(text)?.name === text, {
          error: "must be a repository, with no tag or digest",
        }),
        "In place of `image`: only the repository changes.",
      ),
      ...optionalField(),
    })
    .refine(({ image, tag, repository }) => (image === undefined) !== (tag === undefined && repository === undefined), {
      error: "needs either image, or one or both of tag and repository",
    })
    .refine((entry) => Object.keys(entry).some((key) => !/^(?:image|tag|repository|optional|except)$/.test(key)), {
      error:
        'needs a selector: from, workload, container, env, kind, namespace or labelSelector; for every container, use workload: "*"',
    });
}

export function registrySchema() {
  return z
    .strictObject({
      mirrors: optional(
        z.record(z.string(), name()).superRefine(checkMirrors),
        'Source prefix to target prefix, keeping path, tag and digest. The longest source wins. `"*"` takes the rest and keeps their host in the path.',
      ),
      maxDepth: optional(
        z.int().min(1),
        "The most segments in a mirrored path. The rest is joined with dashes: at 2, `a/b/c/d` becomes `a/b-c-d`.",
      ),
      default: optional(
        z.string(),
        "A template for every image in `scope`. `${NAME}` is filled in as `nameFrom` says.",
      ),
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
      pin: optional(
        z.boolean(),
        "Writes each image as `tag@digest`. One with no digest and no entry in `digests` is an error.",
      ),
      unpinned: optional(
        z.array(name()),
        "Images that `pin` leaves alone: a repository, a whole reference, or a glob.",
      ),
      digests: optional(
        z.record(
          z.string(),
          z.string().refine(isDigest, { error: "must be a digest such as sha256:…, with all its digits" }),
        ),
        "The digest of each image, by its full name before `mirrors`, or by an override's own target. `lock` writes this.",
      ),
      extra: optional(
        z.array(
          z.lazy(() =>
            z.string().refine((text) => parseReference(text) !== undefined, {
              error: "must be a whole image reference, such as example.com/tool:1.2",
            }),
          ),
        ),
        "Images that no manifest names, such as those compiled into a controller. They are listed, locked, copied and verified like the rest.",
      ),
      find: optional(
        z.array(
          z.lazy(() =>
            z.strictObject({
              kind: optional(name(), "Only resources of this kind."),
              name: optional(name(), "Only resources of this name."),
              path: name().describe("The field, as in `edits`. Here lists may also be left out, and `*` is any text."),
              ...optionalField(),
            }),
          ),
        ),
        "Fields that hold images although the search does not take them for such.",
      ),
      ignore: optional(z.array(name()), "Text that is not an image: a repository, a whole reference, or a glob."),
    })
    .superRefine(checkDepth);
}

export function olmSchema() {
  return z.strictObject({
    containerImage: optional(
      name(),
      "`follow` sets the `containerImage` annotation to the operator container's image; a reference sets it outright.",
    ),
  });
}
