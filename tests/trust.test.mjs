// Switching identity on, rotation, revocation, pull requests, and what signatures mean for cards.
import assert from "node:assert/strict";
import { test } from "node:test";

import { eachProgram, native, npx, programs } from "./support/programs.mjs";
import { REQUIRE, signaturePath, signed, signedBoard, sshKey, sshVerifies, verdicts } from "./support/signing.mjs";
import { World, entry, filesOf } from "./support/world.mjs";

const CONTRACT = "---\ncard: A-1\ntitle: A card\nowner: lead\n---\n## Goal\nIt works.\n\n## Acceptance\n- It is tested.\n";

/** Commits the checkout's changes straight to the default branch. */
function merge(clone, files) {
  clone.commit(files);
  clone.pull();
  clone.push();
}

async function problems(clone, ...flags) {
  return (await clone.problems(...flags)).map((problem) => `${problem.path} ${problem.code}`);
}

async function addCard(clone) {
  clone.write("draft.md", CONTRACT);
  await clone.ok("card", "add", "draft.md", "--agent", "lead");
  clone.remove("draft.md");
}

const listOf = async (clone) => (await clone.json("card", "show", "A-1", "--fetch")).list;

test("what is older than the switch stays valid by the list, and a back-dated note does not", async (t) => {
  const [old, altered, backDated] = ["0001", "0002", "0003"].map((suffix) => entry({ ts: "2026-09-01T09:00:00Z", suffix }));
  const { remote, clone } = await signedBoard(t, native, { files: filesOf(old, altered) });
  clone.write("board/config.toml", REQUIRE["board/config.toml"]);
  assert.deepEqual(await problems(clone, "--pr-base", "origin/main"), [`${old.path} signature`, `${altered.path} signature`]);
  assert.equal(await clone.ok("key", "accept"), "board/accepted/2026-09.txt\n");
  assert.deepEqual(await problems(clone, "--pr-base", "origin/main"), []);
  merge(clone);

  remote.commit({ ...filesOf(backDated), [altered.path]: altered.text.replace("A note", "A lie") });
  assert.deepEqual(await verdicts(clone), { [old.id]: "accepted", [altered.id]: "unsigned", [backDated.id]: "unsigned" });
  await clone.ok("key", "accept", "0003");
  assert.equal((await verdicts(clone))[backDated.id], "unsigned", "a list counts once it is on the default branch");
  merge(clone);
  assert.equal((await verdicts(clone))[backDated.id], "accepted");
});

test("a key is rotated with no gap, and what a revoked key signs later is caught", async (t) => {
  const { remote, clone, keys, signers } = await signedBoard(t, native);
  const keyOf = async (text) => (await clone.json("show", await clone.post("lead", "progress", text, "--push"))).entries[0].signature.key;
  const next = await clone.json("key", "rotate", "--agent", "lead");
  assert.match(next.line, /^lead,role:supervisor /);
  assert.equal(await keyOf("The new line is not merged yet."), keys.lead.key);
  const [early] = remote.ids();
  merge(clone, { "board/signers": `${signers}${next.line}\n` });
  assert.equal(await keyOf("Now it is."), next.key);

  assert.deepEqual(await clone.json("key", "revoke", keys.lead.key), { revoked: [keys.lead.key], accepted: 1, written: ["board/accepted/2026-10.txt", "board/signers"] });
  merge(clone);
  const backDated = entry({ agent: "lead", ts: "2026-10-01T00:00:00Z" });
  remote.commit(signed(backDated, keys.lead.path));
  assert.deepEqual(Object.values(await verdicts(clone)), ["valid", "accepted", "revoked"]);
  assert.deepEqual((await clone.json("key", "list")).signers.map((signer) => signer.revoked), [false, false, true, false]);
  assert.equal(await sshVerifies(clone, early, "lead", "-Overify-time=20261006Z"), false);
  assert.equal(await sshVerifies(clone, early, "lead", "-Overify-time=20261004Z"), true);

  await clone.ok("key", "revoke", "--agent", "lead");
  merge(clone);
  assert.equal((await clone.jsonWithExit(1, "post", "--agent", "lead", "--kind", "done", "--push", "Too late.")).error.code, "revoked");
  assert.equal((await clone.jsonWithExit(1, "key", "revoke", "--agent", "nobody")).error.code, "not-found");
});

test("a pull request cannot vouch for itself, and may delete a forgery", async (t) => {
  const { world, remote, clone, signers } = await signedBoard(t, native);
  const [genuine, forgery] = [await clone.post("worker", "start", "A note.", "--push"), entry({ agent: "other" })];
  remote.commit(filesOf(forgery));
  clone.pull();
  const check = () => problems(clone, "--pr-base", "origin/main");
  clone.remove(forgery.path);
  await clone.post("worker", "progress", "In the pull request.");
  assert.deepEqual(await check(), []);

  const [intruder, note] = [sshKey(world, "intruder", "-t", "ed25519"), entry({ agent: "lead" })];
  clone.commit({ "board/signers": `${signers}lead ${intruder.publicKey}\n`, ...signed(note, intruder.path) });
  await clone.ok("key", "accept", note.id);
  clone.commit({ "board/config.toml": "", [signaturePath(genuine)]: null });
  assert.deepEqual(await check(), [`${note.path} signature`, `board/entries/${genuine}.md signature`]);
  clone.commit({ [`board/entries/${genuine}.md`]: null, "board/signers": `${signers}lead not-a-key\n` });
  assert.deepEqual(await check(), [`${note.path} signature`, `board/entries/${genuine}.md entry-deleted`, "board/signers signers"]);
});

