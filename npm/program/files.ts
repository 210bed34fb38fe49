import fs from "node:fs";

import { withSlashes } from "./environment.ts";
import { showProgressIfDue } from "./terminal.ts";

const MISSING_IS_NOTHING = { throwIfNoEntry: false } as const;
/** The caller copies what it is given at once, so most reads can share this. */
const shared = Buffer.allocUnsafeSlow(64 << 10);

function kindOf(found: fs.Stats | fs.Dirent): number {
  if (found.isFile()) return 0;
  if (found.isDirectory()) return 1;
  return found.isSymbolicLink() ? 2 : 3;
}

export function readFile(path: string, limit: number): Uint8Array | undefined {
  showProgressIfDue();
  if (!fs.existsSync(path) && !fs.lstatSync(path, MISSING_IS_NOTHING)) return undefined;
  const file = fs.openSync(path, "r");
  try {
    let [buffer, length] = [shared, 0];
    for (;;) {
      if (length === buffer.length) buffer = Buffer.concat([buffer], 2 * length);
      const more = fs.readSync(file, buffer, length, Math.min(buffer.length, limit) - length, null);
      if (more === 0) return buffer.subarray(0, length);
      length += more;
    }
  } finally {
    fs.closeSync(file);
  }
}

export function open(path: string): number {
  return fs.openSync(path, "r");
}

export function readAt(file: number, offset: number, buffer: Uint8Array): void {
  for (let filled = 0; filled < buffer.length; ) {
    const more = fs.readSync(file, buffer, filled, buffer.length - filled, offset + filled);
    if (more === 0) throw new Error("the file ends early");
    filled += more;
  }
}

export function close(file: number): void {
  fs.closeSync(file);
}

export function stat(path: string, fields: Float64Array): boolean {
  const found = fs.lstatSync(path, MISSING_IS_NOTHING);
  if (!found) return false;
  const isWindows = process.platform === "win32";
  const isPrivate = isWindows || ((found.mode & 0o022) === 0 && found.uid === process.geteuid?.());
  const changedMs = isWindows ? found.mtimeMs : Math.max(found.mtimeMs, found.ctimeMs);
  fields.set([kindOf(found), found.size, changedMs, Number(isPrivate)]);
  return true;
}

/** One string, as that crosses into wasm far faster than an array. */
export function list(folder: string): string | undefined {
  if (!fs.lstatSync(folder, MISSING_IS_NOTHING)) return undefined;
  const items = fs.readdirSync(folder, { withFileTypes: true });
  return items.map((item) => `${kindOf(item)}${item.name}`).join("/");
}

export function realPath(path: string): string {
  return withSlashes(fs.realpathSync.native(path));
}

export function isWritable(path: string): boolean {
  try {
    fs.accessSync(path, fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

export function writeNew(path: string, content: Uint8Array, isPrivate: boolean): void {
  fs.writeFileSync(path, content, { flag: "wx", mode: isPrivate ? 0o600 : 0o666 });
}

export function flush(path: string): void {
  const file = fs.openSync(path, process.platform === "win32" ? "r+" : "r");
  try {
    fs.fsyncSync(file);
  } finally {
    fs.closeSync(file);
  }
}

export function link(from: string, to: string): void {
  fs.linkSync(from, to);
}

export function rename(from: string, to: string): void {
  fs.renameSync(from, to);
}

export function copyMode(from: string, to: string): void {
  fs.chmodSync(to, fs.statSync(from).mode);
}

export function makeFolders(path: string, isPrivate: boolean): void {
  fs.mkdirSync(path, { recursive: true, mode: isPrivate ? 0o700 : 0o777 });
}

export function removeFile(path: string): void {
  fs.unlinkSync(path);
}

export function removeFolder(path: string): void {
  fs.rmdirSync(path);
}
