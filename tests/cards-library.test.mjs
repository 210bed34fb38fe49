import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import { CardError, Cards, parseContract } from "agent-board/cards";

const now = new Date("2026-10-05T09:00:00Z");
const PLAN = ["EPIC-1", "API-6", "API-7"].map((id) => readFileSync(`examples/plan/${id}.md`, "utf8"));
const CONFIG = { name: "board/config.toml", text: "[identity]\nhumans = ['pm']\n" };

/** The example's plan with API-6 claimed, and every file that says so. */
function begin() {
  const [cards, files] = [new Cards([CONFIG]), [CONFIG]];
  const act = (action, agent, more) => {
    const acted = cards.act({ action, agent, card: "API-6", now, ...more });
    files.push(...acted.files);
    return acted;
  };
  act("add", "lead", { contracts: PLAN });
  act("claim", "worker", { branch: "api-6" });
  return { cards, files, act };
}

test("the files of the actions fold to the same cards, in any order", () => {
  const { cards, files, act } = begin();
  act("plan", "lead", { fields: { step: ["a:implementer:todo Charges", "b:implementer:todo Refunds"] } });
  act("report-qa", "worker", { fields: { criterion: "1 pass 9 tests", spend: "usd=1.25" } });
  const again = new Cards(files.toReversed());
  assert.deepEqual(again.show("api-6"), cards.show("API-6"));
  assert.deepEqual(again.list({ list: "QA" }).map((row) => [row.card, row.spend.usd]), [["API-6", 1.25]]);
  assert.deepEqual(again.inbox("critic").map((item) => item.next), ["review"]);
  assert.equal(again.show("API-6", { at: 2 }).plan.length, 0);
  assert.equal(again.retro("EPIC-1").cards.length, 3);
  assert.match(again.renderRetro("EPIC-1"), /Spend against budget: usd 1.25\/12/);
  assert.deepEqual(again.ignored(), []);
});

test("actions in an archive count", () => {
  const { cards, files } = begin();
  const entries = files.filter(({ name }) => name.startsWith("board/entries/"));
  const archive = entries.map(({ name, text }) => `# ${name.slice(14, -3)}\n${Buffer.from(text)}`).join("");
  const rest = files.filter((file) => !entries.includes(file));
  assert.deepEqual(new Cards([...rest, { name: "board/archive/2026-10-0a1b2c3d4e.txt", text: archive }]).list(), cards.list());
});

test("a view holds what is for its role, and a blob is checked against its hash", () => {
  const { cards, files, act } = begin();
  const content = Uint8Array.of(0, 255, 1);
  act("put", "lead", { content, fields: { artifact: "raw", readers: "implementer" } });
  act("note", "pm", { text: "Refunds first.", fields: { role: "implementer" } });
  const [implementer, reviewer] = ["implementer", "reviewer"].map((as) => cards.show("API-6", { as }));
  assert.deepEqual([implementer.artifacts[0].name, implementer.human_note], ["raw", "Refunds first."]);
  assert.deepEqual([reviewer.artifacts, reviewer.human_note], [[], null]);
  assert.deepEqual(cards.get("API-6", "raw"), content);
  assert.throws(() => cards.get("API-6", "raw", { as: "reviewer" }), { code: "not-a-reader" });
  assert.throws(() => cards.get("API-6", "raw", { at: 2 }), { code: "missing-artifact" });
  const altered = files.map((file) => (file.name.endsWith(implementer.artifacts[0].sha256) ? { ...file, text: "x" } : file));
  assert.throws(() => new Cards(altered).get("API-6", "raw"), { code: "corrupt-artifact" });
});

test("a refusal is a CardError that says what is allowed, and changes nothing", () => {
  const { cards, act } = begin();
  assert.throws(() => act("claim", "other", { branch: "b" }), CardError);
  assert.throws(() => act("release", "other", { text: "Mine." }), { code: "not-allowed", hint: /^the next step is for the implementer/ });
  assert.throws(() => act("release", "worker", { text: "Late.", ifVersion: 1 }), { code: "stale-version" });
  assert.throws(() => act("plan", "lead", { fields: { mood: "good" } }), { code: "unknown-field" });
  assert.throws(() => act("plan", "lead", { mood: "good" }), { name: "TypeError", message: /unknown field `mood`/ });
  assert.throws(() => act("add", "lead", { contracts: [PLAN[2].replace("API-7", "API-8")] }), { message: /both own/ });
  assert.deepEqual([cards.list().length, cards.show("API-6").version], [3, 2]);
});

test("a plain start holds a card, by the clock that is given", () => {
  const { act, files } = begin();
  act("release", "worker", { text: "Not today." });
  const start = { name: "20261005T091000Z-other-0000.md", text: "---\nts: 2026-10-05T09:10:00Z\nagent: other\nsession: null\npackages: [API-6]\nkind: start\nbranch: null\npr: null\nlinks: []\n---\nMine.\n" };
  const claim = { action: "claim", agent: "worker", card: "API-6", branch: "api-6" };
  const held = new Cards([...files, start], { now });
  assert.deepEqual([held.show("API-6").holder, held.list({ ready: true })], ["other", []]);
  assert.throws(() => held.act(claim), { code: "held" });
  assert.equal(new Cards([...files, start], { now: new Date("2026-10-07") }).act(claim).actions[0].list, "In Progress");
});

test("a due date may be a length of time", () => {
  const { cards, act } = begin();
  act("release", "lead", { text: "Handing it on." });
  act("dispatch", "lead", { fields: { implementer: "other", runner: "cloud", due: "4h" } });
  assert.equal(cards.show("API-6").due, "2026-10-05T13:00:00Z");
});

test("a contract is read as people write it, or its problem is placed", () => {
  assert.deepEqual(parseContract(`\uFEFF${PLAN[2].replaceAll("\n", "\r\n")}`), parseContract(PLAN[2]));
  const { contract, problems } = parseContract(PLAN[2].replace("R1", "high"));
  assert.deepEqual([contract, problems[0].line, problems[0].message], [null, 5, "`risk`: write R0, R1, R2 or R3"]);
});

test("it can be required, and its slim entry runs on the wasm that it is given", () => {
  const require = createRequire(import.meta.url);
  const slim = require("agent-board/cards/slim");
  assert.throws(() => slim.parseContract(""), /call init or initSync first/);
  slim.initSync(readFileSync(require.resolve("agent-board/cards.wasm")));
  for (const library of [slim, require("agent-board/cards")]) {
    assert.equal(library.parseContract(PLAN[0]).contract.card, "EPIC-1");
  }
});
