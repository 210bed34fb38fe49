export { Board, renderDigest, search } from "./board.js";
export { parseEntry, rewrap, validateEntry } from "./entry.js";
export * from "./types.js";
