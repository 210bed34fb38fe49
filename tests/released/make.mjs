// Writes the fixture in 6face41/ with a native program that was built from that commit: `node tests/released/make.mjs PROGRAM`.
// Each run makes new keys. Run it to record more of the release, and never to make a failing test pass.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";

import { contract } from "../support/cards.mjs";
import { SSH, cloneWithState, filesIn, fixtureWorld, optionsIn, runStep } from "./replay.mjs";

const released = { name: "released", command: [resolve(process.argv[2])], env: {} };
const MORNING = Date.parse("2026-10-05T09:00:00Z");
/** A user's own files, with a sign of each harness. */
const OWN_FILES = {
  "README.md": "A project.\n",
  "AGENTS.md": "# Rules\n\nRun the tests.\n",
  ".claude/settings.json": '{\n  "model": "any"\n}\n',
  ".codex/config.toml": '# Ours.\nmodel = "any"\n',
  ".gemini/settings.json": '{\n  "ui": {}\n}\n',
  "opencode.json": '{\n  "theme": "dark"\n}\n',
};

const cleanUps = [];
const t = { after: (cleanUp) => cleanUps.push(cleanUp) };
const wordsOf = (line) => line.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ""));
let minutes = 0;
const now = () => new Date(MORNING + minutes * 60_000).toISOString().replace(".000", "");

function save(name, content) {
  const text = typeof content === "string" ? content : `${JSON.stringify(content, null, 1)}\n`;
  assert.doesNotMatch(text, /agent-board-test-/, `${name} would hold a path of this machine`);
  writeFileSync(new URL(`6face41/${name}`, import.meta.url), text);
}

/** Runs a command line, and gives it with its result. `status` guards against a slip in this script. */
async function record(clone, line, { status = 0, input } = {}) {
  const step = { args: ["--json", ...wordsOf(line)], now: now(), input };
  const result = await runStep(clone, step);
  assert.equal(result.status, status, `${line}: ${JSON.stringify(result)}`);
  return { ...step, ...result };
}

/** Runs each line a minute after the one before. */
async function write(clone, ...lines) {
  for (const line of lines) {
    minutes++;
    await record(clone, line);
  }
}

/** The raw entries and the cards, as the release lists them. */
async function listings(clone) {
  const steps = [];
  for (const line of ["search -n 100", "active", "blockers", "card list", "card list --archived"]) steps.push(await record(clone, line));
  return steps;
}

function stateOf(clone) {
  const anywhere = (text) => text.replace(/"clone":".*?"/, '"clone":"/project/.git"');
  return Object.fromEntries(Object.entries(filesIn(clone.stateFolder)).map(([path, text]) => [path, anywhere(text)]));
}

/** Tasks, take-overs of a task and of a plain hold, and a sweep. */
async function work(clone) {
  await write(
    clone,
    "card add --id T-1 --title 'Add the routes' --agent lead --priority 1 --owns app/[id]/page.tsx --shares README.md",
    "card add --id T-2 --title 'Document the routes' --agent lead --after T-1",
    "card add --id T-3 --title 'Add typings' --agent lead --priority 0",
    "card add --id T-4 --title 'Speed up the tests' --agent lead",
    "card claim T-1 --agent w1",
    "post --agent w1 --kind start --package P-1 --exclusive 'Rotating the keys.'",
    "post --agent w1 --kind start --package P-2 --exclusive 'Moving the logs.'",
    "card claim T-1 --agent w2 --take-over",
    "post --agent w2 --kind start --package P-1 --take-over 'Going on with the keys.'",
    "card done T-1 --agent w2 'All 4 routes answer.'",
    "card claim T-2 --agent w2",
    "card claim T-3 --agent w3",
    "post --agent w3 --kind done --package T-3 'All 12 exports have types.'",
    "card archive T-3 --agent lead",
    "card claim T-4 --agent w3",
    "sweep --push --agent w3",
  );
}

/** A machine whose post is killed while it waits on a ref, because another push came first. */
async function killOnWaitingRef(world, branch) {
  const clone = world.clone();
  const tip = world.remote.git("rev-parse", branch);
  const rival = world.remote.git("commit-tree", "-p", tip, "-m", "Another push", `${tip}^{tree}`);
  const inRemote = `git -C '${world.remote.path}'`;
  const race = `case "$*" in *receive-pack*) ${inRemote} update-ref refs/heads/${branch} ${rival};; esac`;
  const kill = `if ${inRemote} for-each-ref refs/agent-board | grep -q .; then kill -9 "$WRITER"; exit 1; fi`;
  world.home.write("ssh", `${race}\n${kill}\n${SSH}`);
  const killing = { wrapper: ["sh", "-c", 'export WRITER=$$; exec "$@"', "sh"], env: { AGENT_BOARD_NOW: now() } };
  const { signal } = await clone.run(wordsOf("post --agent w4 --kind finding 'This note waits on a ref.'"), killing);
  assert.equal(signal, "SIGKILL");
  world.home.write("ssh", SSH);
  return clone;
}

