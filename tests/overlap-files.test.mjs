// Clones and files that a plain text merge would get wrong, and comparisons that cannot be finished.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { check, note, start, team } from "./support/items.mjs";
import { FILES, land, overlaps, text, worktree } from "./support/overlap.mjs";
import { eachProgram, native } from "./support/programs.mjs";

/** The objects that comparisons have left on the machine. */
const keptObjects = (clone) => readdirSync(clone.stateFolder.path, { recursive: true }).filter((path) => /trials.*objects.(\w\w|pack).\w/.test(path));

/** Variables under which git runs `script` first. */
function wrappingGit(clone, script) {
  const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  clone.write("../bin/git", `#!/bin/sh\n${script.replaceAll("REAL", git)}\nexec ${git} "$@"\n`, { mode: 0o755 });
  return { env: { PATH: `${join(clone.path, "../bin")}:${clone.world.env.PATH}` } };
}

eachProgram((program) => {
  test("an untouched file under a filter is no change, and no filter runs", async (t) => {
    const { clone } = await team(t, program, "", { files: { ...FILES, ".gitattributes": "*.big filter=store\n", "a b.big": "POINTER\n" } });
    clone.git("config", "filter.store.smudge", "tr A-Z a-z");
    clone.git("config", "filter.store.clean", `touch ${clone.world.path}/ran; tr a-z A-Z`);
    const [mine, theirs] = ["mine", "theirs"].map((name) => worktree(clone, name));
    // An index that is no newer than a file makes git look into that file.
    execFileSync("touch", ["-t", "200001010000", join(clone.path, ".git/worktrees/worktree-theirs/index")]);
    mine.write("a b.big", "changed\n");
    rmSync(join(clone.path, "../ran"), { force: true });
    assert.deepEqual(await overlaps(mine), []);
    theirs.write("a b.big", "differs\n");
    assert.deepEqual(await overlaps(mine, "--diff"), ["same-file a b.big theirs"]);
    assert.deepEqual([keptObjects(clone), clone.has("../ran")], [[], false]);
  });
});

test("a file's merge attribute decides whether edits conflict, for a merge check too", async (t) => {
  const files = { ...FILES, ".gitattributes": "a.txt merge=own\nb.txt -merge\nsrc/c.txt merge=undefined\n*.bin merge=own\n", "d.bin": "\0" };
  const { clone } = await team(t, native, "", { files });
  clone.git("config", "merge.own.driver", "true");
  const [mine, theirs] = ["mine", "theirs"].map((name) => worktree(clone, name));
  for (const [side, line] of [[mine, 1], [theirs, 20]]) {
    side.edit({ "a.txt": text({ 3: line }), "b.txt": text({ [line]: "far apart" }), "src/c.txt": text({ 3: line }), "d.bin": `\0${line}` });
  }
  assert.deepEqual(await overlaps(mine), ["conflict b.txt theirs", "conflict src/c.txt theirs", "same-file a.txt theirs", "same-file d.bin theirs"]);

  await mine.expect(0, start("w1", "T-1"));
  mine.commit();
  await land(clone, { "a.txt": text({ 3: "landed" }), "d.bin": "\0landed" });
  await mine.expect(0, check("w1", "T-1", "--for", "merge"));
  // The stand-in for the driver must not make the work look merged.
  assert.deepEqual((await overlaps(mine, "a.txt", "d.bin")).filter((line) => line.endsWith("main")), ["same-file a.txt main", "same-file d.bin main"]);
});

test("work that empties a file with a driver is not taken for merged", async (t) => {
  const { clone } = await team(t, native, "", { files: { ...FILES, ".gitattributes": "*.bin merge=own\n", "d.bin": "\0" } });
  clone.git("config", "merge.own.driver", "false");
  await clone.task("T-1");
  const mine = worktree(clone, "mine");
  await mine.ok("card", "claim", "T-1", "--agent", "w1");
  mine.commit({ "d.bin": "" });
  await land(clone, { "d.bin": "\0landed" });
  await mine.expect(1, ["card", "done", "T-1", "--agent", "w1"]);
});

test("a merge check counts an uncommitted edit under a filter", async (t) => {
  const { clone } = await team(t, native, "", { files: { ...FILES, ".gitattributes": "a.txt filter=own\nb.txt filter=undefined\n" } });
  clone.git("config", "filter.own.clean", "cat");
  const mine = worktree(clone, "mine");
  await mine.expect(0, start("w1", "T-1"));
  mine.edit({ "a.txt": text({ 3: "mine" }), "b.txt": text({ 3: "mine" }) });
  await land(clone, { "a.txt": text({ 3: "landed" }), "b.txt": text({ 3: "landed" }) });
  assert.deepEqual(await overlaps(mine), ["conflict b.txt main", "same-file a.txt main"]);
  assert.match((await mine.expect(1, check("w1", "T-1", "--for", "merge"))).stdout, /conflicts with main in 2 paths/);
});

test("odd names, other encodings, modes and a file that became a folder are compared as git merges them", async (t) => {
  const quoted = 'say "hi".txt';
  const { clone } = await team(t, native, "", { files: { ...FILES, [quoted]: text(), place: "A file.\n" } });
  const [mine, theirs] = ["mine", "theirs"].map((name) => worktree(clone, name));
  for (const [side, accent, mode] of [[mine, "é", 0o755], [theirs, "è", 0o644]]) {
    side.edit({ place: null });
    side.commit({ "place/inner.txt": "Inner.\n" });
    side.write("a.txt", Buffer.from(text({ 5: `caf${accent}` }), "latin1"));
    side.write("run.sh", "#!/bin/sh\n", { mode });
    side.write("same.txt", "The same.\n");
  }
  mine.edit({ [quoted]: text({ 2: "mine" }), "place/inner.txt": null });
  await land(clone, { [quoted]: text({ 20: "landed" }) });
  const conflicts = async () => (await overlaps(mine)).filter((line) => line.startsWith("conflict") && !line.includes("place"));
  assert.deepEqual(await conflicts(), ["conflict a.txt theirs", "conflict run.sh theirs"]);
  for (const side of [mine, theirs]) side.commit();
  assert.deepEqual(await conflicts(), ["conflict a.txt theirs", "conflict run.sh theirs"]);
});

