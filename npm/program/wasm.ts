#!/usr/bin/env node
// The npx program: the Rust program, compiled to wasm, on this folder's host.
// It has a `#!` line because `init` copies it into the home folder, where hooks start it directly.
import { readFileSync } from "node:fs";

import { crash, initSync, run } from "../generated/program/index.js";

// A command calls few of the module's functions, so each is checked on its first call. A V8 that lacked the flag would complain.
if (Number.parseInt(process.versions.node, 10) <= 22) (require("node:v8") as typeof import("node:v8")).setFlagsFromString("--wasm-lazy-validation");
initSync({ module: readFileSync(`${__dirname}/program.wasm`) });

function giveUp(fault: unknown): void {
  crash(fault instanceof Error ? fault.message : String(fault));
}

process.on("uncaughtException", giveUp);
// All output is written by now, and an idle connection or timer must not keep the caller waiting.
run(process.argv.slice(2)).then((status) => process.exit(status), giveUp);
