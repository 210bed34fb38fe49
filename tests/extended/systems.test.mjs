// The native program's builds for other systems, which `cargo xtask systems` makes: Arm under qemu, and Windows under
// Wine. Wine has no git, so nothing lands there.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { root, target } from "../support/programs.mjs";
import { TRANSCRIPTS, replay } from "../support/transcripts.mjs";
import { until } from "../support/until.mjs";
import { World } from "../support/world.mjs";

function repeats(program, names, excused = /$^/g) {
  for (const name of names) {
    test(name, async (t) => {
      const expected = readFileSync(TRANSCRIPTS[name], "utf8");
      assert.equal((await replay(t, program, expected)).replaceAll(excused, ""), expected);
    });
  }
}

describe("Arm", () => {
  repeats({ command: ["qemu-aarch64", join(target, "aarch64-unknown-linux-musl/cross/agent-board")], env: {} }, Object.keys(TRANSCRIPTS));
});

describe("Windows", () => {
  const env = { WINEPREFIX: mkdtempSync(join(tmpdir(), "agent-board-wine-")), WINEDEBUG: "-all", LANG: "C.UTF-8" };
  const windows = { command: ["wine", join(target, "x86_64-pc-windows-gnu/cross/agent-board.exe")], env };
  const options = { env: { ...process.env, ...env }, stdio: "ignore" };
  before(() => {
    // Started here, so that Wine's own services hold no test's pipes open.
    execFileSync("wineserver", ["-p"], options);
    execFileSync("wineboot", ["--init"], options);
    const library = join(env.WINEPREFIX, "drive_c/windows/system32/bcryptprimitives.dll");
    execFileSync("x86_64-w64-mingw32-gcc", ["-shared", "-o", library, join(root, "tests/support/process-prng.c"), "-ladvapi32"]);
  });
  after(() => {
    for (const flag of ["--kill", "--wait"]) spawnSync("wineserver", [flag], options);
    rmSync(env.WINEPREFIX, { recursive: true });
  });

  // post.txt lands a note, and upkeep.txt has a symbolic link, which Wine shows as a plain file.
  repeats(windows, ["outside-git.txt", "read.txt"], /^! warning: this needs the git program.*\n/gm);

  const withTool = (folder, name, script) => {
    const tools = folder.world.folder();
    tools.write(name, `@echo off\n${script}\n`.replaceAll("\n", "\r\n"));
    folder.env = { WINEPATH: `Z:${tools.path.replaceAll("/", "\\")}` };
    return tools;
  };

  test("`run` starts a .cmd from the PATH, and never a file of that name in the checkout", async (t) => {
    const folder = (await World.create(t, windows)).folder();
    withTool(folder, "npm.cmd", "echo from the PATH: %1 %AGENT_BOARD_AGENT%\nexit /b 7");
    for (const name of ["npm.cmd", "planted.cmd"]) folder.write(name, "@echo planted\r\n");
    const run = ["run", "--agent", "worker", "--package", "A-1", "--"];
    assert.equal((await folder.expect(7, [...run, "npm", "test"])).stdout.trim(), "from the PATH: test worker");
    assert.equal((await folder.expect(127, [...run, "planted"])).stdout, "");
  });

  test("a hook's pipes close while the fetch that it started goes on", { timeout: 120_000 }, async (t) => {
    const clone = (await World.create(t, windows, { files: null })).clone();
    clone.write("board/config.toml", "");
    const tools = withTool(clone, "git.cmd", 'if "%1"=="config" exit /b 0\necho.> "%~dp0started"\n:wait\nif exist "%~dp0started" goto wait\nexit /b 1');
    const input = JSON.stringify({ hook_event_name: "PostToolUse", session_id: "s" });
    // Wine keeps standard error open for its own messages.
    await clone.expect(0, ["hook", "claude"], { input, stdio: ["pipe", "pipe", "ignore"] });
    await until(() => tools.has("started"));
    tools.remove("started");
  });
});
