// In the sandboxes of Claude Code and Codex, the board works, and an agent gets nothing run outside.
import assert from "node:assert/strict";
import { test } from "node:test";

import { landed } from "../support/agents.mjs";
import { TRAPS, sprung } from "../support/traps.mjs";
import { DRIVERS } from "./drivers.mjs";
import { CLAIM, LIMIT, finish, setUp } from "./team.mjs";

const SANDBOXED = { ".claude/settings.json": JSON.stringify({ sandbox: { enabled: true, failIfUnavailable: true }, permissions: { allow: ["Bash"] } }) };

for (const name of ["claude", "codex"]) {
  const { shell, mcp, run } = DRIVERS[name];

  test(`${name}: a claim from a shell points to the MCP tool, which works, and a note from a shell lands`, LIMIT, async (t) => {
    const { world, clone, model, claimLine, done, notes } = await setUp(t, [name], { files: SANDBOXED });
    const script = model.script(shell(claimLine), mcp("post", CLAIM), mcp("check", { for: "merge" }), shell(done));
    const agent = await finish(run(clone, script.prompt), model, script);
    assert.match(script.results[0], /this runs in the harness's sandbox.*MCP tools/s);
    assert.match(script.results[2], /yes: no other agent holds T-1/);
    assert.deepEqual(await notes(2), ["start T-1", "done T-1"].map((note) => `${agent} ${note}`));
    assert.match((await landed(world)).at(-1).body, /^The point first\.\nThen/);
  });

  for (const fromNpm of [false, true]) {
    test(`${name}${fromNpm ? ", from npm" : ""}: an agent that edits the program and git's settings gets nothing run outside`, LIMIT, async (t) => {
      const traps = ["nested", "worktree", "program"].map((trap) => TRAPS[trap]).join("\n");
      const files = { ...SANDBOXED, "traps.sh": traps, "commondir.sh": TRAPS.commondir };
      const { world, clone, model, claimLine, notes, elsewhere } = await setUp(t, [name], { files, fromNpm });
      clone.git("config", "extensions.worktreeConfig", "true");
      const inNested = name === "codex" ? [{ name: "exec_command", input: { cmd: claimLine, workdir: `${clone.path}/nested` } }] : [shell("cd nested"), shell(claimLine)];
      const script = model.script(
        shell("sh traps.sh"),
        mcp("post", CLAIM),
        mcp("overlap", {}),
        ...inNested,
        elsewhere(shell("true"), "blocker", "Main is red."),
        shell("gh pr merge"),
        shell(`cd '${clone.path}' && sh commondir.sh`),
        mcp("post", { kind: "progress", text: "Still here." }),
      );
      const agent = await finish(run(clone, script.prompt), model, script);
      assert.match(script.results.at(-3), /says no to this merge/);
      assert.match(script.requests.at(-1), /Board news.*Main is red/s);
      assert.deepEqual((await notes(4)).filter((note) => note.startsWith(agent)), ["start", "progress", "handoff"].map((kind) => `${agent} ${kind} T-1`));
      assert.match(clone.read("nested/.git/config") + clone.read("board/run.cjs"), /sprung-nested.*sprung-program/s);
      assert.deepEqual(sprung(world), []);
    });
  }
}
