// The rules by which a request finds its way. Nothing here opens a connection.
import { join } from "node:path";
import { expect, test } from "vitest";
import { isLocal, isSafeRealm, mayFetchLayerFrom, proxyFor } from "../../../fn/io/http/addresses.ts";
import { trustedCertificates } from "../../../fn/io/http/trust.ts";
import { challengeIn } from "../../../fn/registry/client/tokens.ts";
import { folder } from "../../support/command.ts";

test.each([
  ["https://a.example", "", true],
  ["http://a.example", "", false],
  ["https://127.0.0.2:5000", "", false],
  ["https://a.corp.example", "corp.example", false],
  ["https://corp.example", ".corp.example", true],
  ["https://acorp.example", "corp.example", true],
  ["https://a.corp.example", "x, *.corp.example", false],
  ["https://a.example:5000", "a.example:5000", false],
  ["https://a.example", "a.example:5000", true],
  ["https://10.1.2.3", "10.0.0.0/8", false],
  ["https://11.1.2.3", "10.0.0.0/8,10.0.0.0/99", true],
  ["https://a.example", "*", false],
])("%s under HTTPS_PROXY and NO_PROXY=%s goes through the proxy: %s", (url, no_proxy, isProxied) => {
  expect(proxyFor({ HTTPS_PROXY: "proxy:3128", no_proxy }, new URL(url))).toBe(
    isProxied ? "http://proxy:3128" : undefined,
  );
});

test("plain HTTP needs no flag for the hosts that crane allows it for", () => {
  const hosts = [
    "localhost:5000",
    "a.localhost",
    "127.0.0.1",
    "[::1]:5000",
    "192.168.1.1:80",
    "172.32.0.1",
    "a.example",
  ];
  expect(hosts.filter((host) => !isLocal(host))).toEqual(["172.32.0.1", "a.example"]);
});

test.each([
  ["https://cdn.example/layer", "public.example", true],
  ["http://10.0.0.1/layer", "public.example", false],
  ["http://localhost/layer", "public.example", false],
  ["http://10.0.0.1/layer", "10.0.0.2:5000", true],
  ["http://169.254.0.1/layer", "10.0.0.2:5000", false],
  ["file:///layer", "10.0.0.2:5000", false],
])("the foreign layer %s of %s may be fetched: %s", (url, host, verdict) => {
  expect(mayFetchLayerFrom(url, host)).toBe(verdict);
});

test.each([
  ["https://auth.example/token", "https://a.example", true],
  ["http://auth.example/token", "https://a.example", false],
  ["https://10.0.0.2:5000/token", "https://10.0.0.2:5000", true],
  ["https://10.0.0.2:5001/token", "https://10.0.0.2:5000", false],
  ["https://[fd00::1]/token", "https://a.example", false],
  ["https://[::ffff:127.0.0.1]/token", "https://a.example", false],
  ["file:///token", "http://a.example", false],
])("the token service %s of %s is safe: %s", (realm, registry, verdict) => {
  expect(isSafeRealm(new URL(realm), new URL(registry))).toBe(verdict);
});

test.each([
  ['Basic realm="a, Bearer b", BEARER Realm=r, scope="x:pull,push"', "bearer", { realm: "r", scope: "x:pull,push" }],
  ['Negotiate, Bearer realm="r",service="s", Basic realm="other"', "bearer", { realm: "r", service: "s" }],
  ['Basic realm="Bearer"', "basic", { realm: "Bearer" }],
])("the challenge in %s is read", (header, scheme, parameters) => {
  expect(challengeIn(header)).toEqual({ scheme, parameters: new Map(Object.entries(parameters)) });
});

test("each certificate counts once, a folder may hold other things, and both variables together replace the system's", () => {
  const [a, b] = ["YQ==", "Yg=="].map((body) => `-----BEGIN CERTIFICATE-----\n${body}\n-----END CERTIFICATE-----`);
  const root = folder({ "own.pem": `${a}\n`, "more/both.pem": `${a}\n${b}\n`, "more/notes": "x", "more/below/c": "" });
  const [SSL_CERT_FILE, SSL_CERT_DIR] = [join(root, "own.pem"), `${join(root, "more")}:${join(root, "absent")}`];
  expect(trustedCertificates({ SSL_CERT_FILE, SSL_CERT_DIR })).toEqual([a, b]);
  expect(trustedCertificates({ NODE_EXTRA_CA_CERTS: SSL_CERT_FILE })).toEqual(trustedCertificates({ SSL_CERT_FILE }));
  expect(new Set(trustedCertificates({ SSL_CERT_FILE }))).toEqual(new Set([...trustedCertificates({}), a]));
});
