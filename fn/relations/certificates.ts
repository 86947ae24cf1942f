// The host names that certificates in a manifest are made out to. Nothing is verified, so no X.509 parser is needed.

import { decodeSecretValue } from "../k8s/kinds.ts";

/** How `-----BEGIN CERTIFICATE` starts in base64, as in a `caBundle` or a Secret's data. */
const ENCODED_PEM = "LS0tLS1CRUdJTi";
const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----([^-]+)-----END/g;
/** In DER, a subject's alternative DNS name is this tag, one byte for the length, and the name. */
const DNS_NAME_TAG = "\u0082";
const HOST_NAME = /^(?:\*\.)?[a-z\d][a-z\d.-]*$/i;

/** A text test for resources that may hold a certificate. */
export const MAY_HOLD_CERTIFICATE = new RegExp(`${ENCODED_PEM}|BEGIN CERTIFICATE`);

/** The DNS names of each certificate in a text, which is PEM or PEM in base64. */
export function certifiedNames(text: string): string[] {
  const pem = text.startsWith(ENCODED_PEM) ? decodeSecretValue(text) : text;
  return [...pem.matchAll(PEM_CERTIFICATE)].flatMap(([, body = ""]) =>
    decodeSecretValue(body)
      .split(DNS_NAME_TAG)
      .slice(1)
      .flatMap((rest) => {
        const length = rest.charCodeAt(0);
        const name = rest.slice(1, 1 + length);
        return length > 2 && name.length === length && HOST_NAME.test(name) ? name : [];
      }),
  );
}
