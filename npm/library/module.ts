// The wasm module. It is compiled on the first call, so importing the library costs next to nothing.

import * as glue from "../generated/library/index.js";

let embedded: (() => BufferSource) | undefined;
let isLoaded = false;

/** Names the bytes to compile when the caller has loaded none. */
export function embed(bytes: () => BufferSource): void {
  embedded = bytes;
}

export function loadSync(module: unknown): void {
  glue.initSync({ module: module as glue.SyncInitInput });
  isLoaded = true;
}

export async function load(source: unknown): Promise<void> {
  await glue.default({ module_or_path: source as glue.InitInput });
  isLoaded = true;
}

export function wasm(): typeof glue {
  if (!isLoaded) {
    if (!embedded) throw new Error("agent-board/slim has no wasm yet: call init or initSync first");
    loadSync(embedded());
  }
  return glue;
}
