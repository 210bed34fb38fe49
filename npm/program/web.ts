// The preview's HTTP server. Requests wait in line for the program, which answers them one at a time.
import { EventEmitter, on, once } from "node:events";
import { readFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

/** No action comes near this size. */
const MOST_BODY_CHARACTERS = 65_536;

let requests: AsyncIterator<unknown[]>;
let unanswered: { request: IncomingMessage; response: ServerResponse; body: string };

export function readPage(): string {
  return readFileSync(`${__dirname}/preview.html`, "utf8");
}

export async function listen(port: number): Promise<number> {
  // Loaded here, since no other command should wait for it.
  const { createServer } = await import("node:http");
  const server = createServer().listen(port, "127.0.0.1");
  await once(server, "listening");
  // A request joins the line once it is whole, so that a slow one holds up no other.
  const whole = new EventEmitter();
  requests = on(whole, "request");
  server.on("request", (request, response) => {
    let body = "";
    request.setEncoding("utf8").on("data", (text: string) => (body = (body + text).slice(0, MOST_BODY_CHARACTERS)));
    request.on("end", () => whole.emit("request", { request, response, body }));
  });
  return (server.address() as AddressInfo).port;
}

export async function nextRequest(): Promise<string> {
  [unanswered] = (await requests.next()).value;
  const { method, url, headers } = unanswered.request;
  const { host = "", origin = "", authorization = "" } = headers;
  return JSON.stringify({ method, target: url, host, origin, authorization, body: unanswered.body });
}

export function respond(status: number, headers: string, body: string): void {
  unanswered.response.writeHead(status, Object.fromEntries(JSON.parse(headers))).end(body);
}
