#!/usr/bin/env node
// The package's command. It hands over to this system's native program where that is installed, and is otherwise the npx program.
import { handOver, nativeToRun } from "./native.ts";

const words = process.argv.slice(2);
const native = nativeToRun();
if (native) handOver(native, words);
// A file of its own, so that a hand-over does not wait while it is read.
else require("./wasm.cjs");
