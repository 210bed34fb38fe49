// `init`: what it writes, what it keeps, and that the commands in it work.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parse as parseYaml } from "yaml";

import { landed, onTerminal, putOnPath, shell } from "./support/agents.mjs";
import { eachProgram, native, root, version } from "./support/programs.mjs";
import { World } from "./support/world.mjs";

const ALL = ["--hooks", "claude,codex", "--gate", "--mcp", "claude,codex", "--ci"];
const BEGIN = "<!-- agent-board:begin v1 -->";
const crlf = (text) => text.replaceAll("\n", "\r\n");

const block = (number) => `Before\n<!-- agent-board:begin v${number} -->\nOld words\n<!-- agent-board:end -->\nAfter\n`;

const USERS_FILES = {
  "AGENTS.md": "\uFEFF" + crlf("# Ours\n\nRun `make`.\n"),
  "CLAUDE.md": "No final newline",
  "GEMINI.md": Buffer.from("Caf\xE9\n\n\n", "latin1"),
  ".github/copilot-instructions.md": `An example:\n\n\`\`\`\n${BEGIN}\n\`\`\`\n`,
  ".cursorrules": "Old line ends\rof a Mac\r",
  ".cursor/rules/style.mdc": "Be brief.\n",
  ".gitattributes": crlf("*.png binary\n"),
  ".claude/settings.json": crlf(
    '{\n\t"n": 1.50, "s": "\\u00e9",\n\t"hooks": {\n\t\t"SessionStart": [ {"hooks": [{"type": "command", "command": "other hook claude"}]} ]\n\t},\n\t"z": []\n}',
  ),
  ".codex/hooks.json": '{"description":"ours"}',
  ".mcp.json": '{\n    "mcpServers": {\n        "db": { "command": "db" }\n    }\n}\n',
  ".codex/config.toml": '# Ours\nmodel = "m"\n\n[mcp_servers.db]\ncommand = "db"\n',
};

async function repository(t, program, files = {}) {
  const world = await World.create(t, program);
  putOnPath(world);
  const clone = world.clone();
  for (const [path, content] of Object.entries(files)) clone.write(path, content);
  return clone;
}

const bytes = (clone, path) => fs.readFileSync(join(clone.path, path));
const isSubsequence = (old, now) => now.reduce((matched, byte) => matched + (old[matched] === byte ? 1 : 0), 0) === old.length;

for (const [flags, branch] of [[[], "main"], [["--branch"], "agent-board"]]) {
  test(`init, a commit and a push are all the set-up, and the block's commands land on ${branch}`, async (t) => {
    const clone = await repository(t, native);
    assert.match(await clone.ok("init", ...flags), new RegExp(`Notes will land on the branch ${branch} of origin`));
    assert.equal(clone.git("status", "--short", "-uall"), "?? .gitattributes\n?? AGENTS.md\n?? CLAUDE.md\n?? board/config.toml");
    clone.commit();
    clone.push();

    const agent = clone.world.clone();
    agent.git("switch", "--quiet", "-c", "fix");
    const script = /```sh\n(.*?)```/s.exec(agent.read("CLAUDE.md"))[1].replaceAll("NAME", "newcomer").replaceAll(/\bID\b/g, "A-1").replace("WORD", "will");
    const result = await shell(agent, `set -e\n${script}`);
    assert.equal(result.status, 0, result.stderr);
    const notes = await landed(clone.world);
    assert.deepEqual(notes.map((note) => note.kind), ["start", "done"]);
    assert.match(notes[1].body, /^The point first\.\nThen/);
    assert.equal(clone.world.remote.ids(branch).length, 2);
    assert.match(clone.world.remote.git("log", "-1", "--format=%B", branch), /\[skip ci\]$/);
    assert.equal(agent.git("status", "--short"), "");
    await agent.ok("doctor");
  });
}

test("--remove takes away the files and folders that init made", async (t) => {
  const clone = await repository(t, native);
  await clone.ok("init", ...ALL);
  await clone.ok("init", "--remove");
  assert.deepEqual(clone.list("."), [".git", "README.md", "board"]);
});

