// Applies manifests to a test's API server as a GitOps tool does: server-side, over one pool of connections.
import { setTimeout as sleep } from "node:timers/promises";
import { Pool } from "undici";

/** The server's kubeconfig as data, with its certificate inline. */
export async function kubeconfigOf(server) {
  return JSON.parse((await server.kubectl(["config", "view", "--raw", "--flatten", "--output=json"])).stdout);
}

export async function connectApplier(server) {
  const { clusters, users } = await kubeconfigOf(server);
  const ca = Buffer.from(clusters[0].cluster["certificate-authority-data"], "base64");
  const pool = new Pool(clusters[0].cluster.server, { connect: { ca }, connections: 8 });
  const authorization = `Bearer ${users[0].user.token}`;

  async function request(method, path, content) {
    const headers = {
      authorization,
      "content-type": `application/${method === "PATCH" ? "apply-patch+yaml" : "json"}`,
    };
    const { statusCode, body } = await pool.request({ method, path, headers, body: JSON.stringify(content) });
    return { isAccepted: statusCode < 300, answer: await body.json().catch(() => ({})) };
  }

  const collections = new Map();
  /** Gives the path of a kind's resources by namespace. It waits for a kind whose CRD is new. */
  async function collectionOf(apiVersion, kind) {
    const root = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
    for (let tries = 0; tries < 300; tries++) {
      const found = (await request("GET", root)).answer.resources?.find((entry) => entry.kind === kind);
      if (found)
        return (namespace = "default") => `${root}${found.namespaced ? `/namespaces/${namespace}` : ""}/${found.name}`;
      await sleep(100);
    }
    throw new Error(`the server does not serve ${apiVersion} ${kind}`);
  }

  async function apply(resource, { dryRun = false, subresource = "" } = {}) {
    const { apiVersion, kind, metadata } = resource;
    const key = `${apiVersion} ${kind}`;
    if (!collections.has(key)) collections.set(key, collectionOf(apiVersion, kind));
    const query = `fieldManager=gitops&force=true${dryRun ? "&dryRun=All" : ""}`;
    const collection = (await collections.get(key))(metadata.namespace);
    return request("PATCH", `${collection}/${metadata.name}${subresource}?${query}`, resource);
  }

  return { apply, request, waitForKind: collectionOf, close: () => pool.close() };
}
