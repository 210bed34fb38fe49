// The programs under test. A rule is tested on the native one alone, since both are the same Rust. `eachProgram` and `eachBackEnd`
// are for what a host can get wrong: files, processes, transports and hooks.
//
// AGENT_BOARD_TEST_PROGRAMS narrows those two, and AGENT_BOARD_TEST_PROFILE names the native program's cargo profile folder.
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { describe } from "node:test";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

export const target = resolve(root, process.env.CARGO_TARGET_DIR ?? "target");
const binary = process.platform === "win32" ? "agent-board.exe" : "agent-board";

export const native = {
  name: "native",
  command: [join(target, process.env.AGENT_BOARD_TEST_PROFILE ?? "release", binary)],
  env: {},
};
export const npx = { name: "npx", command: [process.execPath, join(root, "npm/dist/program/main.cjs")], env: {} };
export const npxSystem = { ...npx, name: "npx on system git", env: { AGENT_BOARD_GIT: "system" } };
export const npxIsomorphic = { ...npx, name: "npx on isomorphic-git", env: { AGENT_BOARD_GIT: "isomorphic" } };

const tools = process.env.AGENT_BOARD_TOOLS ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "agent-board-tools");

/** A program that a script in `.ci/` installs into a prefix of its own. */
export function installed(prefix, name) {
  const path = join(tools, prefix, "bin", name);
  if (!existsSync(path)) throw new Error(`this test needs ${path}, which a script in .ci/ installs`);
  return path;
}

/** What `cargo xtask package` has written, by the end of its name. */
export function releaseFile(ending) {
  const folder = join(target, "release-files");
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(ending)) : [];
  if (names.length !== 1) throw new Error(`this test needs exactly one *${ending} in ${folder}, which \`cargo xtask package\` writes`);
  return join(folder, names[0]);
}

export const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
export const nativePackage = `agent-board-${process.platform}-${process.arch}`;
export const tarball = (name = "agent-board") => releaseFile(`${name}-${version}.tgz`);

const CHOICES = { native: [native], npx: [npx, npxSystem, npxIsomorphic], system: [npxSystem], isomorphic: [npxIsomorphic] };
const wanted = (process.env.AGENT_BOARD_TEST_PROGRAMS?.split(",") ?? Object.keys(CHOICES)).flatMap((name) => {
  // A name that matched nothing would leave no test to run, and that passes.
  if (!Object.hasOwn(CHOICES, name)) throw new Error(`AGENT_BOARD_TEST_PROGRAMS has "${name}"; choose from ${Object.keys(CHOICES).join(", ")}`);
  return CHOICES[name];
});
const isWanted = (program) => wanted.includes(program);

export const programs = [native, npx].filter(isWanted);
/** The two ways to land. The npx program on system git lands as the native one does, apart from how it starts and stops git. */
export const backEnds = [native, npxIsomorphic].filter(isWanted);
export const backEndsOnEachHost = [native, npxSystem, npxIsomorphic].filter(isWanted);

/** Declares the same tests once for each program. */
export function eachProgram(declare, among = programs) {
  for (const program of among) describe(program.name, () => declare(program));
}

/** The same for each way to land. Only an HTTP remote suits them all. */
export function eachBackEnd(declare) {
  eachProgram(declare, backEnds);
}
