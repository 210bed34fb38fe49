// The library as users get it: from the packed tarball, in each place where it should run.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join, resolve } from "node:path";
import { after, before, test } from "node:test";
import * as vite from "vite";
import { launchBrowser, visit } from "../support/browser.mjs";
import { tarball as packedTarball } from "../support/programs.mjs";
import { OPEN_BLOCKER } from "../support/sample-board.mjs";

const project = mkdtempSync(join(tmpdir(), "agent-board-library-"));
const run = (program, ...args) => {
  try {
    return execFileSync(program, args, { cwd: project, encoding: "utf8", stdio: "pipe" });
  } catch (error) {
    return assert.fail(`${program} failed:\n${error.stdout}${error.stderr}`);
  }
};
const tool = (name) => resolve("node_modules/.bin", name);
const write = (name, text) => writeFileSync(join(project, name), text);

const FILES = JSON.stringify([{ name: OPEN_BLOCKER.name, text: OPEN_BLOCKER.text }]);
const ASK = `search(${FILES}, "REFUNDS").entries[0].agent`;

let browser, tarball;
before(async () => {
  cpSync("examples/browser", project, { recursive: true });
  tarball = packedTarball();
  // Unpacked without its dependencies, which shows that the library needs none of them.
  mkdirSync(join(project, "node_modules/agent-board"), { recursive: true });
  run("tar", "-xzf", tarball, "--strip-components=1", "-C", "node_modules/agent-board");
  write("worker.js", `import { search } from "agent-board"; onmessage = () => postMessage(${ASK});`);
  write(
    "worker.html",
    `<link rel="icon" href="data:,"><script type="module">
       const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
       worker.onmessage = ({ data }) => document.body.append(data);
       worker.postMessage("go");
     </script>`,
  );
  browser = await launchBrowser();
});
after(async () => {
  await browser?.close();
  rmSync(project, { recursive: true });
});

async function serve(t, folder) {
  const types = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };
  const server = createServer((request, response) => {
    response.setHeader("Content-Type", types[extname(request.url)]);
    response.end(readFileSync(join(folder, request.url)));
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  t.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}/`;
}

async function useExample(t, address) {
  const page = await visit(t, browser, `${address}index.html`);
  await page.getByText("The entry is valid.").waitFor();
  await page.fill("#text", `${await page.inputValue("#text")}${"word ".repeat(50)}\n`);
  await page.getByText("12:201 the line has 250 characters").waitFor();
  await page.getByRole("button", { name: "Rewrap" }).click();
  await page.getByText("The entry is valid.").waitFor();
  assert.match(await page.getAttribute("#digest", "srcdoc"), /The runner pool is empty/);
}

async function expectAnswer(t, url) {
  await (await visit(t, browser, url)).getByText("worker-api-7").waitFor();
}

test("publint and attw find nothing in the tarball", () => {
  assert.match(run(tool("publint"), "run", tarball, "--strict", "--level", "warning"), /All good/);
  assert.match(run(tool("attw"), tarball, "--exclude-entrypoints", "library.wasm", "cards.wasm"), /No problems found/);
});

test("Node imports it and requires it, with no set-up", () => {
  write("esm.mjs", `import { search } from "agent-board"; console.log(${ASK});`);
  write("cjs.cjs", `const { search } = require("agent-board"); console.log(${ASK});`);
  for (const file of ["esm.mjs", "cjs.cjs"]) assert.equal(run(process.execPath, file), "worker-api-7\n");
});

test("the slim entry says when it has no wasm, and runs on the wasm that it is given", () => {
  write(
    "slim.cjs",
    `const { initSync, search } = require("agent-board/slim");
     try { search([]); } catch (error) { console.log(error.message); }
     initSync(require("node:fs").readFileSync(require.resolve("agent-board/library.wasm")));
     console.log(${ASK});`,
  );
  assert.match(run(process.execPath, "slim.cjs"), /call init or initSync first\nworker-api-7\n$/);
});

test("the types fit what the functions give, and refuse what they refuse", () => {
  write("print.mjs", `import { parseEntry } from "agent-board";
    const [{ name, text }] = ${FILES};
    console.log(JSON.stringify(parseEntry(name, text + "# heading")));`);
  const source = `import { type Parsed, search } from "agent-board";
    import { init } from "agent-board/slim";
    export const parsed: Parsed = ${run(process.execPath, "print.mjs")};
    export const loading: Promise<void> = init(new Uint8Array());
    // @ts-expect-error
    search([], { kind: "idea" });`;
  write("types.mts", source);
  write("types.cts", source);
  run(tool("tsc"), "--strict", "--noEmit", "--module", "node16", "--lib", "es2022", "types.mts", "types.cts");
});

test("a plain module script, a plain worker and the slim entry run in a browser", async (t) => {
  const address = await serve(t, project);
  await useExample(t, address);

  const library = "./node_modules/agent-board/npm/dist/library";
  const copyWith = (file, from, to) => write(`plain-${file}`, readFileSync(join(project, file), "utf8").replace(from, to));
  copyWith("worker.js", "agent-board", `${library}/index.js`);
  copyWith("worker.html", "worker.js", "plain-worker.js");
  await expectAnswer(t, `${address}plain-worker.html`);

  write(
    "slim.html",
    `<link rel="icon" href="data:,"><script type="module">
       import { init, search } from "${library}/slim.js";
       await init("${library}/library.wasm");
       document.body.append(${ASK});
     </script>`,
  );
  await expectAnswer(t, `${address}slim.html`);
});

test("Vite builds it and serves it, in a page and in a worker, with no plug-in", async (t) => {
  const input = ["index.html", "worker.html"].map((page) => join(project, page));
  await vite.build({ root: project, logLevel: "warn", build: { rolldownOptions: { input } } });
  const server = await vite.createServer({ root: project, logLevel: "error", optimizeDeps: { entries: input } });
  await server.listen();
  t.after(() => server.close());
  for (const address of [await serve(t, join(project, "dist")), server.resolvedUrls.local[0]]) {
    await useExample(t, address);
    await expectAnswer(t, `${address}worker.html`);
  }
});
