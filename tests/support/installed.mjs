// Programs that a test runs as a user would.

import { cpSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

import { native, nativePackage, root, version } from "./programs.mjs";

/**
 * Writes the program under test as the command `agent-board`, and gives a `PATH` that has it. `around` turns the line that
 * runs the program into the command's body.
 */
export function pathWithProgram({ home, program, env }, around = (run) => `exec ${run}`) {
  const script = `#!/bin/sh\n${around(`${program.command.map((word) => `'${word}'`).join(" ")} "$@"`)}\n`;
  // It may be running.
  if (!home.has("bin/agent-board") || home.read("bin/agent-board") !== script) home.write("bin/agent-board", script, { mode: 0o755 });
  return [join(home.path, "bin"), dirname(process.execPath), env.PATH].join(delimiter);
}

/** Runs another program in a folder of the world, with the program under test on its `PATH`. */
export function runTool(folder, command, { around, ...options } = {}) {
  const env = { PATH: pathWithProgram(folder.world, around), ...options.env };
  return folder.start([], { ...options, program: { ...folder.world.program, command }, env });
}

/** Runs a script as a reader of the docs types it, with its errors among its output. */
export function shell(folder, script, around) {
  return runTool(folder, ["sh", "-c", `exec 2>&1\n${script}`], { around }).done;
}

/** The first block of a language in a page of the docs, so that the tests run what readers copy. */
export function codeBlock(markdown, language) {
  return new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, "m").exec(markdown)[1];
}

/**
 * Lays the npm package out as an install does, and gives the program. With `nativeProgram`, this system's native package is there too.
 * tests/extended/native-package.test.mjs installs the real files.
 */
export function asDependency(folder, { nativeProgram, nativeVersion = version } = {}) {
  folder.edit({ "package.json": JSON.stringify({ devDependencies: { "agent-board": version } }), ".gitignore": "node_modules\n" });
  const main = join(folder.path, "node_modules/agent-board/npm/dist/program/main.cjs");
  cpSync(join(root, "npm/dist/program"), dirname(main), { recursive: true });
  folder.link(join(root, "node_modules/isomorphic-git"), "node_modules/isomorphic-git");
  if (nativeProgram) {
    folder.write(`node_modules/${nativePackage}/package.json`, JSON.stringify({ version: nativeVersion }));
    folder.link(nativeProgram === true ? native.command[0] : nativeProgram, `node_modules/${nativePackage}/agent-board`);
  }
  return { command: [process.execPath, main], env: {} };
}
