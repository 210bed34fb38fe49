// The build has esbuild load these files as base64.
declare module "*.wasm" {
  const base64: string;
  export default base64;
}
