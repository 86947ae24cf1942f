#!/usr/bin/env node
// Starts the bundle from V8's code cache, which spares compiling it on every run. V8 ignores a cache that
// another version of Node made.
const { readFileSync } = require("node:fs");
const { Script } = require("node:vm");

function readCache() {
  try {
    return readFileSync(`${__dirname}/main.cache`);
  } catch {
    return undefined;
  }
}

const filename = `${__dirname}/main.cjs`;
const script = new Script(`(function (require) {${readFileSync(filename, "utf8")}\n})`, {
  filename,
  cachedData: readCache(),
});
script.runInThisContext()(require);
// The build takes the cache from here, after a run has compiled what runs need.
module.exports = script;
