// Runs every command in the manual's pages for agents, in order, in one clone.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { landed, putOnPath, shell } from "./support/agents.mjs";
import { native, root } from "./support/programs.mjs";
import { World } from "./support/world.mjs";

test("the pages on set-up, agents, the sweep, harnesses and MCP run as they are written", async (t) => {
  const world = await World.create(t, native);
  putOnPath(world);
  const clone = world.clone();
  for (const page of ["setup", "agents", "sweep", "harnesses", "mcp"]) {
    for (const [, script] of readFileSync(join(root, `docs/${page}.md`), "utf8").matchAll(/^```sh\n(.*?)^```$/gms)) {
      const { status, stdout, stderr } = await shell(clone, `set -e\n${script}`);
      assert.equal(status, 0, `${script}${stdout}${stderr}`);
    }
  }
  const notes = (await landed(world)).map((note) => `${note.packages} ${note.kind}`);
  assert.deepEqual(notes.toSorted(), ["API-7 handoff", "API-7 start", "UI-2 handoff", "UI-2 start"]);
  assert.ok(clone.has(".codex/config.toml") && clone.has(".mcp.json"));
});
