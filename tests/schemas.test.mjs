// What every command really prints with --json, against schemas/.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Ajv2020 } from "ajv/dist/2020.js";

import { contract, withCards } from "./support/cards.mjs";
import { native, npx, root } from "./support/programs.mjs";
import { RECENT, signedBoard } from "./support/signing.mjs";
import { entry, filesOf } from "./support/world.mjs";

/** The published schemas allow for later fields. Here, a field that they lack is a fault. */
const closed = (key, value) => (value?.type === "object" && value.properties ? { unevaluatedProperties: false, ...value } : value);
const load = (name) => JSON.parse(readFileSync(join(root, "schemas", name), "utf8"), closed);
const index = load("index.json");
const ajv = new Ajv2020({ validateFormats: false, allowUnionTypes: true, strictTypes: false });
const names = readdirSync(join(root, "schemas")).filter((name) => name.endsWith(".json") && name !== "index.json");
const validators = Object.fromEntries(names.map((name) => [name, ajv.compile(load(name))]));

function assertFits(name, json) {
  assert.ok(validators[name](json), `${name}: ${JSON.stringify(validators[name].errors)}\n${JSON.stringify(json)}`);
}

/** Gives `run(command, rest, status)`. Words are split at spaces, so `_` stands for one. */
function checking(clone, unseen) {
  return async (command, rest = "", status = 0) => {
    const words = `${command} ${rest}`.trim().split(" ").map((word) => (word.includes("/") ? word : word.replaceAll("_", " ")));
    const json = JSON.parse((await clone.expect(status, ["--json", ...words])).stdout);
    const isFailure = Object.keys(json).join() === "error";
    assertFits(isFailure ? "error.json" : index[command], json);
    if (!isFailure) unseen.delete(command);
    return json;
  };
}

async function notes(run, clone) {
  const { id } = await run("post", "--agent worker --kind blocker --package A --pr 4 --link docs/a.md --session s --push Stuck.");
  await run("post", `--agent worker --kind done --resolves ${id} --push --timeout 0 Queued.`, 3);
  await run("post", "--agent worker --kind finding --dry-run Maybe.");
  await run("post", "--kind finding Nobody.", 2);
  for (const command of ["search", "active", "blockers", "tail"]) await run(command);
  await run("sync", "--dry-run");
  await run("sync");
  await run("show", id);
  await run("redact", `${id} --push`);
  await run("archive", "--before 2026-01-01 --push");
  await run("audit");
  await run("key payload", id);

  const untidy = entry({ body: "\nUntidy." });
  clone.write(untidy.path, untidy.text);
  await run("validate", "", 1);
  await run("rewrap");
  await run("render", "--check", 1);
  for (const flags of ["", "--check", "--stdout"]) await run("render", flags);
}

/** While `worker` holds the card B-1. */
async function agents(run, clone) {
  await run("post", "--agent other --kind start --package C --push Starting.");
  await run("check", "--agent lead --package B-1,C", 1);
  await run("brief", "--agent lead --package B-1");
  await run("status");
  await run("post", "--agent other --kind blocker --package B-1 --push Wait.");
  assert.equal((await run("news", "--agent worker")).items[0].reason, "blocker");
  await run("overlap", "README.md");
  await run("wait", "A-1 B-1 UNKNOWN --timeout 0", 1);
  await run("init", "--dry-run");
  await run("doctor", "", 1);
  clone.env.AGENT_BOARD_NOW = "2026-10-05T16:00:00Z";
  await run("sweep");
  await run("sweep", "--push --wake cat>../woken.json");
  assertFits("wake.json", JSON.parse(clone.read("../woken.json")));
}

