import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./command.ts";

export const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  "SECURITY.md",
  ...readdirSync(join(ROOT, "examples")).map((name) => `examples/${name}/README.md`),
  ...readdirSync(join(ROOT, "docs"), { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
export const readPage = (page) => readFileSync(join(ROOT, page), "utf8");

/** The pages for what all commands share: settings stand with the configs, and strictness with the results. */
const COMMON_PAGES = ["commands", "configs", "results"];
const OWN_PAGES = {
  compare: "compare",
  compile: "compile",
  derive: "derive",
  lock: "registries",
  copy: "registries",
  verify: "registries",
};

/** The flags and variables that neither the common pages nor the command's own page name. A guide does not count. */
export function undocumented(names, command = "") {
  const pages = COMMON_PAGES.concat(OWN_PAGES[command] ?? []);
  const words = new Set(pages.flatMap((page) => readPage(`docs/${page}.md`).match(/[\w-]+/g)));
  return names.filter((name) => !words.has(name));
}

/** Each fenced block of a language, as `[page, text]`. */
export function blocksOf(language) {
  const fence = new RegExp(`^( *)\`\`\`${language}\\n(.*?)^ *\`\`\``, "gms");
  return PAGES.flatMap((page) =>
    [...readPage(page).matchAll(fence)].map(([, margin, text]) => [
      page,
      text.replaceAll(`\n${margin}`, "\n").trimStart(),
    ]),
  );
}

/** The anchors that GitHub gives the headings of a page. */
export const anchorsOf = (page) =>
  [...readPage(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

/** Each `sh` block, as `[page, script, lines]`: the lines of a `text output` block right below it, less its `…`. */
export const SCRIPTS = PAGES.flatMap((page) =>
  [...readPage(page).matchAll(/^```sh\n(.*?)^```\n(?:\n```text output\n(.*?)\n```)?/gms)].map(([, script, output]) => [
    page,
    script,
    output?.split("\n").filter((line) => line !== "…") ?? [],
  ]),
);
