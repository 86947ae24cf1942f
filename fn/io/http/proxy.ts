// The proxy rules of Go, so that our requests go where crane's go.

import type { Env } from "../tools.ts";
import { addressOf, isWithin, LOOPBACK } from "./addresses.ts";
import { ServerError } from "./retry.ts";

/** The proxy for an origin. An entry of NO_PROXY is a network, or a domain with all below it, and may name a port. */
export function proxyFor(env: Env, origin: URL): string | undefined {
  const variable = (name: string) => env[name] || env[name.toLowerCase()] || "";
  const isSecure = origin.protocol === "https:";
  const name = isSecure ? "HTTPS_PROXY" : "HTTP_PROXY";
  const [address, port] = [addressOf(origin), origin.port || (isSecure ? "443" : "80")];
  const listed = variable("NO_PROXY").match(/[^\s,]+/g) ?? [];
  const bare = (entry: string) => entry.replace(new RegExp(`:${port}$`), "").replace(/^\*(?=\.)|[[\]]/g, "");
  const entries = listed.map((entry) => bare(entry.toLowerCase()));
  const isExempt =
    address === "localhost" ||
    isWithin(origin, [...LOOPBACK, ...entries]) ||
    entries.some((entry) => entry === "*" || address === entry || address.endsWith(entry.replace(/^\.?/, ".")));
  if (!variable(name) || isExempt) return undefined;
  const proxy = variable(name).replace(/^(?!\w+:\/\/)/, "http://");
  if (URL.canParse(proxy) && /^(?:https?|socks5?):/i.test(proxy)) return proxy;
  throw new ServerError(`cannot be reached: ${name} must be a URL such as http://proxy.example:3128`);
}