for (const [path, content, message] of [
  [".claude/settings.json", '{\n  "hooks": {,\n}', /settings.json:2: this is not valid JSON/],
  [".claude/settings.json", '{\n"hooks": []}', /settings.json:2: `hooks` is not an object/],
  [".codex/hooks.json", '{"hooks": {"SessionEnd": {}}}', /`hooks.SessionEnd` is not a list/],
  [".mcp.json", "[]", /.mcp.json:1: this is not a JSON object/],
  [".codex/config.toml", "a = 1\n[b", /config.toml:2: this is not valid TOML/],
  [".codex/config.toml", "mcp_servers = {}\n", /inline table/],
  ["board/config.toml", '\npush = "yes"\n', /config.toml:2: `push`/],
  ["AGENTS.md", `Ours\n${BEGIN}\nMore of ours\n`, /AGENTS.md:2: .* no end marker/],
  [".mcp.json", Buffer.from('{\n"agent-board": "Caf\xE9"}', "latin1"), /.mcp.json:2: .*not UTF-8/],
  ["CLAUDE.md", Buffer.from("\uFEFFOurs", "utf16le"), /CLAUDE.md:1: .*UTF-16/],
]) {
  test(`a damaged file is refused, and nothing is touched: ${message}`, async (t) => {
    const clone = await repository(t, native, { [path]: content });
    const before = clone.fingerprint();
    assert.match((await clone.expect(2, ["init", ...ALL])).stderr, message);
    assert.deepEqual(clone.fingerprint(), before);
  });
}

test("a new CLAUDE.md does not hide the user's AGENTS.md, and an import is not doubled", async (t) => {
  const clone = await repository(t, native, { "AGENTS.md": "Ours.\n" });
  await clone.ok("init");
  assert.match(clone.read("CLAUDE.md"), /^@AGENTS.md$/m);
  assert.deepEqual((await clone.json("init")).changes, []);
  clone.write("CLAUDE.md", "See @AGENTS.md.\n");
  assert.deepEqual((await clone.json("init")).changes, []);
});

