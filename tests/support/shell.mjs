// Shell commands as a reader of the docs types them, with the program under test as `agent-board`.
import { dirname, join } from "node:path";

/**
 * Runs `script` in a folder, with its errors among its output. `around` turns the line that runs the
 * program into the body of the `agent-board` command.
 */
export function shell(folder, script, around = (run) => `exec ${run}`) {
  const { home, program, env } = folder.world;
  const run = `${program.command.map((word) => `'${word}'`).join(" ")} "$@"`;
  home.write("bin/agent-board", `#!/bin/sh\n${around(run)}\n`, { mode: 0o755 });
  const PATH = [join(home.path, "bin"), dirname(process.execPath), env.PATH].join(":");
  return folder.run([`exec 2>&1\n${script}`], { program: { command: ["sh", "-c"], env: program.env }, env: { PATH } });
}
