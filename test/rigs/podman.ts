// Podman with private state, no registry and no Docker engine. Needs root and runc.
import { chmodSync, cpSync, existsSync, mkdirSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { ENV, exec, folder, ok, write } from "../support/command.ts";

const which = async (program) => realpathSync((await ok("sh", ["-c", `command -v ${program}`])).trim());

/** Copies programs into a root file system, with the libraries that they link. */
async function install(root, place, programs) {
  for (const program of programs) {
    const path = await which(program);
    cpSync(path, join(root, place, basename(program)));
    for (const [library] of (await exec("ldd", [path])).stdout.matchAll(/\/\S+(?= \()/g)) {
      const target = /^\/(?:usr\/)?lib/.test(library) ? library : join("/usr/local/lib", basename(library));
      cpSync(realpathSync(library), join(root, target));
    }
  }
}

/** Stands in for a Node base image: this machine's node and npm, a shell, and the tools that the Dockerfile runs. */
async function nodeRoot() {
  const root = folder({
    "etc/passwd": "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/nonexistent:/bin/false\n",
    "etc/group": "root:x:0:\nnogroup:x:65534:\n",
  });
  for (const name of ["tmp", "root"]) mkdirSync(join(root, name));
  chmodSync(join(root, "tmp"), 0o1777);
  await install(root, "usr/local/bin", ["node"]);
  await install(root, "usr/bin", ["sh", "env", "rm", "ln", "ls"]);
  symlinkSync("usr/bin", join(root, "bin"));
  cpSync(dirname(dirname(await which("npm"))), join(root, "usr/local/lib/node_modules/npm"), {
    recursive: true,
    verbatimSymlinks: true,
  });
  symlinkSync("../lib/node_modules/npm/bin/npm-cli.js", join(root, "usr/local/bin/npm"));
  return root;
}

export async function startPodman() {
  const state = folder();
  const setting = async (name) => (await ok("npm", ["config", "get", name])).trim();
  const certificates = [
    await setting("cafile"),
    process.env.NODE_EXTRA_CA_CERTS,
    "/etc/ssl/certs/ca-certificates.crt",
  ].find((file) => file && existsSync(file));
  const podman = await which("podman");
  write(state, {
    "containers.conf": `[containers]\ndefault_ulimits = []\n[engine]\nruntime = "runc"\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\ntmp_dir = "${state}/tmp"\n[network]\nnetwork_config_dir = "${state}/net"\n`,
    "storage.conf": `[storage]\ndriver = "overlay"\ngraphroot = "${state}/store"\nrunroot = "${state}/run"\n`,
    npmrc: `registry=${await setting("registry")}\ncafile=/run/ca.crt\nupdate-notifier=false\n`,
    // kustomize always calls a program named docker, and gives it no pull policy.
    "bin/docker": `#!/bin/sh\nshift\nexec ${podman} run --pull=never "$@"\n`,
  });
  chmodSync(join(state, "bin/docker"), 0o755);
  const env = {
    CONTAINERS_CONF: join(state, "containers.conf"),
    CONTAINERS_STORAGE_CONF: join(state, "storage.conf"),
    KPT_FN_RUNTIME: "podman",
    KRM_FN_RUNTIME: "podman",
    PATH: join(state, "bin") + delimiter + ENV.PATH,
  };
  const run = (args, options) => ok(podman, args, { env, ...options });

  async function importRoot(root, name) {
    chmodSync(root, 0o755);
    await ok("tar", ["-C", root, "-cf", join(state, "root.tar"), "."]);
    await run([
      "import",
      "--quiet",
      "--change",
      "ENV PATH=/usr/local/bin:/usr/bin:/bin",
      join(state, "root.tar"),
      name,
    ]);
    return name;
  }
  const tools = folder({ "etc/ssl/certs/ca-certificates.crt": readFileSync(certificates) });
  await install(tools, "usr/local/bin", ["kustomize", "helm"]);
  const images = {
    BASE: await importRoot(await nodeRoot(), "localhost/node:stand-in"),
    TOOLS: await importRoot(tools, "localhost/tools:stand-in"),
  };

  // The registry setting and the certificates are mounted, so that neither ends up in a layer.
  const buildFlags = [
    "--pull-never",
    "--network=host",
    `--volume=${certificates}:/run/ca.crt:ro`,
    `--volume=${state}/npmrc:/root/.npmrc:ro`,
  ];
  const buildArgs = Object.entries(images).map(([name, image]) => `--build-arg=${name}=${image}`);
  return {
    env,
    run,
    build: (context, ...args) => run(["build", ...buildFlags, ...buildArgs, ...args, context]),
    async stop() {
      await run(["rmi", "--all", "--force"]);
      await exec("umount", [join(state, "store/overlay")]);
    },
  };
}
