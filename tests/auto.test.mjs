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
  assert.match(await clone.ok("init", "--auto"), /set up for Claude Code, Codex, Gemini CLI, OpenCode\.\nAgents may use.*trust its hooks/s);
  assert.match(clone.read("board/config.toml"), /^version = 3$.*^branch = "agent-board"$/ms);
  const { permissions, hooks, sandbox } = JSON.parse(clone.read(".claude/settings.json"));
  for (const tool of ["Bash", "PowerShell"]) {
    assert.ok(permissions.allow.includes(`${tool}(agent-board card claim *)`) && hooks.PreToolUse[0].matcher.split("|").includes(tool), tool);
  }
  assert.doesNotMatch(permissions.allow.join(), /\b(run|sweep|init|key|preview|redact|archive|decide)\b|sync \*|agent-board \*/);
  const others = [JSON.parse(clone.read(".gemini/settings.json")).tools, JSON.parse(clone.read("opencode.json")).permission];
  assert.deepEqual([sandbox, ...others, clone.has(".codex/rules")], [undefined, undefined, undefined, false]);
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

test("the protocol fits 1,800 bytes, and the first card changes nothing in it", async (t) => {
  for (const flags of [[], ["--auto"], ["--check", "true"], ["--auto", "--check", "true"]]) {
    const clone = await repository(t, native, { ...SIGNS, "package.json": '{"dependencies": {"agent-board": "1"}}' });
    await clone.ok("init", ...flags);
    assert.match(clone.read("AGENTS.md"), flags.includes("--check") ? /agent-board merge .*--package ID/ : /check .*--for merge/);
    assert.match(clone.read("AGENTS.md"), /claim --next.*card put/);
    assert.ok(Buffer.byteLength(clone.read("AGENTS.md")) <= 1800, `${Buffer.byteLength(clone.read("AGENTS.md"))} bytes`);
    clone.commit();
    clone.push();
    await clone.ok("card", "add", "--id", "T-1", "--title", "A task", "--agent", "lead");
    await clone.ok("doctor");
  }
});

for (const hasRemote of [true, false]) {
  test(`in a sparse worktree${hasRemote ? "" : " with no remote"}, the committed files count`, async (t) => {
    const config = `${hasRemote ? 'branch = "notes"\n' : ""}[identity]\nhumans = ["pm"]\n[leaks]\ndeny = ["CUST-1"]\n`;
    const clone = await repository(t, native, { ...SIGNS, "package.json": '{"dependencies": {"agent-board": "1"}}', "board/config.toml": config, "src/a.txt": "a" });
    if (!hasRemote) clone.git("remote", "remove", "origin");
    await clone.ok("init", "--auto");
    clone.commit();
    if (hasRemote) clone.push();
    clone.git("worktree", "add", "--quiet", "-b", "work", "../sparse");
    const sparse = clone.at("../sparse");
    for (const each of [clone, sparse]) each.git("sparse-checkout", "set", "src");
    assert.equal(sparse.has("board"), false);

    await sparse.ok("doctor");
    assert.deepEqual((await sparse.json("init", "--auto")).changes, []);
    const command = /Run the board as `(.*?)`/.exec(sparse.read("AGENTS.md"))[1];
    const post = (text) => shell(sparse.at("src"), `${command} post --agent w1 --kind finding --dry-run '${text}'`);
    assert.deepEqual([(await post("Fine.")).status, (await post("See CUST-1.")).status], [0, 1]);

    await sparse.ok("init", "--branch", "other");
    assert.match(sparse.read("board/config.toml"), /branch = "other".*humans = \["pm"]/s);
    assert.match((await sparse.expect(2, ["init", "--remove"])).stderr, /this sparse checkout leaves it out/);
  });
}

test("in a sparse and partial clone, the first session gets its brief", async (t) => {
  const clone = await repository(t, native);
  await clone.ok("init", "--auto");
  clone.commit();
  clone.push();
  clone.remote.git("config", "uploadpack.allowFilter", "true");
  const sparse = clone.world.clone({ flags: ["--sparse", "--filter=blob:none"] });
  const input = JSON.stringify({ hook_event_name: "SessionStart", session_id: "s" });
  assert.match((await sparse.expect(0, ["hook", "claude"], { input })).stdout, /Your name is claude-/);
});

test("on a branch from before the board, init starts from the configuration in force", async (t) => {
  const clone = await repository(t, native);
  clone.world.remote.commit({ "board/config.toml": 'branch = "notes"\n[identity]\nhumans = ["pm"]\n' });
  clone.fetch();
  await clone.ok("init", "--auto");
  assert.match(clone.read("board/config.toml"), /branch = "notes".*humans = \["pm"]/s);
});

test("a board's own branch starts no deployment, and a branch with other files is left to deploy", async (t) => {
  const clone = await repository(t, native, { "web/vercel.json": "{}" });
  const { remote } = clone.world;
  await clone.ok("init", "--auto");
  clone.commit();
  clone.push();
  for (const text of ["One.", "Two."]) await clone.post("w1", "finding", text);
  for (const path of ["vercel.json", "web/vercel.json"]) {
    assert.deepEqual(JSON.parse(remote.git("show", `agent-board~1:${path}`)), { git: { deploymentEnabled: { "agent-board": false } } });
  }
  assert.match(remote.git("log", "--format=%s", "agent-board"), /^(\[skip ci] board: finding .*\n?){2}$/);
  assert.equal((await clone.json("audit")).sound, true);

  remote.git("branch", "staging", "main");
  for (const branch of ["staging", "main"]) {
    remote.commit({ "board/config.toml": `branch = "${branch}"\nskip_ci = true\npush = true\n` });
    await clone.world.clone().post("w1", "finding", "Three.");
    assert.deepEqual([remote.ids(branch).length > 0, remote.files(branch).includes("vercel.json")], [true, false]);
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
      await clone.expect(marker === "CLAUDECODE" ? 2 : 0, [...post, "note.md"], { env });
      for (const args of [[...get, "src/api.md"], ["tail", "-C", "../worktree"]]) await clone.expect(0, args, { env });
    }
    await clone.ok(...post, "link/private.md", "--agent", "lead");
  });
});
