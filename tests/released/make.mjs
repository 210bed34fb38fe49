// Writes the fixture beside this file with the released program: `cargo xtask released && node tests/released/make.mjs`.
// Each run makes new keys. Run it to record more of the release, and never to make a failing test pass.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";

import { contract } from "../support/cards.mjs";
import { released } from "../support/programs.mjs";
import { entry } from "../support/world.mjs";
import { changes, cloneWithState, filesIn, fixtureWorld, optionsIn, remoteFiles, runStep } from "./replay.mjs";

const MORNING = Date.parse("2026-10-05T09:00:00Z");
const FIRST_FILES = { "README.md": "A project.\n", "board/config.toml": "[identity]\nrequire = true\nhumans = ['pm']\n" };
const KEYS = [["lead", "--supervisor"], ["worker"], ["critic"], ["pm"], ["sweep", "--supervisor"]];

const cleanUps = [];
const t = { after: (cleanUp) => cleanUps.push(cleanUp) };
const wordsOf = (line) => line.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ""));
let minutes = 0;

function save(name, content) {
  const text = typeof content === "string" ? content : `${JSON.stringify(content, null, 1)}\n`;
  assert.doesNotMatch(text, /agent-board-test-/, `${name} would hold a path of this machine`);
  writeFileSync(new URL(name, import.meta.url), text);
}

/** Gives `steps`, and functions that run a command line and add it to them. `status` guards against a slip in this script. */
function recorder(clone) {
  const steps = [];
  const run = async (line, { status = 0, ...more } = {}) => {
    const step = { args: wordsOf(line), now: new Date(MORNING + minutes * 60_000).toISOString().replace(".000", ""), ...more };
    const result = await runStep(clone, step);
    assert.equal(result.status, status, `${line}: ${JSON.stringify(result)}`);
    steps.push({ ...step, ...result });
    return result.json ?? result.stdout.trim();
  };
  const write = (line, options) => (minutes++, run(`--json ${line}`, options));
  const read = async (line, options) => (await run(line, options), run(`--json ${line}`, options));
  return { steps, run, write, read };
}

async function writeNotes({ run, write }) {
  const old = await write("post --agent lead --kind finding --push 'An old note, for the archive.'", { now: "2025-01-01T00:00:00Z" });
  await run("post --agent worker --kind start --package API-7 --branch api-7 --exclusive 'Starting on the café API.'");
  await write("post --agent critic --kind start --package API-7 --exclusive 'Mine too.'", { status: 1 });
  const closed = await write("post --agent worker --kind blocker --package API-7 --push 'The staging token has expired.'");
  await write(`post --agent lead --kind progress --resolves ${closed.id} --push -`, { input: "A new token is in the vault.\nIt lasts `90` days | or so.\n" });
  const open = await write("post --agent critic --kind blocker --package CI-3,WEB-1 --session s1 --pr 204 --link docs/ci.md --push 'No runner is free.'");
  await write(`post --agent lead --kind finding --wrap --push 'decision: use SQLite, ${"since it is small and ".repeat(10)}fast.'`);
  await write("post --agent pm --kind done --package DOCS-2 --push 'Merged.'");
  await write("post --agent pm --kind handoff --package DOCS-3 --push 'The index is left.'");
  const leak = await write("post --agent worker --kind finding --package API-7 --push 'A customer is named here.'");
  await write(`redact ${leak.id} --push`);
  await write("post --agent stranger --kind finding --push 'I have no key.'", { status: 1 });
  return { old: old.id, open: open.id, leak: leak.id };
}

async function writeCards({ write }, merged) {
  const first = contract("A-1", "owns: [src/**]", "budget: {usd: 5, hours: 4}", "roles: {writer: [critic]}");
  const handBack = "report qa A-1 --agent worker --criterion '1 pass it ran' --criterion '2 pass artifact:draft' --spend usd=1.5";
  for (const input of [first, contract("B-1", "risk: R1"), contract("B-2", "parent: B-1"), contract("C-1")]) await write("card add - --agent lead", { input });
  await write("card amend - --agent lead", { input: first.replace("It works", "It works well") });
  await write("card claim A-1 --agent worker --branch a-1");
  await write("card claim A-1 --agent critic --branch a-1", { status: 1 });
  await write("card put A-1 draft - --agent lead --readers writer", { input: "A draft.\n" });
  for (const line of [
    "plan A-1 --agent lead --step write:writer:todo",
    "note A-1 --agent pm --role writer 'Be brief.'",
    "report question A-1 --agent worker Which?",
    "answer A-1 --agent lead This.",
    "report blocked A-1 --agent worker 'No token.'",
    "report progress A-1 --agent worker --spend usd=1 Going.",
    handBack,
    "review changes A-1 --agent critic --reason 'unsafe it drops a table'",
    handBack,
    "review escalate A-1 --agent critic Unsure.",
    "decide A-1 --agent pm 'Go on.'",
    "review approve A-1 --agent critic --checked all",
    `done A-1 --agent lead --checked all --commit ${merged}`,
    "dispatch B-2 --agent lead --implementer worker --branch b-2 --due 2026-10-09",
    "claim C-1 --agent critic --branch c-1",
    "release C-1 --agent critic 'No time.'",
    "drop C-1 --agent lead Needless.",
    "archive C-1 --agent lead",
    "ask B-1 --agent lead --option Keep --option Drop --recommendation Drop --blast-radius None 'Keep it?'",
  ]) await write(`card ${line}`);
}

