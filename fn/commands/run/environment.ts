// What the variables of the process say to every command.
import { join } from "node:path";
import { errorResult, type Result } from "../../core/result.ts";
import { parseSetting, type Setting } from "../../spec/settings.ts";
import type { System } from "../command.ts";

/** Argo CD passes an application's `plugin.env` under a prefix. Only the settings are taken from there. */
const SET_VARIABLES = ["APPLY_OVERRIDES_SET", "ARGOCD_ENV_APPLY_OVERRIDES_SET"];

function cacheFolder({ env, platform }: System): string {
  const home = env.HOME ?? env.USERPROFILE ?? "/nonexistent";
  if (env.XDG_CACHE_HOME) return env.XDG_CACHE_HOME;
  if (platform === "win32") return env.LOCALAPPDATA ?? home;
  return platform === "darwin" ? join(home, "Library", "Caches") : join(home, ".cache");
}

function settingsFrom(variable: string, text: string, results: Result[]): Setting[] {
  const settings = text.split(/\r?\n/).flatMap((line, index) => {
    if (line.trim() === "") return [];
    const setting = parseSetting(line, { file: variable });
    if (!setting)
      results.push(
        errorResult("invalid-config", "each line must be PATH=VALUE", { file: { file: variable, line: index + 1 } }),
      );
    return setting ?? [];
  });
  // A variable is easily forgotten, so a run says what it took from there.
  const message = `${variable} sets ${settings.map(({ path }) => path).join(", ")}`;
  if (settings.length > 0) results.push({ severity: "info", code: "set-from-environment", message });
  return settings;
}

/** Adds to `results` what it takes, and each line that it cannot read. */
export function environmentSettings({ env }: System, results: Result[]): Setting[] {
  return SET_VARIABLES.flatMap((variable) => settingsFrom(variable, env[variable] ?? "", results));
}

/** The store's folder, unless a flag names another. */
export function storeFolder(system: System): string {
  return system.env.APPLY_OVERRIDES_RELEASES || join(cacheFolder(system), "apply-overrides");
}

export function allowsFetch({ env }: System): boolean {
  return /^(?:1|true)$/.test(env.APPLY_OVERRIDES_FETCH ?? "");
}
