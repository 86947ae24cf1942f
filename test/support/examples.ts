import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { HAS_SHARED, ROOT } from "./command.ts";

export const exampleFolder = (name) => join(ROOT, "examples", name);

/** Those with one config at their top. The others have tests of their own. */
export const EXAMPLES = readdirSync(exampleFolder(""), { withFileTypes: true })
  .filter((entry) => entry.isDirectory() && existsSync(join(exampleFolder(entry.name), "overrides.yaml")))
  .map(({ name }) => name);

export const isKnative = (name) => name.startsWith("knative-");

/** Those that can be rendered for real here: the Knative ones need the shared releases. */
export const RUNNABLE_EXAMPLES = EXAMPLES.filter((name) => HAS_SHARED || !isKnative(name));
