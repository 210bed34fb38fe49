#!/usr/bin/env node
// The npx program: the Rust program, compiled to wasm, on this folder's host.
import { readFileSync } from "node:fs";

import { crash, initSync, run } from "../generated/program/index.js";

initSync({ module: readFileSync(`${__dirname}/program.wasm`) });

function giveUp(fault: unknown): void {
  crash(fault instanceof Error ? fault.message : String(fault));
}

process.on("uncaughtException", giveUp);
// All output is written by now, and an idle connection or timer must not keep the caller waiting.
run(process.argv.slice(2)).then((status) => process.exit(status), giveUp);
