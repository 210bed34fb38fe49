// `agent-board/cards`. As in the main entry, the wasm is inside a script.

import { fromBase64 } from "../library/base64.js";
import { source } from "./module.js";

source.embedded = () => fromBase64(EMBEDDED_WASM);

export * from "./api.js";
