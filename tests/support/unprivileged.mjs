// Root ignores file modes, so under root a test of them runs the program as another user.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";

import { root } from "./programs.mjs";

const NOBODY = 65534;

export function unprivileged(world, clone) {
  const run = (command, ...args) => execFileSync(command, args, { cwd: clone.path });
  const options = {};
  mkdirSync(clone.state);
  if (process.getuid() === 0) {
    // The checkout may lie where that user cannot read, so it gets a copy of the program.
    const copy = (path, name) => (cpSync(path, join(world.path, name), { recursive: true }), join(world.path, name));
    const [program, script] = world.program.command;
    const command = [script && program.startsWith("/usr/") ? program : copy(program, "program")];
    if (script) command.push(join(copy(join(script, ".."), "dist"), "main.cjs"));
    if (script && !existsSync(join(world.path, "node_modules"))) symlinkSync(join(root, "node_modules"), join(world.path, "node_modules"));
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
