#!/usr/bin/env node
// Starts a bundle from V8's code cache, which spares compiling it on every run. V8 ignores a cache that
// another version of Node made.
const { readFileSync } = require("node:fs");
const { Script } = require("node:vm");

// kustomize and kpt pass no arguments, and get the function alone. At a terminal, the same call asks for the help.
const bundle = `${__dirname}/${process.argv.length > 2 || process.stdin.isTTY ? "commands" : "function"}`;

function readCache() {
  try {
    return readFileSync(`${bundle}.cache`);
  } catch {
    return undefined;
  }
}

const filename = `${bundle}.cjs`;
// The bundle is ASCII text that holds one function, so it needs neither decoding nor wrapping.
const script = new Script(readFileSync(filename, "latin1"), {
  filename,
  cachedData: readCache(),
});
script.runInThisContext()(require);
// The build takes the cache from here, after a run has compiled what runs need.
module.exports = { bundle, script };
