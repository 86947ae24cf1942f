// Runs the command on stdin, then saves V8's compiled code for the launcher to start from.
const { writeFileSync } = require("node:fs");
const { join } = require("node:path");

const dist = join(__dirname, "../../dist");
const script = require(join(dist, "apply-overrides.cjs"));
process.on("exit", () => writeFileSync(join(dist, "main.cache"), script.createCachedData()));
