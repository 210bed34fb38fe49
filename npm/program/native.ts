// This system's native program, from the package that npm installs beside this one.
import { existsSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

/** The build fills it in. */
declare const VERSION: string;

const ENDING = process.platform === "win32" ? ".exe" : "";
const FORWARDED: NodeJS.Signals[] = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2"];

/** Its path, where it is installed in our version and has the git that it needs. */
export function installedNative(): string | undefined {
  let manifest: string;
  try {
    manifest = require.resolve(`agent-board-${process.platform}-${process.arch}/package.json`);
  } catch {
    return undefined;
  }
  const hasGit = process.env.PATH?.split(delimiter).some((folder) => existsSync(join(folder, `git${ENDING}`)));
  const isOurs = JSON.parse(readFileSync(manifest, "utf8")).version === VERSION;
  return hasGit && isOurs ? join(dirname(manifest), `agent-board${ENDING}`) : undefined;
}

/** The same, unless npx has started us, or isomorphic-git is asked for. */
export function nativeToRun(): string | undefined {
  const { npm_lifecycle_event, npm_lifecycle_script, AGENT_BOARD_GIT } = process.env;
  // A harness that npx has started passes these on, with its own name in the script.
  const isFromNpx = npm_lifecycle_event === "npx" && npm_lifecycle_script?.includes("agent-board");
  const staysHere = isFromNpx || AGENT_BOARD_GIT?.trim().toLowerCase() === "isomorphic";
  return staysHere ? undefined : installedNative();
}

/** Ends as the program does, and passes signals on until then. */
export function handOver(program: string, words: string[]): void {
  // From Node 22.15 on, the program can take this process's place.
  const { execve } = process as { execve?: (file: string, words: string[], variables: NodeJS.ProcessEnv) => never };
  if (execve && process.platform !== "win32") execve(program, [program, ...words], process.env);

  const child = (require("node:child_process") as typeof import("node:child_process")).spawn(program, words, { stdio: "inherit" });
  for (const signal of FORWARDED) process.on(signal, () => child.kill(signal));
  child.on("error", (error) => {
    console.error(`error: cannot start ${program}: ${error.message}\nhint: install agent-board again`);
    process.exit(2);
  });
  child.on("exit", (status, signal) => {
    if (!signal) process.exit(status);
    // The status counts only where Node outlives the signal.
    process.exitCode = 2;
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
}
