// The manual against the code. After a deliberate change, `npm test -- --update` rewrites the generated files.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { configJsonSchema, RESULT_CODES, readConfig, readManifests } from "../../fn/index.ts";
import { cli, ROOT } from "../support/command.ts";
import { anchorsOf, blocksOf, PAGES, readPage, undocumented } from "../support/docs.ts";
import { config } from "../support/manifests.ts";
import { referencePage } from "../support/reference.ts";

test("the JSON Schema and the reference are those of the zod source", async () => {
  await expect((await cli(["schema"])).stdout).toMatchFileSnapshot(join(ROOT, "docs/overrides.schema.json"));
  await expect(referencePage(configJsonSchema())).toMatchFileSnapshot(join(ROOT, "docs/reference.md"));
});

test("every result code has its row, and no other does", () => {
  expect([...readPage("docs/results.md").matchAll(/^\| `([\w-]+)`/gm)].map(([, code]) => code)).toEqual([
    ...RESULT_CODES,
  ]);
});

test("every flag and variable of the help is documented", async () => {
  const names = (await cli(["--help"])).stdout.replace(/^ +kpt .*/gm, "").match(/--(?!help|version)[\w-]+|APPLY_\w+/g);
  expect(undocumented(names)).toEqual([]);
});

test.each(
  blocksOf("yaml").filter(([, text]) => !/kind: Kptfile|^# (?:kustomization|Kptfile|Application|\.github)/.test(text)),
)("a config in %s is valid", (_, text) => {
  const [source] = readManifests(/apiVersion: (?:apply|operator\.knative)/.test(text) ? text : config(text)).resources;
  expect(readConfig(source).results).toEqual([]);
});

test("the README shows the config whose diff it shows", () => {
  expect(blocksOf("yaml")[0]).toEqual(["README.md", readPage("examples/air-gapped/overrides.yaml")]);
});

test.each(PAGES)("the links in %s lead somewhere", (page) => {
  const isBroken = ([, file, anchor]) => {
    const target = file ? join(dirname(page), file) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
  };
  expect(
    [...readPage(page).matchAll(/\]\(([^)#]*)(?:#([^)]*))?\)/g)]
      .filter(([, file]) => !file.startsWith("https:"))
      .filter(isBroken)
      .map(([link]) => link),
  ).toEqual([]);
});