async function cards(run, clone) {
  const handBack = () => run("card report qa", "A-1 --agent worker --criterion 1_pass_ran --criterion 2_pass_tested --spend usd=1.5");
  const first = contract("A-1", "owns: [src/**]", "budget: {usd: 5, hours: 4}", "roles: {writer: [other]}");
  await run("card new", "A-1");
  await run("card add", `${clone.draft(first)} ${clone.draft(contract("B-1"))} --agent lead`);
  await run("card amend", `${clone.draft(first.replace("It works", "It works well"))} --agent lead`);
  await run("card claim", "A-1 --agent worker --branch a-1");
  await run("card plan", "A-1 --agent lead --step write:writer:todo");
  await run("card put", `A-1 draft ${clone.draft("A draft.")} --agent lead --readers writer`);
  await run("card get", "A-1 draft");
  await run("card note", "A-1 --agent pm --role writer Be_brief.");
  await run("card report question", "A-1 --agent worker Which?");
  await run("card inbox", "--agent lead");
  await run("card show", "A-1");
  await run("card answer", "A-1 --agent lead This.");
  await run("card report blocked", "A-1 --agent worker No_token.");
  await run("card report progress", "A-1 --agent worker --spend usd=1 Going.");
  await handBack();
  await run("card review changes", "A-1 --agent other --reason unsafe_it_is");
  await handBack();
  await run("card review escalate", "A-1 --agent other Unsure.");
  await run("card decide", "A-1 --agent pm Go_on.");
  await run("card review approve", "A-1 --agent other --checked all");
  await run("card show --as", "writer A-1");
  clone.write("outside.txt", "Not in src/.");
  await run("card check", "A-1 --base origin/main", 1);
  await run("card done", `A-1 --agent lead --checked all --commit ${clone.remote.git("rev-parse", "main")}`);
  await run("card dispatch", "B-1 --agent lead --implementer worker --branch b-1 --due 2026-10-09");
  await agents(run, clone);
  await run("card idle", "B-1 --agent lead It_can_wait.");
  await run("card release", "B-1 --agent worker No_time.");
  await run("card ask", "B-1 --agent lead --option Keep --option Drop --recommendation Drop --blast-radius None Keep_it?");
  await run("card drop", "B-1 --agent lead Needless.");
  for (const command of ["card reopen", "card park", "card unpark"]) await run(command, "B-1 --agent lead");
  await run("card show --contract", "B-1");
  await run("card import", clone.draft("- [/] Ask jo@corp.io\n"));
  for (const command of ["card show", "card retro"]) await run(command, "A-1");
  await run("card list", "--list done");
  await run("card archive", "A-1 --agent lead");
}

async function merging(run, clone) {
  clone.git("switch", "--quiet", "-c", "work");
  clone.git("add", "outside.txt");
  clone.git("commit", "--quiet", "-m", "Work");
  clone.git("clean", "--quiet", "--force", "-d");
  await run("merge", "--agent worker --package D");
}

/** Each line is an event. */
async function looping(clone, unseen) {
  await clone.ok("card", "add", "--id", "E-1", "--title", "Loop", "--agent", "lead");
  const { line: signer } = await clone.json("key", "new", "--agent", "job-1");
  clone.remote.commit({ "board/signers": `${clone.remote.file("board/signers")}${signer}\n` });
  const { stdout } = await clone.expect(1, ["run", "--next", "--json", "--agent", "job", "--", "sh", "-c", 'touch "$AGENT_BOARD_PACKAGE"']);
  for (const line of stdout.trim().split("\n")) assertFits(index["run --next"], JSON.parse(line));
  assert.match(stdout, /"event":"failed".*"event":"in-review".*"event":"needs-human".*"event":"summary"/s);
  unseen.delete("run --next");
}

async function keys(run) {
  await run("key new", "--agent newcomer");
  await run("key rotate", "--agent worker");
  await run("key list");
  await run("key accept");
  await run("key revoke", "--agent worker");
}

test("every command's output fits its schema", async (t) => {
  const files = { "board/config.toml": "[identity]\nhumans = ['pm']\n[merge]\ncheck = 'true'\n", ...filesOf(RECENT, entry({ ts: "2025-01-01T00:00:00Z" })) };
  const clone = withCards((await signedBoard(t, native, { files })).clone);
  const unseen = new Set(Object.keys(index));
  const run = checking(clone, unseen);
  for (const part of [notes, cards, merging, keys]) await part(run, clone);
  await looping(clone, unseen);
  await run("completions", "bash");
  await run("man");
  // Only the npm package has the page.
  clone.world.program = npx;
  await run("preview", "--out page.html");
  assert.deepEqual([...unseen], []);
});

test("a schema refuses what does not fit", () => {
  assertFits("config.json", { push: true, leaks: { deny: ["CUST-"] }, identity: { require: true } });
  for (const config of [{ push: "yes" }, { version: 0 }, { identity: { humans: "pm" } }]) assert.equal(validators["config.json"](config), false);
  for (const receipt of [{ id: "a" }, { id: "a", status: "lost" }, { id: "a", status: "landed", more: 1 }]) assert.equal(validators["receipt.json"](receipt), false);
});
