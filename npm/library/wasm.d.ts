// The build has esbuild load these files as base64.
declare module "*.wasm" {
  const base64: string;
  export default base64;
}

/** In base64. `crates/xtask/src/build/library.rs` says where it comes from. */
declare const EMBEDDED_WASM: string;
