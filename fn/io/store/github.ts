// GitHub's releases: the list of them from its API, and the addresses of their files.

import { asMap, isList, type Json } from "../../core/json.ts";
import { orUndefined } from "../../core/result.ts";
import type { Client } from "../http/client.ts";
import { download, fetchFailure } from "../http/download.ts";
import { decodeLossy } from "../text.ts";
import type { Env } from "../tools.ts";

const MAX_PAGES = 20;

function base(address: string | undefined, fallback: string): string {
  return (address || fallback).replace(/\/+$/, "");
}

export function assetUrl(env: Env, repository: string, tag: string, file: string): string {
  return `${base(env.APPLY_OVERRIDES_RELEASE_URL, "https://github.com")}/${repository}/releases/download/${tag}/${file}`;
}

/** The tags of a repository's published releases. The API lists them by date, so every page counts. */
export async function publishedTags(client: Client, env: Env, repository: string): Promise<string[]> {
  const api = base(env.APPLY_OVERRIDES_RELEASE_API, "https://api.github.com");
  // A token that was read from a file often ends in a newline.
  const token = env.GITHUB_TOKEN?.trim();
  if (token && !/^[ -~]+$/.test(token))
    throw fetchFailure(api, "GITHUB_TOKEN holds a line break or another character that no token has; set it again");
  const headers = { accept: "application/vnd.github+json" };
  const releases: Json[] = [];
  const pages = [`${api}/repos/${repository}/releases?per_page=100`];
  for (const url of pages) {
    if (pages.length > MAX_PAGES)
      throw fetchFailure(url, `the list of releases has more than ${MAX_PAGES} pages; name an exact version`);
    // The link to a further page may lead to another host.
    const authorization = token && URL.parse(url)?.origin === URL.parse(api)?.origin ? `Bearer ${token}` : undefined;
    const page = await download(client, url, { headers, authorization });
    const listed: unknown = page && orUndefined(() => JSON.parse(decodeLossy(page.bytes)));
    if (!isList(listed)) throw fetchFailure(url, "this is no list of releases; check APPLY_OVERRIDES_RELEASE_API");
    releases.push(...listed);
    if (page?.nextPage) pages.push(page.nextPage);
  }
  return releases
    .map(asMap)
    .filter(({ draft, prerelease }) => !draft && !prerelease)
    .map(({ tag_name: tag }) => String(tag));
}
