// The WebAssembly component gives the library's answers, in JavaScript through jco and in Python through wasmtime.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { transpileBytes } from "@bytecodealliance/jco-transpile";
import { Board, parseEntry, renderDigest, rewrap, validateEntry } from "agent-board";
import { installed, releaseFile, root } from "../support/programs.mjs";
import { HOSTILE, MORNING, NOW, OPEN_BLOCKER, note, writeNotes } from "../support/sample-board.mjs";
import { World } from "../support/world.mjs";

const COMPONENT = releaseFile(".wasm");
const withBody = (body) => note(1, "lead", "finding", "PLAN", body);
const FILES = [
  ...MORNING,
  HOSTILE,
  { name: OPEN_BLOCKER.name, text: `\uFEFF${OPEN_BLOCKER.text.replaceAll("\n", "\r\n")}` },
  { name: "junk.md", text: "?" },
  ...["word ".repeat(50).trim(), "# heading", `🎉 ghp_${"a1B2".repeat(9)}`].map(withBody),
].map(({ name, text }) => ({ name, text }));
const HOUR_AGO = Date.parse(NOW) / 1000 - 3600;
const QUERIES = [
  [{}, {}],
  [{ words: ["CAFE\u0301 arrow"] }, { words: "CAFE\u0301 arrow" }],
  [{ agents: ["Worker_DB_2"], limit: 2 }, { agent: "Worker_DB_2", limit: 2 }],
  [{ packages: ["api-7"], branches: ["api/contracts"] }, { package: "api-7", branch: "api/contracts" }],
  [{ prs: [204, 211] }, { pr: [204, 211] }],
  [{ since: HOUR_AGO }, { since: new Date(HOUR_AGO * 1000) }],
  [{ until: HOUR_AGO }, { until: new Date(HOUR_AGO * 1000) }],
  ...["start", "progress", "finding", "blocker", "handoff", "done"].map((kind) => [{ kinds: [kind] }, { kind }]),
];
const NO_FILTER = { words: [], agents: [], packages: [], kinds: [], branches: [], prs: [] };

/** `[function, arguments, the library's answer]`. A refusal is its problems. */
const CASES = [
  ...FILES.flatMap((file) => {
    const { text, problems } = rewrap(file.name, file.text);
    return [
      ["parse", [file], parseEntry(file.name, file.text)],
      ["validate", [file], validateEntry(file.name, file.text)],
      ["rewrap", [file], problems.length > 0 ? problems : text],
    ];
  }),
  ...["markdown", "html"].map((format) => ["render", [FILES, format], renderDigest(FILES, { format })]),
  ...QUERIES.map(([typed, query]) => ["search", [FILES, { ...NO_FILTER, ...typed }], { ...new Board(FILES).search(query), skipped: 1 }]),
];

/** Without the ways in which bindings differ: what is absent, and how wide a number is. */
const plain = (value) => JSON.parse(JSON.stringify(value, (_, part) => (typeof part === "bigint" ? Number(part) : (part ?? undefined))));
const expected = plain(CASES.map(([, , answer]) => answer));

test("through jco it imports nothing, and answers as the library does", async (t) => {
  const folder = (await World.create(t)).folder();
  const { files, imports } = await transpileBytes(readFileSync(COMPONENT), { name: "board" });
  assert.deepEqual(imports, []);
  folder.edit({ ...files, "package.json": '{ "type": "module" }' });
  const { notes } = await import(pathToFileURL(join(folder.path, "board.js")));
  const typed = (key, value) => {
    if (value?.text !== undefined) return { name: value.name, content: Buffer.from(value.text) };
    return key === "prs" ? BigUint64Array.from(value, BigInt) : ["since", "until"].includes(key) ? BigInt(value) : value;
  };
  const call = ([name, given]) => {
    try {
      return notes[name](...JSON.parse(JSON.stringify(given), typed));
    } catch (error) {
      return error.payload ?? error;
    }
  };
  assert.deepEqual(plain(CASES.map(call)), expected);
  assert.match(call(["search", [[], { ...NO_FILTER, packages: ["a b"] }]]), /^packages: /);
});

const python = (...args) => [installed("python", "python"), ["-B", ...args], { cwd: join(root, "examples/python"), encoding: "utf8" }];

test("through wasmtime it answers as the library does", () => {
  const script = `
import json, sys
from board import Notes, Record, query
typed = lambda given: Record(name=given["name"], content=given["text"].encode()) if "text" in given else query(**given)
notes = Notes(sys.argv[1])
json.dump([notes.call(name, *given) for name, given in json.load(sys.stdin, object_hook=typed)], sys.stdout, default=vars)`;
  const [program, args, options] = python("-c", script, COMPONENT);
  const printed = execFileSync(program, args, { ...options, input: JSON.stringify(CASES.map((parts) => parts.slice(0, 2))) });
  assert.deepEqual(plain(JSON.parse(printed.replaceAll('"end-column"', '"endColumn"'))), expected);
});

test("the Python example searches a board, and fails on a bad file", async (t) => {
  const folder = (await World.create(t)).folder();
  writeNotes(folder.path, MORNING);
  const run = () => spawnSync(...python("board.py", COMPONENT, join(folder.path, "board/entries"), "sandbox"));
  const found = run();
  assert.deepEqual([found.status, found.stdout], [0, "2026-10-05T11:08:00Z worker-api-7 blocker Stopped at test 9 of 14: the sandbox key for refunds has expired.\n"]);
  folder.write("board/entries/junk.md", "?");
  assert.equal(run().status, 1);
});
