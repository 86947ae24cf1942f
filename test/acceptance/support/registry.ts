// A read-only registry in memory, on loopback, for one test.
import { createHash } from "node:crypto";
import { reply, serve } from "../../support/server.ts";

const MANIFEST = "application/vnd.oci.image.manifest.v1+json";

/** `intercept` gets each request first, and gives true if it has replied. */
export async function memoryRegistry(intercept) {
  const contents = new Map();

  function store(mediaType, value, ...tags) {
    const text = JSON.stringify(value);
    const digest = `sha256:${createHash("sha256").update(text).digest("hex")}`;
    for (const name of [digest, ...tags]) contents.set(name, { mediaType, text, digest });
    return { mediaType, digest, size: text.length };
  }

  function find(path) {
    if (path === "/v2/") return { mediaType: "application/json", text: "{}", digest: "" };
    return path.includes("/referrers/") ? undefined : contents.get(path.split("/").at(-1));
  }

  async function answer(url, response) {
    if (await intercept(url, response.req, response)) return;
    const found = find(url.pathname);
    if (!found) return reply(response, 404, {}, '{"errors":[{"code":"MANIFEST_UNKNOWN"}]}');
    const { mediaType, text, digest } = found;
    const headers = { "content-type": mediaType, "content-length": text.length, "docker-content-digest": digest };
    reply(response, 200, headers, text);
  }

  const { url } = await serve((path, response) => {
    void answer(new URL(path, "http://registry"), response);
    return true;
  });

  /** Stores an image under a tag in every repository, and gives its descriptor. */
  function addImage(tag, fields) {
    const config = store("application/vnd.oci.image.config.v1+json", { architecture: "amd64", os: "linux" });
    const layers = [store("application/vnd.oci.image.layer.v1.tar", tag)];
    return store(MANIFEST, { schemaVersion: 2, mediaType: MANIFEST, config, layers, ...fields }, tag);
  }

  return { host: new URL(url).host, addImage };
}
