// Proxies, certificates and plain HTTP by the rules of Go and crane, so that our requests go where crane's go.

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { BlockList, isIP } from "node:net";
import { delimiter, join } from "node:path";
import tls from "node:tls";
import { attempt, Failure } from "../../core/result.ts";
import { onFile } from "../files.ts";
import type { Env } from "../tools.ts";

/** Where the common Linux systems, and then macOS, keep their trusted certificates. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const SYSTEM_FOLDERS = ["/etc/ssl/certs", "/etc/pki/tls/certs"];
const PRIVATE_NETWORKS = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];

function isWithin(address: string, network: string): boolean {
  const [base = "", length] = network.split("/");
  const [family, bits] = isIP(base) === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
  if (isIP(base) === 0 || isIP(address) !== isIP(base) || !(Number(length ?? bits) <= bits)) return false;
  const list = new BlockList();
  list.addSubnet(base, Number(length ?? bits), family);
  return list.check(address, family);
}

function addressOf({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, "");
}

/** crane needs no `--insecure` for these. */
export function isLocal(host: string): boolean {
  const address = addressOf(new URL(`http://${host}`));
  return (
    /(?:^|\.)localhost$/.test(address) ||
    ["127.0.0.1", "::1", ...PRIVATE_NETWORKS].some((network) => isWithin(address, network))
  );
}

/** A manifest names the address of its foreign layer. One from a public registry must not point us into the user's network. */
export function mayFetchLayerFrom(url: string, registryHost: string): boolean {
  if (!/^https?:/.test(url) || !URL.canParse(url)) return false;
  const address = addressOf(new URL(url));
  if (["169.254.0.0/16", "fe80::/10"].some((network) => isWithin(address, network))) return false;
  return isLocal(registryHost) || (isIP(address) === 0 && !isLocal(new URL(url).host));
}

/** The proxy for an origin. An entry of NO_PROXY is a network, or a domain with all below it, and may name a port. */
export function proxyFor(env: Env, origin: URL): string | undefined {
  const variable = (name: string) => env[name] || env[name.toLowerCase()] || "";
  const isSecure = origin.protocol === "https:";
  const name = isSecure ? "HTTPS_PROXY" : "HTTP_PROXY";
  const [address, port] = [addressOf(origin), origin.port || (isSecure ? "443" : "80")];
  const isExempt = (entry: string) => {
    const domain = entry.replace(new RegExp(`:${port}$`), "").replace(/^\*(?=\.)/, "");
    return (
      entry === "*" || isWithin(address, entry) || address === domain || address.endsWith(domain.replace(/^\.?/, "."))
    );
  };
  const exemptions = [
    "localhost",
    "127.0.0.0/8",
    "::1",
    ...variable("NO_PROXY")
      .toLowerCase()
      .split(/[\s,]+/),
  ];
  if (!variable(name) || exemptions.filter(Boolean).some(isExempt)) return undefined;
  const proxy = variable(name).replace(/^(?!\w+:\/\/)/, "http://");
  if (URL.canParse(proxy)) return proxy;
  throw new Failure("registry-failed", `${name} must be a URL such as http://proxy.example:3128`);
}

/** The certificates in a file. Like Go, it passes over what it cannot read, such as a private key beside them. */
function certificatesIn(file: string): string[] {
  const text = attempt([], () => onFile(file, () => (statSync(file).isFile() ? readFileSync(file, "latin1") : "")));
  return text?.match(/-----BEGIN [A-Z ]*CERTIFICATE-----[^-]+-----END [A-Z ]+-----/g) ?? [];
}

function systemCertificates(): string[] {
  const bundle = SYSTEM_BUNDLES.find(existsSync);
  // From Node 22.15, this also reads the keychain of macOS and the store of Windows.
  const runtime: typeof tls & { getCACertificates?(source: "system"): string[] } = tls;
  return [
    ...(bundle ? certificatesIn(bundle) : tls.rootCertificates),
    ...(runtime.getCACertificates?.("system") ?? []),
  ];
}

/** Each trusted certificate once, as PEM: those of SSL_CERT_FILE and SSL_CERT_DIR, and unless both are set, the system's. */
export function trustedCertificates({ SSL_CERT_FILE: file, SSL_CERT_DIR: folders }: Env): string[] {
  const inFolders = (folders ? folders.split(delimiter) : SYSTEM_FOLDERS).flatMap(
    (folder) => attempt([], () => onFile(folder, () => readdirSync(folder)))?.map((name) => join(folder, name)) ?? [],
  );
  const own = [...(file ? [file] : []), ...inFolders].flatMap(certificatesIn);
  return [...new Set([...(file && folders ? [] : systemCertificates()), ...own].map((text) => text.trim()))];
}
