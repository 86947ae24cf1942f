// A real Argo CD repo-server and plugin server on loopback, with no cluster, Git or Redis.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { Client, credentials } from "@grpc/grpc-js";
import protobuf from "protobufjs";
import { folder } from "../support/command.ts";
import { daemon, deadEnd, freePorts, waitUntil } from "./daemons.ts";

// The field numbers are Argo CD's; the fields that no test sets are left out.
const { root } = protobuf.parse(`syntax = "proto2";
  message Variable { optional string name = 1; optional string value = 2; }
  message StringMap { map<string, string> map = 1; }
  message StringList { repeated string array = 1; }
  message Helm {
    repeated string valueFiles = 1; optional string releaseName = 3; optional string values = 4;
    optional bool skipCrds = 9; optional bool skipTests = 14;
  }
  message Parameter { optional string name = 1; optional StringMap map = 3; optional StringList array = 4; optional string string = 5; }
  message Plugin { optional string name = 1; repeated Variable env = 2; repeated Parameter parameters = 3; }
  message Source { optional string path = 2; optional Helm helm = 7; optional Plugin plugin = 11; }
  message Repository { optional string repo = 1; }
  message Request {
    optional Repository repo = 1; optional string appName = 5; optional string namespace = 8;
    optional Source source = 10; optional string kubeVersion = 14; repeated string apiVersions = 15;
  }
  message Archive { optional string checksum = 1; optional int64 size = 2; }
  message Chunk { optional bytes chunk = 1; }
  message Upload { optional Request request = 1; optional Archive archive = 2; optional Chunk chunk = 3; }
  message Manifests { repeated string manifests = 1; }`);
const [Upload, Manifests] = ["Upload", "Manifests"].map((name) => root.lookupType(name));
const METHOD = "/repository.RepoServerService/GenerateManifestWithFiles";

function isListening(port) {
  return new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1", () => resolve(Boolean(socket.end()))).on("error", () => resolve(false));
  });
}

/** `sidecarEnv` is the plugin server's own environment. */
export async function startArgoCd(pluginFile, sidecarEnv) {
  const [[port, metrics], redis, sockets] = [await freePorts(2), await deadEnd(), folder()];
  const env = {
    ARGOCD_PLUGINSOCKFILEPATH: sockets,
    ARGOCD_ASK_PASS_SOCK: `${folder()}/ask.sock`,
    ARGOCD_GPG_ENABLED: "false",
    // Otherwise an error about Redis takes the place of the plugin's.
    ARGOCD_PAUSE_GEN_AFTER_FAILED_ATTEMPTS: "0",
  };
  const run = (name, args, own) =>
    daemon("argocd", args, { env: { ...env, ...own, ARGOCD_BINARY_NAME: name, TMPDIR: folder() } });
  const servers = [
    run("argocd-cmp-server", [`--config-dir-path=${folder({ "plugin.yaml": readFileSync(pluginFile) })}`], sidecarEnv),
    run("argocd-repo-server", [
      "--disable-tls",
      "--address=127.0.0.1",
      `--port=${port}`,
      "--metrics-address=127.0.0.1",
      `--metrics-port=${metrics}`,
      `--redis=127.0.0.1:${redis.port}`,
    ]),
  ];
  await waitUntil(async () => readdirSync(sockets).length > 0 && (await isListening(port)), ...servers);
  const client = new Client(`127.0.0.1:${port}`, credentials.createInsecure(), {
    "grpc.enable_http_proxy": 0,
    "grpc.max_receive_message_length": -1,
  });

  /** The manifests of an Application's `source` in a repository folder. Rejects with the application's error. */
  function generate(repository, { path, helm, plugin: { parameters = [], ...plugin } = {} }) {
    const chunk = execFileSync("tar", ["-C", repository, "-cz", ...readdirSync(repository)]);
    const source = {
      path,
      helm,
      plugin: helm
        ? undefined
        : {
            ...plugin,
            parameters: parameters.map(({ map, array, ...rest }) => ({
              ...rest,
              map: map && { map },
              array: array && { array },
            })),
          },
    };
    return new Promise((resolve, reject) => {
      const done = (error, reply) => (error ? reject(error) : resolve(reply.manifests.map((text) => JSON.parse(text))));
      const call = client.makeClientStreamRequest(
        METHOD,
        (part) => Upload.encode(part).finish(),
        (bytes) => Manifests.decode(bytes),
        { deadline: Date.now() + 90_000 },
        done,
      );
      call.write({
        request: {
          repo: { repo: "local" },
          appName: "app",
          namespace: "destination",
          kubeVersion: "1.34.3",
          apiVersions: ["v1", "apps/v1"],
          source,
        },
      });
      call.write({ archive: { checksum: createHash("sha256").update(chunk).digest("hex"), size: chunk.length } });
      call.end({ chunk: { chunk } });
    });
  }

  async function stop() {
    client.close();
    await Promise.all([...servers.map((server) => server.stop()), redis.close()]);
  }
  return { generate, stop };
}
