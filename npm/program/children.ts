import type { ChildProcess } from "node:child_process";
import fs from "node:fs";

import { os, withSlashes } from "./environment.ts";
import { installedNative } from "./native.ts";
import { type Spawn, start, stop } from "./processes.ts";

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

/** A program that runs beside us. */
class Watched {
  readonly child: ChildProcess;
  #ended: Ended | undefined;
  #wake: (() => void) | undefined;

  constructor(child: ChildProcess) {
    this.child = child;
    child.on("exit", (status, name) => {
      this.#ended = name ? { name, number: os().constants.signals[name] } : (status ?? 1);
      this.#wake?.();
    });
  }

  started(): Promise<void> {
    return new Promise((resolve, reject) => this.child.on("spawn", resolve).on("error", reject));
  }

  async wait(ms: number): Promise<Ended | undefined> {
    let timer: NodeJS.Timeout | undefined;
    if (this.#ended === undefined) await new Promise<void>((resolve) => (timer = setTimeout((this.#wake = resolve), ms)));
    clearTimeout(timer);
    return this.#ended;
  }
}

let launched: Watched | undefined;
/** By their process ids, until they have been seen to end. */
const jobs = new Map<number, Watched>();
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
  launched = new Watched(child);
  return launched.started();
}

export async function waitForChild(ms: number): Promise<Ended | undefined> {
  return launched?.wait(ms);
}

export async function startJob(json: string, input: string | undefined, log: string): Promise<number> {
  const wanted: Spawn = JSON.parse(json);
  const output = fs.openSync(log, "a");
  const source = input === undefined ? "pipe" : fs.openSync(input, "r");
  const job = new Watched(start(wanted, [source, output, output]));
  fs.closeSync(output);
  if (source !== "pipe") fs.closeSync(source);
  await job.started();
  const id = job.child.pid ?? 0;
  jobs.set(id, job);
  return id;
}

export async function waitForJob(id: number, ms: number): Promise<Ended | undefined> {
  const ended = await jobs.get(id)?.wait(ms);
  if (ended !== undefined) jobs.delete(id);
  return ended;
}

export function endInputOfJob(id: number): void {
  jobs.get(id)?.child.stdin?.destroy();
}

export function stopJob(id: number): void {
  const job = jobs.get(id);
  if (job) stop(job.child);
  jobs.delete(id);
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
