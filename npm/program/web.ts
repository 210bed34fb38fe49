// The preview's HTTP server. Requests wait in line for the program, which answers them one at a time.
import { on, once } from "node:events";
import { readFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

let requests: AsyncIterator<unknown[]>;
let unanswered: ServerResponse;

export function readPage(): string {
  return readFileSync(`${__dirname}/preview.html`, "utf8");
}

export async function listen(port: number): Promise<number> {
  // Loaded here, since no other command should wait for it.
  const { createServer } = await import("node:http");
  const server = createServer().listen(port, "127.0.0.1");
  await once(server, "listening");
  requests = on(server, "request");
  return (server.address() as AddressInfo).port;
}

export async function nextRequest(): Promise<string> {
  const [{ method, url, headers }, response]: [IncomingMessage, ServerResponse] = (await requests.next()).value;
  unanswered = response;
  return JSON.stringify({ method, target: url, host: headers.host ?? "" });
}

export function respond(status: number, headers: string, body: string): void {
  unanswered.writeHead(status, Object.fromEntries(JSON.parse(headers))).end(body);
}
