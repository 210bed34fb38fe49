// `audit` on real histories.
import assert from "node:assert/strict";
import { test } from "node:test";

import { native } from "./support/programs.mjs";
import { NOW, RECENT, signaturePath, signedBoard } from "./support/signing.mjs";
import { World, entry, filesOf } from "./support/world.mjs";

const [first, second] = ["A-1", "B-2"].map((card, place) => entry({ ts: "2025-01-05T09:00:00Z", kind: "done", packages: [card], suffix: `000${place}` }));
const reworded = (note) => ({ [note.path]: note.text.replace("A note", "A lie") });

async function board(t, program) {
  const world = await World.create(t, program, { now: NOW, files: filesOf(first, second, RECENT) });
  return { world, remote: world.remote, clone: world.clone() };
}

/** The exit code, then what the history shows. */
async function audit(clone, ...flags) {
  const { status, stdout } = await clone.run(["audit", "--json", ...flags]);
  return [status, ...JSON.parse(stdout).history.map(({ what, id }) => `${what} ${id}`)];
}

test("finds an entry that was altered or removed, and later put back", async (t) => {
  const { remote, clone } = await board(t, native);
  assert.deepEqual(await audit(clone), [0]);
  const altering = remote.commit(reworded(first));
  remote.commit({ [second.path]: null });
  const mended = remote.commit(filesOf(first, second));

  assert.deepEqual(await audit(clone), [1, `altered ${first.id}`, `removed ${second.id}`, `restored ${first.id}`, `restored ${second.id}`]);
  assert.deepEqual(await audit(clone, "--card", "b-2"), [1, `removed ${second.id}`, `restored ${second.id}`]);
  assert.match((await clone.run(["audit"])).stdout, new RegExp(`^altered: ${first.id} in commit ${altering.slice(0, 12)} .*^NOT SOUND`, "ms"));
  assert.deepEqual(await audit(clone, "--after", mended), [0]);

  remote.git("update-ref", "refs/heads/main", `${altering}^`);
  assert.equal((await clone.jsonWithExit(1, "audit", "--after", mended)).error.code, "rewritten");
});

test("lists who did what, a redaction with its maker, and changes of trust", async (t) => {
  const { remote, clone } = await signedBoard(t, native);
  const leak = await clone.post("worker", "finding", "A customer's name.", "--push");
  const kept = await clone.post("worker", "done", "Finished.", "--push");
  await clone.expect(0, ["redact", leak, "--push"], { env: { AGENT_BOARD_AGENT: "other" } });
  assert.deepEqual(await audit(clone), [0, "trust-changed board/signers", `redacted ${leak}`]);
  assert.match(await clone.ok("audit"), /\(valid, key of worker\) Finished\..*\n.*\(redacted, key of other\) \[redacted\]/);

  const signature = remote.file(signaturePath(kept));
  const before = remote.git("rev-parse", "main");
  remote.commit({ [signaturePath(kept)]: null });
  remote.commit({ [signaturePath(kept)]: signature });
  assert.deepEqual(await audit(clone, "--after", before), [1, `signature-changed ${kept}`]);
});

test("healing, archiving, a repair and a pull request's own drafts are no tampering", async (t) => {
  const { remote, clone } = await board(t, native);
  const [untidy, broken, draft] = [entry({ body: "\nUntidy." }), entry({ body: "# Broken", suffix: "0001" }), entry({ suffix: "0002" })];
  remote.commit(filesOf(untidy, broken));
  clone.pull();
  clone.git("switch", "--quiet", "-c", "feature");
  clone.commit(filesOf(draft));
  clone.commit({ ...reworded(draft), [broken.path]: null });
  await clone.ok("archive", "--before", "2026-01-01", "--no-push");
  clone.commit();
  await clone.post("worker", "start", "This heals.", "--push");
  clone.git("switch", "--quiet", "main");
  clone.pull();
  clone.git("merge", "--quiet", "--no-ff", "-X", "ours", "-m", "Merge", "feature");
  clone.push();
  assert.deepEqual(remote.files().filter((path) => path.includes("/2025")).map((path) => path.slice(0, 13)), ["board/archive"]);
  assert.deepEqual(await audit(clone), [0, `repaired ${broken.id}`]);
});

test("breaking an entry with whitespace does not excuse rewriting it", async (t) => {
  const { remote, clone } = await board(t, native);
  const note = entry({ body: "See PR #12." });
  for (const text of [note.text, note.text.replace(" #", "\n#"), note.text.replace("12", "13")]) remote.commit({ [note.path]: text });
  assert.deepEqual(await audit(clone), [1, `altered ${note.id}`, `repaired ${note.id}`]);
});

test("sees into archives, and a file that shadows an archived entry", async (t) => {
  const { remote, clone } = await board(t, native);
  await clone.ok("archive", "--before", "2026-01-01", "--push");
  const path = remote.files().find((name) => name.startsWith("board/archive/"));
  remote.commit({ [path]: remote.file(path).replace("A note", "A lie") });
  remote.commit(reworded(second));
  assert.deepEqual(await audit(clone), [1, `altered ${first.id}`, `altered ${second.id}`]);
});

test("a merge hides nothing, whichever parent comes first", async (t) => {
  const { world, remote, clone } = await board(t, native);
  const [stale, late] = [world.clone(), world.clone()];
  const landed = await clone.post("worker", "start", "Dropped by a merge.", "--push");
  stale.commit({ code: "" });
  stale.pull("-s", "ours");
  stale.push();
  assert.deepEqual(await audit(clone), [1, `removed ${landed}`]);

  const before = remote.git("rev-parse", "main");
  remote.commit(reworded(first));
  remote.commit(filesOf(first));
  late.commit({ more: "" });
  late.pull();
  late.push();
  const [altered, restored] = [`altered ${first.id}`, `restored ${first.id}`];
  assert.deepEqual(await audit(clone), [1, `removed ${landed}`, altered, restored]);
  assert.deepEqual(await audit(clone, "--after", before), [1, altered, restored]);
});

test("refuses to vouch for a history that it cannot see", async (t) => {
  const { world, remote } = await board(t, native);
  remote.commit({ code: "" });
  const shallow = await world.clone({ flags: ["--depth", "1"] }).expect(2, ["audit"]);
  assert.match(shallow.stderr, /--unshallow/);
  await world.folder().expect(2, ["audit"]);
});
