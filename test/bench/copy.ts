// A first and a second `copy` of 100 images between two registries on loopback.
//   npm run bench:copy     needs crane, docker-registry, openssl and perl on PATH
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startRegistry } from "../rigs/registry.ts";
import { config, deployment } from "../support/manifests.ts";
import { stream } from "../support/yaml.ts";
import { COMMAND } from "./measure.ts";

const COUNT = 100;
const cwd = mkdtempSync(join(tmpdir(), "bench-"));
const [upstream, mirror] = await Promise.all([startRegistry(cwd), startRegistry(cwd, { isSecure: true })]);
try {
  const names = Array.from({ length: COUNT }, (_, index) => `app-${index}`);
  for (const [index, name] of names.entries())
    await (index % 4 === 0 ? upstream.pushIndex : upstream.push)(`lib/${name}:1`);
  writeFileSync(
    join(cwd, "in.yaml"),
    stream(names.map((name) => deployment(name, [{ name, image: `${upstream.host}/lib/${name}:1` }]))),
  );
  writeFileSync(join(cwd, "c.yaml"), config({ registry: { mirrors: { [upstream.host]: mirror.host }, pin: true } }));
  console.log("| Call | Time | Says |\n| --- | --- | --- |");
  for (const command of ["lock", "copy", "copy", "verify"]) {
    const begun = performance.now();
    const { stderr } = spawnSync(process.execPath, [COMMAND, command, "-c", "c.yaml", "in.yaml"], {
      cwd,
      env: { ...process.env, ...mirror.env },
      encoding: "utf8",
    });
    console.log(
      `| \`${command}\` | ${((performance.now() - begun) / 1000).toFixed(1)} s | ${stderr.trim().replace("info [summary] ", "")} |`,
    );
  }
} finally {
  await Promise.all([upstream.stop(), mirror.stop()]);
  rmSync(cwd, { recursive: true });
}
