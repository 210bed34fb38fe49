import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import { gzipSync } from "node:zlib";
import { Board, parseEntry, renderDigest, rewrap, search, validateEntry } from "agent-board";
import { CLOSED_BLOCKER, HOSTILE, MORNING, NOW, OPEN_BLOCKER, note } from "./support/sample-board.mjs";

const now = new Date(NOW);
const withBody = (body) => note(1, "lead", "finding", "PLAN", body);
const codes = ({ name, text }, options) => validateEntry(name, text, options).map((problem) => problem.code);
const ids = (entries) => entries.map((entry) => entry.id);
const total = (query) => search(MORNING, query).total;

test("an entry is a plain object with every key of the program's JSON", () => {
  assert.deepEqual(parseEntry(`board/entries/${OPEN_BLOCKER.name}`, OPEN_BLOCKER.text), {
    entry: {
      id: OPEN_BLOCKER.id,
      ts: "2026-10-05T11:08:00Z",
      agent: "worker-api-7",
      session: null,
      packages: ["API-7"],
      kind: "blocker",
      branch: "api/contracts",
      pr: null,
      links: [],
      resolves: [],
      summary: "Stopped at test 9 of 14: the sandbox key for refunds has expired.",
      body: "Stopped at test 9 of 14: the sandbox key for refunds has expired.\nNeeds the owner to rotate it.",
    },
    problems: [],
  });
});

test("a BOM, CRLF and bytes from any realm read as the clean text does", () => {
  const { name, text } = OPEN_BLOCKER;
  const stored = `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  const foreign = runInNewContext("Uint8Array").from(Buffer.from(stored));
  for (const content of [stored, Buffer.from(stored), foreign]) {
    assert.deepEqual(parseEntry(name, content), parseEntry(name, text));
  }
});

test("a leak is placed in code points, and is in no part of the result", () => {
  const token = `ghp_${"a1B2".repeat(9)}`;
  const { name, text } = withBody(`🎉 use ${token}`);
  const parsed = parseEntry(name, text);
  const [{ line, column, endColumn, code }] = parsed.problems;
  assert.deepEqual([line, column, endColumn, code], [11, 7, 47, "forbidden-pattern"]);
  assert.equal(parsed.entry.body, "🎉 use [redacted]");
  assert.ok(!JSON.stringify(parsed).includes(token));
});

test("allow lets through only what it matches, in every function", () => {
  const options = { allow: [/@corp\.io$/g] };
  const allowed = withBody("Mail from bot@corp.io and ci@corp.io bounced.");
  assert.deepEqual(codes(allowed), ["forbidden-pattern", "forbidden-pattern"]);
  assert.deepEqual(codes(allowed, options), []);
  assert.deepEqual(codes(withBody("Mail from bot@other.io bounced."), options), ["forbidden-pattern"]);
  assert.equal(rewrap(allowed.name, `${allowed.text}\n`, options).text, allowed.text);
  assert.equal(search([allowed], "bot@corp.io", options).total, 1);
  assert.match(renderDigest([allowed], options), /bot@corp\.io/);
});

test("the ProblemCode type lists the codes that broken files give", () => {
  const { name, text } = withBody("Fine.");
  const broken = [
    { name: "notes.md", text },
    { name, text: Buffer.from(`\uFEFF${text}`, "utf16le") },
    { name, text: "Fine.\n" },
    { name, text: text.replace("finding", "idea").replace("lead", "other") },
    { name, text: text.trimEnd() },
    ...["", "# a\u001b", "x".repeat(2100), "a\n".repeat(16), "word ".repeat(50), "in ~/out"].map(withBody),
  ];
  const declared = /type ProblemCode =([^;]*)/.exec(readFileSync("npm/dist/library/types.d.ts", "utf8"))[1];
  assert.deepEqual(new Set(broken.flatMap((file) => codes(file))), new Set(declared.match(/[a-z-]+/g)));
});

test("rewrap heals whitespace, and leaves a file with a content problem alone", () => {
  const { name, text } = withBody("word ".repeat(50).trim());
  const healed = rewrap(name, text);
  assert.equal(healed.changed, true);
  assert.deepEqual(validateEntry(name, healed.text), []);
  assert.deepEqual(healed.text.split(/\s+/), text.split(/\s+/));
  assert.deepEqual(rewrap(name, healed.text), { text: healed.text, changed: false, problems: [] });

  const refused = rewrap(name, `${text}# heading\n`);
  assert.deepEqual([refused.text, refused.changed], [`${text}# heading\n`, false]);
  assert.deepEqual(refused.problems.map((problem) => problem.code), ["heading"]);
});

