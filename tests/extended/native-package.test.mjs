// The npm package with this system's native one, installed as users install them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { assertMainJob, assertPreview, install } from "../support/main-job.mjs";
import { nativePackage, npx, tarball } from "../support/programs.mjs";
import { World } from "../support/world.mjs";

test("no script runs, npx stays wasm, and the command and the hooks' copy are native", async (t) => {
  const world = await World.create(t, npx, { http: true, files: { "package.json": '{ "name": "app" }', ".gitignore": "node_modules\n" } });
  const clone = world.clone();
  await install(clone, "npm", ["install", "--save-dev", "--prefer-offline", "--no-audit", tarball(), tarball(nativePackage)]);
  assert.doesNotMatch(clone.read("package-lock.json"), /hasInstallScript/);
  const program = join(clone.path, "node_modules", nativePackage, "agent-board");
  assert.doesNotMatch(execFileSync("readelf", ["--sections", program], { encoding: "utf8" }), /\.symtab/);

  const [typed, bin] = [["npx", "--offline", "--no", "--", "agent-board"], [join(clone.path, "node_modules/.bin/agent-board")]];
  await clone.expect(0, ["init"], { program: { command: typed } });
  assert.ok(readFileSync(join(world.home.path, ".agent-board/agent-board")).equals(readFileSync(program)));
  const backEnd = async (command) => /back-end: (.*)/.exec((await clone.run(["doctor"], { program: { command } })).stdout)[1];
  assert.deepEqual([await backEnd(typed), await backEnd(bin)], ["isomorphic-git", "system git"]);
  await assertMainJob(clone, bin);
  await assertPreview(clone, [program]);
});
