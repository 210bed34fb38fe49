// What an agent is told about a conflict, about what has landed, and about who else is in its paths.
import assert from "node:assert/strict";
import { test } from "node:test";

import { HOSTILE, at, outsideFrame } from "./support/agents.mjs";
import { note, start, team, withItems } from "./support/items.mjs";
import { FILES, land, overlaps, text, worktree } from "./support/overlap.mjs";
import { eachProgram, native } from "./support/programs.mjs";

const code = ({ parse = "1", load = "2", options = "" } = {}) => `class Reader:\n    def parse(self${options}):\n        a = 0\n        return ${parse}\n\n    def load(self):\n        b = 0\n        return ${load}\n`;
const guide = (words = "Run it.") => `# Guide\n\nSome prose.\n\n## Usage\n\nMore prose.\n${words}\n`;
const PROJECT = { ...FILES, "src/reader.py": code(), "guide.md": guide() };
const CHECKED = { ...PROJECT, "board/config.toml": "push = true\n[merge]\ncheck = 'true'\n" };

eachProgram((program) => {
  test("a conflict names its function or heading, and both sides get the same order", async (t) => {
    const { clone } = await team(t, program, "", { files: PROJECT });
    const [early, late] = ["z-early", "a-late"].map((name) => worktree(clone, name));
    await early.expect(0, start("w1", "T-1"));
    await late.expect(0, start("w2", "T-2"), at(1));
    for (const [side, mark] of [[early, "3"], [late, "4"]]) side.edit({ "src/reader.py": code({ load: mark }), "guide.md": guide(mark) });
    const lines = async (side) => (await side.expect(1, ["overlap"], at(2))).stdout.replaceAll(/^conflict +/gm, "").trimEnd().split("\n");
    assert.deepEqual(await lines(early), [
      "guide.md:8 with a-late (w2, T-2), in ## Usage: you go first, so go on",
      "src/reader.py:8 with a-late (w2, T-2), in def load: you go first, so go on",
    ]);
    assert.equal((await lines(late))[1], "src/reader.py:8 with z-early (w1, T-1), in def load: z-early goes first, so rebase once it has landed");
    // Each has read its conflicts, so neither hears of them again.
    for (const [side, agent] of [[early, "w1"], [late, "w2"]]) assert.equal((await side.expect(0, ["news", "--agent", agent], at(2))).stdout, "");

    early.commit();
    await land(clone, { "src/reader.py": code({ load: "3" }), "guide.md": guide("3") });
    assert.equal((await lines(late))[1], "src/reader.py:8 with main, in def load: that has landed, so rebase now");
    assert.deepEqual(await early.expect(0, ["overlap"]), { status: 0, signal: null, stdout: "", stderr: "nothing to report: no other work overlaps\n" });
  });
});

test("work that is handed in goes first, and what only one side knows does not change the order", async (t) => {
  const { clone } = await team(t, native, "", { files: PROJECT });
  const [early, late, unnamed] = ["early", "late", "another"].map((name) => withItems(worktree(clone, name)));
  await clone.task("T-2", "--review");
  await clone.task("T-3");
  await unnamed.act("w3", "claim", "T-3", "--branch", "only-proposed");
  await early.expect(0, start("w1", "T-1"));
  await late.expect(0, ["card", "claim", "T-2", "--agent", "w2"], at(1));
  for (const side of [early, late, unnamed]) side.commit({ "a.txt": text({ 3: side.path }) });
  await late.expect(0, ["card", "report", "qa", "T-2", "--agent", "w2", "--criterion", "1=pass: it works"], at(2));
  const steps = async (side, agent) => JSON.parse((await side.expect(1, ["overlap", "--json", "--agent", agent], at(3))).stdout).overlaps.map(({ branch, next }) => `${branch} ${next}`);
  assert.deepEqual(await steps(early, "w1"), ["late follow", "another go-on"]);
  assert.deepEqual(await steps(late, "w2"), ["another go-on", "early go-on"]);
  assert.deepEqual(await steps(unnamed, "w3"), ["early follow", "late follow"]);
});

