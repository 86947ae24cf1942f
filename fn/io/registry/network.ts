// Proxies, certificates and plain HTTP by the rules of Go and crane, so that our requests go where crane's go.

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { BlockList, isIP } from "node:net";
import { delimiter, join } from "node:path";
import tls from "node:tls";
import { Failure } from "../../core/result.ts";
import { isFolder, onFile } from "../files.ts";
import type { Env } from "../tools.ts";

/** Where the common Linux systems, and then macOS, keep their trusted certificates. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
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

/** The system's certificates, and those of SSL_CERT_FILE and SSL_CERT_DIR. */
export function trustedCertificates(env: Env): tls.SecureContext {
  const bundle = SYSTEM_BUNDLES.find(existsSync);
  const folders = (env.SSL_CERT_DIR ?? "").split(delimiter).filter(isFolder);
  const inFolders = folders.flatMap((folder) =>
    onFile(folder, () => readdirSync(folder)).map((name) => join(folder, name)),
  );
  const files = [bundle ?? "", env.SSL_CERT_FILE ?? "", ...inFolders].filter(
    (file) => existsSync(file) && statSync(file).isFile(),
  );
  // From Node 22.15, this also reads the keychain of macOS and the store of Windows.
  const runtime: typeof tls & { getCACertificates?(source: "system"): string[] } = tls;
  const builtIn = [...(bundle ? [] : tls.rootCertificates), ...(runtime.getCACertificates?.("system") ?? [])];
  // A folder of certificates often repeats the bundle, and reading each takes its time.
  const text = [...builtIn, ...files.map((file) => onFile(file, () => readFileSync(file, "utf8")))].join("\n");
  return tls.createSecureContext({
    ca: [...new Set(text.match(/-----BEGIN [A-Z ]*CERTIFICATE-----[^-]+-----END [A-Z ]+-----/g))],
  });
}
