// The preview's page, in one browser for a whole test file.

import { join } from "node:path";
import { after, before } from "node:test";
import { pathToFileURL } from "node:url";
import { launchBrowser, visit } from "./browser.mjs";
import { cloneWith } from "./preview.mjs";

export const texts = (page, selector) => page.locator(selector).allTextContents();
export const labels = (locator) => locator.evaluateAll((found) => found.map((item) => item.ariaLabel));
export const drawn = (page) => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));

export function useBrowser() {
  let browser;
  before(async () => (browser = await launchBrowser()));
  after(() => browser?.close());
  const open = (t, url, options) => visit(t, browser, url, options);

  async function openSaved(t, files, { prepare, flags = [], http, ...options } = {}) {
    const clone = await cloneWith(t, files, { http });
    await prepare?.(clone);
    await clone.ok("preview", "--out", "page.html", ...flags);
    const url = pathToFileURL(join(clone.path, "page.html")).href;
    const page = await open(t, url, options);
    await page.getByText("Saved 2026-10-05 12:00 UTC").waitFor();
    const go = async (route) => {
      await page.goto(`${url}#/${route}`);
      await drawn(page);
    };
    return { clone, page, go };
  }
  return { open, openSaved };
}
