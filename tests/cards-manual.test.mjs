// Runs the sessions that the manual's pages show, each page in a clone of its own. In what they print, `…` stands for anything.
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

/** The exit status that goes with what a command prints. */
function statusFor(printed) {
  if (printed.startsWith("queued,")) return 3;
  return /^error:|^no: |^conflict | stops: |: content\[/.test(printed) ? 1 : 0;
}

const GUIDE = ["concepts", "setup", "backlog", "running", "answering", "merging"];
const REFERENCE = ["commands", "coordination", "cards", "harnesses", "landing", "formats", "security"];

for (const page of [...GUIDE.map((name) => `docs/${name}.md`), ...REFERENCE.map((name) => `docs/reference/${name}.md`)]) {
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
      assert.equal(status, statusFor(printed), command);
    }
  });
}
