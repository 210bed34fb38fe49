// Deciding on the preview's page, in Chromium.

import assert from "node:assert/strict";
import { test } from "node:test";
import { accessibilityFindings } from "../support/browser.mjs";
import { contract } from "../support/cards.mjs";
import { runTool } from "../support/installed.mjs";
import { labels, useBrowser } from "../support/preview-page.mjs";
import { cloneWith, startPreview } from "../support/preview.mjs";
import { native } from "../support/programs.mjs";
import { busyCardFiles, cardFiles } from "../support/sample-cards.mjs";

const { open, openSaved } = useBrowser();
const row = (page, name) => page.getByRole("listitem", { name, exact: true });
const rows = (page) => labels(page.locator(".waiting > li"));
/** The page holds its updates back while the pointer is on the choices. */
const lookAway = (page) => page.mouse.move(0, 0);
const show = (clone, id) => clone.json("card", "show", id, "--fetch");

async function asPerson(t, files, ...flags) {
  const clone = await cloneWith(t, files);
  const server = await startPreview(clone, "--agent", "pm", ...flags);
  return { clone, server, page: await open(t, server.url) };
}

test("the panel is each person's inbox, with enough to decide on", async (t) => {
  const question = ["card", "report", "question", "BILL-2", "--agent", "worker-2", "--link", "https://example.com/feeds", "Which feed?"];
  const files = { ...busyCardFiles(), "board/config.toml": "identity.humans = ['pm', 'ops']\n" };
  const { clone, page } = await openSaved(t, files, { prepare: (own) => own.ok(...question) });
  await row(page, "BILL-2 answer").getByRole("link", { name: "https://example.com/feeds" }).waitFor();
  for (const person of ["pm", "ops"]) {
    const { cards } = await clone.json("card", "inbox", "--agent", person);
    const shown = await labels(page.locator(".waiting > li", { hasText: `@${person}` }));
    assert.deepEqual(shown.toSorted(), cards.map(({ card, next }) => `${card} ${next}`).toSorted());
  }
  assert.equal((await rows(page)).length, 9);
  assert.deepEqual((await row(page, "BILL-6 decide").locator("dd").allTextContents()).slice(0, 2), ["convert now", "convert at renewal"]);
  assert.match(await row(page, "BILL-9 decide").textContent(), /Asked by critic, 25 min ago.*It is ready\..*9 new tests.*unsafe: it calls the live bank/);
});

test("every choice's command works as pasted, and sends the card where it says", async (t) => {
  const { clone, page } = await openSaved(t, busyCardFiles());
  const start = clone.remote.git("rev-parse", "main");
  const typed = { "^Your words": "It's $HOME.", "^What must change": "verify-fail: a link is dead", "^The merged commit": start, "^Who is to": "worker-12" };
  let count = 0;
  for (const name of await rows(page)) {
    for (const [label, value] of Object.entries(typed)) {
      for (const input of await row(page, name).getByLabel(new RegExp(label)).all()) await input.fill(value);
    }
    for (const button of await row(page, name).locator("fieldset button").all()) {
      await button.click();
      if ((await button.textContent()).startsWith("Drop")) await row(page, name).getByRole("button", { name: "Yes, drop it" }).click();
      const [label, command] = [await button.textContent(), await row(page, name).locator(".command pre").textContent()];
      clone.remote.git("update-ref", "refs/heads/main", start);
      const other = clone.world.clone();
      const { status, stderr } = await runTool(other, ["sh", "-c", command], { around: () => `exec '${native.command[0]}' "$@"` }).done;
      assert.equal(status, 0, `${command}\n${stderr}`);
      const { list, dropped } = await show(other, name.split(" ")[0]);
      assert.equal(dropped ? "Dropped" : list, label.split("→ ")[1], command);
      count++;
    }
  }
  assert.equal(count, 18);
});

test("one click decides, with the new budget that makes it hold, and no row moves", async (t) => {
  const { clone, page } = await asPerson(t, busyCardFiles());
  await row(page, "BILL-8 decide").waitFor();
  assert.ok(!page.url().includes("key"));
  const before = await rows(page);
  assert.equal(await row(page, "BILL-8 decide").getByLabel("A new budget").inputValue(), "usd=11");
  await row(page, "BILL-8 decide").getByRole("button", { name: "Go on → In Progress" }).click();
  await row(page, "BILL-8 decide").getByText("BILL-8 is in In Progress").waitFor();
  await lookAway(page);
  await page.getByRole("heading", { name: "Waiting for a person 7" }).waitFor();
  assert.deepEqual(await rows(page), before);
  assert.deepEqual(await accessibilityFindings(page), []);
  assert.equal((await clone.json("card", "report", "progress", "BILL-8", "--agent", "worker-8", "--spend", "usd=8,tool_calls=130", "On.")).list, "In Progress");

  await page.reload();
  await row(page, "BILL-10 review").getByRole("button", { name: "Approve" }).click();
  await lookAway(page);
  await row(page, "BILL-10 done").waitFor();
  assert.equal((await show(clone, "BILL-10")).trail.at(-1).agent, "pm");
});

