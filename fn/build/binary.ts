// Writes build/apply-overrides: this machine's Node with the bundles of dist/ inside. Run from the project's root.
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";

const BINARY = "build/apply-overrides";
const LAUNCHER = "apply-overrides.cjs";
const [CONFIG, BLOB] = ["build/sea.json", "build/sea.blob"];
/** Node's executable holds this marker, and looks for a program inside itself once the marker is set. */
const FUSE = "NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2";

/** The tools warn of harmless things, so their output shows only in the error of a failure. */
const run = (program: string, ...args: string[]) => execFileSync(program, args, { stdio: "pipe", encoding: "utf8" });

function buildBinary(): void {
  const bundles = readdirSync("dist").filter((name) => /\.(?:cjs|cache)$/.test(name) && name !== LAUNCHER);
  const config = {
    main: `dist/${LAUNCHER}`,
    output: BLOB,
    disableExperimentalSEAWarning: true,
    assets: Object.fromEntries(bundles.map((name) => [name, `dist/${name}`])),
  };
  rmSync(BINARY, { force: true });
  mkdirSync("build", { recursive: true });
  writeFileSync(CONFIG, JSON.stringify(config));
  run(process.execPath, "--experimental-sea-config", CONFIG);
  copyFileSync(process.execPath, BINARY);
  chmodSync(BINARY, 0o755);
  // macOS runs no program whose signature has stopped fitting it.
  const isMac = process.platform === "darwin";
  if (isMac) run("codesign", "--remove-signature", BINARY);
  const flags = ["--sentinel-fuse", FUSE, "--macho-segment-name", "NODE_SEA"];
  run(process.execPath, "node_modules/postject/dist/cli.js", BINARY, "NODE_SEA_BLOB", BLOB, ...flags);
  if (isMac) run("codesign", "--sign", "-", BINARY);
  for (const file of [CONFIG, BLOB]) rmSync(file);
  process.stdout.write(`${BINARY} ${run(BINARY, "--version")}`);
}

if (Reflect.get(process.config.variables, "node_shared")) {
  process.exitCode = 1;
  process.stderr.write(
    `${process.execPath} keeps its code in a shared library, so a copy of it would not run on its own. Run this with one of Node's official builds, as nvm installs them.\n`,
  );
} else buildBinary();
