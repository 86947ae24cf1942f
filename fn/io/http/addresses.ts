// Which addresses count as local or private, and which go through a proxy, by the rules of Go and crane.

import { BlockList, isIP } from "node:net";
import type { Env } from "../tools.ts";
import { ServerError } from "./retry.ts";

const LOOPBACK = ["127.0.0.0/8", "::1"];
const RFC_1918 = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];
const LINK_LOCAL = ["169.254.0.0/16", "fe80::/10"];
const NOT_PUBLIC = [...LOOPBACK, ...RFC_1918, ...LINK_LOCAL, "fc00::/7", "224.0.0.0/24", "ff02::/16", "0.0.0.0", "::"];

function addressOf({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, "");
}

/** Whether the URL's host is an IP address in one of the networks. What is no network is passed over. */
function isWithin(url: URL, networks: readonly string[]): boolean {
  const familyOf = (address: string) => (isIP(address) === 4 ? "ipv4" : "ipv6");
  const list = new BlockList();
  for (const [base = "", length] of networks.map((network) => network.split("/"))) {
    const bits = isIP(base) === 4 ? 32 : 128;
    if (isIP(base) && /^\d+$/.test(length ?? "0") && Number(length ?? bits) <= bits)
      list.addSubnet(base, Number(length ?? bits), familyOf(base));
  }
  return isIP(addressOf(url)) > 0 && list.check(addressOf(url), familyOf(addressOf(url)));
}

/** crane needs no `--insecure` for these. */
export function isLocal(host: string): boolean {
  const url = new URL(`http://${host}`);
  return /(?:^|\.)localhost$/.test(url.hostname) || isWithin(url, ["127.0.0.1", "::1", ...RFC_1918]);
}

/** A manifest names the address of its foreign layer. One from a public registry must not point us into the user's network. */
export function mayFetchLayerFrom(address: string, registryHost: string): boolean {
  if (!/^https?:/.test(address) || !URL.canParse(address)) return false;
  const url = new URL(address);
  return !isWithin(url, LINK_LOCAL) && (isLocal(registryHost) || (isIP(addressOf(url)) === 0 && !isLocal(url.host)));
}

/** A token service must be as secure as its registry, and at no private IP address other than the registry's host and port. */
export function isSafeRealm(realm: URL, registry: URL): boolean {
  const isAsSecure = [registry.protocol, "https:"].includes(realm.protocol);
  return isAsSecure && (realm.host === registry.host || !isWithin(realm, NOT_PUBLIC));
}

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
