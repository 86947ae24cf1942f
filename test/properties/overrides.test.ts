import fc from "fast-check";
import { expect, test } from "vitest";
import { printableJson } from "../../fn/core/printable.ts";
import { render } from "../../fn/index.ts";
import { parseReference, suffixOf } from "../../fn/k8s/image-reference.ts";
import { matchesGlob } from "../../fn/k8s/names.ts";
import { config, configMap, deployment } from "../support/manifests.ts";
import { parse, stream } from "../support/yaml.ts";
import { anyString, damaged, holds, manifestText } from "./arbitraries.ts";
import { bundle, few, image, registry, spec, workload } from "./specs.ts";

function expectIdempotent(fields, input) {
  const configText = config(printableJson({ ...fields, strict: false }));
  const first = render(configText, input);
  if (first.text === "") expect(first.results[0].severity).toBe("error");
  else expect(render(configText, first.text).text).toBe(first.text);
}

test("an empty spec changes no byte", () => {
  holds(few(manifestText), (texts) => {
    const input = texts.map((text) => `---\n${text}`).join("");
    expect(render(config({}), input).text).toBe(input);
  });
});

test("each entry leaves its own result alone", () => {
  const entriesOf = (fields) =>
    Object.entries(fields).flatMap(([section, value]) => {
      if (section === "registry") return Object.entries(value).map(([rule, part]) => ({ registry: { [rule]: part } }));
      if (section !== "workloads")
        return [value].flat().map((part) => ({ [section]: Array.isArray(value) ? [part] : part }));
      return value.flatMap(({ name, ...rest }) =>
        Object.entries(rest).map(([key, part]) => ({ workloads: [{ name, [key]: part }] })),
      );
    });
  holds(bundle, spec, fc.nat(), (input, fields, choice) => {
    const entries = entriesOf(fields);
    expectIdempotent(entries[choice % entries.length] ?? {}, input);
  });
});

test("mirroring twice equals mirroring once", () => {
  holds(bundle, registry, (input, { mirrors, maxDepth }) =>
    expectIdempotent({ registry: { mirrors, maxDepth } }, input),
  );
});

test("a resource that no entry names comes back byte for byte", () => {
  holds(bundle, manifestText, few(workload), (input, bystander, workloads) => {
    const { text } = render(config(JSON.stringify({ workloads, strict: false })), `${input}---\n${bystander}`);
    if (text !== "") expect(text).toContain(bystander);
  });
});

test("the reference parser agrees with the grammar written as one expression", () => {
  const label = "[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?";
  const segment = "[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*";
  const host = `(?:localhost|(?=[^/]*[A-Z])${label}|${label}(?:\\.${label})+|${label}(?=:))(?::[0-9]+)?`;
  const noHost = "(?![^/]*[.:][^/]*/)";
  const grammar = new RegExp(
    `^(?:${host}/|${noHost})${segment}(?:/${segment})*(?::\\w[\\w.-]{0,127})?(?:@sha256:[0-9a-f]{64})?$`,
  );
  holds(damaged(image), (text) => {
    const reference = parseReference(text);
    expect(reference !== undefined).toBe(grammar.test(text));
    if (reference) expect(reference.name + suffixOf(reference)).toBe(text);
  });
});

test("a mirror only ever inserts its own prefix", () => {
  holds(damaged(few(image).map((images) => images.join(" "))), (value) => {
    const { text } = render(
      config({ strict: false, registry: { mirrors: { "*": "m.invalid" } } }),
      JSON.stringify(configMap("c", { images: value })),
    );
    const strip = (written) => written.replace(/m\.invalid\/|docker\.io\/|library\//g, "").replaceAll(":", "-");
    expect(strip(parse(text).data.images)).toBe(strip(value));
  });
});

test("globs agree with a regular expression", () => {
  const text = (...letters) => fc.array(fc.constantFrom(...letters), { maxLength: 6 }).map((parts) => parts.join(""));
  holds(
    text("a", "b", "*"),
    text("a", "b"),
    (glob, name) => matchesGlob(glob, name) === new RegExp(`^${glob.replaceAll("*", ".*")}$`).test(name),
  );
});

test("a setting gives what the same field gives in a config", () => {
  const key = fc.stringMatching(/^[a-z]{1,3}([./][a-z]{1,3}){0,3}$/);
  const input = stream(deployment("my.web"), configMap("config-log", {}));
  holds(
    key,
    anyString.filter((value) => value !== "null"),
    (name, value) => {
      const dataKey = name.replaceAll("/", "-");
      const paths = [`workloads.my.web.annotations.${name}`, `config.log.${dataKey}`];
      const settings = paths.map((path) => ({ path, value, origin: { file: "--set" } }));
      // Go reads a raw U+0085 in quotes as a line break.
      const written = printableJson({
        workloads: [{ name: "my.web", annotations: { [name]: value } }],
        config: { log: { [dataKey]: value } },
      });
      expect(render(config({}), input, { settings }).text).toBe(render(config(written), input).text);
    },
  );
});

test("no path of a setting crashes", () => {
  const step = fc.constantFrom(
    "spec",
    "registry",
    "workloads",
    "web",
    "env",
    "0",
    "7",
    "name",
    "labels",
    "config",
    "patches",
    "merge",
    "__proto__",
    "constructor",
    "",
    "*",
    "replicas",
    "affinity",
    "args",
  );
  holds(fc.array(step, { maxLength: 6 }), anyString, (steps, value) => {
    const { text, results } = render(config({}), stream(deployment("web")), {
      settings: [{ path: steps.join("."), value, origin: { file: "--set" } }],
    });
    expect(text === "").toBe(results.some(({ severity }) => severity === "error"));
  });
});
