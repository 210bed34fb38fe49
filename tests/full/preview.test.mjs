// The preview page, in Chromium. Each visit fails on a console error or a request to another origin.

import assert from "node:assert/strict";
import { test } from "node:test";
import { accessibilityFindings } from "../support/browser.mjs";
import { contract } from "../support/cards.mjs";
import { runTool } from "../support/installed.mjs";
import { texts, useBrowser } from "../support/preview-page.mjs";
import { asFiles, cloneWith, startPreview } from "../support/preview.mjs";
import { HOSTILE, MARKUP, MORNING, OPEN_BLOCKER, note } from "../support/sample-board.mjs";
import { cardFiles } from "../support/sample-cards.mjs";

const { open, openSaved } = useBrowser();
const tally = (page, text) => page.locator(".tally").getByText(text, { exact: true }).waitFor();

test("the overview and the timeline say who is at work, blocked and quiet", async (t) => {
  const { page } = await openSaved(t, asFiles(MORNING));
  assert.deepEqual(await texts(page, ".figures li"), ["1 blocked", "3 held", "1 handed-off", "1 done"]);
  assert.deepEqual(await texts(page, "nav a"), ["Overview", "Timeline", "Search", "Compose"]);
  await page.getByRole("link", { name: "Timeline" }).click();
  await page.locator(".timeline").waitFor();
  assert.deepEqual((await texts(page, ".who")).slice(0, 2), ["worker-api-7blocked API-7", "worker-db-2held DB-2 (quiet 3h)"]);
});

test("an agent whose blocker someone else resolved is not blocked, and a person is named as one", async (t) => {
  const resolved = note(40, "pm", "finding", "API-7", "The key is rotated.", { resolves: OPEN_BLOCKER.id });
  const { page } = await openSaved(t, { ...asFiles([OPEN_BLOCKER, resolved]), "board/config.toml": "identity.humans = ['pm']\n" });
  assert.deepEqual(await texts(page, ".state"), ["a person", "holds nothing"]);
});

test("search works by keyboard, survives a reload, and leads to a thread and back", async (t) => {
  const { clone, page } = await openSaved(t, asFiles(MORNING));
  await page.keyboard.type("/REFUNDS");
  await tally(page, "3 notes");
  await page.getByRole("button", { name: "blocker" }).press("Enter");
  await page.waitForURL(/words=REFUNDS&kind=blocker/);
  await page.reload();
  await tally(page, "1 note");

  await page.getByRole("link", { name: "API-7", exact: true }).click();
  await page.getByText("Still open").waitFor();
  assert.deepEqual(await texts(page, ".thread .kind"), ["start", "progress", "finding", "blocker"]);
  await page.goBack();
  await tally(page, "1 note");
  await page.getByRole("link", { name: "Clear" }).click();
  await page.getByRole("button", { name: "still open" }).click();
  await tally(page, "3 notes");
  const { entries } = await clone.json("search", "--open");
  assert.deepEqual(await page.locator("a.when").evaluateAll((links) => links.map(({ hash }) => hash.split("=")[1])), entries.map(({ id }) => id));
  await page.getByLabel("Since").fill("05/10/2026");
  await page.getByText("this date is ambiguous").waitFor();
});

test("an empty board says what to do, and shows notes as they land", async (t) => {
  const clone = await cloneWith(t, {}, { http: true });
  const page = await open(t, (await startPreview(clone, "--every", "1")).url);
  const suggested = await page.locator(".empty pre").textContent();
  assert.deepEqual(await accessibilityFindings(page), []);
  assert.equal((await runTool(clone, ["sh", "-c", suggested]).done).status, 0);
  await page.getByText("not landed").first().waitFor();

  const other = clone.world.clone();
  await other.post("worker", "blocker", "The pool is empty.", "--package", "CI-3", "--push");
  await page.getByRole("region", { name: "Open blockers" }).getByText("The pool is empty.").waitFor();
  await other.post("worker", "done", "It has runners again.", "--package", "CI-3", "--push");
  await page.getByText("Nothing is blocked.").waitFor();
});

test("the composer checks as you type, and its command posts that very text from any shell", async (t) => {
  const { clone, page, go } = await openSaved(t, asFiles(MORNING));
  await go("thread?package=API-7");
  await page.getByRole("link", { name: "Resolve it" }).click();
  await page.getByLabel("Land it on the remote").uncheck();
  await page.getByLabel("Agent").fill("lead");
  await page.getByLabel("Text").fill(`Use ghp_${"a1B2".repeat(9)}`);
  await page.locator("#text-faults").getByText("line 1:").waitFor();
  assert.equal(await page.locator(".command").count(), 0);

  const body = "-it's \"$(echo no)\" `id` $HOME \\n \\' !! * 🎉\n^line^two\tand a tab";
  await page.getByLabel("Text").fill(body);
  for (const shell of ["sh", "bash", "zsh", "fish"]) {
    await page.getByLabel("Agent").fill(shell);
    const command = await page.locator(".command pre", { hasText: `--agent ${shell} ` }).textContent();
    assert.doesNotMatch(command, /[\n\t]/);
    await runTool(clone, shell === "bash" ? [shell, "--norc", "-i"] : [shell, "-c", command], { input: `${command}\n`, detached: true }).done;
    const [posted] = (await clone.json("search", "--agent", shell)).entries;
    assert.deepEqual([posted.body, posted.resolves], [body, [OPEN_BLOCKER.id]]);
  }
});

