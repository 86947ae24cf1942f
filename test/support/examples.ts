import { readdirSync } from "node:fs";
import { join } from "node:path";
import { HAS_SHARED, ROOT } from "./command.ts";

export const exampleFolder = (name) => join(ROOT, "examples", name);

/** All but the folder that holds Argo CD's own files. */
export const EXAMPLES = readdirSync(exampleFolder(""), { withFileTypes: true })
  .filter((entry) => entry.isDirectory() && entry.name !== "argocd")
  .map(({ name }) => name);

export const isKnative = (name) => name.startsWith("knative-");

/** Those that can be rendered for real here: the Knative ones need the shared releases. */
export const RUNNABLE_EXAMPLES = EXAMPLES.filter((name) => HAS_SHARED || !isKnative(name));
