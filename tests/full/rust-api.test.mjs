// The released commit's own Rust code still compiles against today's crates, so other people's code does too.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { releasedFolder, root, target } from "../support/programs.mjs";
import { World } from "../support/world.mjs";

const source = join(releasedFolder, "source");

/** A workspace of these released `members`, in which the crates named in `replaced` are today's. */
async function workspace(t, members, replaced) {
  const folder = (await World.create(t, undefined, { files: null })).folder();
  // One level down, since cargo would take a crate at the same relative path for today's in the shared target folder.
  cpSync(source, join(folder.path, "released"), { recursive: true });
  const pathOf = (name) => JSON.stringify(replaced.includes(name) ? join(root, "crates", name) : `released/crates/${name}`);
  const manifest = folder.read("released/Cargo.toml")
    .replace(/^members = .*\n.*/m, `members = ${JSON.stringify(members.map((member) => `released/${member}`))}`)
    .replaceAll(/path = "crates\/(\w+)", version = "[^"]*"/g, (_, name) => `path = ${pathOf(name)}`);
  folder.edit({ "released/Cargo.toml": null, "Cargo.toml": manifest, "Cargo.lock": readFileSync(join(root, "Cargo.lock")) });
  return folder;
}

function check(folder, ...flags) {
  const args = ["check", "--quiet", "--workspace", "--message-format=short", "--target-dir", target, ...flags];
  const { error, status, stderr } = spawnSync("cargo", args, { cwd: folder.path, encoding: "utf8" });
  assert.ifError(error);
  assert.equal(status, 0, stderr);
}

/** The path of each public item in a module's file, and in its public modules. */
function publicPaths(file, folder, prefix) {
  const text = readFileSync(file, "utf8");
  const named = (pattern) => [...text.matchAll(pattern)].map(([, name]) => name);
  const items = [
    ...named(/^pub (?:const fn|fn|struct|enum|trait|type|const|static) (\w+)/gm),
    ...named(/^pub use ([^;]*);/gm).flatMap((tree) => tree.match(/\w+(?=\s*(?:[,}]|$))/g)),
  ];
  const below = named(/^pub mod (\w+);/gm).flatMap((name) => {
    const own = join(folder, `${name}.rs`);
    return publicPaths(existsSync(own) ? own : join(folder, name, "mod.rs"), join(folder, name), `${prefix}::${name}`);
  });
  return [...items.map((name) => `${prefix}::${name}`), ...below];
}

test("the core and identity crates have every released item, and suit the released program, bindings, tests and example", async (t) => {
  const members = ["crates/core", "crates/identity", "crates/cli", "crates/wasm/*", "examples/rust"];
  const folder = await workspace(t, members, ["core", "identity"]);
  // Each of the two keeps its tests, and its library becomes a list of imports from today's.
  for (const name of ["core", "identity"]) {
    const src = join(source, "crates", name, "src");
    const paths = publicPaths(join(src, "lib.rs"), src, `agent_board_${name}`);
    assert.ok(paths.length > 10);
    const crate = folder.at(`released/crates/${name}`);
    crate.write("src/lib.rs", `#![allow(unused_imports)]\n${paths.map((path) => `const _: () = { use ${path}; };\n`).join("")}`);
    const manifest = crate.read("Cargo.toml").replace(`name = "agent-board-${name}"`, `name = "released-${name}"`);
    crate.write("Cargo.toml", manifest.replace("[dependencies]\n", `$&agent-board-${name}.workspace = true\n`));
  }
  const example = "released/examples/rust/Cargo.toml";
  folder.write(example, folder.read(example).replace('path = "../../crates/core"', "workspace = true"));
  check(folder, "--all-targets");
});

test("`run` and `host` suit both released hosts", async (t) => {
  check(await workspace(t, ["crates/agent-board", "crates/wasm/program"], ["cli", "core", "identity"]));
});
