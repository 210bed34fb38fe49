import { showProgressIfDue } from "./terminal.ts";

/** Few commands need it, and each module that is loaded slows every start. */
export function os(): typeof import("node:os") {
  return require("node:os");
}

export function withSlashes(path: string): string {
  return process.platform === "win32" ? path.replaceAll("\\", "/") : path;
}

export function variable(name: string): string | undefined {
  return process.env[name];
}

export function variables(): string {
  return Object.entries(process.env).map(([name, value]) => `${name}=${value}`).join("\0");
}

export function currentFolder(): string {
  return withSlashes(process.cwd());
}

export function homeFolder(): string {
  return withSlashes((process.platform !== "win32" && process.env.HOME) || os().homedir());
}

export function tempFolder(): string {
  return withSlashes(os().tmpdir());
}

export function system(): string {
  const names: Partial<Record<string, string>> = { darwin: "macos", win32: "windows" };
  return names[process.platform] ?? process.platform;
}

export function now(): number {
  showProgressIfDue();
  return Date.now();
}

export function sleep(ms: number): Promise<void> {
  return new Promise((done) => setTimeout(done, ms));
}
