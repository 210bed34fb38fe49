// The isomorphic-git back end.
import fs from "node:fs";
import { setImmediate } from "node:timers/promises";

import git, { type HttpClient } from "isomorphic-git";

import { hasCode } from "./errors.ts";
import { Failure, asFailure } from "./failure.ts";
import { type Endpoint, httpClient, once } from "./http.ts";

const remote = "board";
const NO_COMMIT = "0".repeat(40);
/** Pack indexes and their objects. They are named by their content, so they never go stale. */
let cache = {};

function reach(json: string): { url: string; http: HttpClient } {
  const endpoint: Endpoint = JSON.parse(json);
  return { url: endpoint.url, http: httpClient(endpoint) };
}

export async function listRefs(from: string): Promise<string> {
  const refs = await git.listServerRefs({ ...reach(from), protocolVersion: 1, symrefs: true });
  const branchOf = (ref = ""): string | undefined => /^refs\/heads\/(.+)$/.exec(ref)?.[1];
  return JSON.stringify({
    head: branchOf(refs.find(({ ref }) => ref === "HEAD")?.target),
    branches: refs.filter(({ ref }) => branchOf(ref)).map(({ ref, oid }) => [branchOf(ref), oid]),
    board_refs: refs.filter(({ ref }) => ref.startsWith("refs/agent-board/")).map(({ ref, oid }) => [ref, oid]),
  });
}

export async function fetch(gitdir: string, from: string, branch: string, isFirst: boolean): Promise<string> {
  const { url, http } = reach(from);
  const refs = { remote, ref: `refs/remotes/${remote}/${branch}`, remoteRef: `refs/heads/${branch}`, singleBranch: true };
  // A first fetch may follow a rebuild of a damaged repository, whose packs must be forgotten.
  if (isFirst) cache = {};
  const fetched = await git
    .fetch({ fs, gitdir, cache, url, http: withHead(http), ...refs, depth: isFirst ? 1 : undefined })
    .catch((error: unknown) => {
      if (!(error instanceof git.Errors.NotFoundError) || error.data.what !== refs.remoteRef) throw error;
    });
  if (!fetched?.fetchHead) throw new Failure({ kind: "no-branch" });
  return fetched.fetchHead;
}

/** isomorphic-git cannot fetch from a remote whose HEAD names no branch, so this gives it one. */
function withHead(http: HttpClient): HttpClient {
  return {
    async request(request) {
      const response = await http.request(request);
      if (!request.url.includes("/info/refs")) return response;
      const listing = Buffer.from((await response.body?.next())?.value ?? []).toString("latin1");
      const patched = listing.replace(/([0-9a-f]{4})([0-9a-f]{40} refs\/[^\n]*)\n/, (line, _, text: string) => {
        const longer = `${text} symref=HEAD:refs/heads/unused\n`;
        return text.includes("\0") ? (longer.length + 4).toString(16).padStart(4, "0") + longer : line;
      });
      return { ...response, body: once(Buffer.from(patched, "latin1")) };
    },
  };
}

export async function read(gitdir: string, oids: string): Promise<(Uint8Array | undefined)[]> {
  const contents: (Uint8Array | undefined)[] = [];
  for (const oid of JSON.parse(oids) as string[]) {
    const found = await git.readObject({ fs, gitdir, cache, oid, format: "content" }).catch((error: unknown) => {
      if (!hasCode(error, "NotFoundError")) throw error;
    });
    contents.push(found?.format === "content" ? found.object : undefined);
  }
  return contents;
}

export async function write(gitdir: string, type: "blob" | "tree" | "commit", object: Uint8Array): Promise<void> {
  await git.writeObject({ fs, gitdir, type, object, format: "content" });
}

export function push(gitdir: string, to: string, name: string, parent: string | undefined, commit: string): Promise<void> {
  return update(gitdir, to, name, parent ?? NO_COMMIT, commit);
}

export function pushNothing(gitdir: string, to: string, name: string): Promise<void> {
  return update(gitdir, to, name, NO_COMMIT, NO_COMMIT);
}

/** Moves a ref of the remote from exactly `before` to `after`. */
async function update(gitdir: string, to: string, name: string, before: string, after: string): Promise<void> {
  const { url, http } = reach(to);
  const messages: string[] = [];
  let sent = false;
  try {
    await git.push({
      fs,
      gitdir,
      cache,
      url,
      http: {
        request(request) {
          sent ||= request.method === "POST";
          return http.request(request);
        },
      },
      remote,
      ref: after,
      remoteRef: name,
      delete: after === NO_COMMIT,
      onMessage: (line) => void messages.push(line),
      onPrePush: ({ remoteRef }) => remoteRef.oid === before,
    });
  } catch (error) {
    if (hasCode(error, "UserCanceledError")) throw new Failure({ kind: "moved" });
    if (!(error instanceof git.Errors.GitPushError)) throw asFailure(error, sent);
    // The server's messages arrive on a stream of their own.
    await setImmediate();
    const reason = Object.values(error.data.result.refs)[0]?.error ?? "";
    throw new Failure({ kind: "rejected", reason, messages: messages.join("\n") });
  }
}