test("markup in a note or a card is shown as text in every view", async (t) => {
  const card = contract({ id: "X-1", title: JSON.stringify(MARKUP[0]), goal: MARKUP[0] });
  const { page, go } = await openSaved(t, { ...asFiles([HOSTILE]), ...cardFiles([card], []) });
  for (const route of ["", "search", "thread?package=X-1", "cards", "card?id=X-1", "compose", `note?id=${HOSTILE.id}`]) {
    await go(route);
    assert.ok((await page.textContent("main")).includes(MARKUP[0]), route);
    assert.equal(await page.locator("main :is(img, svg, b, script, [onmouseover], [href^=javascript])").count(), 0);
  }
  assert.equal(await page.textContent(".text"), MARKUP.join("\n"));
  assert.equal(await page.evaluate(() => window.ran), undefined);
});

test("a code span ends at as many backticks as began it", async (t) => {
  const { page, go } = await openSaved(t, asFiles([note(1, "w", "finding", "A-1", "Run ``a `b` c``, `d` and `` `e` ``, not ```f` or ``g")]));
  await go("search");
  assert.deepEqual(await texts(page, ".text code"), ["a `b` c", "d", "`e`"]);
  assert.equal(await page.textContent(".text"), "Run a `b` c, d and `e`, not ```f` or ``g");
});

test("the kanban has each card in its list, and what waits for a person on top", async (t) => {
  const { clone, page, go } = await openSaved(t, cardFiles());
  await go("cards");
  assert.match(await page.locator("main section").first().textContent(), /^Waiting for a person 3@pm to decideBILL-6/);
  assert.equal(await page.locator(".list").count(), 7);
  for (const id of ["BILL", "BILL-1", "BILL-2", "BILL-3", "BILL-4", "BILL-5", "BILL-6", "BILL-7"]) {
    const list = page.locator(".list", { has: page.getByText(id, { exact: true }) });
    assert.equal(await list.getAttribute("aria-label"), (await clone.json("card", "show", id)).list);
  }
  const tile = page.locator(".tile", { has: page.getByText("BILL-2", { exact: true }) });
  assert.match(await tile.textContent(), /priority 1R1heldworker-2\$1.80 \/ \$596 \/ 300 calls/);

  await tile.getByRole("link").click();
  await page.getByText("Version 7 of 7").waitFor();
  assert.deepEqual(await texts(page, ".thread .kind"), ["report-progress", "note", "put", "put", "plan", "claim", "add"]);
  assert.match(await page.textContent(".facts"), /Priority1.*Sharespackage\.jsonRolesresearcher: scout/);
  const artifacts = () => texts(page, "[aria-label=Artifacts] .text");
  assert.deepEqual((await artifacts()).toSorted(), ["#4 raw-feeds", "#5 comparison"]);
  await page.getByRole("button", { name: "implementer" }).click();
  await page.getByText("card show BILL-2 --as implementer --at 7").waitFor();
  assert.deepEqual(await artifacts(), ["#5 comparison"]);
  await page.getByRole("slider").fill("3");
  await page.getByText("--at 3").waitFor();
  assert.deepEqual(await artifacts(), []);
});

test("each note shows its signature's verdict, and a revocation shows without a reload", async (t) => {
  const clone = await cloneWith(t, asFiles([OPEN_BLOCKER]));
  const { line } = await clone.json("key", "new", "--agent", "worker");
  clone.remote.commit({ "board/signers": `${line}\n` });
  clone.pull();
  await clone.post("worker", "start", "Signed.", "--push");
  const page = await open(t, `${(await startPreview(clone, "--every", "1")).url}/search`);
  await tally(page, "2 notes");
  assert.deepEqual(await texts(page, ".flag"), ["signed", "unsigned"]);
  clone.remote.commit({ "board/signers": `${(await clone.json("key", "new", "--agent", "other")).line}\n` });
  await page.getByText("unknown key").waitFor();
});

for (const [name, options] of Object.entries({
  "light, on a desk": { colorScheme: "light" },
  "dark, on a phone": { colorScheme: "dark", viewport: { width: 360, height: 740 } },
})) {
  test(`axe finds nothing, and nothing is too wide: ${name}`, async (t) => {
    const { page, go } = await openSaved(t, { ...asFiles(MORNING), ...cardFiles() }, options);
    for (const route of ["", "timeline", "search", "compose", "thread?package=CI-3", "cards", "card?id=BILL", "card?id=BILL-2", "card?id=BILL-6&as=human"]) {
      await go(route);
      assert.deepEqual(await accessibilityFindings(page), [], route);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth), 0, route);
    }
  });
}
