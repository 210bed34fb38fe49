export { CardError, Cards, parseContract } from "./cards.js";
export * from "./types.js";
