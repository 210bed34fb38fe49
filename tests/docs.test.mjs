// The manual stays true: its links lead somewhere, the tests that it names exist, and its first commands run.
import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { codeBlock, runTool } from "./support/installed.mjs";
import { native, root } from "./support/programs.mjs";
import { World } from "./support/world.mjs";

const read = (path) => readFileSync(join(root, path), "utf8");
const pages = ["README.md", ...readdirSync(join(root, "docs"), { recursive: true }).filter((name) => name.endsWith(".md")).map((name) => `docs/${name.replaceAll("\\", "/")}`)];
const anchorsOf = (page) => [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) => title.toLowerCase().replaceAll(/[^\w -]/g, "").replaceAll(" ", "-"));

test("every link leads to a file and a heading, and the README links to every page", () => {
  const broken = [];
  for (const page of pages) {
    for (const [link, path, anchor] of read(page).matchAll(/]\((?!\w+:)([^#)\s]*)#?([^)\s]*)\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      if (!existsSync(join(root, target)) || (anchor && !anchorsOf(target).includes(anchor))) broken.push(`${page}: ${link}`);
    }
  }
  assert.deepEqual([broken, pages.slice(1).filter((page) => !read("README.md").includes(`(${page})`))], [[], []]);
});

test("each conformance point names a test that exists", () => {
  const rows = [...read("docs/testing.md").matchAll(/^\| (\d+) \|.*\| `(.*)` \| `(.*)` \|$/gm)];
  assert.equal(new Set(rows.map(([, point]) => point)).size, 11);
  for (const [, , file, name] of rows) assert.ok(read(join(file.endsWith(".rs") ? "crates/core/tests/format" : "tests", file)).includes(name), name);
});

for (const page of ["README.md", "docs/reference/commands.md"]) {
  test(`the commands in ${page} run`, async (t) => {
    const world = await World.create(t, native);
    const script = [...read(page).matchAll(/^```sh\n(agent-board [^]*?)^```/gm)].map(([, block]) => block).join("");
    const { status, stdout, stderr } = await runTool(world.clone(), ["bash", "-ec", script]).done;
    assert.equal(status, 0, stderr);
    assert.ok(stdout.includes(`[${world.remote.ids()[0]}]`));
  });
}

test("the README takes a checklist to the remote's default branch in at most five commands", async (t) => {
  const world = await World.create(t, native, { files: { "TODO.md": "- [ ] Add refunds\n" } });
  world.home.write("bin/claude", "#!/bin/sh\necho Done. > refunds.txt\n", { mode: 0o755 });
  world.home.write("bin/npm", "#!/bin/sh\ntest -s refunds.txt\n", { mode: 0o755 });
  const script = codeBlock(read("README.md"), "console").replaceAll(/^\$ /gm, "").trim();
  const commands = script.replaceAll(/'.*?'/g, "").split(/\n|&&|;/);
  assert.ok(commands.length <= 5, script);
  const { status, stdout, stderr } = await runTool(world.clone(), ["bash", "-ec", script]).done;
  assert.equal(status, 0, stdout + stderr);
  assert.deepEqual(world.remote.files(), ["TODO.md", "refunds.txt"]);
});
