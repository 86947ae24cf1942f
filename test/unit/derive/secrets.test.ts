import { expect, test } from "vitest";
import { derive, formatResult } from "../../../fn/index.ts";
import { configMap, container, deployment, resource } from "../../support/manifests.ts";
import { parse, parseAll, stream } from "../../support/yaml.ts";

const web = (main) => deployment("web", [container("web", main)]);
const variable = (name, value) => web({ env: [{ name, value }] });
const report = (upstream, fork) => derive(stream(upstream), stream(fork)).results.map(formatResult);

test.each([
  ["DB_PASSWORD", variable("DB_PASSWORD", "swordfish")],
  ["API_KEY", variable("API_KEY", "swordfish")],
  ["CLIENT_SECRET", variable("CLIENT_SECRET", "swordfish")],
  ["an address", variable("DB", "postgres://app:swordfish@db/app")],
  ["an address", variable("DB", "app:swordfish@tcp(db:3306)/app")],
  ["token", variable("HOOK", "https://example.com/hook?a=1&token=swordfish")],
  ["--token", web({ args: ["--token=swordfish"] })],
  ["--db-password", web({ args: ["--db-password", "swordfish"] })],
  ["--password", web({ command: ["sh", "-c", "login --password swordfish && run"] })],
  ["bearer token", variable("HEADERS", "Authorization: Bearer swordfish-swordfish")],
  ["password", [web(), configMap("c", { "c.yaml": "db:\n  password: swordfish\n" })]],
])("warns once of %s, and does not show it", (label, fork) =>
  expect(report(web(), fork)).toEqual([
    expect.stringMatching(new RegExp(`^(?!.*swordfish)warning \\[secret-in-config\\].*${label}`)),
  ]),
);

test.each([
  ["TOKEN_FILE", "token.txt"],
  ["TOKEN", "/var/run/token"],
  ["PASSWORD", "$(OTHER)"],
  ["PASSWORD", ""],
  ["USE_TOKEN", "true"],
  ["TLS_SECRET", "web-tls"],
  ["DB", "postgres://app:$(PASSWORD)@db/app"],
  ["SIGNING", "https://example.com:8443/a@b"],
])("is quiet about %s=%s", (name, value) => expect(report(web(), variable(name, value))).toEqual([]));

test("is quiet about a password that upstream ships", () => {
  const env = [{ name: "PASSWORD", value: "changeme" }];
  expect(report(web({ env }), web({ env, tty: true }))).toEqual([]);
});

test("a changed Secret goes into the extra file whole", () => {
  const secret = (k) => resource("v1", "Secret", "s", { stringData: { k, user: "app" } });
  const { text, extraText, results } = derive(stream(secret("")), stream(secret("swordfish")), {
    extra: "extra.yaml",
    strict: false,
  });
  expect([parse(text).spec, parseAll(extraText), results.map(formatResult)]).toEqual([
    { additionalManifests: [{ URL: "extra.yaml" }] },
    [secret("swordfish")],
    [expect.stringMatching(/^warning \[secret-in-file\] extra.yaml/)],
  ]);
});

test.each([undefined, "extra.yaml"])("Secret data stops it, with the extra file %s", (extra) => {
  const secret = (stringData) => resource("v1", "Secret", "s", { stringData });
  const { text, extraText, results } = derive(stream(web()), stream(web(), secret({ k: "swordfish" })), { extra });
  expect([text, extraText, results.map(formatResult)]).toEqual([
    "",
    "",
    [expect.stringMatching(/^(?!.*swordfish)error \[secret-in-file\].*pass --no-strict \(in Secret s\)$/)],
  ]);
  expect(derive(stream(web()), stream(web(), secret({ k: "" })), { extra }).results).toEqual([]);
});

test.each([
  [{ password: "Hunter-Two-22" }, "error"],
  [{ password: "changeme", host: "db.example.com" }, "warning"],
])("with strict off, a Secret with %j in the config is an %s", (stringData, severity) => {
  const fork = stream(web(), resource("v1", "Secret", "s", { stringData }));
  const { text, results } = derive(stream(web()), fork, { strict: false });
  expect([results[0].severity, text === ""]).toEqual([severity, severity === "error"]);
});
