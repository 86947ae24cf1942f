// The logins in a Docker config that `crane auth get` does not print: a `registrytoken`, and one for a single repository.

import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { asMap, asText } from "../../core/json.ts";
import { onFile } from "../../io/files.ts";
import { decodeLossy } from "../../io/text.ts";
import type { Env } from "../../io/tools.ts";
import { jsonIn } from "./errors.ts";

export interface Login {
  /** USER:PASSWORD in base64. */
  readonly basic?: string;
  /** Is traded for a token at the token service. */
  readonly identityToken?: string;
  /** Goes to the registry as it is. */
  readonly registryToken?: string;
}

export function basicOf(username: string, password: string): string {
  return Buffer.from(`${username}:${password}`).toString("base64");
}

/** The first that exists, in crane's order. */
function configFile(env: Env): string | undefined {
  const home = env.HOME || homedir();
  return [
    join(env.DOCKER_CONFIG || join(home, ".docker"), "config.json"),
    env.REGISTRY_AUTH_FILE,
    env.XDG_RUNTIME_DIR && join(env.XDG_RUNTIME_DIR, "containers/auth.json"),
    join(env.XDG_CONFIG_HOME || join(home, ".config"), "containers/auth.json"),
  ].find((file) => file && existsSync(file));
}

/** By host, or by host and repository. Docker writes a host as a URL too. */
export function storedLogins(env: Env): Map<string, Login> {
  const file = configFile(env);
  const auths = file ? asMap(jsonIn(decodeLossy(onFile(file, () => readFileSync(file)))).auths) : {};
  const logins = new Map<string, Login>();
  for (const [key, entry] of Object.entries(auths)) {
    const text = (field: string) => asText(asMap(entry)[field]) || undefined;
    const [username, password] = [text("username"), text("password")];
    const name = key.replace(/^https?:\/\/([^/]*).*/, "$1").replace(/^index\.(?=docker\.io\b)/, "");
    if (name === key || !logins.has(name))
      logins.set(name, {
        basic: text("auth") ?? (username && password && basicOf(username, password)),
        identityToken: text("identitytoken"),
        registryToken: text("registrytoken"),
      });
  }
  return logins;
}
