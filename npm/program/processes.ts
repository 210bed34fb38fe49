import type { ChildProcess, ChildProcessWithoutNullStreams, StdioOptions } from "node:child_process";
import fs from "node:fs";

import { os } from "./environment.ts";
import { hasCode } from "./errors.ts";
import { type Patience, watch } from "./patience.ts";

export interface Spawn {
  program: string;
  arguments: string[];
  folder: string;
  variables: [string, string | null][];
  patience: Patience;
  outputLimit: number;
}

interface Finished {
  status: number | null;
  stdout: Uint8Array;
  stderr: string;
  wasStopped: boolean;
}

/** A daemon that the program starts, such as ssh's, may keep its pipes open long after it has ended. */
const LINGER_MS = 500;

/** Starts a program in a session of its own. */
export function start(wanted: Spawn, stdio: StdioOptions): ChildProcess {
  const env = { ...process.env };
  for (const [name, value] of wanted.variables) env[name] = value ?? undefined;
  const { spawn }: typeof import("node:child_process") = require("node:child_process");
  const detached = process.platform !== "win32";
  return spawn(wanted.program, wanted.arguments, { cwd: wanted.folder, env, stdio, detached, windowsHide: true });
}

export function runProgram(json: string, input: Uint8Array): Promise<Finished> {
  const wanted: Spawn = JSON.parse(json);
  return new Promise((resolve, reject) => {
    const child = start(wanted, "pipe") as ChildProcessWithoutNullStreams;
    const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
    let [size, wasStopped] = [0, false];
    let linger: NodeJS.Timeout | undefined;
    const closePipes = (): void => [child.stdout, child.stderr].forEach((pipe) => pipe.destroy());
    const giveUp = (): void => {
      wasStopped = true;
      stop(child);
      closePipes();
    };
    const timers = watch(wanted.patience, giveUp);
    const collect = (chunks: Buffer[]) => (chunk: Buffer) => {
      chunks.push(chunk);
      timers.heard();
      linger?.refresh();
      if (chunks === stdout && (size += chunk.length) > wanted.outputLimit) giveUp();
    };
    child.on("error", reject);
    child.stdout.on("data", collect(stdout));
    child.stderr.on("data", collect(stderr));
    child.stdin.on("error", () => {}).end(input);
    child.on("exit", () => {
      timers.end();
      // What is already in the pipes is read before an immediate runs, however late the timer was.
      linger = setTimeout(() => setImmediate(closePipes), LINGER_MS);
    });
    child.on("close", (status) => {
      timers.end();
      clearTimeout(linger);
      resolve({ status: wasStopped ? null : status, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString(), wasStopped });
    });
  });
}

/** Stops the child and all that it started. */
export function stop(child: ChildProcess): void {
  try {
    process.kill(-(child.pid ?? Number.NaN), "SIGKILL");
  } catch {
    child.kill("SIGKILL");
  }
}

export function ownId(): number {
  return process.pid;
}

export function isAlive(id: number): boolean {
  try {
    return process.kill(id, 0);
  } catch (error) {
    return !hasCode(error, "ESRCH");
  }
}

/** The native program spells it alike, so that each can see the other's process die. */
export function machine(): string {
  const namespace = "/proc/self/ns/pid";
  return `${os().hostname()} ${fs.existsSync(namespace) ? fs.readlinkSync(namespace) : ""}`;
}
