// Runs every command in the manual's pages for agents, in order, in one clone.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { landed, putOnPath, shell } from "./support/agents.mjs";
import { native, root } from "./support/programs.mjs";
import { World } from "./support/world.mjs";

test("the pages on set-up, coordination and harnesses run as they are written", async (t) => {
  const world = await World.create(t, native);
  putOnPath(world);
  const clone = world.clone();
  const read = (page) => readFileSync(join(root, `docs/${page}.md`), "utf8");
  const setUp = read("setup").match(/(?<=^\$ ).*/gm);
  const blocks = ["reference/coordination", "reference/harnesses"].flatMap((page) => read(page).match(/(?<=^```sh\n).*?(?=^```$)/gms));
  for (const script of [...setUp, ...blocks]) {
    const { status, stdout, stderr } = await shell(clone, `set -e\n${script}`);
    assert.equal(status, 0, `${script}${stdout}${stderr}`);
  }
  const notes = (await landed(world)).map((note) => `${note.packages} ${note.kind}`);
  assert.deepEqual(notes.toSorted(), ["API-7 handoff", "API-7 start", "UI-2 handoff", "UI-2 start"]);
  assert.ok(clone.has(".codex/config.toml") && clone.has(".mcp.json"));
});
