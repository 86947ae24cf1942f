// Holds a move to another namespace against Helm's own --namespace.
import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { folder, sharedTest } from "../support/command.ts";
import { CHARTS, openChart, readAsGo } from "./support/charts.ts";
import { scoring, testEach } from "./support/data.ts";
import { differences, expectNone } from "./support/differences.ts";
import { outputOf, run } from "./support/run.ts";

const TARGET = "elsewhere";
const MAX_FALSE_WARNINGS = 8;
/** Names and labels may hold a namespace, and work as well with the old one. */
const NAME = /(^|\.)(metadata|roleRef|subjects\.\d+|volumeMounts\.\d+)\.name$|app\.kubernetes\.io\/instance$/;

function certificateAsNames(_, value) {
  if (typeof value !== "string") return value;
  const plain = value.startsWith("LS0tLS1CRUdJTi") ? atob(value.replace(/\s/g, "")) : value;
  if (!plain.startsWith("-----BEGIN CERTIFICATE")) return value;
  return `certificate for ${new X509Certificate(plain).subjectAltName}`;
}

/** The resources of a text, with Secret data decoded and each certificate as its names. */
async function readable(text) {
  const resources = await readAsGo(text);
  for (const { data } of resources.filter(({ kind }) => kind === "Secret")) {
    for (const [key, value] of Object.entries(data ?? {})) data[key] = Buffer.from(String(value), "base64").toString();
  }
  return JSON.parse(JSON.stringify(resources), certificateAsNames);
}

const count = (text, word) => String(text).split(word).length;
const isCertificate = ({ expected }) => String(expected).startsWith("certificate for");
const label = ({ resource, field }) => `${resource.kind}/${resource.metadata.name} ${field}`;

/** Moves the input out of the namespace `from`, and sorts the places where it then differs from Helm's resources. */
async function move(input, wanted, from, ...flags) {
  const results = join(folder(), "results.json");
  const args = ["render", "--no-strict", "--set", `namespace.name=${TARGET}`, ...flags, "--results", results];
  const moved = await readable(outputOf(await run(args, { input })));
  const warnings = JSON.parse(readFileSync(results, "utf8")).filter(({ severity }) => severity === "warning");

  const places = Array.from(differences(wanted, moved), ({ path: [index, ...path], expected, actual }) => ({
    resource: wanted[index],
    field: path.join("."),
    expected,
    actual,
  }));
  const left = places.filter(
    ({ field, expected, actual }) =>
      count(actual, from) > count(expected, from) && String(expected).includes(TARGET) && !NAME.test(field),
  );
  const damaged = places.filter(
    ({ field, expected, actual }) => count(actual, TARGET) > count(expected, TARGET) && field !== "metadata.namespace",
  );

  const stem = (name) => name.replaceAll(from, TARGET).replace(/-[0-9a-f]{10}$/, "");
  const concerns = ({ message, resourceRef }, place) =>
    (isCertificate(place) && /certificate/i.test(message)) ||
    (resourceRef?.kind === place.resource.kind && stem(resourceRef.name) === stem(place.resource.metadata.name));
  return {
    left: left.filter((place) => place.resource.kind !== "Secret" && !isCertificate(place)).map(label),
    damaged: damaged.map(label),
    silent: left.filter((place) => !warnings.some((warning) => concerns(warning, place))).map(label),
    falseWarnings: warnings
      .filter((warning) => !left.some((place) => concerns(warning, place)))
      .map(({ resourceRef, field }) => `${resourceRef?.kind}/${resourceRef?.name} ${field}`),
  };
}

const { scoreOf, allScores } = scoring(CHARTS, async (name) => {
  const { template } = openChart(name);
  const input = await template("demo", "vendor-ns");
  const wanted = await readable(await template("demo", TARGET));
  const product = name.replace(/^bitnami-|-(operator|stack)$/, "");
  return {
    plain: await move(input, wanted, "vendor-ns"),
    everywhere: await move(input, wanted, "vendor-ns", "--set", "namespace.everywhere=true"),
    // Out of a namespace that is named after the product, whose name is then all over the manifests.
    product: await move(await template(product, product), await readable(await template(product, TARGET)), product),
  };
});

testEach("a move equals Helm's, or says where it does not", CHARTS, async (name) => {
  const { plain, everywhere, product } = await scoreOf(name);
  expectNone(plain.silent, "left in the old namespace, with no warning");
  expectNone(everywhere.left, "left with `everywhere`, outside Secrets and certificates");
  expectNone([...plain.damaged, ...everywhere.damaged, ...product.damaged], "damaged");
});

sharedTest(`all charts together give at most ${MAX_FALSE_WARNINGS} false warnings`, async () => {
  expect(CHARTS).not.toEqual([]);
  const warnings = (await allScores()).flatMap(({ product }) => product.falseWarnings);
  expect(warnings.length, warnings.join("\n")).toBeLessThanOrEqual(MAX_FALSE_WARNINGS);
});
