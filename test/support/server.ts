import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/** A loopback server for one test. `answer` returns a body for a 200, undefined for a 404, or true once it has replied. */
export async function serve(answer) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    const body = answer(request.url, response, requests.filter(({ url }) => url === request.url).length);
    if (body !== true) response.writeHead(body === undefined ? 404 : 200).end(body);
  });
  // As a proxy it opens no tunnel, and wants a login.
  server.on("connect", (_, socket) => socket.on("error", () => {}).end("HTTP/1.1 407 Login\r\n\r\n"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

export function reply(response, status, headers, body) {
  response.writeHead(status, headers).end(body);
  return true;
}
