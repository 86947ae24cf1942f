import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./command.ts";

export const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"))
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
