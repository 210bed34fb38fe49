// HTTP for isomorphic-git, whose own client has no timeouts and can hang on a reply that is cut short.
import type { IncomingMessage } from "node:http";

import type { GitHttpRequest, GitHttpResponse, HttpClient } from "isomorphic-git";

import { Failure } from "./failure.ts";
import { type Patience, watch } from "./patience.ts";

export interface Endpoint {
  url: string;
  headers: [string, string][];
  patience: Patience;
}

const MOST_REDIRECTS = 5;

export function httpClient(endpoint: Endpoint): HttpClient {
  const deadlineMs = Date.now() + endpoint.patience.totalMs;
  return {
    async request({ url, method = "GET", headers, body }: GitHttpRequest): Promise<GitHttpResponse> {
      const chunks: Uint8Array[] = [];
      for await (const chunk of body ?? []) chunks.push(chunk);
      const all = { "user-agent": "git/agent-board", ...headers, ...Object.fromEntries(endpoint.headers) };
      let target = new URL(url);
      for (let redirects = 0; ; redirects++) {
        const patience = { ...endpoint.patience, totalMs: Math.max(deadlineMs - Date.now(), 1) };
        const [reply, content] = await send(target, method, all, Buffer.concat(chunks), patience);
        const { statusCode = 0, headers: { location } } = reply;
        if (statusCode === 200) {
          return { url, statusCode, statusMessage: "OK", headers: reply.headers as Record<string, string>, body: once(content) };
        }
        // The headers hold credentials, so they never follow a redirect to another site.
        const next = location === undefined ? undefined : new URL(location, target);
        if (next?.origin !== target.origin || redirects === MOST_REDIRECTS) throw new Failure({ kind: "http", status: statusCode });
        target = next;
      }
    },
  };
}

export async function* once(bytes: Uint8Array): AsyncIterableIterator<Uint8Array> {
  yield bytes;
}

async function send(
  url: URL,
  method: string,
  headers: Record<string, string>,
  body: Buffer,
  patience: Patience,
): Promise<[IncomingMessage, Buffer]> {
  const client: typeof import("node:http") = url.protocol === "https:" ? require("node:https") : require("node:http");
  // No agent: a kept connection may have been closed meanwhile, and a push must not fail for that.
  const request = client.request(url, { method, headers, agent: false });
  const timers = watch(patience, () => request.destroy(new Failure({ kind: "silent" })));
  try {
    return await new Promise((resolve, reject) => {
      request.on("error", reject).end(body);
      request.on("response", (reply) => {
        const chunks: Buffer[] = [];
        reply.on("error", reject).on("end", () => resolve([reply, Buffer.concat(chunks)]));
        reply.on("data", (chunk: Buffer) => {
          chunks.push(chunk);
          timers.heard();
        });
      });
    });
  } finally {
    timers.end();
  }
}
