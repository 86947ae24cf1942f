// The commands, with their help and their flags. Each loads its code only when it is called.

import { DECISION_KINDS, REVIEW_KINDS } from "../compare/findings.ts";
import { type Call, CHART_OPTIONS, type OptionName } from "./call.ts";
import { type Reply, reply } from "./reply.ts";

export interface Command {
  /** What follows the program's name in the help, such as `render [-c CONFIG] [PATH…]`. */
  readonly usage: string;
  /** A few words for the list of commands. */
  readonly summary: string;
  /** The rest of its own help. */
  readonly details?: string;
  readonly options: readonly OptionName[];
  readonly takesNoPath?: boolean;
  run(call: Call): Promise<Reply>;
}

/** The flags of every command that applies configs, less the one that names them. */
const RUN_OPTIONS = ["set", "strict", "no-strict", "fail-on-warnings", "crds", "releases", "fetch"] as const;
export const CONFIG_OPTIONS: readonly OptionName[] = ["config", ...RUN_OPTIONS];

/** What runs where no command is named. */
export const KRM_FUNCTION: Command = {
  usage: "< RESOURCE_LIST",
  summary: "the KRM function, for kustomize and kpt",
  options: RUN_OPTIONS,
  run: async (call) => (await import("./function.ts")).runFunction(call),
};

export const COMMANDS: Readonly<Record<string, Command>> = {
  render: {
    usage: "render [-c CONFIG] [PATH…]",
    summary: "print the manifests with the overrides in them",
    details:
      "Without -c, the configs among the input are used. After an error, nothing is printed. With --to, each resource goes into a file of its own.",
    options: [...CONFIG_OPTIONS, "to", "check"],
    run: async (call) => (await import("./render.ts")).renderCommand(call),
  },
  diff: {
    usage: "diff [-c CONFIG] [PATH…]",
    summary: "show each change and the config entry behind it",
    details: "Formats: fields (the default), unified, markdown, json. With --exit-code, any change exits with 1.",
    options: [...CONFIG_OPTIONS, "output", "exit-code"],
    run: async (call) => (await import("./diff.ts")).diffCommand(call),
  },
  compile: {
    usage: "compile -c CONFIG [PATH…] --to DIR",
    summary: "write the overrides as kustomize patches, which need no plugin",
    details: `The folder is a kustomize Component. Its patches fail the build on a release that they do not fit.

With "compile -c CONFIG CHART --into FILE", the same patches become a post-renderer of the Flux HelmRelease in that file.
CHART is a local folder or archive, and Helm must be on PATH.`,
    options: [...CONFIG_OPTIONS, "to", "into", "check", ...CHART_OPTIONS],
    run: async (call) => (await import("./compile/index.ts")).compileCommand(call),
  },
  images: {
    usage: "images [-c CONFIG] [PATH…]",
    summary: "list every image and where it stands",
    details: "Formats: table (the default), list, json, and pairs, which prints SOURCE TARGET for each moved image.",
    options: [...CONFIG_OPTIONS, "output"],
    run: async (call) => (await import("./images.ts")).imagesCommand(call),
  },
  derive: {
    usage: "derive UPSTREAM FORK",
    summary: "print the config that turns upstream into a fork",
    details: "Each side is a file, a folder, or - for stdin. The config has been applied, and gave the fork's data.",
    options: ["name", "extra", "strict", "no-strict", "fetch"],
    run: async (call) => (await import("./derive.ts")).deriveCommand(call),
  },
  compare: {
    usage: "compare [-c CONFIG] OLD NEW",
    summary: "show what a new release breaks, risks, may do and changes",
    details: `Each side is a file, a folder, or for a Knative config a version in the store. Formats: text (the default), markdown, json. With --exit-code, an open finding of these kinds exits with 3: ${DECISION_KINDS.join(", ")}. --fail-on also takes ${REVIEW_KINDS.join(", ")}.`,
    options: [...CONFIG_OPTIONS, "old-config", "output", "exit-code", "fail-on", "accept"],
    run: async (call) => (await import("./compare.ts")).compareCommand(call),
  },
  lock: {
    usage: "lock -c CONFIG [PATH…]",
    summary: "write the digest of each image into the config",
    details:
      "It resolves the missing entries of registry.digests, and drops unused ones unless the config is optional, and so shared. It needs crane, unless with --check.",
    options: [...CONFIG_OPTIONS, "update", "prune", "check", "insecure"],
    run: async (call) => (await import("./lock.ts")).lockCommand(call),
  },
  copy: {
    usage: "copy -c CONFIG [PATH…]",
    summary: "copy the images that the config moves, and verify them",
    details:
      "It copies all platforms, always to a tag, with their signatures, attestations and SBOMs. It skips what is there, and repairs what is damaged. It needs crane.",
    options: [...CONFIG_OPTIONS, "to", "from", "since", "force", "no-attachments", "insecure", "dry-run", "size"],
    run: async (call) => (await import("./copy.ts")).copyCommand(call),
  },
  verify: {
    usage: "verify [-c CONFIG] [PATH…]",
    summary: "check that every image of the output can be pulled",
    details: `It checks each platform's manifest and layers, and downloads no layer. It needs crane.
With --from, it checks every byte of a folder that copy --to has written, and needs neither crane nor a network.`,
    options: [...CONFIG_OPTIONS, "from", "insecure"],
    run: async (call) => (await import("./verify.ts")).verifyCommand(call),
  },
  fetch: {
    usage: "fetch -c CONFIG",
    summary: "download what the config loads into the store",
    details:
      "It gets the newest release that the config's version allows, and remote manifests whose sha256 is not pinned.",
    options: CONFIG_OPTIONS,
    takesNoPath: true,
    run: async (call) => (await import("./fetch.ts")).fetchCommand(call),
  },
  argocd: {
    usage: "argocd",
    summary: "generate manifests as an Argo CD plugin",
    details: "It renders the working directory, with the parameters that Argo CD passes in ARGOCD_APP_PARAMETERS.",
    options: RUN_OPTIONS,
    takesNoPath: true,
    run: async (call) => (await import("./argocd.ts")).argocdCommand(call),
  },
  schema: {
    usage: "schema",
    summary: "print the config's JSON Schema",
    details: "An editor can use it to complete and check a config.",
    options: [],
    takesNoPath: true,
    async run() {
      const { configJsonSchema } = await import("../configs.ts");
      return reply([], () => `${JSON.stringify(configJsonSchema(), null, 2)}\n`);
    },
  },
};
