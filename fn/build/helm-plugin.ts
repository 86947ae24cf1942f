// Packs build/apply-overrides as a post-renderer for Helm 4, which must be on PATH. Run from the project's root.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";

const FOLDER = "build/helm-plugin";
/** Further arguments name more files to pack, such as Node's licence. */
const FILES = ["build/apply-overrides", "LICENSE", "dist/THIRD-PARTY-NOTICES.txt", ...process.argv.slice(2)];

// The example is the same plugin, except that it runs the command on PATH.
const plugin = readFileSync("examples/helm/apply-overrides/plugin.yaml", "utf8")
  .replace(/^#.*\n/, "")
  .replace("command: apply-overrides", () => "command: ${HELM_PLUGIN_DIR}/apply-overrides");

rmSync(FOLDER, { recursive: true, force: true });
mkdirSync(FOLDER);
writeFileSync(`${FOLDER}/plugin.yaml`, plugin);
for (const file of FILES) copyFileSync(file, `${FOLDER}/${basename(file)}`);
execFileSync("helm", ["plugin", "package", FOLDER, "--sign=false", "--destination", "build"], { stdio: "inherit" });
rmSync(FOLDER, { recursive: true });
