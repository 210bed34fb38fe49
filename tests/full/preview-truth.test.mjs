// What the preview's page says is true, and it stays where the reader left it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture } from "../released/replay.mjs";
import { contract } from "../support/cards.mjs";
import { drawn, labels, texts, useBrowser } from "../support/preview-page.mjs";
import { asFiles, cloneWith, startPreview } from "../support/preview.mjs";
import { CLOSED_BLOCKER, MORNING, OPEN_BLOCKER, note } from "../support/sample-board.mjs";
import { cardFiles } from "../support/sample-cards.mjs";

const { open, openSaved } = useBrowser();
const claim = (id) => ["claim", id, `worker-${id}`, "", {}, { branch: id }];

test("on a busy board, blocked and quiet work is first, whole, and what `status` says", async (t) => {
  const starts = Array.from({ length: 40 }, (_, n) => note(n < 14 ? 100 + n : 1, `w-${n}`, "start", `W-${n}`, "Starting."));
  const afterBlocker = note(2, "worker-api-7", "progress", "API-7", "Tidying meanwhile.");
  const { clone, page } = await openSaved(t, asFiles([...MORNING, ...starts, afterBlocker]));
  const lines = (await clone.ok("status", "-n", "99")).split("\n").filter((line) => /^blocked|\(quiet/.test(line));
  assert.equal(lines.length, 16);
  assert.deepEqual(await labels(page.getByRole("region", { name: "Blocked or quiet" }).locator("li")), lines.map((line) => line.split(/ +/, 2).toReversed().join(" ")));
});

test("each agent's label and each figure is what `status` says", async (t) => {
  const notes = [
    note(20, "author", "start", "A-1", "Mine."),
    note(19, "reviewer", "blocker", "A-1", "It drops a column."),
    note(18, "reviewer", "handoff", "A-1", "My review is done."),
    note(17, "reviewer", "start", "B-1", "Other work."),
    note(16, "double", "start", "C-1, C-2", "Two at once."),
    note(15, "double", "done", "C-1", "The first is in."),
  ];
  const { clone, page, go } = await openSaved(t, { ...asFiles([...MORNING, ...notes]), ...cardFiles() });
  const { items } = await clone.json("status", "-n", "99");
  const counts = new Map(items.map(({ state }) => [state, items.filter((item) => item.state === state).length]));
  assert.deepEqual(await texts(page, ".figures li"), [...counts].map(([state, count]) => `${count} ${state}`));

  await go("timeline?hours=24");
  const shown = Object.fromEntries(await page.locator(".who").evaluateAll((lanes) => lanes.map((lane) => [...lane.children].map((part) => part.textContent))));
  assert.deepEqual([shown.author, shown.reviewer, shown.double], ["blocked A-1", "held B-1", "held C-2"]);
  const lines = (await clone.ok("status", "-n", "99")).split("\n");
  for (const agent of new Set(items.map((item) => item.agent).filter(Boolean))) {
    const item = items.find(({ holders }) => holders.includes(agent)) ?? items.find((other) => other.agent === agent);
    const remark = / \((quiet|waits for|stopped|dropped).*?\)/.exec(lines[items.indexOf(item)])?.[0] ?? "";
    assert.equal(shown[agent], `${item.state} ${item.package}${remark}`);
  }

  await go("cards");
  const tiles = await page.locator(".tile").evaluateAll((found) => found.map((tile) => [tile.ariaLabel, tile.querySelector(".kind").textContent]));
  assert.deepEqual(new Map(tiles), new Map(items.filter(({ list }) => list).map((item) => [item.package, item.state])));
});

test("it says who collides with whom, and on which files", async (t) => {
  const prepare = async (clone) => {
    for (const name of ["one", "two"]) {
      const other = clone.world.clone();
      other.git("switch", "--quiet", "-c", name);
      other.commit({ "README.md": `${name}\n` });
      other.push();
      await other.post(name, "start", "Rewording.", "--package", `DOC-${name}`, "--push");
    }
  };
  const { page } = await openSaved(t, {}, { prepare });
  assert.deepEqual(await texts(page, "[aria-labelledby=conflicts] li"), ["conflict one (one, DOC-one) and two (two, DOC-two)README.md"]);
});

test("hours are the clock's, a deliverable has its cards' spend and lists them, and an unknown figure is a dash", async (t) => {
  const plan = [contract("D", "budget: {usd: 20}"), contract("A", "parent: D", "budget: {hours: 2}"), contract("B", "parent: D"), contract("C", "parent: B", "budget: {tool_calls: 9}"), contract("E", "parent: B")];
  const spend = (id, usd) => ["report-progress", id, `worker-${id}`, "On.", { spend: `usd=${usd}` }];
  const { page, go } = await openSaved(t, cardFiles(plan, [claim("A"), claim("E"), spend("A", 14), spend("E", 15)]));
  await go("card?id=D");
  assert.deepEqual(await texts(page, ".facts .spend"), ["$29 / $20 · over"]);
  assert.deepEqual(await texts(page, ".tile .spend"), ["$14", "3.4 / 2 h · over", "$15", "– / 9 calls", "$15"]);
  assert.deepEqual(await texts(page, ".tile code"), ["A", "B", "C", "E"]);
  await go("cards");
  await page.getByRole("listitem", { name: "D decide" }).getByText("$29 / $20 · over").waitFor();
});

test("an older version of a deliverable has what its cards had cost by then, as in `card show`", async (t) => {
  const spend = (usd) => ["report-progress", "A", "worker-A", "On.", { spend: `usd=${usd}` }];
  const remark = ["note", "D", "pm", "Mind the cost.", { role: "owner" }];
  const { clone, page, go } = await openSaved(t, cardFiles([contract("D", "budget: {usd: 20}"), contract("A", "parent: D")], [claim("A"), spend(3), remark, spend(8), remark, spend(9)]));
  for (const [at, shown] of [[1, "– / $20"], [2, "$3 / $20"], [3, "$9 / $20"]]) {
    await go(`card?id=D&at=${at}`);
    assert.deepEqual(await texts(page, ".facts .spend"), [shown]);
  }
  assert.equal((await clone.json("card", "show", "D", "--at", "2")).spend.usd, 3);
});

test("each new note has a fresh form, Back and the tab return to a draft, and the form says what it will close", async (t) => {
  const { page, go } = await openSaved(t, asFiles(MORNING));
  const labelled = ["Kind", "Work items", "Pull request", "Resolves", "Text"].map((label) => page.getByLabel(label));
  const form = async () => (await drawn(page), Promise.all(labelled.map((field) => field.inputValue())));
  await go("thread?package=API-7");
  await page.getByRole("link", { name: "Add a note" }).click();
  await page.getByLabel("Kind").selectOption("done");
  await page.getByRole("region", { name: "This note will close" }).getByText("the sandbox key").waitFor();
  await page.getByLabel("Resolves").selectOption(OPEN_BLOCKER.id);
  await page.getByLabel("Work items").fill("API-7, API-8");
  await page.getByLabel("Pull request").fill("9");
  await page.getByLabel("Text").fill("Merged.");
  await go("thread?package=UI-9");
  await page.getByRole("link", { name: "Add a note" }).click();
  assert.deepEqual(await form(), ["progress", "UI-9", "", "", ""]);
  await page.goBack();
  await page.goBack();
  assert.deepEqual(await form(), ["done", "API-7, API-8", "9", OPEN_BLOCKER.id, "Merged."]);
  await page.getByRole("link", { name: "Timeline" }).click();
  await page.getByRole("link", { name: "Compose" }).click();
  assert.deepEqual(await form(), ["done", "API-7, API-8", "9", OPEN_BLOCKER.id, "Merged."]);
});

test("a suspended server is not live", async (t) => {
  const server = await startPreview(await cloneWith(t, asFiles(MORNING)));
  const page = await open(t, server.url);
  await page.getByText("Live", { exact: true }).waitFor();
  server.kill("SIGSTOP");
  await page.getByText("This is the board as it was at 2026-10-05 12:00 UTC").waitFor().finally(() => server.kill("SIGCONT"));
  await page.getByText("Live", { exact: true }).waitFor();
});

test("a page that was saved while the remote was down says so", async (t) => {
  const prepare = async (clone) => (await clone.ok("tail"), clone.world.server.stop());
  const { page } = await openSaved(t, asFiles(MORNING), { http: true, prepare, flags: ["--fetch"] });
  assert.match(await page.textContent(".notice"), /this board was fetched under a minute ago/);
});

test("Back restores the place, the opened lists and the focus, and an update moves no deliverable", async (t) => {
  const ids = Array.from({ length: 7 }, (_, n) => `D-${n}`);
  const clone = await cloneWith(t, cardFiles(ids.flatMap((id) => [contract(id), contract(`P${id}`, `parent: ${id}`)]), []));
  const page = await open(t, `${(await startPreview(clone)).url}/cards`, { viewport: { width: 1200, height: 500 } });
  const order = () => labels(page.locator(".kanban > section"));
  await page.getByRole("button", { name: "Show more deliverables" }).click();
  const before = await order();
  const last = page.getByRole("article", { name: before[6], exact: true }).getByRole("link");
  await last.focus();
  const place = await page.evaluate(() => scrollY);
  assert.ok(place > 300);
  await page.keyboard.press("Enter");
  await page.getByText("Version 1 of 1").waitFor();
  assert.match(await page.title(), new RegExp(`^${before[6]} · Card · `));
  await page.goBack();
  await last.waitFor();
  await drawn(page);
  assert.deepEqual(await page.evaluate(() => [scrollY, document.activeElement.hash]), [place, `#/card?id=${before[6]}`]);

  await clone.ok("card", "claim", `P${before[5]}`, "--agent", "worker");
  await page.locator(".tile .agent", { hasText: "worker" }).waitFor();
  assert.deepEqual([await order(), await page.evaluate(() => document.activeElement.hash)], [before, `#/card?id=${before[6]}`]);
});

test("a version or a role that does not exist gets a message, and the controls stay", async (t) => {
  const amended = ["amend", "A", "lead", "", {}, { card: undefined, contracts: [contract("A", "roles: {scout: [s]}")] }];
  const { page, go } = await openSaved(t, cardFiles([contract("A")], [amended]));
  await go("card?id=A&as=scout");
  await page.getByRole("slider").fill("1");
  await page.getByText("At version 1, A has no such role").waitFor();
  await page.getByRole("slider").fill("2");
  await page.getByText("The scout’s view").waitFor();
  for (const at of ["abc", "0", "1.5", "4294967297"]) {
    await go(`card?id=A&at=${at}`);
    assert.deepEqual([await texts(page, ".notice"), await page.getByRole("slider").count()], [["There is no such version. The versions are 1 to 2."], 1]);
  }
});

test("on a phone, a long path does not widen the page, a board can be folded, and a filter that a tap has set is shown", async (t) => {
  const long = contract({ id: "A", title: `Mend ${"src/very_long_folder_name".repeat(4)}` });
  const { page, go } = await openSaved(t, { ...asFiles(MORNING), ...cardFiles([long], []) }, { viewport: { width: 360, height: 740 } });
  for (const route of ["", "cards", "card?id=A", "thread?package=A", "search"]) {
    await go(route);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth), 0, route);
  }
  await go("cards");
  await page.getByRole("heading", { name: "Tasks" }).click();
  await page.locator(".tile").waitFor({ state: "hidden" });
  await go("search");
  assert.ok(!(await page.getByLabel("Agent").isVisible()));
  await page.getByRole("link", { name: "worker-ui-9" }).first().click();
  await page.getByLabel("Agent").waitFor();
});

