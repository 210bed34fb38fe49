// What a transcript cannot show: pipes, terminals, secrets and help.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { runTool } from "./support/installed.mjs";
import { eachProgram, native, root } from "./support/programs.mjs";
import { World, entry, filesOf } from "./support/world.mjs";

const POST = ["post", "--agent", "worker", "--kind", "finding"];
const leaks = JSON.parse(readFileSync(join(root, "crates/core/tests/cases/leaks.json"), "utf8"));

test("no command repeats a secret that a check matched", async (t) => {
  const folder = (await World.create(t, native)).folder();
  const texts = leaks.refuse.map(({ parts }) => parts.join(""));
  const token = `ghp_${"a1B2".repeat(9)}`;
  let printed = "";
  const run = async (status, ...args) => (printed += Object.values(await folder.expect(status, args)).join());
  for (const [number, body] of [...texts, token].entries()) {
    const { path, text } = entry({ suffix: String(1000 + number), body });
    folder.write(path, text);
  }
  folder.write(`board/entries/${token}.md`, "");
  for (const format of ["text", "json", "github"]) await run(1, "validate", "--format", format);
  for (const args of [["tail", "-n", "99", "--json"], ["search", "--full", "-n", "99"], ["render", "--stdout"], ["render", "--format", "html"]]) await run(0, ...args);
  await run(0, "show", ...(await folder.ids("tail", "-n", "99")));
  await run(1, ...POST, texts.join("\n"));
  await run(1, "show", token);
  await run(2, "tail", token);
  await run(2, ...POST, "--file", token);
  assert.deepEqual([...texts, token.slice(4)].filter((text) => printed.includes(text)), []);
});

test("every command has an example in its help, and a place in the docs", async (t) => {
  const folder = (await World.create(t, native)).folder();
  const names = [...(await folder.ok("--help")).matchAll(/^ {2}(\w+)/gm)].map(([, name]) => name);
  const manual = readFileSync(join(root, "docs/reference/commands.md"), "utf8");
  const [, daily] = (await folder.ok("--help")).split("\n\n").slice(1);
  assert.deepEqual(daily.match(/(?<=^ {2}).{12}(?= \S)/gm).map((name) => name.trim()), ["init", "card import", "run", "status", "card inbox", "card answer", "merge", "preview", "post", "search"]);
  for (const name of names) {
    assert.match(await folder.ok(name, "--help"), /Example[^]*agent-board/, name);
    assert.ok(manual.includes(`\`${name}`), name);
  }
  assert.equal(await folder.ok("--version"), `agent-board ${JSON.parse(readFileSync(join(root, "package.json"))).version}\n`);
});

eachProgram((program) => {
  test("search prints 20 lines and counts the rest, and a reader that leaves early ends it quietly", async (t) => {
    const notes = Array.from({ length: 2000 }, (_, number) => entry({ suffix: String(1000 + number) }));
    const clone = (await World.create(t, program, { files: filesOf(notes) })).clone();
    assert.match(await clone.ok("search", "note"), /^(2026.*\n){20}… 1980 more \(narrow the search or raise -n\)\n$/);
    const piped = await runTool(clone, ["bash", "-c", "set -o pipefail; agent-board search note -n 2000 | head -1"]).done;
    assert.deepEqual([piped.status, piped.stderr, piped.stdout.split("\n").length], [0, "", 2]);
  });

  test("post never overwrites a file that holds its id", async (t) => {
    const folder = (await World.create(t, program, { now: "2026-10-05T09:00:00Z" })).folder();
    const id = (await folder.ok(...POST, "--dry-run", "Ours.")).trim();
    folder.write(`board/entries/${id}.md`, "Someone else's.");
    const drawn = (await folder.ok(...POST, "Ours.")).trim();
    assert.equal((await folder.ok(...POST, "Ours.")).trim(), drawn);
    assert.deepEqual([folder.list("board/entries").length, folder.read(`board/entries/${id}.md`)], [2, "Someone else's."]);
  });

  test("a wait shows progress on a terminal, and nowhere else", { skip: process.platform !== "linux" }, async (t) => {
    const world = await World.create(t, program, { http: true });
    const clone = world.clone();
    world.server.intercept = async ({ isPush }) => void (isPush && (await new Promise((done) => setTimeout(done, 2500))));
    const onTerminal = await runTool(clone, ["script", "--quiet", "--return", "--command", `agent-board ${POST.join(" ")} --push One.`, "/dev/null"], { input: null }).done;
    assert.match(onTerminal.stdout, /Pushing….*\d{8}T\d{6}Z-worker-/s);
    assert.equal((await clone.expect(0, [...POST, "--push", "Two."])).stderr, "");
  });
});
