// What the releases' `init` wrote can be mended and removed, and their flags are still there.
import assert from "node:assert/strict";
import { test } from "node:test";

import { optionBreaks, stepBreaks } from "./released/compare.mjs";
import { filesIn, fixture, fixtureWorld, optionsIn, replay } from "./released/replay.mjs";
import { putOnPath } from "./support/agents.mjs";
import { native } from "./support/programs.mjs";

const flags = fixture("6face41/flags.json");
const sessions = fixture("ddf67df/sessions.json");

async function cloneOf(t, files) {
  const world = await fixtureWorld(t, native, { files });
  putOnPath(world);
  return world.clone();
}

/** `init` keeps the configuration up to date, and `--remove` leaves it. */
const withoutConfig = (files) => ({ ...files, "board/config.toml": undefined });

for (const release of ["ddf67df", "6face41"]) {
  for (const { init, written, remove, removed } of fixture(`${release}/init.json`)) {
    test(`what \`${init.args.slice(1).join(" ")}\` of ${release} wrote can be brought up to date, and removed`, async (t) => {
      const asReleased = await cloneOf(t, written);
      await replay(asReleased, [remove]);
      assert.deepEqual(filesIn(asReleased), removed);

      const updated = await cloneOf(t, written);
      await updated.ok("init");
      assert.deepEqual((await updated.json("init")).changes, []);
      await updated.ok(...remove.args);
      assert.deepEqual(withoutConfig(filesIn(updated)), withoutConfig(removed));
    });
  }
}

for (const name of ["init", "init-npm"]) {
  test(`doctor names the harm in the release's ${name}.json, and a bare init leaves what a new set-up has`, async (t) => {
    const [{ before, written }] = fixture(`6face41/${name}.json`);
    const clone = await cloneOf(t, written);
    const { stdout } = await clone.expect(1, ["doctor"]);
    for (const harm of [".gemini/settings.json makes Gemini CLI deny", "opencode.json replaces", ".claude/settings.json lets our commands out", "agent-board.rules lets our commands out"]) {
      assert.ok(stdout.includes(harm), `${harm}\n${stdout}`);
    }
    assert.equal(stdout.includes("board/run.cjs can be changed"), name === "init-npm");
    assert.match(await clone.ok("init"), /In Codex: .*trust its hooks/);
    const fresh = await cloneOf(t, before);
    await fresh.ok("init", "--auto");
    // The order of keys and rules says nothing, and Codex's hook for a subagent's stop now does nothing.
    const sorted = (key, value) => (key === "SubagentStop" ? undefined : key === "allow" ? value.toSorted() : value);
    const meaning = (folder) => Object.entries(withoutConfig(filesIn(folder))).map(([path, text]) => [path, path.endsWith(".json") ? JSON.parse(text, sorted) : text]);
    assert.deepEqual(meaning(clone), meaning(fresh));
  });
}

test("what is left of the release's rules goes too, also from a file that was renamed", async (t) => {
  const [{ written }] = fixture("6face41/init.json");
  const gemini = JSON.parse(written[".gemini/settings.json"]);
  gemini.tools.allowed.length = 3;
  const { "opencode.json": opencode, ...others } = written;
  const clone = await cloneOf(t, { ...others, "opencode.jsonc": opencode, ".gemini/settings.json": JSON.stringify(gemini) });
  await clone.ok("init");
  assert.deepEqual([JSON.parse(clone.read(".gemini/settings.json")).tools, JSON.parse(clone.read("opencode.jsonc")).permission], [undefined, undefined]);
});

test("every command has the flags that it had", async (t) => {
  const { home } = await fixtureWorld(t, native, {});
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
