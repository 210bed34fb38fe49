// Hooks and the MCP server run outside a sandbox, so nothing that an agent can write may steer them. Each test ends with an ordinary
// command, which shows that its trap was a real one. tests/harnesses/sandboxes.mjs sets the same traps from the real sandboxes.
import assert from "node:assert/strict";
import { test } from "node:test";

import { landed, shell } from "./support/agents.mjs";
import { native } from "./support/programs.mjs";
import { TRAPS, sprung } from "./support/traps.mjs";
import { until } from "./support/until.mjs";
import { World } from "./support/world.mjs";

const call = (id, name, given) => `${JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params: { name, arguments: given } })}\n`;

/** A session that holds A-1. */
async function setUp(t, files = { "board/config.toml": "push = true\n", "README.md": "A project.\n" }) {
  const world = await World.create(t, native, { files });
  const clone = world.clone();
  clone.git("config", "extensions.worktreeConfig", "true");
  clone.env.AGENT_BOARD_AGENT = "w1";
  const fire = (folder, event, fields, env) => {
    const input = JSON.stringify({ hook_event_name: event, session_id: "s", cwd: folder.path, ...fields });
    return folder.expect(0, ["hook", "claude", "--gate"], { input, env: { ...clone.env, ...env } });
  };
  const tool = async (name, given) => JSON.parse((await clone.expect(0, ["mcp"], { input: call(1, name, given) })).stdout).result;
  await clone.post("w1", "start", "Mine.", "--package", "A-1", "--session", "s", "--push");
  await fire(clone, "SessionStart", { source: "startup" });
  return { world, clone, fire, tool };
}

for (const [trap, place] of [["nested", "nested"], ["commondir", "."], ["worktree", "tree"]]) {
  test(`the ${trap} trap does not spring, and the board works`, async (t) => {
    const { world, clone, fire, tool } = await setUp(t);
    assert.equal((await shell(clone, TRAPS[trap])).status, 0);
    const there = clone.at(place);
    await world.clone().post("other", "blocker", "Main is red.", "--package", "A-1");
    const merge = { tool_name: "Bash", tool_input: { command: "gh pr merge" } };
    assert.match((await fire(there, "PreToolUse", merge)).stdout, /deny.*Main is red/);
    // After `/clear` there is no record of the session yet.
    const cleared = await fire(there, "SessionStart", { source: "clear", session_id: "next" }, { CLAUDE_PROJECT_DIR: clone.path });
    assert.match(cleared.stdout, /Main is red/);
    clone.write("README.md", "Ours.\n");
    assert.match((await tool("overlap", {})).content[0].text, trap === "worktree" ? /README\.md/ : /^nothing to report/);
    assert.equal((await tool("post", { kind: "finding", text: "Found." })).isError, false);
    await fire(there, "SessionEnd");
    await until(async () => (await landed(world, "--kind", "handoff")).length === 1);
    assert.deepEqual(sprung(world), []);

    await shell(there, "git fetch; git add -A");
    assert.deepEqual(sprung(world), [`sprung-${trap}`]);
  });
}

test("a repository that only the configuration names is reached once a command in a terminal has used it", async (t) => {
  const { world, clone, tool } = await setUp(t, { "README.md": "A project.\n" });
  const other = world.bare("other.git");
  clone.write("board/config.toml", `push = true\nremote = ${JSON.stringify(other.path)}\n`);
  const claim = () => tool("post", { kind: "start", package: "B-1", exclusive: true, text: "Mine." });
  assert.match((await claim()).content[0].text, /has not used yet.*`agent-board doctor`/s);
  assert.deepEqual(other.ids(), []);
  await clone.run(["doctor"]);
  assert.equal((await claim()).isError, false);
  assert.match(other.ids().at(-1), /-w1-/);
});

test("they refuse a clone whose git settings lead to a file in the checkout, and doctor says so", async (t) => {
  const { world, clone, fire, tool } = await setUp(t);
  await clone.ok("init", "--hooks", "claude");
  clone.edit({ "tools/ssh": "", "ssh.sh": "", signers: "", "keys/deploy": "", "store/a": "" });
  world.home.link(clone.path, "link");
  const refusal = /which an agent can write/;
  for (const [isRefused, ...setting] of [
    [true, "include.path", "../team.gitconfig"],
    [true, "--global", "includeIf.onbranch:main.path", `${clone.path}/.gitconfig`],
    [true, "--global", "gpg.program", "./sign"],
    ...["sh tools/ssh", "sh ssh.sh", "$PWD/ssh.sh", "~/link/ssh.sh"].map((command) => [true, "core.sshCommand", command]),
    [false, "core.sshCommand", "ssh -i keys/deploy"],
    [false, "credential.helper", "store --file .git/config"],
    [false, "gpg.ssh.allowedSignersFile", "./signers"],
  ]) {
    clone.git("config", ...setting);
    const answers = [(await fire(clone, "SessionStart", { source: "startup" })).stdout, (await tool("brief", {})).content[0].text, (await clone.run(["doctor"])).stdout];
    assert.deepEqual(answers.map((text) => refusal.test(text)), [isRefused, isRefused, isRefused], setting.join(" "));
    await clone.ok("brief");
    clone.git("config", ...setting.toSpliced(-2, 2, "--unset", setting.at(-2)));
  }
});
