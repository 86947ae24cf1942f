// npm runs this after an install, and in its temporary clone of a git URL. It is plain JavaScript, since it runs before
// there are any build tools.
const { execFileSync } = require("node:child_process");
const { existsSync } = require("node:fs");
const { basename } = require("node:path");

const { env } = process;
/** @param {string[]} args */
const npm = (...args) => execFileSync(process.execPath, [env.npm_execpath ?? "", ...args], { stdio: "inherit" });

const isGlobal = env.npm_config_global === "true" || env.npm_config_location === "global";
const isTemporaryClone = basename(process.cwd()).startsWith("git-clone");

if (isGlobal && isTemporaryClone && env.npm_config_install_links !== "true") {
  process.exitCode = 1;
  process.stderr.write(`npm would link apply-overrides to a temporary clone, and then delete that. Install it with:

  npm install --global --install-links --allow-git=root ${env._PACOTE_NO_PREPARE_?.trim() || "GIT_URL"}

`);
} else {
  // A global install leaves out the development dependencies, and passes its own mode on to this call.
  if (!existsSync("node_modules/esbuild"))
    npm("ci", "--global=false", "--location=project", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund");
  npm("run", "--silent", "--global=false", "--location=project", "build");
}
