// Signing and verdicts, against OpenSSH's ssh-keygen.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { eachBackEnd, eachProgram, native } from "./support/programs.mjs";
import { NOW, RECENT, signaturePath, signed, signedBoard, sshKey, sshVerifies, verdicts } from "./support/signing.mjs";
import { World, entry, filesOf } from "./support/world.mjs";

const post = (agent, kind = "finding", ...flags) => ["post", "--agent", agent, "--kind", kind, ...flags, "A note."];

async function refusal(clone, args, env) {
  return JSON.parse((await clone.expect(1, ["--json", ...args], { env })).stdout).error.code;
}

eachBackEnd((program) => {
  test("a note lands with a signature that ssh-keygen and every clone accept", async (t) => {
    const { world, remote, clone, keys } = await signedBoard(t, program, { http: true });
    const [neighbour, stranger] = [world.clone({ beside: clone }), world.clone()];
    const id = await clone.post("worker", "finding", "Two  lines,\nwith `code` and 語.", "--push");

    assert.deepEqual(remote.git("show", "--name-only", "--format=").split("\n"), ["AGENT-BOARD.md", `board/entries/${id}.md`, signaturePath(id)]);
    const expected = { verdict: "valid", trusted: true, signer: "worker", key: keys.worker.key };
    assert.deepEqual((await stranger.json("search")).entries[0].signature, expected);
    assert.deepEqual(await verdicts(neighbour, "--offline"), { [id]: "valid" }, "it has the cache, but not the objects");
    clone.pull();
    assert.deepEqual([await sshVerifies(clone, id, "worker"), await sshVerifies(clone, id, "other")], [true, false]);
    await clone.expect(0, ["audit"], { env: { AGENT_BOARD_GIT: "auto" } });
  });
});

test("identity is off until it is asked for, and a key signs only where it belongs", async (t) => {
  const world = await World.create(t, native, { now: NOW });
  const clone = world.clone();
  const elsewhere = world.clone({ beside: clone, remote: world.bare("other.git", { files: { a: "" } }) });
  await clone.post("worker", "start", "Unsigned.", "--push");
  assert.equal("signature" in (await clone.json("search")).entries[0], false);

  const key = await clone.json("key", "new", "--agent", "Worker");
  assert.deepEqual(await clone.json("key", "new", "--agent", "worker"), { ...key, created: false });
  assert.notEqual((await clone.json("key", "new", "--agent", "other")).key, key.key);
  if (process.platform !== "win32") {
    assert.deepEqual([key.path, dirname(key.path)].map((path) => fs.statSync(path).mode & 0o777), [0o600, 0o700]);
  }
  const id = await clone.post("worker", "progress", "Signed.", "--push");
  assert.deepEqual(world.remote.files().filter((path) => path.endsWith(".sig")), [signaturePath(id)]);
  await elsewhere.post("worker", "start", "Another repository.");
  assert.deepEqual(elsewhere.list("board"), ["entries"]);

  const inside = await clone.expect(2, ["key", "new", "--agent", "worker"], { env: { AGENT_BOARD_HOME: join(clone.path, "state") } });
  assert.match(inside.stderr, /inside the repository/);
  assert.equal(clone.has("state/keys"), false);
});

test("a person's Ed25519, RSA or ECDSA key signs through us, or through ssh-keygen by hand", async (t) => {
  const { world, remote, clone } = await signedBoard(t, native);
  const expected = {};
  for (const [type, ...flags] of [["ed25519"], ["ecdsa"], ["rsa", "-b", "2048"]]) {
    const key = sshKey(world, type, "-t", type, ...flags);
    const note = entry({ agent: type, body: "By\nhand." });
    remote.commit({ "board/signers": `${remote.file("board/signers")}${type} ${key.publicKey}\n`, ...signed(note, key.path) });
    const posted = await clone.expect(0, post(type, "finding", "--push"), { env: { AGENT_BOARD_KEY_FILE: key.path } });
    expected[note.id] = expected[posted.stdout.trim()] = "valid";
  }
  assert.deepEqual(await verdicts(clone), expected);

  const locked = sshKey(world, "locked", "-t", "ed25519", "-N", "a passphrase");
  for (const [path, cause] of [[locked.path, /ssh-add/], [`${locked.path}-missing`, /cannot read the key/]]) {
    assert.match((await clone.expect(2, post("worker", "done", "--push"), { env: { AGENT_BOARD_KEY_FILE: path } })).stderr, cause);
  }
  assert.equal(await clone.ok("sync", "--dry-run"), "");
});