test("search applies words and each filter", () => {
  assert.equal(total(undefined), 25);
  assert.equal(total("CAFE\u0301 arrow"), 1);
  assert.equal(total({ words: ["million", "3.1"] }), 1);
  assert.equal(total({ agent: "Worker_DB_2" }), 4);
  assert.equal(total({ package: "api-7", kind: ["start", "blocker"] }), 2);
  assert.equal(total({ branch: "ci/arm" }), 1);
  assert.equal(total({ pr: [204, 211] }), 2);
  assert.equal(total({ since: "1h", now }), 4);
  assert.equal(total({ until: new Date("2026-10-05T05:00:00.5Z") }), 2);
  const { entries, total: all } = search(MORNING, { limit: 2 });
  assert.deepEqual([ids(entries), all], [ids(MORNING.slice(-2)).toReversed(), 25]);
});

test("a Board answers many questions, and survives a bad file", () => {
  const board = new Board([...MORNING, { name: "junk.md", text: "?" }, { name: ".gitkeep", text: "" }]);
  assert.deepEqual([board.size, board.skipped], [25, 1]);
  assert.deepEqual(ids(board.blockers()), [OPEN_BLOCKER.id]);
  assert.deepEqual(
    board.active({ now }).map((entry) => entry.agent),
    ["worker-ui-9", "lead", "worker-api-7", "worker-db-2"],
  );
  assert.deepEqual(board.active({ now: new Date("2026-10-07") }), []);
  assert.equal(board.get(CLOSED_BLOCKER.id).agent, "worker-ci-3");
  assert.equal(board.get("nothing"), null);
  assert.equal(board.renderDigest(), renderDigest(MORNING.toReversed()));
  board.free();
  assert.throws(() => board.blockers(), { name: "TypeError", message: /freed/ });
});

test("the HTML digest keeps a note's markup as text", () => {
  const html = renderDigest([HOSTILE], { format: "html" });
  assert.match(html, /&lt;img src=x/);
  assert.doesNotMatch(html, /<(img|script|svg|b)\b/);
});

test("a bad argument throws a TypeError that names it, and does no harm", () => {
  const calls = [
    [() => parseEntry(), /^fileName must be a string/],
    [() => validateEntry("a.md", 7), /^text must be a string or/],
    [() => rewrap("a.md", null), /^text must be a string \(got null\)/],
    [() => validateEntry("a.md", "", { allow: ["x"] }), /^allow\[0\] must be a RegExp/],
    [() => renderDigest("board"), /^files must be an array/],
    [() => renderDigest([], { format: "pdf" }), /^format must be/],
    [() => new Board([MORNING[0], null]), /^files\[1\]\.name/],
    [() => new Board([{ name: "a.md" }]), /^files\[0\]\.text/],
    [() => search([], ["word"]), /^query must be an object/],
    [() => search([], { packages: "A-1" }), /no key "packages"; use .*package,/],
    [() => search([], { kind: "idea" }), /^kind: a kind is start/],
    [() => search([], { since: "05/10/2026" }), /^since: this date is ambiguous/],
    [() => search([], { until: new Date(NaN) }), /^until must be a valid Date/],
    [() => search([], { pr: 0 }), /^pr: /],
    [() => search([], { limit: -1 }), /^limit must be a whole number/],
    [() => new Board([]).active({ now: 5 }), /^now must be/],
  ];
  for (const [call, message] of calls) assert.throws(call, { name: "TypeError", message });
  assert.equal(search(MORNING, "refunds").total, 3);
});

test("the wasm is at most 100 KB gzipped", () => {
  const size = gzipSync(readFileSync("npm/dist/library/library.wasm")).length;
  assert.ok(size <= 100_000, `it is ${size} bytes`);
});
