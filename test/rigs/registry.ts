// Throwaway registries on loopback, and small images to put into them. It imports no test runner, so benchmarks use it too.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

export const PASSWORD = "correct-horse";
const run = async (program, args, options) => (await promisify(execFile)(program, args, options)).stdout.trim();

/** A Docker config folder that holds one login. */
export function loginFor(root, host, password) {
  const folder = mkdtempSync(join(root, "docker-"));
  writeFileSync(
    join(folder, "config.json"),
    JSON.stringify({ auths: { [host]: { auth: btoa(`tester:${password}`) } } }),
  );
  return folder;
}

/** A secure one has TLS from a private CA, and a login. `env` is what a client needs for it. */
export async function startRegistry(root, { isSecure = false } = {}) {
  const cwd = mkdtempSync(join(root, "registry-"));
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const host = `127.0.0.1:${probe.address().port}`;
  await promisify(probe.close.bind(probe))();
  const storage = join(cwd, "storage");
  mkdirSync(storage);
  const settings = {
    version: "0.1",
    log: { level: "error", accesslog: { disabled: true } },
    storage: { filesystem: { rootdirectory: storage }, delete: { enabled: true } },
    http: { addr: host },
    // This lets a manifest name foreign layers.
    validation: { disabled: true },
  };
  const env = { DOCKER_CONFIG: loginFor(cwd, host, PASSWORD), SSL_CERT_FILE: join(cwd, "tls.crt") };
  if (isSecure) {
    await run(
      "openssl",
      "req -x509 -days 2 -newkey rsa:2048 -nodes -subj /CN=registry -addext subjectAltName=IP:127.0.0.1 -keyout tls.key -out tls.crt".split(
        " ",
      ),
      { cwd },
    );
    // The registry takes only bcrypt.
    writeFileSync(
      join(cwd, "logins"),
      `tester:${await run("perl", ["-e", 'print crypt($ARGV[0], q($2b$04$) . "." x 22)', PASSWORD])}\n`,
    );
    Object.assign(settings, {
      http: { addr: host, tls: { certificate: "tls.crt", key: "tls.key" } },
      auth: { htpasswd: { realm: "test", path: "logins" } },
    });
  }
  writeFileSync(join(cwd, "config.yml"), JSON.stringify(settings));
  const child = spawn("docker-registry", ["serve", "config.yml"], { cwd, stdio: "ignore" });
  const ended = once(child, "close");
  const crane = (...args) => run("crane", args, { cwd, env: { ...process.env, ...env, no_proxy: "127.0.0.1" } });
  for (
    let tries = 0;
    !(await crane("catalog", host).then(
      () => true,
      () => false,
    ));
    tries++
  ) {
    if (tries === 100) throw new Error(`the registry at ${host} did not start`);
    await Promise.race([sleep(100), ended]);
  }

  /** Pushes an image of one layer that holds `content`, and gives its digest. */
  async function push(name, content = name, architecture = "amd64") {
    const own = mkdtempSync(join(cwd, "layer-"));
    writeFileSync(join(own, "file"), content);
    await run("tar", ["-cf", "layer.tar", "file"], { cwd: own });
    await crane("append", "--oci-empty-base", "-f", join(own, "layer.tar"), "-t", `${host}/${name}`);
    await crane("mutate", "--set-platform", `linux/${architecture}`, `${host}/${name}`);
    return crane("digest", `${host}/${name}`);
  }

  /** Pushes an index of two platforms, and gives its digest and those of its children. */
  async function pushIndex(name) {
    const children = await Promise.all(
      ["amd64", "arm64"].map((architecture) => push(`${name}-${architecture}`, architecture, architecture)),
    );
    await crane(
      "index",
      "append",
      "-m",
      `${host}/${name}-amd64`,
      "-m",
      `${host}/${name}-arm64`,
      "-t",
      `${host}/${name}`,
    );
    return [await crane("digest", `${host}/${name}`), ...children];
  }

  const collectGarbage = () => run("docker-registry", ["garbage-collect", "--delete-untagged", "config.yml"], { cwd });

  return {
    host,
    env,
    storage,
    crane,
    collectGarbage,
    push,
    pushIndex,
    stop: () => (child.kill("SIGKILL") ? ended : undefined),
  };
}
