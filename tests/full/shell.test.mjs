// Completions, the manual page, the pre-commit hooks and the workflows, each in the program that reads it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { codeBlock, runTool } from "../support/installed.mjs";
import { eachProgram, root } from "../support/programs.mjs";
import { World, entry } from "../support/world.mjs";

const inFolder = (folder) => readdirSync(join(root, folder)).map((name) => join(root, folder, name));

test("actionlint and shellcheck pass", () => {
  const scripts = [...inFolder(".github/actions/board").filter((path) => path.endsWith(".sh")), ...inFolder(".ci")];
  assert.equal(String(execFileSync("actionlint", [...inFolder(".github/workflows"), ...inFolder("examples/ci")])), "");
  assert.equal(String(execFileSync("shellcheck", scripts, { cwd: root })), "");
});

eachProgram((program) => {
  test("bash and fish complete commands and options, and zsh loads its script", async (t) => {
    const folder = (await World.create(t, program)).folder();
    const output = async (...command) => {
      const { status, stdout, stderr } = await runTool(folder, command).done;
      assert.deepEqual([status, stderr], [0, ""]);
      return stdout;
    };
    const bash = `source <(agent-board completions bash); COMP_WORDS=(agent-board "$@"); COMP_CWORD=$#
      $(complete -p agent-board | grep -o '_agent[^ ]*') agent-board "\${!#}" ""; echo "\${COMPREPLY[@]}"`;
    assert.equal(await output("bash", "-c", bash, "-", "bloc"), "blockers\n");
    assert.equal(await output("bash", "-c", bash, "-", "post", "--ag"), "--agent\n");
    assert.match(await output("fish", "-c", "agent-board completions fish | source; complete -C 'agent-board post --ag'"), /^--agent\t/);
    const zsh = "autoload compinit; compinit -uD; source <(agent-board completions zsh); echo $_comps[agent-board]";
    assert.equal(await output("zsh", "-fc", zsh), "_agent-board\n");
  });

  test("man shows every command with its options, and has no warning", async (t) => {
    const folder = (await World.create(t, program)).folder();
    folder.write("agent-board.1", await folder.ok("man"));
    const { stdout, stderr } = await runTool(folder, ["man", "--warnings", "-l", "agent-board.1"], { env: { LC_ALL: "C.UTF-8" } }).done;
    assert.equal(stderr, "");
    const commands = (await folder.ok("--help")).match(/(?<=^ {2})[a-z]+/gm);
    assert.ok(commands.length > 9);
    for (const command of commands) assert.match(stdout, new RegExp(`^ +agent-board ${command}$`, "m"));
    assert.match(stdout, /--pr-base <REV>\n +\S/);
  });

  test("pre-commit heals an entry, and refuses one that leaks", async (t) => {
    const world = await World.create(t, program);
    const hooks = world.bare("hooks.git", { files: { ".pre-commit-hooks.yaml": readFileSync(join(root, ".pre-commit-hooks.yaml")) } });
    hooks.git("tag", /rev: (.*)/.exec(readFileSync(join(root, "docs/reference/integrations.md"), "utf8"))[1], "main");
    const config = codeBlock(readFileSync(join(root, "docs/reference/integrations.md"), "utf8"), "yaml").replace(/https:\S+/, hooks.path);
    const clone = world.clone();
    clone.commit({ ".pre-commit-config.yaml": config });
    const commit = async ({ path, text }) => {
      clone.write(path, text);
      clone.git("add", "--all");
      return runTool(clone, ["pre-commit", "run"]).done;
    };
    const long = entry({ body: "word ".repeat(60).trim() });
    assert.match((await commit(long)).stdout, /rewrap.*Failed[^]*files were modified/);
    assert.equal((await commit({ path: long.path, text: clone.read(long.path) })).status, 0);
    const refused = await commit(entry({ agent: "leaky", body: "It is in ~/out.log." }));
    assert.match(refused.stdout, /validate.*Failed[^]*:11:10: content\[forbidden-pattern]/);
  });
});
