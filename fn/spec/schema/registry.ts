import * as z from "zod";
import { groupBy } from "../../core/json.ts";
import {
  completePrefix,
  depthOfPrefix,
  isDigest,
  isPrefix,
  isSamePrefix,
  isTag,
  parseReference,
  prefixesOf,
} from "../../k8s/image-reference.ts";
import { listOf, name, optional, optionalField, text } from "./fields.ts";
import { narrowingFields, SELECTOR_FIELDS } from "./selector.ts";

const NOT_A_PREFIX =
  "must be a registry host, with or without a path, such as registry.corp/mirror: no scheme, tag or *";
const NOT_A_REFERENCE = "must be a whole image reference, such as example.com/tool:1.2";

/** The rules that move something. A prefix that maps to itself only keeps its images out of the others. */
function movingRules(mirrors: Record<string, string>): [string, string][] {
  return Object.entries(mirrors).filter(([source, target]) => !isSamePrefix(source, target));
}

function checkMirrors(mirrors: Record<string, string>, context: z.RefinementCtx): void {
  const byTarget = groupBy(movingRules(mirrors), ([, target]) => completePrefix(target)[0]);
  for (const [source, target] of Object.entries(mirrors)) {
    const refuse = (message: string) => context.addIssue({ code: "custom", path: [source], message });
    if (source !== "*" && !isPrefix(source)) refuse(`the source ${NOT_A_PREFIX}, unless it is "*" alone`);
    else if (!isPrefix(target)) refuse(`the target ${NOT_A_PREFIX}`);
    else if (source !== "*" && !isSamePrefix(source, target)) {
      const [full = ""] = completePrefix(source);
      const [outer] = prefixesOf(full).flatMap((prefix) => byTarget.get(prefix) ?? []);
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
  const [, full] = movingRules(mirrors).find(([, target]) => depthOfPrefix(target) >= maxDepth) ?? [];
  const message = `leaves no segment for an image below ${full}; raise it, or shorten that target`;
  if (full) context.addIssue({ code: "custom", path: ["maxDepth"], message });
}

function overridesEntry() {
  return z
    .strictObject({
      workload: optional(name(), "Only in workloads of this name or glob."),
      deployment: optional(name(), "An older spelling of `workload`."),
      kind: optional(name(), "Only in workloads, or other resources, of this kind."),
      ...narrowingFields(),
      container: optional(name(), "Only this container."),
      env: optional(name(), "Changes the value of this variable, and not the container's image."),
      from: optional(name(), "Only this image: a repository, a whole reference, or a glob."),
      image: optional(name(), "The new image."),
      tag: optional(
        text().refine(isTag, 'must be a tag: letters, digits, "_", "." and "-"'),
        "The new tag, in place of `image`. The old digest is dropped. Unless you also give `repository`, mirrors still move the image.",
      ),
      repository: optional(
        z.string().refine((text) => parseReference(text)?.name === text, "must be a repository, with no tag or digest"),
        "The new repository, in place of `image`. The tag and digest stay.",
      ),
      ...optionalField(),
    })
    .refine(({ image, tag, repository }) => (image === undefined) !== (tag === undefined && repository === undefined), {
      error: "needs either image, or one or both of tag and repository",
    })
    .refine(
      ({ workload, deployment }) => !workload || !deployment || workload === deployment,
      "has both workload and deployment; keep one",
    )
    .refine((entry) => SELECTOR_FIELDS.some((key) => key !== "except" && key in entry), {
      error:
        'needs a selector: from, workload, container, env, kind, namespace or labelSelector; for every container, use workload: "*"',
    });
}

function findEntry() {
  return z.strictObject({
    kind: optional(name(), "Only resources of this kind."),
    name: optional(name(), "Only resources of this name."),
    path: name().describe("The field, as in `edits`. Here lists may also be left out, and `*` is any text."),
    ...optionalField(),
  });
}

export function registrySchema() {
  return z
    .strictObject({
      mirrors: optional(
        z.record(z.string(), name()).superRefine(checkMirrors),
        'Moves the images under each prefix to another prefix. The rest of the path, the tag and the digest stay. The longest prefix wins. `"*"` moves all other images, and keeps their host in the path. A prefix that maps to itself stays. Mirrors also move what other entries write.',
      ),
      maxDepth: optional(
        z.int().min(1),
        "The most segments in a mirrored path. The rest is joined with dashes: at 2, `a/b/c/d` becomes `a/b-c-d`.",
      ),
      default: optional(
        z.string(),
        "Knative's way to rename every image, by a template such as `registry.corp/${NAME}:1.0`. Prefer `mirrors`, which keeps tags and digests.",
      ),
      override: optional(
        z.record(z.string(), name()),
        "Knative's way to set single images. A key is `workload/container`, or the name of a workload, container or variable. Prefer `overrides`.",
      ),
      overrides: listOf(
        overridesEntry,
        "Changes single images. An entry applies where all of its selectors fit, and a later entry wins.",
      ),
      nameFrom: optional(
        z.enum(["container", "image"]),
        "What fills `${NAME}` in `default`: the container's name, or with `image` the last part of the old image's path.",
      ),
      scope: optional(
        z.enum(["all", "containers"]),
        "Whether `default` renames `all` images that are found, or only those of `containers`. The latter is the default in the Knative kinds.",
      ),
      imagePullSecrets: listOf(
        () => z.strictObject({ name: name().describe("The Secret's name.") }),
        "Pull secrets to add to every workload, and to every caching Image.",
      ),
      patchServiceAccounts: optional(z.boolean(), "Add the pull secrets to every ServiceAccount too."),
      allow: listOf(
        () => z.string().refine(isPrefix, NOT_A_PREFIX),
        "The prefixes that images may have. Any other image in the output fails the run.",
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
        z.record(z.string(), z.string().refine(isDigest, "must be a digest such as sha256:…, with all its digits")),
        "The digest of each image, by its full name before `mirrors`, or by an override's own target. `lock` writes this.",
      ),
      extra: listOf(
        () => z.string().refine((text) => parseReference(text) !== undefined, NOT_A_REFERENCE),
        "Images that no manifest names, such as those compiled into a controller. They are listed, locked, copied and verified like the rest.",
      ),
      find: listOf(findEntry, "Fields that hold an image which the search does not recognise."),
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
