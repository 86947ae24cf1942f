// Builds dist/: the command with its code cache, and the library with its types. Run from the project's root.
import { isAscii } from "node:buffer";
import { type ExecFileSyncOptions, execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build, type Metafile, type Plugin } from "esbuild";
import { generateModels } from "./generate-models.ts";

const { version, bin }: { version: string; bin: { "apply-overrides": string } } = JSON.parse(
  readFileSync("package.json", "utf8"),
);

/** What few runs need, and takes long to load. Each package has a bundle of its own. */
const LAZY_PACKAGES = ["re2js", "proper-lockfile", "rfc6902", "undici"];
const LAZY_MODULES = [...LAZY_PACKAGES, "node:crypto", "node:net", "node:tls", "node:zlib"];

/** Loads each of those when an export is first used. esbuild copies a module's own properties, but keeps its prototype. */
const lazyModules: Plugin = {
  name: "lazy-modules",
  setup(bundler) {
    bundler.onResolve({ filter: /^/, namespace: "lazy" }, ({ path }) => ({ path, external: true }));
    bundler.onResolve({ filter: RegExp(`^(${LAZY_MODULES.join("|")})$`) }, ({ path }) => ({ path, namespace: "lazy" }));
    bundler.onLoad({ filter: /^/, namespace: "lazy" }, ({ path }) => ({
      contents: `let loaded;
        const get = (_, name) => (loaded ??= require("${LAZY_PACKAGES.includes(path) ? `./${path}.cjs` : path}"))[name];
        module.exports = Object.create(new Proxy({}, { get }));`,
    }));
  },
};

/**
 * Puts the KRM function in the place of the whole command line. A dynamic import would do that too, but esbuild then wraps
 * every module in a function of its own, and keeps code that nothing uses.
 */
const functionAlone: Plugin = {
  name: "function-alone",
  setup: (bundler) =>
    bundler.onLoad({ filter: /commands[\\/]cli\.ts$/ }, () => ({
      contents: 'export { runBareCall as runCli } from "./function.ts";',
      loader: "ts",
    })),
};

/** Writes dist/NAME.cjs in the form that the launcher runs: one function, in ASCII. */
async function bundle(entry: string, name: string, plugins: Plugin[] = []): Promise<Metafile> {
  const outfile = `dist/${name}.cjs`;
  const { metafile } = await build({
    entryPoints: [entry],
    outfile,
    bundle: true,
    platform: "node",
    target: "node20",
    format: "cjs",
    minifySyntax: true,
    minifyWhitespace: true,
    legalComments: "none",
    banner: { js: "(function (require, module, exports) {" },
    footer: { js: "})" },
    define: { VERSION: JSON.stringify(version) },
    // yaml's Node build reads process.env for every token; this is the same code without that.
    alias: { yaml: "./node_modules/yaml/browser/index.js" },
    // The launcher runs a plain script, which has require() but no import().
    supported: { "dynamic-import": false },
    plugins,
    metafile: true,
  });
  if (!isAscii(readFileSync(outfile)))
    throw new Error(`${outfile} must be ASCII; write other characters in patterns as \\u escapes`);
  return metafile;
}

/** A package's licence file, or else that section of its README. */
function licenceIn(folder: string): string {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  const text = readFileSync(`${folder}/${file ?? "README.md"}`, "utf8");
  const licence = file ? text : /^#+ Licen[cs]e$([\s\S]+)/im.exec(text)?.[1];
  if (!licence) throw new Error(`${folder} has no licence text`);
  return licence;
}

/** The licence texts of the packages that went into the bundles, which those licences require us to ship. */
function notices(metafiles: readonly Metafile[]): string {
  const inputs = metafiles.flatMap(({ inputs: files }) => Object.keys(files));
  const folders = new Set(inputs.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  return [...folders]
    .sort()
    .map((folder) => {
      const { name, version }: { name: string; version: string } = JSON.parse(
        readFileSync(`${folder}/package.json`, "utf8"),
      );
      return `${name} ${version}\n\n${licenceIn(folder).trim()}\n`;
    })
    .join(`\n${"-".repeat(72)}\n\n`);
}

const node = (args: string[], options: ExecFileSyncOptions = {}) =>
  execFileSync(process.execPath, args, { stdio: "inherit", ...options });

rmSync("dist", { recursive: true, force: true });
await generateModels("fn/k8s/models.generated.ts");
// This comes first, since it also checks the types, and esbuild does not.
node(["node_modules/typescript/bin/tsc", "-p", "fn/build"]);
const metafiles = [
  // The function runs on every build, so it has a bundle that holds no other command.
  await bundle("fn/main.ts", "function", [lazyModules, functionAlone]),
  await bundle("fn/main.ts", "commands", [lazyModules]),
  ...(await Promise.all(LAZY_PACKAGES.map((name) => bundle(name, name)))),
];
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", notices(metafiles));
copyFileSync("fn/build/launcher.cjs", bin["apply-overrides"]);
chmodSync(bin["apply-overrides"], 0o755);

// One run of each bundle fills its code cache. Any argument makes the launcher pick the one with all commands.
for (const args of [[], ["--strict"]])
  node(["fn/build/warm-cache.cjs", ...args], {
    input: readFileSync("fn/build/warm-up.yaml"),
    stdio: ["pipe", "ignore", "inherit"],
    env: {},
  });