test("a file is news with one step, and again when that step changes", async (t) => {
  const { clone } = await team(t, native, "", { files: PROJECT });
  const sides = [];
  for (let number = 0; number < 6; number++) {
    sides.push(worktree(clone, `by-${number}`));
    await sides[number].expect(0, start(`w${number}`, `T-${number}`), at(number));
  }
  // A hold that names no branch gives its agent no rank that the others could not see.
  sides[5].git("switch", "--quiet", "--detach");
  for (const side of sides) side.write("a.txt", text({ 3: side.path }));
  const heard = async (number) => (await sides[number].expect(0, ["news", "--agent", `w${number}`], at(9))).stdout.match(/(?<=^\| merge conflict in a\.txt with ).*/gm);
  assert.deepEqual(await heard(1), ["by-0 (w0, T-0): by-0 goes first, so rebase once it has landed; 4 others change this file too"]);
  assert.match((await heard(5))[0], /by-0 goes first/);
  await sides[0].expect(0, note("w0", "blocker", "T-0", "Stuck."), at(8));
  assert.match((await heard(1))[0], /you go first/);
  assert.equal(await heard(1), null);
  const { stdout } = await sides[2].expect(1, ["overlap"], at(9));
  assert.match(stdout, /^conflict .*by-1 goes first.*\n(conflict .*you go first.*\n){2} +… and 2 more in this file/);
});

test("--diff shows the other side's hunks, bounded, framed and without secrets", async (t) => {
  const long = (changed) => Array.from({ length: 3000 }, (_, line) => `${changed(line) ?? line}\n`).join("");
  const { clone } = await team(t, native, "", { files: { ...PROJECT, "long.txt": long(() => null) } });
  const [mine, theirs] = ["mine", "theirs"].map((name) => worktree(clone, name));
  const token = `ghp_${"a1B2".repeat(9)}`;
  theirs.commit({ "src/reader.py": code({ parse: "'committed'" }) });
  theirs.edit({ "src/reader.py": code({ parse: "'committed'", load: "'edited'" }), "new.txt": `${HOSTILE}\n${token}\n`, "b.txt": "theirs alone\n" });
  theirs.write("long.txt", long((line) => (line % 10 === 0 ? `theirs ${line}` : null)));
  mine.edit({ "src/reader.py": code({ load: "5" }), "new.txt": "mine\n", "long.txt": long((line) => (line === 2900 ? "mine" : null)) });
  const { stdout } = await mine.expect(1, ["overlap", "--diff"]);
  assert.match(stdout, /\| src\/reader\.py in theirs:\n.*\| \+ +return 'committed'\n.*\| \+ +return 'edited'\n/s);
  assert.match(stdout, /\| \+theirs 2900\n.*\| \(\d+ lines are left out\)\n/s);
  assert.match(stdout, /INJECTED/);
  assert.doesNotMatch(outsideFrame(stdout), /INJECTED/);
  assert.ok(!stdout.includes(token) && !stdout.includes("theirs alone") && stdout.length < 6000, stdout);
  assert.match(await mine.ok("overlap", "--diff", "b.txt"), /^same-file +b\.txt with theirs\n.*\| \+theirs alone\n/s);
});

test("--diff and headings keep others' secrets, and say what became of a file that is gone", async (t) => {
  const key = (mark) => `-----BEGIN ${"PRIVATE"} KEY-----\n${text({ 15: `HIDDEN${mark}==` }, "HIDDEN")}-----END PRIVATE KEY-----\n`;
  const { clone } = await team(t, native, "", { files: { ...PROJECT, "key.pem": key("") } });
  const [mine, theirs] = ["mine", "theirs"].map((name) => worktree(clone, name));
  for (const [side, mark] of [[mine, "mine"], [theirs, "theirs"]]) side.edit({ "key.pem": key(mark), ".env.local": `HIDDEN_${mark}=HIDDEN\n`, "guide.md": guide(`# <b>${mark}`) });
  theirs.edit({ "src/login.json": "HIDDEN\n", "a.txt": null, "src/reader.py": null, "src/moved.ts": code() });
  mine.edit({ "a.txt": text({ 3: "mine" }), "src/reader.py": code({ load: "3" }) });
  const { stdout } = await mine.expect(1, ["overlap", "--diff", "."]);
  assert.doesNotMatch(stdout, /HIDDEN|<b>/);
  assert.match(stdout, /^conflict +a\.txt with theirs, deleted by theirs: /m);
  assert.match(stdout, /\| src\/reader\.py in theirs:\n\| \(renamed to src\/moved\.ts\)/);
  assert.match(await mine.ok("overlap", "--diff", "src/login.json"), /\+HIDDEN/);
});

