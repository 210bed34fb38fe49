// A temporary world of real repositories, with its own home folder and git configuration.
//
//   const world = await World.create(t, program, { http: true });
//   const clone = world.clone();
//   const id = await clone.post("worker", "start", "Starting.", "--push");
//   assert.deepEqual(world.remote.ids(), [id]);
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

import { GitServer } from "./git-server.mjs";
import { DEADLINE_MS, until } from "./until.mjs";

const INHERITED = ["PATH", "SystemRoot", "PATHEXT", "ComSpec", "OPENSSL_CONF"];

export class World {
  #folders = 0;

  /**
   * `http` serves the remote on loopback. `files` are its first commit, and `null` leaves it empty.
   * `now` pins the clock.
   */
  static async create(t, program, { http = false, files = { "README.md": "A project.\n" }, branch = "main", now } = {}) {
    const world = new World();
    world.program = program;
    world.path = fs.realpathSync.native(fs.mkdtempSync(join(tmpdir(), "agent-board-test-")));
    t.after(async () => {
      await world.server?.stop();
      // What a hook has started in the background may still be writing.
      await until(() => fs.promises.rm(world.path, { recursive: true, force: true }).then(() => true, (error) => assert.equal(error.code, "ENOTEMPTY")));
    });
    const home = new Folder(world, join(world.path, "user"));
    home.write(".gitconfig", "[user]\n\tname = Test\n\temail = test@example.com\n[init]\n\tdefaultBranch = main\n");
    const inherited = Object.fromEntries(INHERITED.map((name) => [name, process.env[name]]));
    world.home = home;
    world.env = { ...inherited, HOME: home.path, USERPROFILE: home.path, TMPDIR: home.path, GIT_CONFIG_NOSYSTEM: "1", AGENT_BOARD_NOW: now };
    if (http) world.server = await GitServer.start(world.path, world.env);
    world.remote = world.bare("remote.git", { files, branch });
    return world;
  }

  /** Another remote. */
  bare(name, { files = null, branch = "main" } = {}) {
    const remote = new Remote(this, join(this.path, name));
    this.home.git("init", "--quiet", "--bare", "--template=", "-b", branch, remote.path);
    // Upkeep after each push, and flushes to the disk, would only slow the tests.
    fs.appendFileSync(join(remote.path, "config"), "[receive]\n\tautogc = false\n[core]\n\tfsync = none\n");
    remote.url = this.server ? `${this.server.url}/${name}` : remote.path;
    remote.branch = branch;
    if (files) remote.commit(files);
    return remote;
  }

  /** An empty folder on a machine of its own, or on the machine of `beside`. */
  folder({ beside } = {}) {
    const path = join(this.path, `folder-${++this.#folders}`);
    fs.mkdirSync(path);
    return new Folder(this, path, beside?.state ?? `${path}-state`);
  }

  /** `flags` go to `git clone`. */
  clone({ beside, remote = this.remote, flags = [] } = {}) {
    const clone = this.folder({ beside });
    // Straight from the disk: this process is also the server, and cannot answer while it waits.
    clone.git("clone", "--quiet", "--template=", ...flags, `file://${remote.path}`, ".");
    clone.git("remote", "set-url", "origin", remote.url);
    clone.remote = remote;
    return clone;
  }
}

export class Folder {
  /** Variables for every command that runs here. */
  env = {};

  constructor(world, path, state) {
    Object.assign(this, { world, path, state });
  }

  /** Another folder on the same machine. */
  at(path) {
    return Object.assign(new Folder(this.world, join(this.path, path), this.state), { remote: this.remote });
  }

