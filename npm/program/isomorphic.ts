// The isomorphic-git back end. Failures are thrown in git's own words, which the program classifies.
import fs from "node:fs";
import { setImmediate } from "node:timers/promises";

import git, { type HttpClient } from "isomorphic-git";

import { hasCode } from "./errors.ts";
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
  if (!fetched?.fetchHead) throw new Error(`couldn't find remote ref ${refs.remoteRef}`);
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

export async function push(gitdir: string, to: string, branch: string, parent: string | undefined, commit: string): Promise<void> {
  const messages: string[] = [];
  try {
    await git.push({
      fs,
      gitdir,
      cache,
      ...reach(to),
      remote,
      ref: commit,
      remoteRef: `refs/heads/${branch}`,
      onMessage: (line) => void messages.push(`remote: ${line}`),
      // Like git, it sends nothing for a push that moves nothing.
      onPrePush: ({ remoteRef }) => remoteRef.oid === (parent ?? NO_COMMIT) && commit !== parent,
    });
  } catch (error) {
    if (hasCode(error, "UserCanceledError") && commit === parent) return;
    if (hasCode(error, "UserCanceledError")) throw new Error("stale info", { cause: error });
    if (!(error instanceof git.Errors.GitPushError)) throw error;
    // The server's messages arrive on a stream of their own.
    await setImmediate();
    const reasons = Object.values(error.data.result.refs).map((ref) => ref.error);
    throw new Error(`${messages.join("\n")}\n[remote rejected] (${reasons.join(", ")})`, { cause: error });
  }
}
