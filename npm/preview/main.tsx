import { render } from "preact";
import base64 from "../generated/preview/optimised.wasm";
import loadWasm from "../generated/preview/index.js";
import { fromBase64 } from "../library/base64.ts";
import { App } from "./app.tsx";
import { Board, type Snapshot } from "./board.ts";

async function start(root: HTMLElement): Promise<void> {
  const snapshot: Snapshot | null = JSON.parse(document.getElementById("board")?.textContent ?? "null");
  if (!snapshot) throw new Error("it holds no board. Make one with `agent-board preview --out FILE`");
  await loadWasm({ module_or_path: fromBase64(base64) });
  render(<App board={new Board(snapshot)} />, root);
}

const root = document.getElementById("app") ?? document.body;
start(root).catch((error: Error) => render(<main>This page cannot start: {error.message}.</main>, root));