  /**
   * Starts the program. `done` gives `{ status, signal, stdout, stderr }`. With `input: null`, stdin stays open.
   * A program that outlives `timeout` is killed.
   */
  start(args, { program = this.world.program, input = "", env, wrapper = [], ...options } = {}) {
    const [command, ...rest] = [...wrapper, ...program.command, ...args];
    const all = { ...this.world.env, AGENT_BOARD_HOME: this.state, ...program.env, ...this.env, ...env };
    const child = spawn(command, rest, { cwd: this.path, env: all, timeout: DEADLINE_MS, killSignal: "SIGKILL", ...options });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) child[name]?.setEncoding("utf8").on("data", (text) => (output[name] += text));
    child.stdin?.on("error", () => {});
    if (input !== null) child.stdin?.end(input);
    return Object.assign(child, { done: once(child, "close").then(([status, signal]) => ({ status, signal, ...output })) });
  }

  run(args, options) {
    return this.start(args, options).done;
  }

  /** Runs it, and fails the test on any other exit code. */
  async expect(status, args, options) {
    const result = await this.run(args, options);
    assert.equal(result.status, status, `agent-board ${args.join(" ")} gave ${result.status ?? result.signal}:\n${result.stdout}${result.stderr}`);
    return result;
  }

  /** Gives the standard output of a command that must succeed. */
  async ok(...args) {
    return (await this.expect(0, args)).stdout;
  }

  /** Gives the JSON of a command that must succeed. */
  json(...args) {
    return this.jsonWithExit(0, ...args);
  }

  /** Gives the JSON of a command that must exit with `status`: a number, or a function of that JSON. */
  async jsonWithExit(status, ...args) {
    const result = await this.run(["--json", ...args]);
    const told = `agent-board --json ${args.join(" ")} gave ${result.status ?? result.signal}:\n${result.stdout}${result.stderr}`;
    assert.notEqual(result.stdout, "", told);
    const json = JSON.parse(result.stdout);
    assert.equal(result.status, typeof status === "function" ? status(json) : status, told);
    return json;
  }

  /** The entries of a listing. Of the listings, only `search` exits 1 when it is empty. */
  async entries(...args) {
    return (await this.jsonWithExit(({ total }) => (total === 0 && args.includes("search") ? 1 : 0), ...args)).entries;
  }

  /** The ids that a listing gives. */
  async ids(...args) {
    return (await this.entries(...args)).map(({ id }) => id);
  }

  /** The problems that `validate` finds. It exits 1 when there are any. */
  async problems(...flags) {
    return (await this.jsonWithExit(({ problems }) => (problems?.length > 0 ? 1 : 0), "validate", ...flags)).problems;
  }

  /** Gives the id. */
  async post(agent, kind, text, ...flags) {
    return (await this.ok("post", "--agent", agent, "--kind", kind, ...flags, "--", text)).trim();
  }

  /** Not for the HTTP server, which cannot answer meanwhile: see `pull` and `push`. */
  git(...args) {
    const options = { cwd: this.path, env: this.world.env, encoding: "utf8", stdio: "pipe", timeout: DEADLINE_MS, maxBuffer: 1 << 30 };
    return execFileSync("git", args, options).trim();
  }

  #direct(...args) {
    return this.git("-c", `url.${this.remote.path}.insteadOf=${this.remote.url}`, ...args);
  }

  fetch(...args) {
    return this.#direct("fetch", "--quiet", ...args);
  }

  pull(...args) {
    return this.#direct("pull", "--quiet", "--no-rebase", "--no-edit", ...args);
  }

  push(...args) {
    return this.#direct("push", "--quiet", "origin", ...(args.length > 0 ? args : ["HEAD"]));
  }

  /** Writes `files`, where `null` removes one. */
  edit(files) {
    for (const [path, content] of Object.entries(files)) {
      if (content === null) this.remove(path);
      else this.write(path, content);
    }
  }

  /** Edits `files`, and commits all that has changed. */
  commit(files = {}, message = "Change") {
    this.edit(files);
    this.git("add", "--all");
    this.git("commit", "--quiet", "--allow-empty", "-m", message);
    return this.git("rev-parse", "HEAD");
  }

  write(path, content, options) {
    fs.mkdirSync(dirname(join(this.path, path)), { recursive: true });
    fs.writeFileSync(join(this.path, path), content, options);
  }

  read(path) {
    return fs.readFileSync(join(this.path, path), "utf8");
  }

  has(path) {
    return fs.existsSync(join(this.path, path));
  }

  remove(path) {
    fs.rmSync(join(this.path, path), { recursive: true });
  }

  list(path) {
    return this.has(path) ? fs.readdirSync(join(this.path, path)).toSorted() : [];
  }

  link(target, path) {
    fs.symlinkSync(target, join(this.path, path));
  }

  /** This machine's state folder. */
  get stateFolder() {
    return new Folder(this.world, this.state, this.state);
  }

  /** The paths of the queue's files. */
  queued() {
    const { stateFolder } = this;
    const paths = stateFolder.list("queues").flatMap((key) => stateFolder.list(`queues/${key}`).map((name) => join(this.state, "queues", key, name)));
    return paths.filter((path) => path.endsWith(".json"));
  }

  /** All that landing must leave alone: files, index, HEAD, refs and configuration. */
  fingerprint() {
    const hash = (path) => fs.existsSync(path) && createHash("sha1").update(fs.readFileSync(path)).digest("hex");
    const names = fs.readdirSync(this.path, { recursive: true }).filter((name) => !/(^|[\\/])\.git([\\/]|$)/.test(name));
    const files = names.toSorted().map((name) => [name, fs.statSync(join(this.path, name)).isFile() && hash(join(this.path, name))]);
    const own = ["index", "HEAD", "FETCH_HEAD", "ORIG_HEAD", "config", "shallow"].flatMap((name) => ["--git-path", name]);
    const inGit = this.git("rev-parse", "--path-format=absolute", ...own).split("\n").map(hash);
    return { files, inGit, refs: this.git("for-each-ref", "refs/heads", "refs/remotes", "refs/tags", "refs/stash") };
  }

  /** Fails the test where git finds damage. */
  fsck() {
    assert.equal(this.git("fsck", "--strict", "--no-dangling", "--no-progress"), "");
  }
}

