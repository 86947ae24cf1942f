import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./command.ts";

export const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"), { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
export const readPage = (page) => readFileSync(join(ROOT, page), "utf8");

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
