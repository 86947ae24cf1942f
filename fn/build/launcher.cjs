#!/usr/bin/env node
// Starts a bundle from V8's code cache, which spares compiling it on every run. V8 ignores a cache that
// another version of Node made. The bundles lie beside this file, or inside the single executable.
const { readFileSync } = require("node:fs");
const { getRawAsset, isSea } = require("node:sea");
const { Script } = require("node:vm");

/** @param {string} name */
function read(name) {
  return isSea() ? Buffer.from(/** @type {ArrayBuffer} */ (getRawAsset(name))) : readFileSync(`${__dirname}/${name}`);
}

/** @param {string} name */
function readIfThere(name) {
  try {
    return read(name);
  } catch {
    return undefined;
  }
}

/**
 * Runs a bundle. Each is ASCII text that holds one function, so it needs neither decoding nor wrapping.
 * @param {string} name
 */
function run(name) {
  const script = new Script(read(name).toString("latin1"), {
    filename: `${__dirname}/${name}`,
    cachedData: readIfThere(name.replace(".cjs", ".cache")),
  });
  const own = { exports: {} };
  /** @param {string} id */
  const load = (id) => (id.startsWith("./") ? run(id.slice(2)).exports : require(id));
  script.runInThisContext()(load, own, own.exports);
  return { script, exports: own.exports };
}

// kustomize and kpt pass no arguments, and get the function alone. At a terminal, the same call asks for the help.
const bundle = process.argv.length > 2 || process.stdin.isTTY ? "commands" : "function";
// The build takes the cache from here, after a run has compiled what runs need.
module.exports = { bundle: `${__dirname}/${bundle}`, script: run(`${bundle}.cjs`).script };
