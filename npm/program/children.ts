import { os, withSlashes } from "./environment.ts";
import { installedNative } from "./native.ts";

interface Launch {
  program: string;
  arguments: string[];
  folder: string;
  variables: [string, string][];
  forwarded: NodeJS.Signals[];
  ignored: NodeJS.Signals[];
}

const childProcess = (): typeof import("node:child_process") => require("node:child_process");

/** An exit status, or a signal. */
type Ended = number | { name: string; number: number };

let ended: Ended | undefined;
let wake: (() => void) | undefined;
const listeners: [NodeJS.Signals, () => void][] = [];

export function launch(json: string): Promise<void> {
  const wanted: Launch = JSON.parse(json);
  const env = { ...process.env, ...Object.fromEntries(wanted.variables) };
  // Taken first, so that no signal can end us and leave the child behind.
  for (const name of [...wanted.forwarded, ...wanted.ignored].filter((known) => known in os().constants.signals)) {
    const listener = (): void => void (wanted.forwarded.includes(name) && child.kill(name));
    listeners.push([name, listener]);
    process.on(name, listener);
  }
  // On Windows, Node itself refuses to start a script such as `npm.cmd`.
  const { spawn }: ReturnType<typeof childProcess> = process.platform === "win32" ? require("cross-spawn") : childProcess();
  const child = spawn(wanted.program, wanted.arguments, { cwd: wanted.folder, env, stdio: "inherit" });
  child.on("exit", (status, name) => {
    ended = name ? { name, number: os().constants.signals[name] } : (status ?? 1);
    wake?.();
  });
  return new Promise((resolve, reject) => child.on("spawn", resolve).on("error", reject));
}

export async function waitForChild(ms: number): Promise<Ended | undefined> {
  let timer: NodeJS.Timeout | undefined;
  if (ended === undefined) await new Promise<void>((resolve) => (timer = setTimeout((wake = resolve), ms)));
  clearTimeout(timer);
  return ended;
}

export function releaseSignals(): void {
  for (const [name, listener] of listeners.splice(0)) process.off(name, listener);
}

/** It starts the script that started us, which under Yarn is the only way into the package. */
export function detach(words: string[]): void {
  const options = { detached: true, stdio: "ignore", windowsHide: true } as const;
  childProcess().spawn(process.execPath, [process.argv[1] ?? __filename, ...words], options).on("error", () => {}).unref();
}

export function ownFiles(): string[] {
  const native = installedNative();
  return (native ? [native] : [__filename, `${__dirname}/program.wasm`, `${__dirname}/preview.html`]).map(withSlashes);
}
