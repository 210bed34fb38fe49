// Each way to install from source. They build the last commit from nothing, which takes many minutes.
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { assertMainJob, install } from "../support/main-job.mjs";
import { root, target } from "../support/programs.mjs";
import { World } from "../support/world.mjs";

const url = pathToFileURL(root).href.replace(/\/$/, "");
const env = { CARGO_TARGET_DIR: join(target, "installs") };

test("npm install from a git URL, and npm ci after it", async (t) => {
  const world = await World.create(t, undefined, { http: true, files: { "package.json": '{ "name": "app" }', ".gitignore": "node_modules\n" } });
  const first = world.clone();
  await install(first, "npm", ["install", "--save-dev", "--allow-git=root", "--no-audit", `git+${url}`], env);
  first.commit();
  first.push();
  await assertMainJob(first, ["npx", "--offline", "--no", "--", "agent-board"]);

  const second = world.clone();
  await install(second, "npm", ["ci", "--allow-git=root", "--no-audit"], env);
  await assertMainJob(second, ["npx", "--offline", "--no", "--", "agent-board"]);
});

for (const source of [["--path", join(root, "crates/agent-board")], ["--git", url, "agent-board"]]) {
  test(`cargo install ${source[0]}`, async (t) => {
    const world = await World.create(t, undefined, { http: true });
    const prefix = world.folder();
    await install(prefix, "cargo", ["install", "--locked", "--root", prefix.path, ...source], env);
    await assertMainJob(world.clone(), [join(prefix.path, "bin/agent-board")]);
  });
}
