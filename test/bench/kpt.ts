// Whole `kpt fn render` runs of a package that has been rendered before, with a mirror and with the example policy.
//   npm run bench:kpt [-- FILE]     needs kpt and GNU time on PATH
// BENCH_AGAINST names another build's command, which then runs in turn with this one.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { config, resource } from "../support/manifests.ts";
import { toText } from "../support/yaml.ts";
import { generateManifests } from "./generate.ts";
import { alternate, COMMAND, cell } from "./measure.ts";

const work = mkdtempSync(join(tmpdir(), "bench-"));
const manifests = process.argv[2] ? readFileSync(process.argv[2], "utf8") : generateManifests();
const CONFIGS = {
  mirror: config({ registry: { mirrors: { "*": "mirror.example" } } }),
  policy: readFileSync("examples/policy/company/policy.yaml", "utf8"),
};

function renderOf(command, name, configText) {
  const path = join(work, name);
  const mutators = [{ exec: `${process.execPath} ${command} --no-strict`, configPath: "config.yaml" }];
  const Kptfile = toText(resource("kpt.dev/v1", "Kptfile", "bench", { pipeline: { mutators } }));
  mkdirSync(path);
  for (const [file, text] of Object.entries({ Kptfile, "config.yaml": configText, "all.yaml": manifests }))
    writeFileSync(join(path, file), text);
  return ["kpt", "fn", "render", "--allow-exec", path];
}

try {
  writeFileSync(join(work, "stdin"), "");
  for (const [label, text] of Object.entries(CONFIGS)) {
    const builds = [COMMAND, process.env.BENCH_AGAINST];
    const commands = builds.map((command, index) => command && renderOf(command, label + index, text));
    const [ours, other] = alternate(commands, join(work, "stdin"), 11);
    console.log(
      `${label}: ${cell(ours)}${other ? `, ${(ours.ms / other.ms).toFixed(2)} of the other build's ${cell(other)}` : ""}`,
    );
  }
} finally {
  rmSync(work, { recursive: true });
}
