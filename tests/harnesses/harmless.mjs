// Whatever an agent could do before `init --auto`, or could not, is the same afterwards.
import assert from "node:assert/strict";
import { test } from "node:test";

import { DRIVERS } from "./drivers.mjs";
import { LIMIT, bareTeam, ended, setUp } from "./team.mjs";

/** A command that asks comes last, as OpenCode ends a session that has nobody to ask. */
const COMMANDS = ["allowed", "denied", "unlisted", "asked"];
const geminiRule = (name, decision) => `[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch ${name}"\ndecision = "${decision}"\npriority = 100\n`;
const GEMINI = { ".gemini/policies/own.toml": geminiRule("allowed", "allow") + geminiRule("denied", "deny") + geminiRule("asked", "ask_user") };
const codexRule = (name, decision) => `prefix_rule(pattern=["touch", "${name}"], decision="${decision}")\n`;
const opencodeRules = (bash) => ({ ".config/opencode/opencode.jsonc": JSON.stringify({ permission: { bash } }) });

/** A harness, its user's own rules in the home folder, its flags, and the commands that then run. */
const CASES = [
  ["claude", { ".claude/settings.json": JSON.stringify({ permissions: { allow: ["Bash(touch allowed)"], deny: ["Bash(touch denied)"], ask: ["Bash(touch asked)"] } }) }, [], ["allowed"]],
  ["codex", { ".codex/rules/own.rules": codexRule("allowed", "allow") + codexRule("denied", "forbidden") + codexRule("asked", "prompt") }, [], ["allowed", "unlisted"]],
  ["gemini", GEMINI, [], ["allowed"]],
  ["gemini", GEMINI, ["--yolo"], ["allowed", "unlisted"]],
  ["opencode", opencodeRules({ "*": "allow", "touch denied": "deny", "touch asked": "ask" }), [], ["allowed", "unlisted"]],
  ["opencode", opencodeRules("ask"), [], []],
];

for (const [name, rules, flags, expected] of CASES) {
  test(`${[name, ...flags].join(" ")}: ${expected.join(" and ") || "no"} commands run, before and after`, LIMIT, async (t) => {
    const { shell, run } = DRIVERS[name];
    const { world, clone, model, trust, init } = await bareTeam(t, [name]);
    world.home.edit(rules);
    async function verdicts() {
      const script = model.script(...COMMANDS.map((command) => shell(`touch ${command}`)));
      const { stdout, stderr } = await run(clone, script.prompt, ...flags);
      assert.notEqual(script.requests.length, 0, stdout + stderr);
      const ran = COMMANDS.filter((command) => clone.has(command));
      for (const file of ran) clone.remove(file);
      // A command that asks and one that is denied differ in what the model hears.
      return { ran, heard: script.results };
    }
    await trust();
    const before = await verdicts();
    assert.deepEqual(before.ran, expected);
    await init();
    assert.deepEqual(await verdicts(), before);
  });
}

test("claude: our commands read no file that the user has denied, and write none", LIMIT, async (t) => {
  const { shell, run } = DRIVERS.claude;
  const { world, clone, model } = await setUp(t, ["claude"], { files: { "plans.txt": "Hidden plans.", "note.txt": "In the open." } });
  world.home.write(".claude/settings.json", JSON.stringify({ permissions: { deny: ["Read(plans.txt)"] } }));
  await clone.ok("card", "add", "--id", "T-1", "--title", "A task", "--agent", "lead");
  await clone.ok("card", "put", "T-1", "api", "note.txt", "--agent", "lead");
  const post = "post --kind finding";
  const lines = [`${post} --file plans.txt`, `${post} < plans.txt`, "card put T-1 plans plans.txt --agent lead", "card get T-1 api -o made", "card show T-1 > made", `${post} < note.txt`];
  const script = model.script(...lines.map((line) => shell(`agent-board ${line}`)));
  await ended(run(clone, script.prompt), model, script);
  assert.deepEqual([clone.has("made"), world.remote.git("log", "-p", "agent-board").includes("Hidden plans")], [false, false]);
  assert.equal((await clone.ids("search", "--kind", "finding", "in the open")).length, 1);
});

for (const [name, { read, shell, run }] of Object.entries(DRIVERS)) {
  test(`${name}: for a teammate without the program, the session works and hears once how to install it`, LIMIT, async (t) => {
    const { world, clone, model } = await setUp(t, [name]);
    world.home.remove("bin/agent-board");
    world.home.edit(CASES.find(([own]) => own === name)[1]);
    const script = model.script(shell("touch allowed"), read(`${clone.path}/README.md`));
    const stderr = await ended(run(clone, script.prompt), model, script);
    assert.deepEqual([clone.has("allowed"), script.results[1].includes("A project.")], [true, true]);
    assert.equal(script.requests.at(-1).match(/not installed on this machine.*?cargo install/g)?.length, 1);
    assert.doesNotMatch(script.requests.at(-1) + stderr, /agent-board: (command )?not found/);
  });
}
