import { readdirSync, readFileSync } from "node:fs";
import type { Metafile } from "esbuild";

/** The licence texts of the packages that went into the bundles, which those licences require us to ship. */
export function notices(metafiles: readonly Metafile[]): string {
  const inputs = metafiles.flatMap(({ inputs: files }) => Object.keys(files));
  const folders = new Set(inputs.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  return [...folders]
    .sort()
    .map((folder) => {
      const { name, version }: { name: string; version: string } = JSON.parse(
        readFileSync(`${folder}/package.json`, "utf8"),
      );
      const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
      return `${name} ${version}\n\n${readFileSync(`${folder}/${licence}`, "utf8").trim()}\n`;
    })
    .join(`\n${"-".repeat(72)}\n\n`);
}
