// The certificates that every request trusts, ours and crane's.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import tls from "node:tls";
import { orUndefined } from "../../core/result.ts";
import type { Env } from "../tools.ts";

/** Where the common Linux systems, and then macOS, keep their trusted certificates. */
const SYSTEM_STORES = ["/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"];
const CERTIFICATE = /-----BEGIN [A-Z ]*CERTIFICATE-----[^-]+-----END [A-Z ]+-----/g;

/** Those in a file, or in a folder's files. Like Go, we pass over what we cannot read, such as a private key. */
function certificatesAt(path = ""): string[] {
  const files = orUndefined(() => readdirSync(path))?.map((name) => join(path, name)) ?? [path];
  const read = (file: string) => statSync(file).isFile() && readFileSync(file, "latin1").match(CERTIFICATE);
  return files.flatMap((file) => orUndefined(() => read(file)) || []);
}

function systemCertificates(): string[] {
  // From Node 22.15, this also reads the keychain of macOS and the store of Windows.
  const { rootCertificates, getCACertificates }: typeof tls & { getCACertificates?(source: "system"): string[] } = tls;
  return [...rootCertificates, ...SYSTEM_STORES.flatMap(certificatesAt), ...(getCACertificates?.("system") ?? [])];
}

/**
 * Each trusted certificate once, as PEM: those of NODE_EXTRA_CA_CERTS, SSL_CERT_FILE and SSL_CERT_DIR, and unless the last
 * two are both set, Node's and the system's.
 */
export function trustedCertificates(env: Env): string[] {
  const { SSL_CERT_FILE: file, SSL_CERT_DIR: folders, NODE_EXTRA_CA_CERTS } = env;
  const own = [file, NODE_EXTRA_CA_CERTS, ...(folders?.split(delimiter) ?? [])].flatMap(certificatesAt);
  const all = [...(file && folders ? [] : systemCertificates()), ...own];
  return [...new Map(all.map((text) => [text.replace(/\s/g, ""), text.trim()])).values()];
}
