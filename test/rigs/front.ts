// A front before a real registry, which plays what other registries do: tokens, the referrers API, and any fault.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { PASSWORD } from "./registry.ts";

export const digestOf = (bytes) => `sha256:${createHash("sha256").update(bytes).digest("hex")}`;

/** An answer with an error in the form of the distribution specification. */
export const refusal = (status, code, message, headers) => ({
  status,
  headers: { "content-type": "application/json", ...headers },
  body: JSON.stringify({ errors: [{ code, message, detail: null }] }),
});

/**
 * Lives for one test. `front.answer({method, url, headers}, body)` may be set at any time, and gives `{status, headers, body}` in
 * place of the registry's answer, or a promise of that. `front.requests` has each as "METHOD URL".
 */
export async function startFront(registry, { hasReferrers = false, hasTokens = false, address = "127.0.0.1" } = {}) {
  const referrers = new Map();
  const front = { requests: [], connections: 0, token: "token-of-the-front", moreHeaders: {} };

  function tokenAnswer({ url, headers }, body) {
    const isKnown =
      headers.authorization === `Basic ${btoa(`tester:${PASSWORD}`)}` || body.includes(`refresh_token=${PASSWORD}`);
    if (url.startsWith("/token"))
      return isKnown
        ? { status: 200, body: JSON.stringify({ token: front.token, access_token: front.token }) }
        : refusal(401, "UNAUTHORIZED", "bad login");
    return headers.authorization === `Bearer ${front.token}` ? undefined : front.challenge();
  }

  function referrersAnswer({ method, url }, body, headers) {
    const [, repository, verb, reference] = /^\/v2\/(.+)\/(manifests|referrers)\/([^?]+)/.exec(url) ?? [];
    if (verb === "referrers") {
      // One entry a page, so that a client must follow the links.
      const all = [...(referrers.get(`${repository}@${reference}`)?.values() ?? [])];
      const page = Number(/page=(\d+)/.exec(url)?.[1] ?? 0);
      const isPaged = front.pagesReferrers;
      const link = isPaged && page + 1 < all.length && { link: `<${url.split("?")[0]}?page=${page + 1}>; rel="next"` };
      const mediaType = "application/vnd.oci.image.index.v1+json";
      const manifests = isPaged ? all.slice(page, page + 1) : all;
      return {
        status: 200,
        headers: { "content-type": mediaType, ...link },
        body: JSON.stringify({ schemaVersion: 2, mediaType, manifests }),
      };
    }
    const { subject, mediaType, artifactType, config, annotations } = verb && method === "PUT" ? JSON.parse(body) : {};
    if (subject) {
      const [key, digest] = [`${repository}@${subject.digest}`, digestOf(body)];
      const entry = {
        mediaType,
        digest,
        size: body.length,
        artifactType: artifactType ?? config.mediaType,
        annotations,
      };
      referrers.set(key, new Map(referrers.get(key)).set(digest, entry));
      headers["oci-subject"] = subject.digest;
    }
    return undefined;
  }

  async function handle(request, response) {
    const { method, url, headers } = request;
    front.requests.push(`${method} ${url}`);
    const [body, more] = [await buffer(request), { ...front.moreHeaders }];
    const own =
      (hasTokens && tokenAnswer(request, body)) ||
      (await front.answer?.(request, body)) ||
      (hasReferrers && referrersAnswer(request, body, more));
    if (own) return response.writeHead(own.status, own.headers).end(own.body);
    const { "transfer-encoding": _, ...passed } = headers;
    const [answer] = await once(
      forward(`http://${registry.host}${url}`, { method, headers: passed }).end(body),
      "response",
    );
    const all = Object.entries({ ...answer.headers, ...more }).filter(([, value]) => value !== undefined);
    answer.pipe(response.writeHead(answer.statusCode, Object.fromEntries(all)));
  }

  const server = createServer((request, response) => handle(request, response).catch(() => response.destroy()));
  server.on("connection", () => front.connections++);
  await once(server.listen(0, address), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const host = `${address}:${server.address().port}`;
  const challenge = () =>
    refusal(401, "UNAUTHORIZED", "authentication required", {
      "www-authenticate": `Bearer realm="http://${host}/token",service="front"`,
    });
  return Object.assign(front, { host, challenge });
}
