// Large and awkward input gives a bounded answer.
import assert from "node:assert/strict";
import { test } from "node:test";

import { contract, withCards } from "./support/cards.mjs";
import { native } from "./support/programs.mjs";
import { World, entry, filesOf } from "./support/world.mjs";

const times = (count, make) => Array.from({ length: count }, (_, number) => make(number));

test("60,000 unknown keys give 50 problems, and the known keys still count", async (t) => {
  const folder = (await World.create(t, native)).folder();
  folder.write("board/config.toml", `${times(60_000, (number) => `k${number} = 1\n`).join("")}push = 3\n`);
  const problems = await folder.problems();
  assert.equal(problems.length, 51);
  assert.match(problems.at(-1).message, /`push`/);
});

test("among many cards and long globs, the one overlap is found", async (t) => {
  const clone = withCards((await World.create(t, native)).clone());
  const long = (end) => `owns: ['long/*${"{a,b}".repeat(6)}${"*a".repeat(70)}${end}']`;
  const plan = [...times(300, (number) => contract(`C-${number}`, `owns: [src/part-${number}/**]`)), contract("X", long("x")), contract("Y", long("y"))];
  await clone.add(...plan);
  const { message } = await clone.refused("lead", "add", clone.draft(contract("Z", "owns: [src/part-17/a.js]")));
  assert.deepEqual([...new Set(message.match(/C-\d+/g))], ["C-17"]);
});

test("`card show` of one card agrees with the fold of all, through a chain of dependencies", async (t) => {
  const clone = withCards((await World.create(t, native)).clone());
  for (const [id, ...after] of [["T-1"], ["T-2", "--after", "t-1"], ["T-3", "--after", "T-2"]]) {
    await clone.ok("card", "add", "--id", id, "--title", "Work", ...after, "--agent", "lead");
    await clone.act("worker", "claim", id);
    if (id !== "T-3") await clone.act("worker", "done", id);
  }
  for (const { card, list, version } of (await clone.json("card", "list")).cards) {
    const shown = await clone.json("card", "show", card.toLowerCase());
    assert.deepEqual([shown.list, shown.version], [card === "T-3" ? "In Progress" : list, version]);
  }
});

test("a sweep prints a bounded list, and its JSON is whole", async (t) => {
  const files = filesOf(times(150, (number) => entry({ agent: `w${number}`, kind: "start", packages: [`A-${number}`] })));
  const clone = (await World.create(t, native, { files, now: "2026-10-06T08:00:00Z" })).clone();
  const lines = (await clone.ok("sweep")).trim().split("\n");
  assert.match(lines.at(-1), new RegExp(`${151 - lines.length} more`));
  assert.equal((await clone.json("sweep")).findings.length, 150);
});

test("a digest over 1 MiB is current once it is rendered", async (t) => {
  const files = filesOf(times(6000, (number) => entry({ agent: `w${number}`, kind: "blocker", packages: [`A-${number}`], body: "word ".repeat(39).trim() })));
  const clone = (await World.create(t, native, { files, now: "2026-10-05T10:00:00Z" })).clone();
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
  const clone = (await World.create(t, native, { files, now: "2026-10-05T10:00:00Z" })).clone();
  clone.env.GITHUB_ACTIONS = "true";
  for (const line of ["validate", "validate --format github", "sync --render", "check --agent b --package A-1", "sweep --push", "audit", "status"]) {
    const { stdout, stderr } = await clone.run(line.split(" "));
    const others = `${stdout}\n${stderr}`.split(/[\r\n]/).filter((printed) => !/^::(error|warning) file=/.test(printed));
    assert.deepEqual(others.filter((printed) => /^\s*::|##\[/.test(printed)), [], line);
  }
});
