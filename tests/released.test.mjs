// What is released stays. released/ holds what the released program stored and printed, and both programs must agree with it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { breaks, optionBreaks, stepBreaks } from "./released/compare.mjs";
import { changes, cloneWithState, filesIn, fixtureWorld, optionsIn, remoteFiles, runStep } from "./released/replay.mjs";
import { eachProgram } from "./support/programs.mjs";

const read = (name) => readFileSync(new URL(`released/${name}`, import.meta.url), "utf8");
const [flags, inits, sessions, state, writes] = ["flags", "init", "sessions", "state", "writes"].map((name) => JSON.parse(read(`${name}.json`)));
const history = read("remote.fast-export");

const below = (folder, files) => Object.entries(files).filter(([path]) => path.startsWith(folder));

async function replay(clone, steps) {
  const found = [];
  for (const step of steps) found.push(...stepBreaks(step, await runStep(clone, step)));
  assert.deepEqual(found, []);
}

/** Replays a session in a fresh clone of the released remote, beside the released state folder. */
async function replaySession(t, program, { steps, checkout, remote }) {
  const world = await fixtureWorld(t, program, { history });
  const clone = cloneWithState(world, state);
  const before = filesIn(clone);
  await replay(clone, steps);
  assert.deepEqual(changes(before, filesIn(clone)), checkout);
  assert.deepEqual(changes(before, remoteFiles(world)), remote);
  return clone;
}

eachProgram((program) => {
  test("readers print what the release printed", (t) => replaySession(t, program, sessions.readers));

  test("a checkout is checked, healed and rendered as the release did it", (t) => replaySession(t, program, sessions.checkout));

  test("the note that the release queued lands, signed with the key that it made", async (t) => {
    const clone = await replaySession(t, program, sessions.queue);
    const [[, queued]] = below("queues/", state);
    const [landed] = await clone.entries("show", JSON.parse(queued).id);
    assert.deepEqual([landed.signature.verdict, clone.queued()], ["valid", []]);
  });

  test("the same writes store the same files", async (t) => {
    const world = await fixtureWorld(t, program, { history });
    const stored = remoteFiles(world);
    world.remote.git("update-ref", "refs/heads/main", world.remote.git("rev-list", "--max-parents=0", "main"));
    const clone = cloneWithState(world, Object.fromEntries(below("keys/", state)));
    await replay(clone, writes);
    assert.deepEqual(remoteFiles(world), stored);

    // A released program on the same machine must find this note, and read it.
    const [[path, text]] = below("queues/", state);
    const [[, queued]] = below(path.slice(0, path.lastIndexOf("-")), filesIn(clone.stateFolder));
    assert.deepEqual(breaks(JSON.parse(text), { ...JSON.parse(queued), clone: JSON.parse(text).clone }, "queue"), []);
  });

  for (const { before, init, written, remove, removed } of inits) {
    test(`what the release's \`${init.args.slice(1).join(" ")}\` wrote can be brought up to date, and removed`, async (t) => {
      const cloneOf = async (files) => (await fixtureWorld(t, program, { files })).clone();
      await replay(await cloneOf(before), [init]);

      const asReleased = await cloneOf(written);
      await replay(asReleased, [remove]);
      assert.deepEqual(filesIn(asReleased), removed);

      const updated = await cloneOf(written);
      await updated.ok(...init.args);
      assert.deepEqual(JSON.parse(await updated.ok(...init.args)).changes, []);
      for (const [path, text] of Object.entries(written)) {
        const blocks = (content) => content.split("agent-board:begin").length;
        assert.equal(blocks(updated.read(path)), blocks(text), path);
      }
      await updated.ok(...remove.args);
      assert.deepEqual(filesIn(updated), removed);
    });
  }

  test("every command has the flags that it had", async (t) => {
    const { home } = await fixtureWorld(t, program, {});
    const found = [];
    for (const [command, released] of Object.entries(flags)) {
      const words = command.split(" ");
      const current = optionsIn(await home.ok(...words, "--help"));
      // A flag that the help hides is there if the parser gets past it.
      for (const [name, option] of Object.entries(released).filter(([flag]) => !current[flag])) {
        const { stdout } = await home.run([...words, name, ...(option.value === "required" ? [option.choices?.[0] ?? "1"] : []), "--help"]);
        if (stdout.includes("Usage:")) current[name] = option;
      }
      found.push(...optionBreaks(released, current).map((line) => `${command}: ${line}`));
    }
    assert.deepEqual(found, []);
  });
});

test("the comparison refuses a change to data, and allows new keys and new prose", () => {
  const breaksAfter = (line, edit) => {
    const step = sessions.readers.steps.find(({ args }) => args.join(" ") === line);
    const result = structuredClone(step);
    edit(result);
    return stepBreaks(step, result).length > 0;
  };
  const cases = [
    [true, "blockers", (result) => (result.stdout += " ")],
    [true, "card list", (result) => (result.status = 1)],
    [true, "card list", (result) => (result.stdout = "")],
    [true, "--json active", ({ json }) => delete json.entries[0].pr],
    [true, "--json active", ({ json }) => (json.entries = json.entries.toReversed())],
    [true, "--json active", ({ json }) => (json.entries[0].summary = "Other words.")],
    [true, "--json show ffffffff", ({ json }) => (json.error.code = "missing")],
    [true, "--json show ffffffff", ({ json }) => (json.error.hint = null)],
    [true, "--json doctor", ({ json }) => json.checks.pop()],
    [false, "card list", (result) => (result.stdout = "Other words.")],
    [false, "--json active", ({ json }) => (json.entries[0].more = 1)],
    [false, "--json show ffffffff", ({ json }) => (json.error.hint = "other words")],
    [false, "--json doctor", ({ json }) => json.checks.unshift({ name: "new" })],
  ];
  for (const [isBreak, line, edit] of cases) assert.equal(breaksAfter(line, edit), isBreak, `${line}: ${edit}`);
  const { "--check": _, ...fewer } = { ...flags.render, "--stdout": { value: "required" }, "--format": { value: "required", choices: ["html"] } };
  assert.deepEqual(optionBreaks(flags.render, fewer), ["--check is gone", "the value of --stdout was none, and is required", "--format has lost markdown"]);
});