test("what lands in the files that an agent changes, or that its card names, is news once", async (t) => {
  const { world, clone } = await team(t, native, "", { files: CHECKED });
  await clone.task("T-1");
  await clone.ok("card", "add", "--id", "T-2", "--title", "Call `reader.py` from Node.js", "--agent", "lead");
  const [author, reader, editor, stranger] = ["author", "reader", "editor", "stranger"].map((name) => {
    const folder = withItems(world.clone());
    folder.git("switch", "--quiet", "-c", name);
    return folder;
  });
  await author.act("w1", "claim", "T-1");
  await reader.act("w2", "claim", "T-2");
  editor.write("guide.md", `A first line.\n${guide()}`);
  stranger.write("a.txt", "Elsewhere.\n");
  author.commit({ "src/reader.py": code({ options: ", strict" }) });
  author.commit({ "src/reader.py": code({ options: ", strict", load: "3" }), "guide.md": guide("Be strict."), "b.txt": "Other.\n" });
  await author.ok("merge", "--agent", "w1", "--package", "T-1");

  const heard = async (folder, agent) => (await folder.json(...note(agent, "finding", "OTHER", "Hello."))).news?.items.filter(({ reason }) => reason === "landed").map((item) => item.text);
  assert.deepEqual(await heard(reader, "w2"), ["T-1 has landed on main, and changed src/reader.py (def parse, def load)"]);
  assert.deepEqual(await heard(editor, "w3"), ["T-1 has landed on main, and changed guide.md (## Usage)"]);
  assert.equal(await stranger.ok("news", "--agent", "w4", "--fetch"), "");

  world.remote.commit({ "src/reader.py": code({ options: ", strict", load: "4" }) });
  assert.match(await reader.ok("news", "--agent", "w2", "--fetch"), /^[^|]*"\|"[^|]*\| commit \w{10} has landed on main, and changed src\/reader\.py \(def load\)\n[^|]*$/);
  assert.equal(await reader.ok("news", "--agent", "w2", "--fetch"), "");
});

test("the paths in a card's goal are declared, and a claim says who else is there", async (t) => {
  const { clone } = await team(t, native, "", { files: PROJECT });
  const add = (id, title) => clone.ok("card", "add", "--id", id, "--title", title, "--agent", "lead");
  await add("T-1", "Speed up reader.py, and/or add docs/new.md for Node.js.");
  await add("T-2", "Fix `src/reader.py:3`, a.txt and/or docs/new.md for Node.js");
  await add("T-3", "Something with Node.js and/or b.txt");
  worktree(clone, "editing").write("a.txt", "Edited.\n");
  const claim = (id, agent, ...flags) => worktree(clone, id).expect(0, ["card", "claim", id, "--agent", agent, ...flags]);
  assert.equal((await claim("T-1", "w1")).stderr, "");
  const { stderr } = await claim("T-2", "w2");
  assert.deepEqual(stderr.match(/(?<=^\| ).*/gm), ["a.txt with editing", "docs/new.md with T-1 (w1, T-1)", "src/reader.py with T-1 (w1, T-1)"]);
  assert.equal(JSON.parse((await claim("T-3", "w3", "--json")).stdout).overlaps, undefined);
  assert.deepEqual(await overlaps(clone, "b.txt"), ["declared b.txt T-3 w3"]);
  assert.deepEqual((await clone.json(...start("w4", "T-4", "--link", "b.txt"))).overlaps.map(({ agent }) => agent), ["w3"]);
});

test("status prints a file once, and doctor names merge=union for one that keeps conflicting", async (t) => {
  const { clone } = await team(t, native, "", { files: { ...CHECKED, "CHANGELOG.md": "# Changes\n" } });
  const advice = async () => JSON.parse((await clone.run(["doctor", "--json"])).stdout).checks.filter(({ name }) => name === "conflicts");
  const add = (name) => worktree(clone, name).commit({ "CHANGELOG.md": `# Changes\n- ${name}\n` });
  for (const name of ["one", "two"]) add(name);
  assert.deepEqual(await advice(), []);
  for (const name of ["three", "four"]) add(name);
  assert.match(await clone.ok("status"), /^conflict +CHANGELOG\.md:2 between four and one, in # Changes: four goes first; 2 others change this file too\n$/);
  const [{ ok, message, fix }] = await advice();
  assert.match(`${ok} ${message} ${fix}`, /^true CHANGELOG\.md keeps conflicting: 4 .*`\/CHANGELOG\.md merge=union`/);

  // The default branch's attributes count, as in a rebase, so no branch needs to have them yet.
  await land(clone, { ".gitattributes": `${/`(.*)`/.exec(fix)[1]}\n` });
  assert.deepEqual([await advice(), await clone.ok("status")], [[], ""]);
  for (const name of ["one", "two"]) {
    await clone.at(`../worktree-${name}`).expect(0, start(name, name));
    await clone.at(`../worktree-${name}`).ok("merge", "--agent", name);
  }
  assert.equal(clone.world.remote.file("CHANGELOG.md").trim(), "# Changes\n- one\n- two");
});
