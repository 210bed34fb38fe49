// The packaged extension, installed in code-server and driven from Chromium.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { test } from "node:test";
import { launchBrowser } from "../support/browser.mjs";
import { root } from "../support/programs.mjs";
import { World, entry } from "../support/world.mjs";

const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const VSIX = resolve(root, process.env.CARGO_TARGET_DIR ?? "target", `release-files/agent-board-${version}.vsix`);
const SETTINGS = { "workbench.startupEditor": "none", "chat.disableAIFeatures": true, "editor.autoIndent": "none", "files.autoSave": "off" };
const FLAGS = "--auth none --bind-addr 127.0.0.1:0 --disable-telemetry --disable-update-check --disable-workspace-trust";

/** No `agent-board` is on its `PATH`. Gives its address. */
async function startEditor(clone, stops) {
  const data = join(clone.world.path, "editor");
  const home = process.env.PATH.split(delimiter).find((folder) => existsSync(join(folder, "code-server")));
  assert.ok(home, "this test needs code-server on the PATH");
  // It needs the Node that came with it. An empty gallery keeps it from asking the internet about extensions.
  const env = { PATH: home + delimiter + process.env.PATH, EXTENSIONS_GALLERY: "{}" };
  const options = { program: { command: ["code-server", "--user-data-dir", data, "--extensions-dir", `${data}-extensions`] }, env };
  await clone.expect(0, ["--install-extension", VSIX], options);
  clone.at("../editor").write("User/settings.json", JSON.stringify(SETTINGS));
  const server = clone.start(FLAGS.split(" "), { ...options, detached: true });
  stops.push(() => (process.kill(-server.pid, "SIGKILL"), server.done));
  return new Promise((found, failed) => {
    server.stdout.on("data", (text) => /listening on (http\S+)/.test(text) && found(/listening on (http\S+)/.exec(text)[1]));
    server.done.then(({ stderr }) => failed(new Error(stderr)), failed);
  });
}

test("the .vsix shows a problem as it is typed, fixes it, and previews the digest", async (t) => {
  // Before the world's own hook, which removes the folders that these use.
  const stops = [];
  t.after(() => Promise.all(stops.map((stop) => stop())));
  const clone = (await World.create(t, undefined, { now: "2026-10-05T12:00:00Z" })).clone();
  const note = entry({ kind: "blocker", body: "The key has expired." });
  clone.write(note.path, note.text);
  const address = await startEditor(clone, stops);
  const browser = await launchBrowser();
  stops.push(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  await page.route((url) => url.hostname !== "127.0.0.1", (route) => route.abort());
  const file = `vscode-remote://${new URL(address).host}${join(clone.path, note.path)}`;
  await page.goto(`${address}?${new URLSearchParams({ folder: clone.path, payload: JSON.stringify([["openFile", file]]) })}`);
  const command = async (title) => {
    await page.keyboard.press("F1");
    await page.keyboard.type(title);
    await page.locator(".quick-input-list").getByText(title, { exact: true }).first().click();
  };

  await page.locator(".view-line", { hasText: "expired" }).click();
  await page.keyboard.press("Control+End");
  await page.keyboard.insertText(`${"word ".repeat(39)}word`);
  await page.keyboard.type(" more\n");
  await command("View: Toggle Problems");
  const problem = page.locator(".markers-panel").getByText("the line has 204 characters");
  await problem.waitFor();

  // VS Code sets up its choice of a formatter in idle time, and until then formats nothing without a word. It marks the end of that.
  await page.waitForFunction(() => performance.getEntriesByName("code/didCreateWorkbenchContributions/3").length > 0);
  await page.locator(".view-line", { hasText: "word" }).first().click();
  await command("Format Document");
  await problem.waitFor({ state: "detached" });

  await command("Agent Board: Preview Digest");
  const digest = page.frameLocator("iframe.webview").frameLocator("#active-frame");
  await digest.getByText("The key has expired.").first().waitFor();
  const later = entry({ agent: "lead", body: "A new key is on its way." });
  clone.write(later.path, later.text);
  await digest.getByText("A new key is on its way.").first().waitFor();
  assert.equal(await page.locator(".notification-toast .codicon-error").count(), 0);
});
