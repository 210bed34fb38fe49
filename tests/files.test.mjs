// Writing a file never replaces what is not one, and leaves nothing for `git add` to find.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { lstatSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { board } from "./support/cards.mjs";
import { eachProgram } from "./support/programs.mjs";
import { until } from "./support/until.mjs";
import { World } from "./support/world.mjs";

eachProgram((program) => {
  test("card get refuses to write over a link or a pipe", async (t) => {
    const { clone } = await board(t, program);
    await clone.act("worker", "put", "A-1", "routes", clone.draft("GET /\n"));
    clone.write("kept.txt", "Kept.\n");
    clone.link("kept.txt", "link");
    execFileSync("mkfifo", [join(clone.path, "pipe")]);
    for (const name of ["link", "pipe"]) {
      assert.match((await clone.expect(2, ["card", "get", "A-1", "routes", "-o", name])).stderr, /not a plain file/);
      assert.ok(!lstatSync(join(clone.path, name)).isFile());
    }
    assert.equal(clone.read("link"), "Kept.\n");
    await clone.ok("card", "get", "A-1", "routes", "-o", "kept.txt");
    assert.equal(clone.read("kept.txt"), "GET /\n");
  });

  test("the next write clears what a killed one left, and spares what may still be written", async (t) => {
    const world = await World.create(t, program);
    const clone = world.clone();
    const left = () => clone.list("board/entries").filter((name) => name.startsWith(".agent-board-tmp-"));
    const post = ["post", "--agent", "worker", "--kind", "finding", "--no-push", "--wrap", "word ".repeat(220)];
    // The size limit kills the native program in the middle of its write. Node ignores that signal.
    world.home.write("kill.cjs", 'const fs = require("fs"), { renameSync } = fs; fs.renameSync = (from, to) => to.includes("/entries/") ? process.kill(process.pid, 9) : renameSync(from, to);');
    const killed = program.command.length > 1 ? { env: { NODE_OPTIONS: `--require ${world.home.path}/kill.cjs` } } : { wrapper: ["sh", "-c", 'ulimit -c 0; ulimit -f 1; exec "$@"', "sh"] };
    // That limit would hit a cache's write first whenever the index is out of date, so this post has nowhere to keep one.
    const nowhere = join(clone.path, "README.md/none");
    const env = { ...killed.env, AGENT_BOARD_HOME: nowhere, TMPDIR: nowhere };
    assert.notEqual((await clone.run(post, { ...killed, env })).signal, null);
    assert.equal(left().length, 1);

    const ofAnotherMachine = left()[0].replace(/tmp-\w+/, `tmp-${"0".repeat(16)}`);
    clone.write(`board/entries/${ofAnotherMachine}`, "");
    // A folder that has only just changed is not searched.
    await until(() => Date.now() - statSync(join(clone.path, "board/entries")).ctimeMs > 100);
    await clone.ok(...post);
    assert.deepEqual(left(), [ofAnotherMachine]);
  });
});
