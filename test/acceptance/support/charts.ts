// The data holds what real charts render. Each is wrapped here in a chart that prints the file for its release name
// and namespace.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { gunzipSync } from "node:zlib";
import { folder, HAS_SHARED, ok } from "../../support/command.ts";
import { dataPath, namesIn, readData } from "./data.ts";

export const KUBE_VERSION = ["--kube-version", "1.33.0"];

const SOURCES = HAS_SHARED ? JSON.parse(readData("charts/sources.json")) : {};
export const CHARTS = Object.keys(SOURCES);

const TEMPLATE =
  '{{ .Files.Get (printf "%s@%s.yaml" .Release.Name .Release.Namespace) | required "wrong release name or namespace" }}';

function wrap(name) {
  const rendered = namesIn(`charts/${name}`).map((file) => [
    basename(file, ".gz"),
    gunzipSync(readFileSync(dataPath("charts", name, file))),
  ]);
  return folder({
    "Chart.yaml": "apiVersion: v2\nname: rendered\nversion: 1.0.0\n",
    "templates/all.yaml": TEMPLATE,
    ...Object.fromEntries(rendered),
  });
}

/** An entry of sources.json that has `chart` names a real chart's path instead. */
export function openChart(name) {
  const { values, chart: path = wrap(name) } = SOURCES[name];
  function template(release, namespace, ...flags) {
    const args = ["template", release, path, "--namespace", namespace, ...KUBE_VERSION, "--values", "-", ...flags];
    return ok("helm", args, { input: JSON.stringify(values) });
  }
  return { path, values, template };
}

/** Every resource of a stream, as Go reads it. */
export async function readAsGo(input) {
  const documents = JSON.parse(await ok("yq", ["ea", "-o=json", "-I=0", "[.]"], { input }));
  return documents.filter((one) => one?.kind);
}
