// `agent-board`. The wasm is inside this file, so that no bundler, server or runtime has to find it.

import base64 from "../generated/library/optimised.wasm";
import { fromBase64 } from "./base64.js";
import { embed } from "./module.js";

embed(() => fromBase64(base64));

export * from "./api.js";
