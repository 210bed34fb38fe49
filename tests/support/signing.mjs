// A board that uses identity, and OpenSSH's own signing tool.
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";

import { World, entry } from "./world.mjs";

export const NOW = "2026-10-05T09:05:12Z";
export const REQUIRE = { "board/config.toml": "[identity]\nrequire = true\n" };

/** Enough new notes to push older ones off the digest, which keeps what it links to out of the archive. */
export const RECENT = Array.from({ length: 25 }, (_, number) => entry({ ts: "2026-10-01T09:00:00Z", suffix: String(1000 + number) }));

export const signaturePath = (id) => `board/signatures/${id}.sig`;

/** A remote that requires signatures, and a clone whose machine has keys for `worker`, `other` and the supervisor `lead`. */
export async function signedBoard(t, program, { files = REQUIRE, ...options } = {}) {
  const world = await World.create(t, program, { now: NOW, ...options });
  const clone = world.clone();
  const keys = {
    worker: await clone.json("key", "new", "--agent", "worker"),
    other: await clone.json("key", "new", "--agent", "other"),
    lead: await clone.json("key", "new", "--agent", "lead", "--supervisor"),
  };
  const signers = Object.values(keys).map((key) => `${key.line}\n`).join("");
  world.remote.commit({ "board/signers": signers, ...files });
  clone.pull();
  return { world, remote: world.remote, clone, keys, signers };
}

/** Each entry's verdict on the remote, by id. */
export async function verdicts(clone, ...flags) {
  const { entries } = await clone.json("search", "-n", "1000", ...(flags.length > 0 ? flags : ["--fetch"]));
  return Object.fromEntries(entries.map(({ id, signature }) => [id, signature?.verdict]));
}

/** A key pair from `ssh-keygen`: `{ path, publicKey }`. */
export function sshKey(world, name, ...flags) {
  const path = join(world.home.path, name);
  execFileSync("ssh-keygen", ["-q", "-N", "", "-C", "a comment", "-f", path, ...flags]);
  return { path, publicKey: world.home.read(`${name}.pub`).trim() };
}

export function sshSign(keyPath, payload, namespace = "agent-board") {
  return execFileSync("ssh-keygen", ["-Y", "sign", "-q", "-n", namespace, "-f", keyPath], { input: payload, encoding: "utf8" });
}

/** Whether `ssh-keygen` accepts an entry of a checkout as this agent's. */
export async function sshVerifies(clone, id, agent, ...flags) {
  const args = ["-Y", "verify", "-f", "board/signers", "-I", agent, "-n", "agent-board", "-s", signaturePath(id), ...flags];
  const result = spawnSync("ssh-keygen", args, { cwd: clone.path, input: await clone.ok("key", "payload", id) });
  if (result.error) throw result.error;
  return result.status === 0;
}

/** By the rule in the manual. */
export function payloadOf(note) {
  const [, frontMatter, body] = /^(---\n.*?\n---\n)(.*)$/s.exec(note.text);
  return `${note.id}\n${frontMatter}${body.trim().split(/\s+/).join(" ")}\n`;
}

/** The files of a hand-written entry that `ssh-keygen` has signed. */
export function signed(note, keyPath, namespace) {
  return { [note.path]: note.text, [signaturePath(note.id)]: sshSign(keyPath, payloadOf(note), namespace) };
}
