// The real harnesses. Their tests are in tests/harnesses/, and run only inside the isolation that is set up here.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { installed, root, target } from "../support/programs.mjs";

const CLAIMS = {
  sessions: "use the board",
  harmless: "keep their other verdicts",
  sandboxes: "run nothing of an agent's outside a sandbox",
  loop: "take a backlog to the default branch",
};

for (const [file, claim] of Object.entries(CLAIMS)) {
  test(`after \`init --auto\`, the real harnesses ${claim}`, (t) => {
    const folder = mkdtempSync(join(tmpdir(), "agent-board-isolated-"));
    t.after(() => rmdirSync(folder));
    const places = [folder, root, target, join(installed("node-22", "node"), "../../.."), process.env.AGENT_BOARD_TEST_PROFILE ?? "release"];
    const line = ["unshare", "--net", "--mount", "sh", join(root, "tests/harnesses/isolate.sh"), ...places, "--test-reporter=tap", `tests/harnesses/${file}.mjs`];
    const [command, ...args] = process.getuid() === 0 ? line : ["sudo", ...line];
    const { status, stdout, stderr } = spawnSync(command, args, { encoding: "utf8", maxBuffer: 1 << 28 });
    assert.equal(status, 0, stdout + stderr);
    assert.match(stdout, /^# pass [1-9]/m);
  });
}