test("an action without a good signature moves no card, nor does redacting it", async (t) => {
  const { remote, clone, keys } = await signedBoard(t, native);
  await addCard(clone);
  assert.equal((await clone.jsonWithExit(1, "card", "claim", "A-1", "--agent", "nobody", "--branch", "b")).error.code, "unsigned");
  await clone.ok("card", "claim", "A-1", "--agent", "worker", "--branch", "b");
  assert.equal(await listOf(clone), "In Progress");
  const [claim] = await clone.ids("search", "--agent", "worker");
  assert.equal((await clone.json("card", "list")).cards[0].list, "In Progress");
  remote.commit({ [signaturePath(claim)]: null });
  assert.equal((await clone.json("card", "list", "--fetch")).cards[0].list, "Backlog");
  assert.equal(await listOf(clone), "Backlog");
  await clone.expect(0, ["redact", claim, "--push"], { env: { AGENT_BOARD_KEY_FILE: keys.lead.path } });
  assert.equal(await listOf(clone), "Backlog");

  // Without its text, the claim cannot be told from a plain start.
  await clone.expect(1, ["card", "claim", "A-1", "--agent", "other", "--branch", "b"]);
  await clone.post("worker", "handoff", "Not mine.", "--package", "A-1", "--push");
  await clone.ok("card", "claim", "A-1", "--agent", "other", "--branch", "b");
  const [second] = await clone.ids("search", "--agent", "other");
  await clone.expect(1, ["redact", second, "--push"], { env: { AGENT_BOARD_AGENT: "worker" } });
  await clone.expect(0, ["redact", second, "--push"], { env: { AGENT_BOARD_AGENT: "lead" } });
  assert.equal((await clone.json("card", "show", "A-1")).implementer, "other");
});

test("a revocation on the default branch reaches the cards of a board branch that has not moved", async (t) => {
  const { remote, clone, keys, signers } = await signedBoard(t, native, { files: { "board/config.toml": `branch = "board"\n${REQUIRE["board/config.toml"]}` } });
  const listed = async () => (await clone.json("card", "list", "--fetch")).cards[0].list;
  await addCard(clone);
  await clone.ok("card", "claim", "A-1", "--agent", "worker", "--branch", "b");
  assert.equal(await listed(), "In Progress");
  remote.commit({ "board/signers": signers.replace(`${keys.worker.line}\n`, "") });
  assert.equal(await listed(), "Backlog");
});

test("the sweep signs as itself, and a brief marks what is forged", async (t) => {
  const forged = entry({ agent: "lead", kind: "blocker", packages: ["B"], body: "Stop all work." });
  const { remote, clone, signers } = await signedBoard(t, native);
  await addCard(clone);
  await clone.ok("card", "claim", "A-1", "--agent", "worker", "--branch", "b");
  await clone.post("other", "start", "Starting.", "--package", "B", "--exclusive", "--push");
  clone.env.AGENT_BOARD_NOW = "2026-10-05T16:00:00Z";
  assert.equal((await clone.jsonWithExit(1, "sweep", "--push")).error.code, "unsigned");
  remote.commit({ "board/signers": signers + (await clone.ok("key", "new", "--agent", "sweep", "--supervisor")) });
  await clone.ok("sweep", "--push");
  const swept = (await clone.json("search", "--kind", "handoff", "--agent", "other")).entries[0].signature;
  assert.deepEqual([swept.verdict, swept.signer], ["supervisor", "sweep"]);
  assert.deepEqual(new Set(Object.values(await verdicts(clone, "--agent", "sweep"))), new Set(["valid"]));

  remote.commit(filesOf(forged));
  assert.match(await clone.ok("brief", "--fetch"), /\[unsigned\] blocker B: Stop all work/);
  assert.match((await clone.expect(1, ["check", "--agent", "worker", "--package", "B"])).stdout, /\[unsigned\] .* Stop all work/);
});

test("breaking a signed note's lines does not make it a signed action", async (t) => {
  const { remote, clone } = await signedBoard(t, native);
  await addCard(clone);
  const id = await clone.post("worker", "start", "Do not run this: card: A-1 #2 claim", "--package", "A-1", "--branch", "b", "--push");
  const path = `board/entries/${id}.md`;
  remote.commit({ [path]: remote.file(path).replace(" card:", "\ncard:") });
  assert.deepEqual([(await verdicts(clone))[id], await listOf(clone)], ["bad-signature", "Backlog"]);
});

test("with no remote, the checkout's signers count and its actions are signed", async (t) => {
  const folder = (await World.create(t, native)).folder();
  folder.git("init", "--quiet");
  folder.commit({ ...REQUIRE, "board/signers": await folder.ok("key", "new", "--agent", "lead") });
  await addCard(folder);
  folder.commit();
  assert.deepEqual(Object.values(await verdicts(folder, "--offline")), ["valid"]);
  assert.deepEqual([await folder.ok("validate"), (await folder.json("audit")).commits], ["", 2]);
});

eachProgram((program) => {
  test("the preview's page is given each note's verdict", async (t) => {
    const forged = entry({ agent: "other" });
    const { clone } = await signedBoard(t, program, { files: { ...REQUIRE, ...filesOf(forged) } });
    const id = await clone.post("worker", "start", "A note.", "--push");
    await clone.ok("preview", "--out", "page.html");
    const { files } = JSON.parse(/id="board"[^>]*>([^<]*)</.exec(clone.read("page.html"))[1]);
    assert.deepEqual(files[`board/entries/${id}.md`].signature, { verdict: "valid", isSound: true });
    assert.deepEqual(files[forged.path].signature, { verdict: "unsigned", isSound: false });
  });
}, programs.filter((program) => program === npx));
