// The one board of tasks on the preview's page, in Chromium.

import assert from "node:assert/strict";
import { test } from "node:test";
import { accessibilityFindings } from "../support/browser.mjs";
import { labels, useBrowser } from "../support/preview-page.mjs";
import { cloneWith, startPreview } from "../support/preview.mjs";

const { open } = useBrowser();
const TODO = Array.from({ length: 30 }, (_, n) => `- [ ] Task number ${n + 1}\n`).join("");
const list = (page, name) => page.getByRole("region", { name: "Tasks" }).getByRole("group", { name, exact: true });
const tile = (page, title) => page.getByRole("article").filter({ has: page.getByRole("link", { name: title, exact: true }) });

async function backlog(t, ...flags) {
  const clone = await cloneWith(t, { "TODO.md": TODO, "board/config.toml": "identity.humans = ['pm']\nmerge.check = 'true'\n" });
  await clone.ok("card", "import", "TODO.md", "--agent", "pm");
  const { cards } = await clone.json("card", "list", "-n", "99");
  const idOf = (number) => cards.find(({ title }) => title === `Task number ${number}`).card;
  return { clone, idOf, start: async () => open(t, `${(await startPreview(clone, ...flags)).url}/cards`) };
}

test("thirty tasks are one board, whose Backlog is in the order of claims, and which says what is merged", async (t) => {
  const { clone, idOf, start } = await backlog(t);
  await clone.ok("card", "amend", idOf(20), "--priority", "0", "--agent", "pm");
  await clone.ok("card", "park", idOf(2), "--agent", "pm");
  await clone.ok("card", "claim", idOf(1), "--agent", "merger", "--branch", "one");
  clone.git("switch", "--quiet", "-c", "one");
  clone.commit({ "one.txt": "1\n" });
  await clone.ok("merge", "--package", idOf(1), "--agent", "merger");
  await clone.ok("card", "done", idOf(3), "--agent", "pm");

  const page = await start();
  const shown = await (await list(page, "Backlog").waitFor(), labels(list(page, "Backlog").getByRole("article")));
  assert.deepEqual([await labels(page.locator(".kanban > section")), await page.locator("form, fieldset").count()], [["Tasks"], 0]);
  assert.match(await tile(page, "Task number 20").textContent(), /priority 0ready/);
  assert.match(await tile(page, "Task number 1").textContent(), /merged, checked/);
  assert.match(await tile(page, "Task number 3").textContent(), /merged, not checked/);
  for (const [place, id] of shown.slice(0, 3).entries()) {
    assert.equal((await clone.json("card", "claim", "--next", "--agent", `worker-${place}`)).card, id);
  }
});

test("a person adds, reprioritises, parks and drops a task, and sees each of them move", async (t) => {
  const { clone, idOf, start } = await backlog(t, "--agent", "pm");
  const page = await start();
  const edit = async (title) => (await tile(page, title).getByRole("button", { name: /^Edit/ }).click(), tile(page, title));
  await page.getByLabel("A new task").fill("-A last task");
  await page.keyboard.press("Enter");
  await tile(page, "-A last task").getByText("changed").waitFor();
  assert.equal(await page.getByLabel("A new task").inputValue(), "");

  const priority = (await edit("-A last task")).getByLabel("Priority");
  assert.deepEqual(await accessibilityFindings(page), []);
  await priority.fill("soon");
  await priority.press("Enter");
  await page.getByText("no card was changed: --priority").waitFor();
  await priority.fill("1");
  await page.getByLabel("Your words").fill("It is urgent.");
  await priority.press("Enter");
  await page.getByText("A priority keeps no words").waitFor();
  await page.getByLabel("Your words").fill("");
  await priority.press("Enter");
  await list(page, "Backlog").getByRole("article").first().getByText("priority 1").waitFor();
  assert.equal(await page.evaluate(() => document.activeElement.textContent), "-A last task");
  assert.equal((await clone.json("card", "claim", "--next", "--agent", "worker")).title, "-A last task");

  await (await edit("Task number 1")).getByRole("button", { name: "Set the priority" }).click();
  await tile(page, "Task number 1").getByText("nothing was written").waitFor();
  await (await edit("Task number 1")).getByRole("button", { name: "Park it" }).click();
  await tile(page, "Task number 1").getByText("parked").waitFor();
  await (await edit("Task number 2")).getByRole("button", { name: "Drop it" }).click();
  await page.getByRole("button", { name: "Yes, drop it" }).click();
  await list(page, "Done").getByText("dropped").waitFor();
  const { items } = await clone.json("status", "--fetch", "--package", `${idOf(1)},${idOf(2)}`);
  assert.deepEqual(items.map(({ state, dropped }) => [state, dropped]), [["parked", false], ["done", true]]);
});