export class Remote extends Folder {
  /** Commits `files` on a branch, as someone else's push would. */
  commit(files, { branch = this.branch, message = "Change" } = {}) {
    const exists = this.git("for-each-ref", `refs/heads/${branch}`) !== "";
    const data = (content) => Buffer.concat([`data ${Buffer.byteLength(content)}\n`, content, "\n"].map((part) => Buffer.from(part)));
    const stream = [`commit refs/heads/${branch}\ncommitter Test <test@example.com> 1790000000 +0000\n`, data(message)];
    if (exists) stream.push(`from refs/heads/${branch}^0\n`);
    for (const [path, content] of Object.entries(files)) {
      stream.push(...(content === null ? [`D ${path}\n`] : [`M 100644 inline ${path}\n`, data(content)]));
    }
    const input = Buffer.concat(stream.map((part) => Buffer.from(part)));
    execFileSync("git", ["fast-import", "--quiet"], { cwd: this.path, env: this.world.env, input });
    return this.git("rev-parse", branch);
  }

  files(branch = this.branch) {
    if (this.git("for-each-ref", `refs/heads/${branch}`) === "") return [];
    return this.git("ls-tree", "-r", "--name-only", branch).split("\n");
  }

  /** The ids in `board/entries/`, oldest first. */
  ids(branch) {
    return this.files(branch).flatMap((path) => /^board\/entries\/(.*)\.md$/.exec(path)?.[1] ?? []);
  }

  file(path, branch = this.branch) {
    return execFileSync("git", ["cat-file", "blob", `${branch}:${path}`], { cwd: this.path, env: this.world.env, encoding: "utf8" });
  }

  commits(branch = this.branch) {
    return Number(this.git("rev-list", "--count", branch));
  }

  hook(name, script) {
    this.write(`hooks/${name}`, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
}

/** An entry written by hand: `{ id, path, text }`. */
export function entry({ ts = "2026-10-05T09:00:00Z", agent = "worker", kind = "finding", packages = [], resolves, body = "A note.", suffix = "0000" } = {}) {
  const id = `${ts.replaceAll(/[-:]/g, "")}-${agent}-${suffix}`;
  const fields = `ts: ${ts}\nagent: ${agent}\nsession: null\npackages: [${packages.join(", ")}]\nkind: ${kind}\nbranch: null\npr: null\nlinks: []\n`;
  return { id, path: `board/entries/${id}.md`, text: `---\n${fields}${resolves ? `resolves: [${resolves}]\n` : ""}---\n${body}\n` };
}

/** Entries as the `files` of a commit. */
export function filesOf(...entries) {
  return Object.fromEntries(entries.flat().map(({ path, text }) => [path, text]));
}
