// No two top-level modules of a crate import each other, directly or through others. Cargo holds crates to the same rule.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join, relative } from "node:path";
import { test } from "node:test";

import { root } from "./support/programs.mjs";
import { circles, moduleGraph } from "./support/rust-modules.mjs";
import { World } from "./support/world.mjs";

const { packages } = JSON.parse(execFileSync("cargo", ["metadata", "--no-deps", "--format-version=1"], { cwd: root }));
const crates = packages.flatMap(({ targets }) => targets).filter(({ kind }) => !["test", "bench", "example", "custom-build"].includes(kind[0]));

for (const { src_path: file } of crates) {
  test(`the modules of ${relative(root, file)} form no circle`, () => assert.deepEqual(circles(moduleGraph(file)), []));
}

test("a circle is found however it is spelled, and a mention is not an import", async (t) => {
  const world = await World.create(t, undefined, { files: null });
  const circlesWith = (files) => {
    const folder = world.folder();
    const lib = "mod a; pub mod b; mod c; pub use a::{Thing, inner::Deep as Renamed}; pub fn helper() { a::run() }";
    folder.edit({ "lib.rs": lib, "a.rs": "use crate::b::B;", "b.rs": "", "c.rs": "", ...files });
    return circles(moduleGraph(join(folder.path, "lib.rs")));
  };
  const imports = [
    "use crate::a::Thing;",
    "use crate::{c::{X, Y}, Thing};",
    "use super::Renamed;",
    "use crate::*; fn f(_: Thing) {}",
    "fn f<'x>(_: &'x str) { g('\"'); vec![crate::a::run()]; }",
    "mod tests { use super::super::a; }",
  ];
  for (const text of imports) assert.deepEqual(circlesWith({ "b.rs": text }), ["a -> b -> a"], text);
  assert.deepEqual(circlesWith({ "b.rs": "mod deep;", "b/deep.rs": "use crate::c;", "c.rs": "use crate::a;" }), ["a -> b -> c -> a"]);
  assert.deepEqual(circlesWith({ "b.rs": "use crate::helper;" }), ["a -> b -> a"]);
  assert.deepEqual(circlesWith({ "lib.rs": 'mod a; #[cfg_attr(unix, path = "unix.rs")] mod b;', "unix.rs": "use crate::a;" }), ["a -> b -> a"]);
  const mentions = ["/// See [`crate::a`].", 'const S: &str = r#"" crate::a"#;', "mod tests { use super::a; }", "use crate::c::{a, Thing};"];
  for (const text of mentions) assert.deepEqual(circlesWith({ "b.rs": text }), [], text);
});
