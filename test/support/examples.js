import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./command.js";

export const exampleFolder = (name) => join(ROOT, "examples", name);

/** All but the folder that holds Argo CD's own files. */
export const EXAMPLES = readdirSync(exampleFolder(""), { withFileTypes: true })
  .filter((entry) => entry.isDirectory() && entry.name !== "argocd")
  .map(({ name }) => name);

export const isKnative = (name) => name.startsWith("knative-");
