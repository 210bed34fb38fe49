import * as glue from "../generated/cards/index.js";

/** `embedded` gives the bytes to compile on the first call, unless the caller has loaded some. */
export const source: { isLoaded: boolean; embedded?: () => BufferSource } = { isLoaded: false };

export function wasm(): typeof glue {
  if (!source.isLoaded) {
    if (!source.embedded) throw new Error("agent-board/cards/slim has no wasm yet: call init or initSync first");
    glue.initSync({ module: source.embedded() });
    source.isLoaded = true;
  }
  return glue;
}