test("a click cannot land on a newer question, whether or not the page has heard of it", async (t) => {
  const { clone, page } = await asPerson(t, cardFiles(), "--every", "3600");
  const waiting = row(page, "BILL-6 decide");
  await waiting.waitFor();
  const ask = ["card", "ask", "BILL-6", "--agent", "lead", "--option", "Yes", "--option", "No", "--recommendation", "No", "--blast-radius", "all"];
  await clone.world.clone().ok(...ask, "Cancel them all?");
  await waiting.getByRole("button", { name: "convert now" }).click();
  await waiting.getByText("BILL-6 is at version 4, not 3").waitFor();
  await waiting.getByText("Cancel them all?").waitFor();
  assert.ok(await waiting.getByRole("button", { name: "Yes" }).isDisabled());
  assert.equal((await show(clone, "BILL-6")).list, "Human Review");

  await waiting.getByRole("button", { name: "I have read it again" }).click();
  await waiting.getByRole("button", { name: /^No/ }).click();
  await waiting.getByText("BILL-6 is in In Progress").waitFor();
  assert.deepEqual((await show(clone, "BILL-6")).answers.map(({ question, text }) => [question, text]), [["Cancel them all?", "No"]]);
});

test("a card's blocker leads to the card's own action, and a note is posted and signed from the page", async (t) => {
  const clone = await cloneWith(t, cardFiles());
  clone.remote.commit({ "board/signers": `${(await clone.json("key", "new", "--agent", "pm")).line}\n` });
  const { url } = await startPreview(clone, "--agent", "pm", "--fetch");
  const page = await open(t, url);
  await row(page, "BILL-4 answer").waitFor();
  await page.goto(`${new URL(url).origin}/#/thread?package=BILL-4`);
  await page.getByRole("link", { name: "Answer it on its card" }).click();
  await page.getByLabel("Your words").fill("Yes, to four places.");
  await page.keyboard.press("Enter");
  await page.getByText("BILL-4 is in In Progress").waitFor();
  await lookAway(page);
  await page.goBack();
  await page.getByText("Closed by pm: Yes, to four places.").waitFor();

  await page.getByRole("link", { name: "Add a note" }).click();
  await page.getByLabel("Text").fill("Thank you.");
  await page.getByRole("button", { name: "Post it" }).click();
  const id = (await page.getByRole("link", { name: "See the note" }).getAttribute("href")).split("=")[1];
  assert.ok(clone.remote.ids().includes(id));
  await page.goBack();
  await page.locator(".note", { hasText: "Thank you." }).getByText("signed", { exact: true }).waitFor();
});

test("without the secret the page has no board, and with it a link opens in a second tab", async (t) => {
  const { url } = await startPreview(await cloneWith(t, cardFiles()), "--agent", "pm");
  const page = await open(t, new URL(url).origin);
  await page.getByText("it needs the whole address").waitFor();
  assert.ok(!(await page.content()).includes("BILL-6"));
  await page.goto(url);
  const [tab] = await Promise.all([page.context().waitForEvent("page"), row(page, "BILL-6 decide").getByRole("link").click({ modifiers: ["Control"] })]);
  await tab.getByText("Version 3 of 3").waitFor();
  await tab.close();
});

const terms = contract({ id: "A", acceptance: ["It works.", "It is fast."] }, "budget: {usd: 5, hours: 1}").replace("owner: lead", "owner: pm");
const add = ["add", undefined, "pm", "", {}, { contracts: [terms] }];
const claim = ["claim", "A", "worker", "", {}, { branch: "a" }];
const handIn = (verdict, usd) => ["report-qa", "A", "worker", "Ready.", { criterion: [`1 ${verdict} run 7`, "2 pass run 8"], spend: `usd=${usd}` }];

test("a new budget holds on the way to QA, and one that is spent already is refused", async (t) => {
  const { clone, page } = await asPerson(t, cardFiles([contract("B")], [add, claim, handIn("pass", 7)]));
  const waiting = row(page, "A decide");
  for (const [budget, fault] of [["5", "budget: the units are usd, tool_calls and hours, as in usd=4.50"], ["usd=20, hours=2", "hours 3.2/2"]]) {
    await waiting.getByLabel("A new budget").fill(budget);
    await waiting.getByRole("button", { name: "Go on → QA" }).click();
    await waiting.getByText(fault).waitFor();
  }
  await waiting.getByLabel("A new budget").fill("usd=20, hours=9");
  await waiting.getByRole("button", { name: "Go on → QA" }).click();
  await waiting.getByText("A is in QA").waitFor();
  await clone.run(["sweep", "--push"]);
  const { list, budget } = await show(clone, "A");
  assert.deepEqual([list, budget], ["QA", { usd: 20, tool_calls: null, hours: 9 }]);
});