test("files with CRLF line ends conflict only where their lines do", async (t) => {
  const crlf = (changes) => text(changes).replaceAll("\n", "\r\n");
  const { clone } = await team(t, native, "", { files: { ...FILES, "stored.txt": crlf() } });
  clone.git("config", "core.autocrlf", "true");
  const [mine, theirs] = ["mine", "theirs"].map((name) => worktree(clone, name));
  mine.edit({ "a.txt": crlf({ 3: "mine" }), "b.txt": crlf({ 3: "mine" }), "stored.txt": crlf({ 3: "mine" }) });
  theirs.commit({ "a.txt": crlf({ 20: "theirs" }), "b.txt": crlf({ 3: "theirs" }), "stored.txt": crlf({ 20: "theirs" }) });
  assert.deepEqual(await overlaps(mine), ["conflict b.txt theirs", "same-file a.txt theirs", "same-file stored.txt theirs"]);
});

for (const filter of ["blob:none", "tree:0"]) {
  test(`a ${filter} clone finds a pushed conflict, and offline says that it cannot tell`, async (t) => {
    const { world, clone: other } = await team(t, native, "", { files: FILES });
    world.remote.git("config", "uploadpack.allowFilter", "true");
    other.git("switch", "--quiet", "-c", "theirs");
    other.commit({ "a.txt": text({ 3: "theirs" }) });
    other.push();
    await other.expect(0, start("w2", "T-2"));
    const partial = world.clone({ flags: ["--no-local", `--filter=${filter}`] });
    partial.write("a.txt", text({ 3: "mine" }));
    assert.match((await partial.expect(2, ["overlap", "--offline"])).stderr, /this partial clone lacks.*--fetch/s);
    assert.deepEqual(await overlaps(partial), ["conflict a.txt theirs w2"]);
    assert.deepEqual(await overlaps(partial, "--offline"), ["conflict a.txt theirs w2"]);
  });
}

test("only files that both sides change are read, and nothing of them is kept", async (t) => {
  const { clone } = await team(t, native, "", { files: FILES });
  const [mine, theirs] = ["mine", "theirs"].map((name) => worktree(clone, name));
  const junk = Object.fromEntries(Array.from({ length: 3000 }, (_, number) => [`out/${number}.js`, `${number}\n`]));
  theirs.edit({ ...junk, ".env.local": "Private.\n", "src/.env.local": "Private.\n", "a.txt": text({ 3: "theirs" }), "b.txt": "Theirs alone.\n" });
  mine.edit({ "a.txt": text({ 3: "mine" }), "src/c.txt": null, "src/d.txt": text() });
  const hash = (content) => execFileSync("git", ["hash-object", "--stdin"], { input: content, encoding: "utf8" }).trim();
  const log = join(clone.path, "../written");
  const options = wrappingGit(clone, `[ "$1" = merge-tree ] && (cd "$GIT_OBJECT_DIRECTORY"; find . -type f | tr -d ./ >> ${log})`);
  assert.match((await mine.expect(1, ["overlap"], options)).stdout, /^conflict +a\.txt:3 with theirs/);
  const wasRead = (content) => clone.read("../written").includes(hash(content));
  assert.deepEqual([text({ 3: "theirs" }), "Private.\n", "Theirs alone.\n", "7\n"].map(wasRead), [true, false, false, false]);
  assert.deepEqual(keptObjects(clone), []);

  // What a killed comparison has left goes with the next.
  await mine.run(["overlap"], wrappingGit(clone, '[ "$1" = merge-tree ] && kill -9 $PPID && exit'));
  assert.notDeepEqual(keptObjects(clone), []);
  await overlaps(mine);
  assert.deepEqual(keptObjects(clone), []);
});

test("a comparison that is cut short exits 2, and other commands stop waiting for one", async (t) => {
  const { clone } = await team(t, native, "", { files: FILES });
  const [mine, theirs] = ["mine", "theirs"].map((name) => worktree(clone, name));
  for (const side of [mine, theirs]) side.write("a.txt", text({ 3: side.path }));
  await overlaps(mine);
  const slow = wrappingGit(clone, `case "$1 $PWD" in "status "*theirs) echo >> ${clone.world.path}/waits; exec sleep 600;; esac`);
  const { stderr } = await mine.expect(2, ["overlap", "--timeout", "3"], slow);
  assert.match(stderr, /too long on this machine.*cut short.*\.gitignore/s);
  assert.doesNotMatch(stderr, /remote/);

  await mine.expect(0, note("w1", "start", "T-1", "Mine."), slow);
  await mine.expect(0, check("w1", "T-1"), slow);
  assert.match((await mine.expect(0, ["brief"], slow)).stdout, /a\.txt:3 with theirs/);
  await mine.expect(0, ["hook", "claude"], { ...slow, input: JSON.stringify({ hook_event_name: "SessionStart", session_id: "s" }) });
  assert.equal(clone.read("../waits"), "\n");
  for (let call = 0; call < 2; call++) assert.match((await mine.expect(0, ["status"], slow)).stderr, /not looked for: .*`agent-board overlap --all`/);
  assert.equal(clone.read("../waits"), "\n\n");

  await overlaps(mine, "--all");
  assert.match(await mine.ok("status"), /^conflict +a\.txt/m);
});
