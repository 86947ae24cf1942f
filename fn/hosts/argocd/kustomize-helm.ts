// For `helmCharts`, kustomize runs this program in the place of Helm. So what is checked is the very call that it makes,
// and the very chart that it has pulled. Helm gets a new call, made of the known flags alone.

import { relative } from "node:path";
import { parseArgs } from "node:util";
import { shellWord } from "../../core/printable.ts";
import { Failure, orUndefined } from "../../core/result.ts";
import { redactBuildError } from "../../io/kustomize.ts";
import { TemporaryFolder } from "../../io/temporary-folder.ts";
import { type Env, runTool, withDownloads } from "../../io/tools.ts";
import { renderChart } from "./helm.ts";
import { confineTo, readGuard, repositoryRoot } from "./repository.ts";

const TEXT = { type: "string" } as const;
const SWITCH = { type: "boolean" } as const;
/** All that kustomize passes to `helm version`, `pull` and `template`. */
const FLAGS = {
  short: SWITCH,
  debug: SWITCH,
  devel: SWITCH,
  untar: SWITCH,
  untardir: TEXT,
  repo: TEXT,
  version: TEXT,
  "generate-name": SWITCH,
  "name-template": TEXT,
  namespace: TEXT,
  "kube-version": TEXT,
  "include-crds": SWITCH,
  "skip-tests": SWITCH,
  "no-hooks": SWITCH,
  "api-versions": { ...TEXT, multiple: true },
  values: { ...TEXT, multiple: true, short: "f" },
} as const;
/** Our own error, which hides its secrets already, amid kustomize's words about the command that failed. */
const OWN_ERROR = /error \[[\w-]+\] (.*)\n[\s\S]*: unable to run: '/;
/** A folder that was set up for `kustomize build` lists the config, and kustomize's error does not say what to do. */
const PLUGIN_ADVICE =
  "; take the config out of the kustomization, since this plugin applies it after the build, and runs no other function";

/** What kustomize builds of the working directory, with `helm` as its Helm. It `reads` these files. */
export function buildWithHelm(reads: ReadonlySet<string>, helm: string, env: Env): Buffer {
  const advise = (message: string) =>
    redactBuildError(message, reads) + (/external plugins disabled/.test(message) ? PLUGIN_ADVICE : "");
  const args = ["build", ".", "--enable-helm", `--helm-command=${helm}`];
  return runTool({ program: "kustomize", args, env, redact: (text) => OWN_ERROR.exec(text)?.[1] ?? advise(text) });
}

/** What Helm prints for kustomize's call. Throws a Failure if that reaches beyond the application's confinement. */
export function helmForKustomize(args: readonly string[], given: Env, cwd: string, mayDownload: boolean): Buffer {
  const parsed = orUndefined(() => parseArgs({ args: [...args], options: FLAGS, allowPositionals: true }));
  const [verb, ...names] = parsed?.positionals ?? [];
  const flags = parsed?.values ?? {};
  const chart = names.pop();
  // In the place of `configHome`, from which Helm would take plugins, and the paths of keys.
  using home = new TemporaryFolder();
  const homes = { HELM_CONFIG_HOME: home.path, HELM_CACHE_HOME: home.path, HELM_DATA_HOME: home.path };
  const env = withDownloads({ ...given, ...homes }, verb === "pull" && mayDownload);
  if (verb === "version") return runTool({ program: "helm", args: [verb, "--short"], env });
  if (verb === "pull" && chart && flags.untardir) {
    const { repo, version, devel, untardir } = flags;
    if (!/^(?:https?|oci):\/\//.test(repo ?? chart))
      throw new Failure("load-failed", `the repo of the chart ${chart} is no http, https or oci URL; vendor the chart`);
    // The sidecar's other roots are for all applications, so none may write there.
    confineTo([repositoryRoot(cwd, env.ARGOCD_APP_SOURCE_PATH)])(untardir);
    const source = Object.entries({ repo, version, devel }).flatMap(([flag, value]) =>
      value ? `--${flag}=${value}` : [],
    );
    const pull = [verb, chart, ...source, "--untar", `--untardir=${relative(cwd, untardir) || "."}`];
    if (mayDownload) return runTool({ program: "helm", args: pull, env });
    const remedy = `commit what this gives: helm ${pull.map(shellWord).join(" ")}; or set APPLY_OVERRIDES_FETCH=1 on the sidecar`;
    throw new Failure("load-failed", `the chart ${chart} is not vendored; in the application's folder, ${remedy}`);
  }
  if (verb !== "template" || !chart || names.length !== (flags["generate-name"] ? 0 : 1))
    throw new Failure("invalid-input", 'a field of helmCharts reads as a flag of Helm; let none start with "-"');
  const guard = readGuard(cwd, env);
  const valueFiles = flags.values ?? [];
  // The first is kustomize's own copy of the values, in its temporary folder.
  for (const path of [chart, ...valueFiles.slice(1)]) guard(path);
  const own = { "name-template": flags["name-template"] ?? names[0], "api-versions": flags["api-versions"]?.join() };
  return renderChart(guard, { ...flags, ...own, chart, valueFiles, env });
}
