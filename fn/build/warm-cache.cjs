// Runs the command on stdin, then saves V8's compiled code for the launcher to start from.
const { writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { setFlagsFromString } = require("node:v8");

const dist = join(__dirname, "../../dist");
/** @type {import("node:vm").Script} */
const script = require(join(dist, "apply-overrides.cjs"));
process.on("exit", () => {
  // V8 refuses a cache that was made under other flags than those that it starts with.
  setFlagsFromString("--opt --parallel-scavenge");
  writeFileSync(join(dist, "main.cache"), script.createCachedData());
});
