// Plain descriptors: `process.stdout` and its kin take milliseconds to set up, and may write late.
import fs from "node:fs";

import { hasCode } from "./errors.ts";

interface ReadAhead {
  done: Promise<Uint8Array | undefined>;
  chunk?: Uint8Array | undefined;
}

let progress: { text: string; dueMs: number; timer: NodeJS.Timeout } | undefined;
let input: AsyncIterator<Uint8Array> | undefined;

/** A read that `readInputIfReady` has begun, with its chunk once that has come. */
let readAhead: ReadAhead | undefined;

/** A stream, since a read that waits on a thread would keep the process from ending. */
async function readChunk(): Promise<Uint8Array | undefined> {
  input ??= process.stdin[Symbol.asyncIterator]();
  return (await input.next()).value;
}

export function readInput(): Promise<Uint8Array | undefined> {
  const begun = readAhead?.done;
  readAhead = undefined;
  return begun ?? readChunk();
}

export function readInputIfReady(): Uint8Array | undefined {
  if (!readAhead) {
    const begun: ReadAhead = { done: readChunk() };
    // `readInput` reports a failure.
    begun.done.then((chunk) => (begun.chunk = chunk), () => {});
    readAhead = begun;
  }
  const { chunk } = readAhead;
  if (chunk) readAhead = undefined;
  return chunk;
}

export function endInputOnTermination(graceMs: number): void {
  process.once("SIGTERM", () => {
    process.stdin.push(null);
    setTimeout(() => process.kill(process.pid, "SIGTERM"), graceMs);
  });
}

export function write(descriptor: number, bytes: Uint8Array): void {
  cancelProgress();
  if (process.platform === "win32" && isInteractive(descriptor)) {
    // A console wants UTF-16, which only the stream gives it.
    (descriptor === 1 ? process.stdout : process.stderr).write(Buffer.from(bytes).toString());
    return;
  }
  for (let written = 0; written < bytes.length; ) {
    try {
      written += fs.writeSync(descriptor, bytes, written);
    } catch (error) {
      if (!hasCode(error, "EAGAIN")) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

export function isInteractive(descriptor: number): boolean {
  const tty = (): typeof import("node:tty") => require("node:tty");
  return (process.platform === "win32" || fs.fstatSync(descriptor).isCharacterDevice()) && tty().isatty(descriptor);
}

export function writeLater(delayMs: number, text: string): void {
  cancelProgress();
  progress = { text, dueMs: Date.now() + delayMs, timer: setTimeout(showProgressIfDue, delayMs + 2).unref() };
  showProgressIfDue();
}

/** No timer fires while wasm computes, so the host's busiest calls ask too. */
export function showProgressIfDue(): void {
  if (progress && Date.now() >= progress.dueMs) write(2, Buffer.from(progress.text));
}

function cancelProgress(): void {
  if (progress) clearTimeout(progress.timer);
  progress = undefined;
}

export function fail(message: string, status: number): void {
  try {
    write(2, Buffer.from(message));
  } finally {
    process.exit(status);
  }
}
