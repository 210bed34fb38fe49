// `agent-board/slim`: the same library, with `agent-board/library.wasm` left to the caller to load.

import { refuse } from "./arguments.js";
import { load, loadSync } from "./module.js";

export * from "./api.js";

// Typed by shape, so that the declarations need neither the DOM's types nor Node's.
/** The bytes of `library.wasm`, or a `WebAssembly.Module` compiled from them. */
export type WasmModule = ArrayBuffer | ArrayBufferView | object;

/** Loads the wasm from a URL, a `Response`, a promise of one, its bytes or a compiled module. */
export async function init(source: string | WasmModule): Promise<void> {
  if (!source || !["string", "object"].includes(typeof source)) {
    refuse("source", "a URL, a Response, bytes or a WebAssembly.Module", source);
  }
  await load(source);
}

/** Loads the wasm from its bytes or a compiled module. */
export function initSync(module: WasmModule): void {
  if (!module || typeof module !== "object") refuse("module", "bytes or a WebAssembly.Module", module);
  loadSync(module);
}
