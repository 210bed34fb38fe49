// Root ignores file modes, so under root a test of them runs the program as another user.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync } from "node:fs";
import { join } from "node:path";

import { buildSync } from "esbuild";

export const NOBODY = 65534;

export function unprivileged(world, clone) {
  const run = (command, ...args) => execFileSync(command, args, { cwd: clone.path });
  const options = {};
  mkdirSync(clone.state);
  if (process.getuid() === 0) {
    // The checkout may lie where that user cannot read, so it gets a copy of the program.
    const copy = (path, name) => (cpSync(path, join(world.path, name), { recursive: true }), join(world.path, name));
    const [program, script] = world.program.command;
    const command = [script && program.startsWith("/usr/") ? program : copy(program, "program")];
    if (script) {
      const outfile = join(copy(join(script, ".."), "dist"), "whole.cjs");
      buildSync({ entryPoints: [script], bundle: true, platform: "node", outfile, logLevel: "error" });
      command.push(outfile);
    }
    run("chmod", "a+rx", world.path);
    run("chown", "-R", `${NOBODY}`, ".", clone.state, world.home.path);
    Object.assign(options, { uid: NOBODY, gid: NOBODY, program: { ...world.program, command } });
  }
  return {
    options,
    makeReadOnly: (...paths) => run("chmod", "-R", "a-w", ...paths),
    makeWritable: () => run("chmod", "-R", "u+w", ".", clone.state),
  };
}
