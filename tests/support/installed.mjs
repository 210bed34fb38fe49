// Programs that a test runs as a user would.

import { delimiter, dirname, join } from "node:path";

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