test("a contract's Markdown is drawn, and loads and runs nothing", async (t) => {
  const goal = "It is **fast**, as in `a < b`.\n\n1. [one](https://example.com/1)\n2. [two](javascript:ran=1) ![x](https://example.com/x.png) <b>raw</b>";
  const { page, go } = await openSaved(t, cardFiles([contract({ id: "A", goal })], []));
  await go("card?id=A");
  assert.deepEqual([await texts(page, ".markdown strong"), await texts(page, ".markdown p > code")], [["fast"], ["a < b"]]);
  assert.deepEqual(await texts(page, ".markdown ol li"), ["one (https://example.com/1)", "two (javascript:ran=1) x (https://example.com/x.png) <b>raw</b>"]);
  assert.equal(await page.locator(".markdown :is(img, b, [href^=javascript])").count(), 0);
});

test("search finds an id's end, and a note beyond -n is said to be left out", async (t) => {
  const old = note(9000, "old", "progress", "A-1", "Old.");
  const { page, go } = await openSaved(t, asFiles([...MORNING, old]), { flags: ["-n", "1"] });
  await go(`search?words=${CLOSED_BLOCKER.id.slice(-4).toUpperCase()}`);
  assert.deepEqual(await texts(page, ".text"), ["The arm runner pool is empty; 4 jobs wait."]);
  await go(`note?id=${old.id}`);
  assert.match(await page.textContent("main"), /not among those that the page holds.*leaves out 1 older note/);
});

test("a task that was stored with three entries shows as finished by its implementer", async (t) => {
  const stored = Object.entries(fixture("6face41/private.json").files).filter(([path]) => path.startsWith(".git/agent-board/board/"));
  const { page, go } = await openSaved(t, Object.fromEntries(stored.map(([path, text]) => [path.replace(".git/agent-board/", ""), text])));
  for (const [route, shown] of [["overview", "All 4 routes answer."], ["timeline", "w2"], ["card?id=T-1", "All 4 routes answer."]]) {
    await go(route);
    const text = await page.locator("main").innerText();
    assert.ok(text.includes(shown), `${route}: ${text}`);
    assert.doesNotMatch(text.replaceAll("Z-no-review-", ""), /no-review|asks for no review/, route);
  }
});