test("each forgery gets its verdict, is marked by readers, and fails validate and audit", async (t) => {
  const { world, remote, clone, keys } = await signedBoard(t, native);
  const notes = Array.from({ length: 9 }, (_, number) => entry({ suffix: `000${number}`, kind: "blocker", body: "The tests pass." }));
  const [genuine, reworded, byOther, moved, byStranger, forGit, byLead, renamed, damaged] = notes;
  const backDated = entry({ ts: "2020-01-01T00:00:00Z" });
  const ownSignature = signed(genuine, keys.worker.path)[signaturePath(genuine.id)];
  remote.commit({
    ...filesOf(notes, backDated),
    ...signed(genuine, keys.worker.path),
    ...signed(reworded, keys.worker.path),
    [reworded.path]: reworded.text.replace("pass", "fail"),
    ...signed(byOther, keys.other.path),
    [signaturePath(moved.id)]: ownSignature,
    ...signed(byStranger, sshKey(world, "stranger", "-t", "ed25519").path),
    ...signed(forGit, keys.worker.path, "git"),
    ...signed(byLead, keys.lead.path),
    ...signed(renamed, keys.worker.path),
    [renamed.path]: renamed.text.replace("packages: []", "packages: [API-7]"),
    [signaturePath(damaged.id)]: ownSignature.slice(0, 120),
  });

  const forged = {
    [reworded.id]: "bad-signature",
    [byOther.id]: "wrong-key",
    [moved.id]: "bad-signature",
    [byStranger.id]: "unknown-key",
    [forGit.id]: "bad-signature",
    [byLead.id]: "wrong-key",
    [renamed.id]: "bad-signature",
    [damaged.id]: "bad-signature",
    [backDated.id]: "unsigned",
  };
  assert.deepEqual(await verdicts(clone), { [genuine.id]: "valid", ...forged });
  const marks = [...(await clone.ok("tail")).matchAll(/^\[(.+?)\] .*\[(.+)\]$/gm)].map(([, verdict, id]) => [id, verdict]);
  assert.deepEqual(Object.fromEntries(marks), forged);
  assert.equal(await clone.ok("show", moved.id), `[bad-signature]\n${moved.text}`);

  clone.pull();
  for (const flags of [[], ["--remote"]]) {
    const { problems } = JSON.parse((await clone.expect(1, ["validate", "--json", ...flags])).stdout);
    assert.deepEqual(problems.map((problem) => [problem.path, problem.class, problem.code]), Object.keys(forged).toSorted().map((id) => [`board/entries/${id}.md`, "content", "signature"]));
  }
  const audit = JSON.parse((await clone.expect(1, ["audit", "--json", "-n", "1"])).stdout);
  assert.deepEqual(Object.fromEntries(audit.failing.map((note) => [note.id, note.signature.verdict])), forged);

  remote.commit({ "board/config.toml": "" });
  const { problems } = JSON.parse((await clone.expect(0, ["validate", "--json", "--remote"])).stdout);
  assert.deepEqual(problems.map((problem) => problem.class), Array(7).fill("warning"));
});

test("post refuses an unsigned, wrongly signed or unknown author's note, and leaves nothing", async (t) => {
  const { remote, clone, keys } = await signedBoard(t, native);
  await clone.ok("key", "new", "--agent", "newcomer");
  const before = [clone.fingerprint(), remote.commits()];
  for (const delivery of ["--push", "--no-push", "--dry-run"]) {
    assert.equal(await refusal(clone, post("nobody", "finding", delivery)), "unsigned");
    assert.equal(await refusal(clone, post("newcomer", "finding", delivery)), "unknown-key");
    assert.equal(await refusal(clone, post("worker", "finding", delivery), { AGENT_BOARD_KEY_FILE: keys.other.path }), "wrong-key");
  }
  assert.deepEqual([clone.fingerprint(), remote.commits()], before);
  assert.equal(await clone.ok("sync", "--dry-run"), "");
});

test("only a supervisor's key posts in another's name, and only a handoff", async (t) => {
  const { clone } = await signedBoard(t, native);
  assert.equal(await refusal(clone, post("gone", "handoff", "--push"), { AGENT_BOARD_AGENT: "other" }), "wrong-key");
  assert.equal(await refusal(clone, post("gone", "done", "--push"), { AGENT_BOARD_AGENT: "lead" }), "wrong-key");
  await clone.expect(0, post("gone", "handoff", "--push"), { env: { AGENT_BOARD_AGENT: "lead" } });
  const [{ signature }] = (await clone.json("search")).entries;
  assert.deepEqual([signature.verdict, signature.signer], ["supervisor", "lead"]);
});

