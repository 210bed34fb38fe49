// Claude Code and Codex take a backlog to the default branch, each with the very line that the manual gives.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { landed, shell } from "../support/agents.mjs";
import { installed, root } from "../support/programs.mjs";
import { DRIVERS } from "./drivers.mjs";
import { LIMIT, bareTeam } from "./team.mjs";

const manual = readFileSync(join(root, "docs/running.md"), "utf8");
/** The model knows its folder only from its request. */
const folderIn = (request) => /[^"\s<>\\]*\/worktrees\/[\w-]+\/job-\d+/.exec(request)[0];
const WRITES = {
  claude: (name) => (request) => ({ name: "Write", input: { file_path: `${folderIn(request)}/${name}`, content: "Written.\n" } }),
  codex: (name) => DRIVERS.codex.shell(`echo Written. > ${name}`),
};

for (const [name, write] of Object.entries(WRITES)) {
  test(`${name}: two imported tasks reach the default branch, one after a failed check and one after a question`, LIMIT, async (t) => {
    const { world, clone, model, init } = await bareTeam(t, [name]);
    await init("--check", "test ! -e first.txt || test -e mended.txt");
    const end = { text: "Finished." };
    const fixing = model.script(write("first.txt"), end, write("mended.txt"), end);
    const ask = (request) => DRIVERS[name].mcp("card_act", { action: "report question", id: /Do the task (\S+)/.exec(request)[1], text: "Which file?" });
    const asking = model.script(ask, end, write("second.txt"), end);
    await clone.expect(0, ["card", "import", "-"], { input: `- [ ] First\n  ${fixing.prompt}\n- [ ] Second\n  ${asking.prompt}\n` });

    const [line] = new RegExp(`^agent-board run --next .* -- ${name} .*$`, "m").exec(manual);
    const loop = () => shell(clone, line, { env: { PATH: `${world.env.PATH}:${dirname(installed("harnesses", name))}` } });
    const first = await loop();
    assert.equal(first.status, 1, first.stdout + first.stderr);
    const [answer] = /agent-board card answer .*/.exec(first.stdout) ?? assert.fail(first.stdout + first.stderr);
    assert.equal((await shell(clone, answer.replace("TEXT", "The second."))).status, 0);
    const second = await loop();
    assert.deepEqual([second.status, first.stderr + second.stderr, model.failure], [0, "", undefined], first.stdout + second.stdout);

    assert.deepEqual(world.remote.files().filter((path) => path.endsWith(".txt")), ["first.txt", "mended.txt", "second.txt"]);
    assert.match(fixing.requests[2], /The last run on this task failed.*the check exited 1/s);
    assert.match(asking.requests[2], /answer: The second\./);
    // The hooks run in the job's worktree, and post nothing beside the loop's own notes.
    assert.match(fixing.requests[0], /Agent board: use its MCP tools/);
    const notes = await landed(world);
    assert.deepEqual([notes.filter(({ kind }) => kind === "start").length, notes.filter(({ kind }) => kind === "handoff").length], [3, 1]);
    assert.equal(clone.git("worktree", "list").split("\n").length, 1);
  });
}