async function readBoard({ read }, { old, open, leak }) {
  for (const line of [
    "search --fetch", "search TOKEN staging", "search CAFÉ --full", "search --agent lead --kind finding --offline", "search --package CI-3 --pr 204",
    "search --branch api-7", "search --since 10m -n 3", "search --until 2025-06-01", `show ${old} ${leak} ${open.slice(-4)}`,
    "active", "blockers", "blockers --package web-1 --max-age-days 7", "tail -n 5",
    "render --check", "render --stdout", "validate", "validate --remote", "validate --check-generated", "rewrap --check",
    "brief --agent worker --package API-7", "check --agent worker --package API-7", "sync --dry-run", "audit", "key list", `key payload ${open}`,
    "card list", "card list --archived", "card list --parent B-1", "card show A-1", "card show B-1", "card show A-1 --as writer --at 6",
    "card inbox --agent pm", "card get A-1 draft", "card retro A-1", "post --agent lead --kind finding --dry-run Maybe.",
  ]) await read(line);
  for (const line of ["search zeppelin", "show ffffffff", "check --agent critic --package API-7,B-2", "card show Z-9", "doctor"]) await read(line, { status: 1 });
  for (const line of ["post --kind finding Nobody.", "search --since never", "tail --no-such-flag"]) await read(line, { status: 2 });
  await read("post --agent lead --kind finding --push '# A heading'", { status: 1 });
}

async function tidyCheckout({ run, read, write }) {
  const untidy = entry({ body: `\n${"word ".repeat(50)}end.` });
  const broken = entry({ body: "# A heading", suffix: "0001" });
  const edit = { [untidy.path]: untidy.text };
  await read("validate", { status: 1, edit: { ...edit, [broken.path]: broken.text } });
  await run("validate --format github --pr-base HEAD", { status: 1 });
  await run("rewrap --check", { status: 1, edit: { [broken.path]: null } });
  await read("rewrap", { edit });
  await read("render --check", { status: 1 });
  await write("post --agent worker --kind finding --no-push 'This one travels in a pull request.'");
  await read("render");
}

async function landQueue({ run, write }) {
  await write("sync");
  await run("post --agent worker --kind progress --package API-7 --push 'Signed with the stored key.'");
  // The release left a silent implementer's card with nobody to act on it. That is corrected, so no sweep here meets one.
  minutes += 6 * 60;
  await run("post --agent worker --kind progress --package API-7 --push 'Still on it.'");
  await write("sweep");
  await write("sweep --push");
  await run("card release B-2 --agent lead 'Taken back.'");
  minutes += 3 * 60;
  await write("sweep --push");
  await write("tail -n 6");
}

async function recordBoard() {
  const keyMaker = (await fixtureWorld(t, released, { files: FIRST_FILES })).clone();
  let signers = "";
  for (const key of KEYS) signers += await keyMaker.ok("key", "new", "--agent", ...key);

  const world = await fixtureWorld(t, released, { files: { ...FIRST_FILES, "board/signers": signers } });
  const firstCommit = world.remote.git("rev-parse", "main");
  const writer = cloneWithState(world, filesIn(keyMaker.stateFolder));
  const writes = recorder(writer);
  const ids = await writeNotes(writes);
  await writeCards(writes, firstCommit);
  await writes.write("archive --before 2026-01-01 --push");
  await writes.write("post --agent worker --kind progress --package API-7 --push --timeout 0 'This note waits in the queue.'", { status: 3 });
  const state = filesIn(writer.stateFolder);
  for (const path in state) state[path] = state[path].replace(/"clone":".*?"/, '"clone":"/project/.git"');
  save("remote.fast-export", `${world.remote.git("fast-export", "main")}\n`);
  save("state.json", state);
  save("writes.json", writes.steps);

  const before = remoteFiles(world);
  const sessions = {};
  for (const [name, session] of Object.entries({ readers: readBoard, checkout: tidyCheckout, queue: landQueue })) {
    const clone = cloneWithState(world, state);
    const recorded = recorder(clone);
    await session(recorded, ids);
    sessions[name] = { steps: recorded.steps, checkout: changes(before, filesIn(clone)), remote: changes(before, remoteFiles(world)) };
  }
  save("sessions.json", sessions);
}

async function recordInit() {
  const own = {
    "AGENTS.md": "# Rules\n\nRun the tests.\n",
    ".gitattributes": "*.png binary\n",
    ".claude/settings.json": '{\n  "model": "any"\n}\n',
    ".codex/config.toml": '# Ours.\nmodel = "any"\n',
  };
  const cases = [];
  for (const [files, flags] of [[{}, ""], [own, "--branch --hooks claude,codex --gate --mcp claude,codex --ci"]]) {
    const clone = (await fixtureWorld(t, released, { files: { "README.md": "A project.\n", ...files } })).clone();
    const { steps, write } = recorder(clone);
    const before = filesIn(clone);
    await write(`init ${flags}`);
    const written = filesIn(clone);
    await write("init --remove");
    cases.push({ before, init: steps[0], written, remove: steps[1], removed: filesIn(clone) });
  }
  save("init.json", cases);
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
  for (const record of [recordBoard, recordInit, recordFlags]) await record();
} finally {
  for (const cleanUp of cleanUps) await cleanUp();
}
