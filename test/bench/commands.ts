// `derive` and `compare` beside `diff`, on one fork, in one alternating run. Then `compile` beside `render`, and
// `derive` on large generated forks.
//   npm run bench:commands -- FOLDER     which holds upstream.yaml, fork.yaml and next-upstream.yaml; needs GNU time
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stream } from "../support/yaml.ts";
import { LARGE_FORKS } from "./large-forks.ts";
import { alternate, COMMAND, cell } from "./measure.ts";

const COUNTS = [1000, 4000];
const [upstream, fork, next] = ["upstream", "fork", "next-upstream"].map((name) =>
  join(process.argv[2] ?? ".", `${name}.yaml`),
);
const work = mkdtempSync(join(tmpdir(), "bench-"));
const config = join(work, "overrides.yaml");
try {
  writeFileSync(config, execFileSync(process.execPath, [COMMAND, "derive", upstream, fork]));
  const calls = [
    ["diff", "-c", config, upstream],
    ["derive", upstream, fork],
    ["compare", "-c", config, upstream, next],
  ];
  const medians = alternate(
    calls.map((args) => [process.execPath, COMMAND, ...args]),
    config,
    15,
  );
  console.log("| Command | Median | ÷ diff |\n| --- | --- | --- |");
  for (const [index, median] of medians.entries())
    console.log(`| \`${calls[index][0]}\` | ${cell(median)} | ${(median.ms / medians[0].ms).toFixed(1)} |`);

  console.log("\n| Config | `render` | `compile --to` | ÷ render |\n| --- | --- | --- | --- |");
  for (const [title, file] of [
    ["The fork's", config],
    ["Policy", "examples/policy/company/policy.yaml"],
  ]) {
    const call = (...args) => [process.execPath, COMMAND, ...args, "-c", file, upstream];
    // The folder is removed before each run, so that every file is written.
    const fresh = ["sh", "-c", 'rm -rf "$0"; exec "$@"', join(work, "site")];
    const [render, compile] = alternate(
      [call("render"), call("compile", "--to", fresh[3])].map((args) => [...fresh, ...args]),
      config,
      15,
    );
    console.log(`| ${title} | ${cell(render)} | ${cell(compile)} | ${(compile.ms / render.ms).toFixed(1)} |`);
  }

  console.log(`\n| \`derive\` | ${COUNTS.join(" | ")} | Growth |\n| --- | --- | --- | --- |`);
  for (const [title, make] of Object.entries(LARGE_FORKS)) {
    const commands = COUNTS.map((count) => {
      const files = make(count).map((resources, side) => {
        const file = join(work, `${count}-${side}.yaml`);
        writeFileSync(file, stream(resources));
        return file;
      });
      return [process.execPath, COMMAND, "derive", ...files];
    });
    const [small, large] = alternate(commands, config, 3);
    console.log(`| ${title} | ${cell(small)} | ${cell(large)} | ${(large.ms / small.ms).toFixed(1)} |`);
  }
} finally {
  rmSync(work, { recursive: true });
}
