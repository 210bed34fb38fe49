import * as check from "./arguments.js";
import { wasm } from "./module.js";
import type { ParseOptions, Parsed, Problem, Rewrapped } from "./types.js";

/** Reads an entry's file. No text makes it throw: what is wrong comes back in `problems`. */
export function parseEntry(fileName: string, text: string | Uint8Array, options?: ParseOptions): Parsed {
  return wasm().parse(check.string("fileName", fileName), check.content("text", text), check.allowed(options));
}

/** Everything wrong with an entry's file, in the order of the text. A valid one gives `[]`. */
export function validateEntry(fileName: string, text: string | Uint8Array, options?: ParseOptions): Problem[] {
  return parseEntry(fileName, text, options).problems;
}

/** Heals an entry's whitespace. The front matter, a BOM and CRLF line ends stay as they are. */
export function rewrap(fileName: string, text: string, options?: ParseOptions): Rewrapped {
  return wasm().rewrap(check.string("fileName", fileName), check.string("text", text), check.allowed(options));
}
