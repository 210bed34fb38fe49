// Deciding on the preview's page, in Chromium.

import assert from "node:assert/strict";
import { test } from "node:test";
import { accessibilityFindings } from "../support/browser.mjs";
import { runTool } from "../support/installed.mjs";
import { labels, useBrowser } from "../support/preview-page.mjs";
import { cloneWith, startPreview } from "../support/preview.mjs";
import { native } from "../support/programs.mjs";
import { busyCardFiles, cardFiles } from "../support/sample-cards.mjs";

const { open, openSaved } = useBrowser();
const row = (page, name) => page.getByRole("listitem", { name, exact: true });
const rows = (page) => labels(page.locator(".waiting > li"));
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
  assert.equal(count, 17);
});

test("one click decides, with the new budget that makes it hold, and no row moves", async (t) => {
  const { clone, page } = await asPerson(t, busyCardFiles());
  await row(page, "BILL-8 decide").waitFor();
  assert.ok(!page.url().includes("key"));
  const before = await rows(page);
  assert.equal(await row(page, "BILL-8 decide").getByLabel("A new budget").inputValue(), "usd=11");
  await row(page, "BILL-8 decide").getByRole("button", { name: "Go on → In Progress" }).click();
  await row(page, "BILL-8 decide").getByText("BILL-8 v4 In Progress").waitFor();
  await page.getByRole("heading", { name: "Waiting for a person 7" }).waitFor();
  assert.deepEqual(await rows(page), before);
  assert.deepEqual(await accessibilityFindings(page), []);
  assert.equal((await clone.json("card", "report", "progress", "BILL-8", "--agent", "worker-8", "--spend", "usd=8,tool_calls=130", "On.")).list, "In Progress");

  await page.reload();
  await row(page, "BILL-10 review").getByRole("button", { name: "Approve" }).click();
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
  await waiting.getByText("BILL-6 v5").waitFor();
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
  await page.getByRole("button", { name: "Answer → In Progress" }).click();
  await page.getByText("BILL-4 v4 In Progress").waitFor();
  await page.goBack();
  await page.getByText("Closed by pm: Yes, to four places.").waitFor();

  await page.getByRole("link", { name: "Add a note" }).click();
  await page.getByLabel("Text").fill("Thank you.");
  await page.getByRole("button", { name: "Post it" }).click();
  const id = (await page.locator(".result").textContent()).split("\n")[0];
  assert.ok(clone.remote.ids().includes(id));
  await page.goBack();
  await page.locator(".note", { hasText: "Thank you." }).getByText("signed", { exact: true }).waitFor();
});

test("without the secret, the page only gives commands, and says how to act", async (t) => {
  const clone = await cloneWith(t, cardFiles());
  const page = await open(t, `${new URL((await startPreview(clone, "--agent", "pm")).url).origin}/`);
  await page.getByText("To act as pm, open the whole address").waitFor();
  await page.getByRole("button", { name: "convert now" }).click();
  await page.getByText("--if-version 3").waitFor();
  assert.equal((await show(clone, "BILL-6")).list, "Human Review");
});
