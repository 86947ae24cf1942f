// The examples of the reference pages, against the code.
//
// A `diff` block below a config is both its input and its result. Each `# KIND NAME, at PATH` line starts a part of one resource.
// A `text result` block below that is the error to expect, with `…` for what it leaves out.
import { expect, test } from "vitest";
import { attempt, cleanly, cleanlyTogether } from "../support/core.ts";
import { PAGES, readPage } from "../support/docs.ts";
import { configMap, deployment, resource } from "../support/manifests.ts";
import { parse } from "../support/yaml.ts";

const GROUPS = {
  Deployment: "apps/",
  ClusterRole: "rbac.authorization.k8s.io/",
  ClusterRoleBinding: "rbac.authorization.k8s.io/",
  PodDisruptionBudget: "policy/",
  Prometheus: "monitoring.coreos.com/",
};
const BLOCKS = /^```yaml\n([^`]*)```\n\n```diff\n([^`]*)```\n(?:\n```text result\n([^`]*)\n```)?/gm;

function resourcesIn(diff, sign) {
  const lines = diff.split("\n").filter((line) => line.startsWith(" ") || line.startsWith(sign));
  return `${lines.map((line) => line.slice(2)).join("\n")}\n`.split(/^(?=# [A-Z])/m).map((part) => {
    const [, kind, name, path] = /^# (\w+) ([\w-]+)(?:, at (\S+))?/.exec(part);
    const body = (path?.split(".") ?? []).reduceRight((value, key) => ({ [key]: value }), parse(part));
    return resource(`${GROUPS[kind] ?? ""}v1`, kind, name, body);
  });
}

const EXAMPLES = PAGES.flatMap((page) =>
  Array.from(readPage(page).matchAll(BLOCKS), ([, spec, diff, result]) => ({ page, spec, diff, result })),
);

test("every diff block is an example that runs", () => {
  expect(EXAMPLES).toHaveLength(PAGES.flatMap((page) => readPage(page).match(/^```diff$/gm) ?? []).length);
});

test.each(EXAMPLES)("$page: $spec", ({ spec, diff, result }) => {
  const [before, after] = ["-", "+"].map((sign) => resourcesIn(diff, sign));
  if (result) for (const part of result.split(" … ")) expect(attempt(spec, before).report).toContain(part);
  else expect(cleanlyTogether(spec, before)).toEqual(after);
});

const BUNDLE = [
  deployment("web", [
    {
      name: "app",
      image: "example.com/web:1",
      args: ["--level=info"],
      env: [{ name: "NO_PROXY", value: "localhost" }],
    },
  ]),
  deployment("cache", [
    { name: "redis", image: "redis:7" },
    { name: "exporter", image: "old.corp/mirror/example.com/exporter:1" },
  ]),
  resource("v1", "Service", "web", { spec: { ports: [{ port: 80 }] } }),
  resource("rbac.authorization.k8s.io/v1", "Role", "web", { rules: [] }),
  configMap("settings", { "app.yaml": "port: 80\n" }),
];

test.each(Array.from(readPage("docs/which-field.md").matchAll(/^\|[^|]+\| `([^`]+)` \|/gm), ([, line]) => line))(
  "Which field? %s changes something, with no warning",
  (line) => expect(cleanly(line, BUNDLE)).not.toEqual(BUNDLE),
);
