// Builds dist/: the command with its code cache, and the library with its types. Run from the project's root.
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { generateModels } from "./generate-models.mjs";
import { notices } from "./notices.mjs";

const { version, bin } = JSON.parse(readFileSync("package.json", "utf8"));

/** undici is larger than all the rest, and only `fetch` needs it. */
const httpClientApart = {
  name: "http-client-apart",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\.\/http-client\.ts$/ }, () => ({ path: "./http-client.cjs", external: true })),
};

async function bundle(entry, outfile, options) {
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
    metafile: true,
    ...options,
  });
  return metafile;
}

rmSync("dist", { recursive: true, force: true });
await generateModels("fn/k8s/models.generated.ts");
const metafiles = [
  await bundle("fn/main.ts", "dist/main.cjs", {
    define: { VERSION: JSON.stringify(version) },
    // yaml's Node build reads process.env for every token; this is the same code without that.
    alias: { yaml: "./node_modules/yaml/browser/index.js" },
    // The launcher runs a plain script, which has require() but no import().
    supported: { "dynamic-import": false },
    plugins: [httpClientApart],
  }),
  await bundle("fn/io/http-client.ts", "dist/http-client.cjs"),
];
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", notices(metafiles));
copyFileSync("fn/build/launcher.cjs", bin["apply-overrides"]);
chmodSync(bin["apply-overrides"], 0o755);

const node = (args, options) => execFileSync(process.execPath, args, { stdio: "inherit", ...options });
node(["fn/build/warm-cache.cjs"], {
  input: readFileSync("fn/build/warm-up.yaml"),
  stdio: ["pipe", "ignore", "inherit"],
  env: {},
});
node(["node_modules/typescript/bin/tsc", "-p", "fn/build"]);
