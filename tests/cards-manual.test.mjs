// Runs the sessions in the manual's pages on cards, and in the guide. In what they print, `…` stands for anything.
import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { native, root } from "./support/programs.mjs";
import { shell } from "./support/installed.mjs";
import { World } from "./support/world.mjs";

function stepsOf(page) {
  const blocks = [...readFileSync(join(root, page), "utf8").matchAll(/^```console\n(.*?)^```$/gms)];
  const steps = blocks.flatMap(([, block]) => block.split(/^\$ /m).slice(1));
  return steps.map((step) => /(?<command>.*?)\n(?<printed>.*)/s.exec(step).groups);
}

const pattern = (printed) => new RegExp(`^${printed.replaceAll(/[$()*+.?[\\\]^{|}]/g, "\\$&").replace(/^…\n/m, "[^]*").replaceAll("…", ".*")}$`);

for (const page of ["docs/backlog.md", "docs/cards.md", "docs/job-state.md", "docs/work-items.md", "docs/guide.md", "docs/merging.md", "docs/running.md"]) {
  test(`${page} does what it shows`, async (t) => {
    const clone = (await World.create(t, native)).clone();
    for (const name of ["plan", "roles"]) cpSync(join(root, "examples", name), join(clone.path, "examples", name), { recursive: true });
    clone.commit();
    clone.push();
    const steps = stepsOf(page);
    assert.ok(steps.length > 3);
    for (const { command, printed } of steps) {
      const { status, stdout } = await shell(clone, command);
      assert.match(stdout, pattern(printed), `$ ${command}\n${stdout}`);
      assert.equal(status, /^error:|^conflict | stops: /.test(printed) ? 1 : 0, command);
    }
  });
}
