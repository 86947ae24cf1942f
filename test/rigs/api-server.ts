// A throwaway etcd and kube-apiserver on loopback, with no controllers and no webhooks.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Pool } from "undici";
import { exec, folder, write } from "../support/command.ts";
import { daemon, freePorts, waitUntil } from "./daemons.ts";

export async function startApiServer() {
  const [client, peer, port] = await freePorts(3);
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const cwd = folder({
    "sa.key": privateKey.export({ type: "pkcs1", format: "pem" }),
    "tokens.csv": `${token},admin,admin,system:masters\n`,
  });
  write(cwd, {
    kubeconfig: {
      "current-context": "test",
      clusters: [
        {
          name: "test",
          cluster: { server: `https://127.0.0.1:${port}`, "certificate-authority": "certs/apiserver.crt" },
        },
      ],
      users: [{ name: "test", user: { token } }],
      contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
    },
  });
  const flags = (values) => Object.entries(values).map(([name, value]) => `--${name}=${value}`);
  const [clientUrl, peerUrl] = [client, peer].map((number) => `http://127.0.0.1:${number}`);
  const etcd = daemon(
    "etcd",
    flags({
      "data-dir": "etcd",
      "listen-client-urls": clientUrl,
      "advertise-client-urls": clientUrl,
      "listen-peer-urls": peerUrl,
      "initial-advertise-peer-urls": peerUrl,
      "initial-cluster": `default=${peerUrl}`,
    }),
    { cwd },
  );
  const server = daemon(
    "kube-apiserver",
    flags({
      "etcd-servers": clientUrl,
      "cert-dir": "certs",
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "secure-port": port,
      "endpoint-reconciler-type": "none",
      "service-cluster-ip-range": "10.96.0.0/16",
      "service-account-issuer": "https://127.0.0.1",
      "service-account-key-file": "sa.key",
      "service-account-signing-key-file": "sa.key",
      "token-auth-file": "tokens.csv",
      "authorization-mode": "RBAC",
      "allow-privileged": true,
      // The last three ask for objects that a cluster's controllers and owners would have made.
      "disable-admission-plugins":
        "MutatingAdmissionWebhook,ValidatingAdmissionWebhook,ServiceAccount,Priority,RuntimeClass",
    }),
    { cwd },
  );
  const kubectl = (args, input) =>
    exec("kubectl", [`--kubeconfig=${join(cwd, "kubeconfig")}`, `--cache-dir=${folder()}`, ...args], { input });
  const passes = (...args) => waitUntil(async () => (await kubectl(args)).status === 0, etcd, server);
  await passes("get", "--raw", "/readyz");
  const ca = readFileSync(join(cwd, "certs/apiserver.crt"));
  const pool = new Pool(`https://127.0.0.1:${port}`, { connect: { ca }, connections: 4 });
  /** Gives the server's reason to refuse the resource, or undefined. `collection` is a path such as /api/v1/namespaces. */
  async function dryRun(collection, resource) {
    const { statusCode, body } = await pool.request({
      method: "POST",
      path: `${collection}?dryRun=All&fieldValidation=Strict`,
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: JSON.stringify(resource),
    });
    const { message } = await body.json();
    return statusCode === 201 ? undefined : `${statusCode} ${message}`;
  }
  return {
    kubectl,
    kubeconfig: join(cwd, "kubeconfig"),
    dryRun,
    // `kubectl wait` fails at once on a CRD that has no conditions yet.
    waitForCrds: () => passes("wait", "--for=condition=Established", "crd", "--all"),
    stop: () => pool.close().then(() => Promise.all([server.stop(), etcd.stop()])),
  };
}
