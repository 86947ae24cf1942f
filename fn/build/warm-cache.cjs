// Runs the command on stdin, then saves V8's compiled code for the launcher to start from.
const { writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { setFlagsFromString } = require("node:v8");

/** @type {{ bundle: string, script: import("node:vm").Script }} */
const { bundle, script } = require(join(__dirname, "../../dist/apply-overrides.cjs"));
process.on("exit", () => {
  // V8 refuses a cache that was made under other flags than those that it starts with.
  setFlagsFromString("--opt --parallel-scavenge --semi-space-growth-factor=2 --regexp-tier-up");
  setFlagsFromString("--wasm-dynamic-tiering --wasm-tier-up");
  writeFileSync(`${bundle}.cache`, script.createCachedData());
});