test("an escalated card can be approved, and a failed criterion and a drop are asked about first", async (t) => {
  const { clone, page } = await asPerson(t, busyCardFiles());
  await row(page, "BILL-9 decide").getByRole("button", { name: "Approve every criterion" }).click();
  await row(page, "BILL-9 decide").getByText("BILL-9 is in QA").waitFor();
  assert.equal((await show(clone, "BILL-9")).decision, "accept");

  await row(page, "BILL-6 decide").getByRole("button", { name: "Drop it" }).click();
  await page.getByRole("alert").getByRole("button", { name: "Cancel" }).click();
  assert.equal((await show(clone, "BILL-6")).list, "Human Review");

  const failing = await asPerson(t, cardFiles([contract("B")], [add, claim, handIn("fail", 1)]));
  const review = row(failing.page, "A review");
  await review.getByLabel("What must change").fill("It is slow.");
  await review.getByRole("button", { name: "Ask for changes" }).click();
  await review.getByText("reason: a reason starts with verify-fail").waitFor();
  await review.getByRole("button", { name: /^Approve/ }).click();
  await review.getByText("The report fails criterion 1 (run 7)").waitFor();
  assert.equal((await show(failing.clone, "A")).decision, null);
  await review.getByRole("button", { name: "Yes, approve" }).click();
  await lookAway(failing.page);
  await row(failing.page, "A done").waitFor();
});

test("rows that no longer wait leave the panel, a new question comes first, and a second one has a fresh form", async (t) => {
  const ids = Array.from({ length: 34 }, (_, n) => `Q-${n}`);
  const asking = ids.flatMap((id) => [["claim", id, `w-${id}`, "", {}, { branch: id }], ["report-question", id, `w-${id}`, "Which?"]]);
  const contracts = ids.map((id) => contract(id));
  const before = [...asking, ["answer", "Q-0", "pm", "This."]];
  const { clone, page } = await asPerson(t, cardFiles(contracts, before, 1), "--every", "1");
  await page.getByRole("heading", { name: "Waiting for a person 33" }).waitFor();
  const answers = ids.slice(1, 32).map((id) => ["answer", id, "pm", "That."]);
  clone.remote.commit(cardFiles(contracts, [...before, ...answers, ["report-question", "Q-0", "w-Q-0", "And now?"]], 1));
  await row(page, "Q-0 answer").getByText("And now?").waitFor();
  assert.deepEqual(await rows(page), ["Q-0 answer", "Q-32 answer", "Q-33 answer"]);

  const words = row(page, "Q-0 answer").getByLabel("Your words");
  await words.fill("Go left.");
  await words.press("Enter");
  await page.getByText("Q-0 is in In Progress").waitFor();
  await clone.ok("card", "report", "question", "Q-0", "--agent", "w-Q-0", "And then?");
  await row(page, "Q-0 answer").getByText("And then?").waitFor();
  assert.deepEqual([await words.inputValue(), await words.isEnabled(), await page.locator(".result, .notice").count()], ["", true, 0]);
});

test("no button moves under the pointer, and the update comes once that has left", async (t) => {
  const { clone, page } = await asPerson(t, cardFiles());
  const button = row(page, "BILL-5 answer").getByRole("button");
  await button.hover();
  const place = await button.boundingBox();
  await clone.ok("card", "answer", "BILL-4", "--agent", "pm", "Yes.");
  await page.getByText("Paused while you choose").waitFor();
  assert.deepEqual(await button.boundingBox(), place);
  await lookAway(page);
  await row(page, "BILL-4 answer").waitFor({ state: "detached" });
});

test("what is typed while a note is sent is kept, and a queued note is called so and lands later", async (t) => {
  const clone = await cloneWith(t, {}, { http: true });
  const page = await open(t, `${(await startPreview(clone, "--agent", "pm", "--every", "1")).url}/compose`);
  await page.getByLabel("Text").fill("The first.");
  await page.route("**/act", async (route) => {
    await page.getByLabel("Text").fill("The first. The second.");
    for (const tab of ["Timeline", "Compose"]) await page.getByRole("link", { name: tab, exact: true }).click();
    await page.getByText("Sending…").waitFor();
    await route.continue();
  }, { times: 1 });
  await page.getByRole("button", { name: "Post it" }).click();
  await page.getByText("It has landed.").waitFor();
  assert.equal(await page.getByLabel("Text").inputValue(), "The second.");

  await clone.world.server.stop();
  await page.getByRole("button", { name: "Post it" }).click();
  await page.locator(".result.handoff", { hasText: "Queued, not landed." }).waitFor();
  assert.equal(clone.remote.ids().length, 1);
  await clone.world.server.resume();
  await page.getByText("It has landed.").waitFor();
  await page.getByRole("link", { name: "See the note" }).click();
  await page.getByText("The second.").waitFor();
  assert.equal(clone.remote.ids().length, 2);
});
