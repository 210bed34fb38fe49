// `agent-board/cards`. As in the main entry, the wasm is inside this file.

import base64 from "../generated/cards/optimised.wasm";
import { fromBase64 } from "../library/base64.js";
import { source } from "./module.js";

source.embedded = () => fromBase64(base64);

export * from "./api.js";
