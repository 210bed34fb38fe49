// `init --auto`, and what the program itself refuses in a harness's session. tests/harnesses/ has the real harnesses.
import assert from "node:assert/strict";
import { chmodSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { landed, putOnPath, shell } from "./support/agents.mjs";
import { team } from "./support/items.mjs";
import { eachProgram, native } from "./support/programs.mjs";
import { World } from "./support/world.mjs";

const SIGNS = { ".claude/settings.json": '{"permissions": {"allow": ["Read"]}}\n', ".codex/config.toml": 'model = "m"\n', ".gemini/.env": "A=1\n", "opencode.json": '{"theme": "dark"}\n' };

async function repository(t, program, files = {}) {
  const world = await World.create(t, program);
  // A harness that this machine has must not be seen.
  world.env.PATH = "/usr/bin:/bin";
  world.home.write("bin/.keep", "");
  world.home.link(process.execPath, "bin/node");
  putOnPath(world);
  world.env.PATH = world.env.PATH.replace(`:${dirname(process.execPath)}:`, ":");
  const clone = world.clone();
  clone.edit(files);
  return clone;
}

test("--auto sets up each harness that shows signs, allows only narrow commands, and --remove undoes it", async (t) => {
  const clone = await repository(t, native, SIGNS);
  const before = clone.fingerprint();
  assert.match(await clone.ok("init", "--auto"), /set up for Claude Code, Codex, Gemini CLI, OpenCode\.\nAgents may run these.*trust its hooks/s);
  assert.match(clone.read("board/config.toml"), /^version = 3$.*^branch = "agent-board"$/ms);
  for (const path of [".claude/settings.json", ".codex/rules/agent-board.rules", ".gemini/settings.json", "opencode.json"]) {
    assert.match(clone.read(path), /\bpost\b.*\bclaim\b/s, path);
    assert.doesNotMatch(clone.read(path).replaceAll("run_shell_command", ""), /\b(run|sweep|init|key|preview|redact|archive|decide)\b|sync \*|sync\)".*agent-board \*/, path);
  }
  assert.deepEqual((await clone.json("init", "--auto")).changes, []);
  assert.match((await clone.expect(1, ["doctor"])).stdout, /^note +hooks: no hook of Codex has fired/m);

  await clone.ok("init", "--command", "tools/board");
  assert.ok(!/agent-board post/.test(clone.read(".claude/settings.json")) && clone.read(".claude/settings.json").includes("Bash(tools/board post *)"));
  await clone.ok("init", "--remove");
  clone.remove("board");
  assert.deepEqual(clone.fingerprint(), before);
});

test("with no signs it sets up no harness, and it leaves landed notes where they are", async (t) => {
  const clone = await repository(t, native);
  await clone.post("w1", "finding", "Before.", "--push");
  for (const _ of ["once", "twice"]) assert.match(await clone.ok("init", "--auto"), /No harness was found/);
  assert.doesNotMatch(clone.read("board/config.toml"), /^branch/m);
  await clone.ok("init", "--hooks", "claude");
  assert.match((await clone.expect(1, ["doctor"])).stdout, /^note +permissions: Claude Code has no rule/m);
});

for (const flags of [[], ["--auto"]]) {
  test(`after \`init ${flags}\` and a trial note, the printed steps work`, async (t) => {
    const clone = await repository(t, native);
    const [, steps] = /default branch: (git .*)/.exec(await clone.ok("init", ...flags));
    await clone.post("w1", "finding", "A trial.");
    const { status, stderr } = await shell(clone, steps);
    assert.deepEqual([status, (await landed(clone.world)).length], [0, 1], stderr);
  });
}

test("the protocol fits 1,800 bytes, and teaches cards only where there are some", async (t) => {
  const clone = await repository(t, native, { "package.json": '{"dependencies": {"agent-board": "1"}}' });
  await clone.ok("init");
  assert.doesNotMatch(clone.read("AGENTS.md"), /card/);
  await clone.ok("card", "add", "--id", "T-1", "--title", "A task", "--agent", "lead");
  for (const flags of [[], ["--command", "npx -y agent-board@10.10.10"]]) {
    await clone.ok("init", ...flags);
    assert.match(clone.read("AGENTS.md"), /claim --next.*card put/);
    assert.ok(Buffer.byteLength(clone.read("AGENTS.md")) <= 1800, clone.read("AGENTS.md"));
  }
});

test("the workflow runs in a merge queue, and installs with the project's own manager", async (t) => {
  for (const [lock, line] of [["yarn.lock", "yarn install"], ["pnpm-lock.yaml", "pnpm install"], ["package-lock.json", "npm ci"]]) {
    const clone = await repository(t, native, { "package.json": '{"dependencies": {"agent-board": "1"}}', [lock]: "" });
    await clone.ok("init", "--ci");
    assert.match(clone.read(".github/workflows/agent-board.yml"), new RegExp(`merge_group:.* ${line}`, "s"));
  }
});

test("each refusal's hint has a rewrite that passes, and under run a note goes to the item in hand", async (t) => {
  const { world, clone } = await team(t, native);
  for (const text of ["See ~/.config/tool.", "Try someone@example.com.", "#153 is merged."]) {
    const { error } = await clone.jsonWithExit(1, "post", "--agent", "w1", "--kind", "finding", "--wrap", text);
    await clone.post("w1", "finding", /as in `(.*)`/.exec(error.hint)[1], "--dry-run");
  }
  putOnPath(world);
  await clone.ok("run", "--agent", "w1", "--package", "T-1", "--", "agent-board", "post", "--kind", "done", "Finished.");
  assert.deepEqual((await landed(world)).map(({ kind, packages }) => `${kind} ${packages}`), ["start T-1", "done T-1"]);
});

eachProgram((program) => {
  test("an ignored file is named with its rule, a mode is kept, and an open code fence is not entered", async (t) => {
    const unclosed = "# Ours\n\n```sh\nmake\n";
    const clone = await repository(t, program, { ".gitignore": "*.log\n*.toml\n", ".mcp.json": "{}\n", "CLAUDE.md": unclosed });
    chmodSync(join(clone.path, ".mcp.json"), 0o600);
    chmodSync(join(clone.path, "CLAUDE.md"), 0o664);
    assert.match((await clone.expect(0, ["init", "--mcp"])).stderr, /git ignores board\/config\.toml, by `\*\.toml` in \.gitignore:2/);
    assert.match((await clone.expect(1, ["doctor"])).stdout, /FAULT set-up: git ignores board\/config\.toml/);
    assert.deepEqual([".mcp.json", "CLAUDE.md"].map((path) => statSync(join(clone.path, path)).mode & 0o777), [0o600, 0o664]);
    assert.ok(clone.read("CLAUDE.md").endsWith(unclosed));
    await clone.ok("init", "--remove");
    assert.equal(clone.read("CLAUDE.md"), unclosed);
    clone.write("CLAUDE.md", `---\na: 1\n---\n~~~\n`);
    assert.match((await clone.expect(2, ["init"])).stderr, /CLAUDE.md:4: .* never closed/);
  });

  test("in a harness's session, files stay inside the checkout and -C inside the clone", async (t) => {
    const { world, clone } = await team(t, program);
    await clone.task("T-1");
    world.home.write("private.md", "Private.");
    clone.link(world.home.path, "link");
    clone.write("note.md", "Inside.");
    clone.git("worktree", "add", "--quiet", "--detach", "../worktree");
    await clone.ok("card", "put", "T-1", "api", "note.md", "--agent", "lead");
    const [post, get] = [["post", "--kind", "finding", "--file"], ["card", "get", "T-1", "api", "-o"]];
    const outside = [[...post, "link/private.md"], [...post, ".git/config"], ["card", "add", "../user/private.md"], ["card", "put", "T-1", "x", "link/private.md"], ["tail", "-C", world.clone().path]];
    for (const marker of ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "OPENCODE"]) {
      const env = { [marker]: "1", AGENT_BOARD_AGENT: "lead" };
      for (const args of [...outside, [...get, "link/new.md"], [...get, ".claude/settings.json"]]) {
        assert.equal(JSON.parse((await clone.expect(2, ["--json", ...args], { env })).stdout).error.code, "confined", args.join(" "));
      }
      for (const args of [[...post, "note.md"], [...get, "src/api.md"], ["tail", "-C", "../worktree"]]) await clone.expect(0, args, { env });
    }
    await clone.ok(...post, "link/private.md", "--agent", "lead");
  });
});