/** A board that `init --auto` made, which has no `version`. */
async function recordAuto() {
  const world = await fixtureWorld(t, released, { files: OWN_FILES });
  const clone = world.clone();
  const before = filesIn(clone);
  const init = await record(clone, "init --auto");
  const written = filesIn(clone);
  const remove = await record(clone, "init --remove");
  save("init.json", [{ before, init, written, remove, removed: filesIn(clone) }]);

  world.remote.commit(written);
  const writer = world.clone();
  await work(writer);
  const steps = await listings(writer);

  const kept = world.remote.git("rev-parse", "agent-board");
  await write(writer, "post --agent lead --kind finding 'A force-push takes this note.'");
  world.remote.git("update-ref", "refs/heads/agent-board", kept);
  await record(writer, "tail --fetch");
  await record(writer, "post --agent w2 --kind progress --package P-1 --timeout 0 'This note waits in the queue.'", { status: 3 });
  const killed = await killOnWaitingRef(world, "agent-board");
  save("auto.fast-export", `${world.remote.git("fast-export", "--all")}\n`);
  save("auto.json", { steps, states: { writer: stateOf(writer), killed: stateOf(killed) } });
}

/** The same set-up, in a repository that has the npm package among its dependencies. */
async function recordFromNpm() {
  const files = { ...OWN_FILES, "package.json": '{"devDependencies": {"agent-board": "0.1.0"}}\n' };
  const clone = (await fixtureWorld(t, released, { files })).clone();
  await record(clone, "init --auto");
  save("init-npm.json", [{ before: files, written: filesIn(clone) }]);
}

/** A board of version 3 that requires signatures. */
async function recordSigned() {
  const files = { "README.md": "A project.\n", "board/config.toml": "version = 3\npush = true\n\n[identity]\nrequire = true\n" };
  const keyMaker = (await fixtureWorld(t, released, { files })).clone();
  let signers = "";
  for (const key of [["lead"], ["w1"], ["w2"], ["w3"], ["sweep", "--supervisor"]]) signers += await keyMaker.ok("key", "new", "--agent", ...key);

  const world = await fixtureWorld(t, released, { files: { ...files, "board/signers": signers } });
  const writer = cloneWithState(world, filesIn(keyMaker.stateFolder));
  await work(writer);
  save("signed.fast-export", `${world.remote.git("fast-export", "--all")}\n`);
  save("signed.json", { steps: await listings(writer), states: { writer: stateOf(writer) } });
}

/** A private board, which has no configuration. */
async function recordPrivate() {
  const clone = (await fixtureWorld(t, released, { files: { "README.md": "A project.\n" } })).clone();
  await record(clone, "init --local");
  await work(clone);
  await record(clone, "card add - --agent lead", { input: contract("C-1", "priority: 2", "shares:", "  - package.json") });
  const inGit = Object.entries(filesIn(clone.at(".git"))).filter(([path]) => /^(agent-board|info)\//.test(path));
  const files = { ...filesIn(clone), ...Object.fromEntries(inGit.map(([path, text]) => [`.git/${path}`, text])) };
  save("private.json", { steps: await listings(clone), files });
}

async function recordFlags() {
  const { home } = await fixtureWorld(t, released, {});
  const flags = {};
  const commands = [[]];
  for (const words of commands) {
    const help = await home.ok(...words, "--help");
    const lists = help.match(/^(?!Options|Arguments|Example)[\w ]+:\n(?: {2}.*\n)+/gm)?.join("") ?? "";
    for (const [, name] of lists.matchAll(/^ {2}([a-z]+) /gm)) if (name !== "help") commands.push([...words, name]);
    if (words.length > 0) flags[words.join(" ")] = optionsIn(help);
  }
  // Editors pass these two, which the help hides.
  Object.assign(flags.lsp, { "--stdio": { value: "none" }, "--clientProcessId": { value: "required" } });
  const lines = Object.entries(flags).map(([command, options]) => ` ${JSON.stringify(command)}: ${JSON.stringify(options)}`);
  save("flags.json", `{\n${lines.join(",\n")}\n}\n`);
}

try {
  for (const recordOne of [recordAuto, recordFromNpm, recordSigned, recordPrivate, recordFlags]) {
    minutes = 0;
    await recordOne();
  }
} finally {
  for (const cleanUp of cleanUps) await cleanUp();
}