test("an old block is replaced where it is, a newer one stays, and a long file gets it on top", async (t) => {
  const long = "A long line of the user's own.\n".repeat(1100);
  const clone = await repository(t, native, { "AGENTS.md": long, "CLAUDE.md": block(0), "GEMINI.md": block(2) });
  await clone.ok("init");
  assert.match(clone.read("CLAUDE.md"), /^Before\n<!-- agent-board:begin v1 -->\n## Agent board.*end -->\nAfter\n$/s);
  assert.equal(clone.read("GEMINI.md"), block(2));
  assert.ok(clone.read("AGENTS.md").startsWith(BEGIN));
  await clone.ok("init", "--remove");
  assert.equal(clone.read("AGENTS.md"), long);
});

test("the user's configuration wins, and new keys stay out of its tables", async (t) => {
  const clone = await repository(t, native, { "board/config.toml": "push = false # ours\n[leaks]\ndeny = ['x-1']\n" });
  assert.match(await clone.ok("init", "--hooks", "claude"), /`push` is off/);
  assert.match(clone.read("board/config.toml"), /^#.*\nversion = 3\n#.*\nskip_ci = true\npush = false # ours\n\[leaks\]/);
  assert.doesNotMatch(clone.read("AGENTS.md"), /--exclusive/);
  assert.match(clone.read(".claude/settings.json"), /hook claude --no-push/);
  clone.write("board/config.toml", "push = true\n");
  await clone.ok("init", "--hooks", "claude");
  assert.doesNotMatch(clone.read(".claude/settings.json"), /--no-push/);
});

test("--remove keeps a permission whose value the user has changed", async (t) => {
  const clone = await repository(t, native, { ".claude/settings.json": "{}\n" });
  await clone.ok("init", "--auto");
  clone.write(".claude/settings.json", clone.read(".claude/settings.json").replace("Bash(agent-board wait *)", "Bash(agent-board wait A-1)"));
  await clone.ok("init", "--remove");
  assert.deepEqual(JSON.parse(clone.read(".claude/settings.json")), { permissions: { allow: ["Bash(agent-board wait A-1)"] } });
});

const withoutComments = (text) => JSON.parse(text.replaceAll(/(^|\s)\/\/.*|\/\*.*?\*\//g, "").replaceAll(/,(?=\s*[}\]])/g, ""));

for (const files of [
  { ".claude/settings.json": '{"hooks": {}, "permissions": {"allow": [ ]}}', ".mcp.json": '{"mcpServers": {}}', ".codex/hooks.json": "{ }\n", "opencode.json": '{\n  "$schema": "https://opencode.ai/config.json"\n}\n' },
  { ".claude/settings.json": '{"hooks": {"SessionEnd": []}}', ".mcp.json": "", ".codex/config.toml": "", ".gemini/settings.json": "\n", "AGENTS.md": "", ".gitattributes": "" },
  { "opencode.json": '// Ours\n{\n  "theme": "dark" // the best\n}\n', ".gemini/settings.json": '{\n  /* ours */ "hooks": {\n    // none yet\n  }, // why\n  "ui": {} /* last, */\n}\n// end' },
  {
    ".claude/settings.json": '{"enabledMcpjsonServers": ["agent-board"], "permissions": {"allow": ["Bash(agent-board post *)", "Read(//tmp/**)"]}}',
    ".mcp.json": '{"mcpServers": {"agent-board": {"command": "my-board", "url": "https://a/b"}}}',
    "opencode.json": '{"$schema":"https://opencode.ai/config.json","model":"https://a/b"}',
  },
  { "opencode.jsonc": crlf('{\n\t"mcp": {\n\t\t"db": {}, // ours\n\t},\n}\n'), ".gemini/settings.json": "// Only a comment" },
]) {
  test(`empty places and comments stay, and a teammate's --remove gives the same bytes back: ${Object.keys(files)}`, async (t) => {
    const clone = await repository(t, native, files);
    clone.commit();
    const before = clone.git("rev-parse", "HEAD");
    await clone.ok("init", "--auto", "--hooks", "claude,codex,gemini,opencode");
    for (const [path, content] of Object.entries(files)) {
      for (const comment of content.match(/\S* \/\/ .*|\/\*.*?\*\//g) ?? []) assert.ok(clone.read(path).replaceAll(",", "").includes(comment.replaceAll(",", "")), comment);
      if (/\.jsonc?$/.test(path)) assert.match(JSON.stringify(withoutComments(clone.read(path))), /agent-board/, path);
    }
    assert.equal(clone.has("opencode.json"), !files["opencode.jsonc"]);
    assert.deepEqual((await clone.json("init", "--auto")).changes, []);
    await clone.ok("init", "--command", "tools/board");
    clone.commit();
    clone.push();

    const teammate = clone.world.clone();
    await teammate.ok("init", "--remove");
    assert.equal(teammate.git("diff", "--name-only", before), "board/config.toml");
  });
}

test("a hook line that the user wrote is left alone", async (t) => {
  const settings = JSON.stringify({ hooks: { PostToolUse: [{ hooks: [{ type: "command", command: "npm run lint && agent-board hook claude || exit 2" }] }] } });
  const clone = await repository(t, native, { ".claude/settings.json": settings });
  for (const flag of ["--yes", "--remove"]) {
    await clone.ok("init", flag);
    assert.equal(clone.read(".claude/settings.json"), settings);
  }
});

test("a private set-up gives an empty place back too", async (t) => {
  const clone = await repository(t, native, { ".claude/settings.local.json": '{"hooks": {}}' });
  await clone.ok("init", "--local", "--hooks", "claude");
  assert.equal(clone.git("status", "--short"), "");
  await clone.ok("init", "--remove");
  assert.equal(clone.read(".claude/settings.local.json"), '{"hooks": {}}');
});

test("a new AGENTS.md points to the CLAUDE.md that it hides from OpenCode", async (t) => {
  const clone = await repository(t, native, { "CLAUDE.md": "Ours.\n" });
  await clone.ok("init");
  assert.match(clone.read("AGENTS.md"), /In OpenCode, .*`CLAUDE.md`/);
  assert.deepEqual((await clone.json("init")).changes, []);
});

eachProgram((program) => {
  test("it keeps the user's bytes, changes nothing the second time, and --remove gives them back", async (t) => {
    const clone = await repository(t, program, USERS_FILES);
    const before = clone.fingerprint();
    assert.match(await clone.ok("init", "--dry-run", ...ALL), /^would update AGENTS.md$/m);
    assert.deepEqual(clone.fingerprint(), before);

    await clone.ok("init", ...ALL);
    for (const [path, content] of Object.entries(USERS_FILES)) {
      assert.ok(isSubsequence(Buffer.from(content), bytes(clone, path)), path);
      assert.ok(path.endsWith("style.mdc") || clone.read(path).includes("agent-board"), path);
      if (String(content).includes("\r\n")) assert.doesNotMatch(clone.read(path), /[^\r]\n/, path);
    }
    assert.match(clone.read(".cursor/rules/agent-board.mdc"), /^---\n.*alwaysApply: true\n---\n.*## Agent board/s);
    const { hooks } = JSON.parse(clone.read(".claude/settings.json"));
    assert.deepEqual(hooks.SessionStart.map((group) => group.hooks[0].command.split(";")[0]), ["other hook claude", "agent-board hook claude"]);
    assert.equal(hooks.PreToolUse[0].hooks[0].command, "agent-board hook claude --gate; exit 0");
    assert.equal(JSON.parse(clone.read(".codex/hooks.json")).hooks.SessionEnd[0].hooks[0].timeout, 3);
    assert.deepEqual(JSON.parse(clone.read(".mcp.json")).mcpServers, { db: { command: "db" }, "agent-board": { command: "agent-board", args: ["mcp"] } });
    assert.match(parseYaml(clone.read(".github/workflows/agent-board.yml")).jobs.board.steps[1].run, new RegExp(`agent-board@${version}$`));

    const after = clone.fingerprint();
    for (const flags of [ALL, []]) assert.deepEqual((await clone.json("init", ...flags)).changes, []);
    assert.deepEqual(clone.fingerprint(), after);

    const id = await clone.post("worker", "finding", "Kept.", "--no-push");
    assert.match(await clone.ok("init", "--remove"), /^left: board\/config.toml\nleft: board\/entries$/m);
    assert.ok(clone.has(`board/entries/${id}.md`));
    clone.remove("board");
    assert.deepEqual(clone.fingerprint(), before);
  });

  test("it follows a link to AGENTS.md, and writes through none that leaves the repository", async (t) => {
    for (const files of [{}, { "AGENTS.md": "Ours.\n" }]) {
      const clone = await repository(t, program, files);
      fs.symlinkSync("AGENTS.md", join(clone.path, "CLAUDE.md"));
      clone.world.home.write("GEMINI.md", "Private.\n");
      fs.symlinkSync(join(clone.world.home.path, "GEMINI.md"), join(clone.path, "GEMINI.md"));
      assert.match((await clone.expect(0, ["init"])).stderr, /^warning: GEMINI.md is a link[^\n]*\n$/);
      assert.ok(fs.lstatSync(join(clone.path, "CLAUDE.md")).isSymbolicLink());
      assert.equal(clone.read("CLAUDE.md").split(BEGIN).length, 2);
      assert.equal(clone.read("GEMINI.md"), "Private.\n");
    }
    const withoutLinks = await repository(t, program, { "AGENTS.md": "Ours.\n", "CLAUDE.md": "AGENTS.md" });
    await withoutLinks.ok("init");
    assert.equal(withoutLinks.read("CLAUDE.md"), "AGENTS.md");
  });

  test("the copy takes the place of npx, and a new spelling reaches every file", async (t) => {
    const clone = await repository(t, program, { "package.json": '{"devDependencies": {"agent-board": "^0.1.0"}}' });
    assert.match((await clone.expect(0, ["init", ...ALL, "--command", `npx -y agent-board@${version}`])).stderr, /takes its place/);
    const paths = ["AGENTS.md", "CLAUDE.md", ".claude/settings.json", ".codex/hooks.json", ".mcp.json", ".codex/config.toml", ".github/workflows/agent-board.yml"];
    for (const path of paths) assert.match(clone.read(path), path.endsWith(".yml") ? /npx --no-install agent-board validate/ : /~\/\.agent-board\/agent-board (hook|mcp|post)/, path);
    await clone.ok("init", "--command", "tools/board");
    for (const path of paths) assert.ok(clone.read(path).includes("tools/board") && !clone.read(path).includes("npx"), path);
    await clone.ok("init", "--remove");
    assert.deepEqual(clone.list("."), [".git", "README.md", "board", "package.json"]);
  });

  test("on a terminal it offers --auto, and otherwise asks whether main is protected, once", async (t) => {
    for (const [answer, hasBranch, isAuto] of [["\n", true, true], ["n\ny\n", true, false], ["n\n\n", false, false]]) {
      const clone = await repository(t, program);
      const { stdout } = await onTerminal(clone, "agent-board init", { input: answer }).done;
      assert.match(stdout, isAuto ? /as --auto does\?/ : /Is it protected, or does it deploy\?/);
      assert.equal(/No harness was found|permissions are set up/.test(stdout), isAuto);
      assert.equal(clone.read("board/config.toml").includes('branch = "agent-board"'), hasBranch);
      assert.match((await onTerminal(clone, "agent-board init").done).stdout, /^Nothing to change/);
    }
  });
});

test("this repository's own instruction files are what init writes", async (t) => {
  const files = Object.fromEntries(["AGENTS.md", "CLAUDE.md"].map((path) => [path, fs.readFileSync(join(root, path))]));
  const { changes } = await (await repository(t, native, files)).json("init", "--dry-run");
  assert.deepEqual(changes.map((change) => change.path), ["board/config.toml", ".gitattributes"]);
});
