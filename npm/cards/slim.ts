// `agent-board/cards/slim`: the same, with `agent-board/cards.wasm` left to the caller to load.

import * as glue from "../generated/cards/index.js";
import { refuse } from "../library/arguments.js";
import { source } from "./module.js";

export * from "./api.js";

/** Loads the wasm from a URL, a `Response`, a promise of one, its bytes or a compiled module. */
export async function init(from: string | object): Promise<void> {
  await glue.default({ module_or_path: (from || refuse("source", "the wasm or its URL", from)) as glue.InitInput });
  source.isLoaded = true;
}

/** Loads the wasm from its bytes or a compiled module. */
export function initSync(module: object): void {
  glue.initSync({ module: (module || refuse("module", "the wasm", module)) as glue.SyncInitInput });
  source.isLoaded = true;
}
