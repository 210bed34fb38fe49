import { render } from "preact";
import base64 from "../generated/preview/optimised.wasm";
import loadWasm from "../generated/preview/index.js";
import { fromBase64 } from "../library/base64.ts";
import { App } from "./app.tsx";
import { Board, type Snapshot } from "./board.ts";
import { hasSecret, takeSecret } from "./secret.ts";
import { fetchChanges } from "./updates.ts";

/** A saved page holds its board. A served one asks for it, with the secret. */
async function firstSnapshot(): Promise<Snapshot> {
  const saved: Snapshot | null = JSON.parse(document.getElementById("board")?.textContent ?? "null");
  if (saved) return saved;
  if (location.protocol === "file:") throw new Error("it holds no board. Save one with `agent-board preview --out FILE`");
  takeSecret();
  const sent = hasSecret() ? await fetchChanges(null) : "refused";
  if (sent === "lost") throw new Error("the preview does not answer");
  if (sent === "refused") throw new Error("it needs the whole address that `agent-board preview` has printed, with its secret");
  return sent;
}

async function start(root: HTMLElement): Promise<void> {
  const [snapshot] = await Promise.all([firstSnapshot(), loadWasm({ module_or_path: fromBase64(base64) })]);
  render(<App board={new Board(snapshot)} />, root);
}

const root = document.getElementById("app") ?? document.body;
start(root).catch((error: Error) => {
  render(<main>This page cannot start: {error.message}.</main>, root);
  // The whole address differs from this one only after its `#`, so the browser would not load the page again for it.
  addEventListener("hashchange", () => location.reload());
});
