// Makes a component of a core module that wit-bindgen has described: `node wrap.mjs MODULE COMPONENT`.
import { readFileSync, writeFileSync } from "node:fs";
import { componentNew } from "@bytecodealliance/jco-transpile/wasm-tools";

const [module, component] = process.argv.slice(2);
writeFileSync(component, await componentNew(readFileSync(module)));
