// Large and awkward input gives a bounded answer.
import assert from "node:assert/strict";
import { test } from "node:test";

import { eachProgram } from "./support/programs.mjs";
import { World, entry, filesOf } from "./support/world.mjs";

const times = (count, make) => Array.from({ length: count }, (_, number) => make(number));

eachProgram((program) => {
  test("60,000 unknown keys give 50 problems, and the known keys still count", async (t) => {
    const folder = (await World.create(t, program)).folder();
    folder.write("board/config.toml", `${times(60_000, (number) => `k${number} = 1\n`).join("")}strict = 3\n`);
    const problems = await folder.problems();
    assert.equal(problems.length, 51);
    assert.match(problems.at(-1).message, /`strict`/);
  });

  test("a sweep prints a bounded list, and its JSON is whole", async (t) => {
    const files = filesOf(times(150, (number) => entry({ agent: `w${number}`, kind: "start", packages: [`A-${number}`] })));
    const clone = (await World.create(t, program, { files, now: "2026-10-06T08:00:00Z" })).clone();
    const lines = (await clone.ok("sweep")).trim().split("\n");
    assert.match(lines.at(-1), new RegExp(`${151 - lines.length} more`));
    assert.equal((await clone.json("sweep")).findings.length, 150);
  });

  test("a digest over 1 MiB is current once it is rendered", async (t) => {
    const files = filesOf(times(6000, (number) => entry({ agent: `w${number}`, kind: "blocker", packages: [`A-${number}`], body: "word ".repeat(39).trim() })));
    const clone = (await World.create(t, program, { files, now: "2026-10-05T10:00:00Z" })).clone();
    await clone.ok("render");
    assert.ok(clone.read("AGENT-BOARD.md").length > 1 << 20);
    await clone.ok("validate", "--check-generated");
    clone.write("AGENT-BOARD.md", `${clone.read("AGENT-BOARD.md")}More.\n`);
    await clone.expect(1, ["validate", "--check-generated"]);
  });

  test("no note, key or file name becomes a command to GitHub Actions", async (t) => {
    const files = {
      ...filesOf(entry({ kind: "blocker", packages: ["A-1"], body: "##[error]one\n::error::two" })),
      "board/config.toml": '"a\\n::error::three" = 1\n"##[error]four" = 1\n',
      "board/entries/a\r::error::five.md": "",
    };
    const clone = (await World.create(t, program, { files, now: "2026-10-05T10:00:00Z" })).clone();
    clone.env.GITHUB_ACTIONS = "true";
    for (const line of ["validate", "validate --format github", "sync --render", "check --agent b --package A-1", "sweep --push", "audit", "status"]) {
      const { stdout, stderr } = await clone.run(line.split(" "));
      const others = `${stdout}\n${stderr}`.split(/[\r\n]/).filter((printed) => !/^::(error|warning) file=/.test(printed));
      assert.deepEqual(others.filter((printed) => /^\s*::|##\[/.test(printed)), [], line);
    }
  });
});
