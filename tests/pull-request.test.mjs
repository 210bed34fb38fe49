// `validate --pr-base`, clause by clause, on real branches.
import assert from "node:assert/strict";
import { test } from "node:test";

import { native } from "./support/programs.mjs";
import { World, entry, filesOf } from "./support/world.mjs";

const LONG = "word ".repeat(60).trim();
const landed = entry({ body: "Two words." });
const untidy = entry({ suffix: "0001", body: LONG });
const edited = (note, from, to) => ({ [note.path]: note.text.replace(from, to) });

/** A clone on a feature branch of a main that holds these files. */
async function feature(t, program, files = {}) {
  const world = await World.create(t, program, { now: "2026-10-06T00:00:00Z", files: { "AGENT-BOARD.md": "Old.\n", ...filesOf(landed, untidy), ...files } });
  const clone = world.clone();
  clone.git("switch", "--quiet", "-c", "feature");
  return clone;
}

/** The codes that fail it. The exit code must agree. */
async function verdict(clone, base = "origin/main") {
  const { status, stdout, stderr } = await clone.run(["validate", "--pr-base", base, "--format", "json"]);
  const failures = JSON.parse(stdout || assert.fail(stderr)).problems.filter((problem) => problem.class !== "warning");
  assert.equal(status, failures.length > 0 ? 1 : 0);
  return failures.map((problem) => problem.code);
}

const leaky = entry({ suffix: "0002", body: "Ask someone@example.com" });
const future = entry({ ts: "2027-01-01T00:00:00Z" });
const cases = {
  "an unrelated change passes, though main has a long line": [{}, { "code.txt": "x" }, []],
  "a new valid entry passes": [{}, filesOf(entry({ suffix: "000a" })), []],
  "a content problem anywhere fails": [filesOf(leaky), { "code.txt": "x" }, ["forbidden-pattern"]],
  "a format problem in an added entry fails": [{}, filesOf(entry({ suffix: "000a", body: LONG })), ["long-line"]],
  "a format problem in an altered entry fails": [{}, edited(landed, "words.\n", "words.\n\n"), ["blank-lines"]],
  "a changed digest fails": [{}, { "AGENT-BOARD.md": "New.\n" }, ["generated-changed"]],
  "a deleted digest fails": [{}, { "AGENT-BOARD.md": null }, ["generated-changed"]],
  "a deleted entry fails": [{}, { [landed.path]: null }, ["entry-deleted"]],
  "a renamed entry fails": [{}, { [landed.path]: null, [entry({ suffix: "000b" }).path]: landed.text }, ["entry-deleted"]],
  "an altered word fails": [{}, edited(landed, "Two", "Three"), ["entry-altered"]],
  "an altered field fails": [{}, edited(landed, "finding", "done"), ["entry-altered"]],
  "an altered copy in a new archive fails": [{}, { "board/archive/2026-10-0.txt": `# ${landed.id}\n${landed.text.replace("Two", "Three")}` }, ["entry-altered"]],
  "whitespace may change": [{}, edited(landed, "Two words", "Two\nwords"), []],
  "line ends may change": [{}, { ...edited(untidy, /\n/g, "\r\n"), "AGENT-BOARD.md": "Old.\r\n" }, []],
  "any entry may be redacted": [{}, edited(landed, "Two words.", "[redacted]"), []],
  "a redaction may not change a field": [{}, edited(landed, /finding(.*)Two words./s, "done$1[redacted]"), ["entry-altered"]],
  "an entry with a content problem may be altered": [filesOf(leaky), edited(leaky, "someone@example.com", "the owner"), []],
  "an entry with a content problem may be deleted": [filesOf(leaky), { [leaky.path]: null }, []],
  "an entry from the future only warns": [filesOf(future), { "code.txt": "x" }, []],
  "an entry from the future may be deleted": [filesOf(future), { [future.path]: null }, []],
  "adding an entry from the future fails": [{}, filesOf(future), ["future-stamp"]],
  "a resolves that names nothing fails": [{}, filesOf(entry({ suffix: "000a", resolves: leaky.id })), ["unknown-resolves"]],
  "a change cannot excuse itself": [{}, { ...filesOf(leaky), "board/config.toml": "[leaks]\nallow = ['example.com']\n" }, ["forbidden-pattern"]],
  "the base can excuse it": [{ "board/config.toml": "[leaks]\nallow = ['example.com']\n" }, filesOf(leaky), []],
  "deny holds for new entries only": [{ "board/config.toml": "[leaks]\ndeny = ['words']\n" }, filesOf(entry({ suffix: "000a", body: "More words." })), ["forbidden-pattern"]],
};

for (const [name, [base, change, codes]] of Object.entries(cases)) {
  test(name, async (t) => {
    const clone = await feature(t, native, base);
    clone.edit(change);
    const before = clone.fingerprint();
    assert.deepEqual(await verdict(clone), codes, "in the working tree");
    assert.deepEqual(clone.fingerprint(), before);
    clone.commit();
    assert.deepEqual(await verdict(clone), codes, "committed");
  });
}

test("a branch that is behind main, and one that merged it, are not blamed for main's changes", async (t) => {
  const clone = await feature(t, native);
  clone.commit(filesOf(entry({ suffix: "000a" })));
  await clone.world.clone().post("other", "start", "This heals an entry and renders the digest.", "--push");
  clone.fetch();
  assert.deepEqual(await verdict(clone), []);
  clone.pull("origin", "main");
  assert.deepEqual(await verdict(clone), []);
  clone.commit({ [landed.path]: null });
  assert.deepEqual(await verdict(clone), ["entry-deleted"]);
});

test("a depth-1 checkout exits 2 and says how to fetch enough, which then works", async (t) => {
  const clone = await feature(t, native);
  clone.commit({ [landed.path]: null });
  clone.commit({ "code.txt": "x" });
  clone.push();
  clone.remote.commit({ "other.txt": "x" });
  const shallow = clone.world.clone({ flags: ["--depth=1", "--branch=feature"] });
  const check = ["validate", "--pr-base", "origin/main"];
  assert.match((await shallow.expect(2, check)).stderr, /no commit called origin\/main\nhint: .*git fetch/);
  shallow.fetch("--depth=1", "origin", "main:refs/remotes/origin/main");
  assert.match((await shallow.expect(2, check)).stderr, /too shallow.*git fetch --unshallow origin/s);
  shallow.fetch("--unshallow", "origin");
  assert.deepEqual(await verdict(shallow), ["entry-deleted"]);
});

test("a depth-1 merge commit needs only its base", async (t) => {
  const clone = await feature(t, native);
  clone.commit(edited(landed, "Two", "Three"));
  const base = clone.remote.commit({ "other.txt": "x" });
  clone.pull("origin", "main");
  clone.push();
  const shallow = clone.world.clone({ flags: ["--depth=1", "--branch=feature"] });
  shallow.fetch("--depth=1", "origin", "main");
  assert.deepEqual(await verdict(shallow, base), ["entry-altered"]);
});

test("a resolves may name an entry that was fetched and is not in the checkout", async (t) => {
  const clone = await feature(t, native);
  const blocker = await clone.world.clone().post("other", "blocker", "Stuck.", "--push");
  await clone.post("worker", "finding", "Cleared.", "--resolves", blocker.slice(-4));
  assert.deepEqual(await verdict(clone), []);
});