test("a healed, archived or CRLF entry still verifies", async (t) => {
  const { world, remote, clone, keys, signers } = await signedBoard(t, native);
  const long = entry({ ts: "2025-01-05T09:00:00Z", kind: "done", body: `\n${"word ".repeat(60)}end\n` });
  remote.commit(Object.assign({}, ...[long, ...RECENT].map((note) => signed(note, keys.worker.path))));
  const id = await clone.post("other", "start", "This heals the other.", "--push");
  assert.notEqual(remote.file(long.path), long.text);
  const expected = Object.fromEntries(remote.ids().map((each) => [each, "valid"]));
  assert.deepEqual(await verdicts(clone), expected);

  await clone.ok("archive", "--before", "2026-01-01", "--push");
  assert.equal(remote.ids().includes(long.id), false);
  assert.deepEqual(await verdicts(clone), expected);
  remote.commit({ "board/signers": `\uFEFF# The team\n\n${signers}`.replaceAll("\n", "\r\n") });
  const windows = world.clone({ flags: ["-c", "core.autocrlf=true"] });
  assert.match(windows.read(signaturePath(id)), /\r\n/);
  assert.equal(await windows.ok("validate"), "");
  assert.equal((await clone.json("audit")).sound, true);
});

test("a queued note is signed with its writer's key, under the stamp that it lands with", async (t) => {
  const { world, remote, clone, keys } = await signedBoard(t, native);
  const env = { AGENT_BOARD_KEY_FILE: keys.worker.path };
  const away = world.clone();
  await away.expect(3, post("worker", "start", "--push", "--timeout", "0"), { env });
  await away.ok("sync");
  remote.commit(signed(entry({ ts: "2026-10-05T10:00:00Z" }), keys.worker.path));
  const restamped = await away.expect(0, post("worker", "progress", "--push"), { env });
  assert.match(restamped.stdout, /^20261005T100001Z/);

  const written = await clone.post("other", "start", "First in the checkout.");
  assert.deepEqual(await verdicts(clone, "--offline", "--agent", "other"), { [written]: "valid" });
  await clone.post("other", "start", "First in the checkout.", "--push");
  clone.pull();
  assert.deepEqual(Object.values(await verdicts(clone)), ["valid", "valid", "valid", "valid"]);
});

test("a damaged cache changes no verdict", async (t) => {
  const { world, clone } = await signedBoard(t, native);
  const neighbour = world.clone({ beside: clone });
  const id = await clone.post("worker", "start", "A note.", "--push");
  const cached = () => fs.readdirSync(clone.state, { recursive: true }).filter((path) => /identity-\w+[\\/]/.test(path));
  assert.equal(cached().length, 3);
  for (const path of cached()) {
    for (const reader of [neighbour, clone]) {
      fs.writeFileSync(join(clone.state, path), "damaged");
      assert.deepEqual(await verdicts(reader, "note"), { [id]: "valid" }, path);
    }
  }
});

test("a board on its own branch takes its signers from the default branch", async (t) => {
  const files = { "board/config.toml": 'branch = "board"\n[identity]\nrequire = true\n' };
  const { world, remote, clone, keys } = await signedBoard(t, native, { files });
  const id = await clone.post("worker", "start", "A note.", "--push");
  const [intruder, forged, merged] = [sshKey(world, "intruder", "-t", "ed25519"), entry(), entry({ agent: "other" })];
  remote.commit({ "board/signers": `worker ${intruder.publicKey}\n`, ...signed(forged, intruder.path) }, { branch: "board" });
  remote.commit(signed(merged, keys.other.path));
  await clone.ok("sync", "--render");
  assert.deepEqual(await verdicts(clone), { [id]: "valid", [forged.id]: "unknown-key", [merged.id]: "valid" });
  await clone.expect(1, ["validate", "--remote"]);
});

eachProgram((program) => {
  test("a key with a passphrase signs through ssh-agent", async (t) => {
    const { world, remote, clone, signers } = await signedBoard(t, program);
    const key = sshKey(world, "held", "-t", "ed25519");
    remote.commit({ "board/signers": `${signers}pm ${key.publicKey}\n` });
    const env = { SSH_AUTH_SOCK: join(world.path, "agent"), AGENT_BOARD_KEY_FILE: key.path };
    const agent = spawn("ssh-agent", ["-D", "-a", env.SSH_AUTH_SOCK]);
    t.after(() => agent.kill());
    await once(agent.stdout, "data");
    execFileSync("ssh-add", ["-q", key.path], { env: { ...world.env, ...env } });
    execFileSync("ssh-keygen", ["-q", "-p", "-P", "", "-N", "a passphrase", "-f", key.path]);
    await clone.expect(0, post("pm", "finding", "--push"), { env });
    assert.deepEqual(Object.values(await verdicts(clone)), ["valid"]);
  });
});
