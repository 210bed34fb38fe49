// `agent-board`. The wasm is inside a script that the build has this file load, so that no bundler, server or runtime has to find it.

import { fromBase64 } from "./base64.js";
import { embed } from "./module.js";

embed(() => fromBase64(EMBEDDED_WASM));

export * from "./api.js";
