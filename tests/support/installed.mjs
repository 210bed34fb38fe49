// Programs that a test runs as a user would.

import { delimiter, join } from "node:path";

/** Runs another program in a folder of the world, with the program under test on its `PATH` as `agent-board`. */
export function runTool(folder, command, options = {}) {
  const { home, program } = folder.world;
  const words = program.command.map((word) => `'${word}'`).join(" ");
  if (!home.has("bin/agent-board")) home.write("bin/agent-board", `#!/bin/sh\nexec ${words} "$@"\n`, { mode: 0o755 });
  const env = { PATH: join(home.path, "bin") + delimiter + process.env.PATH, ...options.env };
  return folder.start([], { ...options, program: { ...program, command }, env });
}

/** The first block of a language in a page of the docs, so that the tests run what readers copy. */
export function codeBlock(markdown, language) {
  return new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, "m").exec(markdown)[1];
}
