// Landing from every shape of clone, and with the git settings that people have.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { test } from "node:test";

import { eachBackEnd, eachProgram } from "./support/programs.mjs";
import { World, entry, filesOf } from "./support/world.mjs";

const TOKEN = "a-token-for-tests";
const EARLIER = entry();

async function setUp(t, program) {
  const world = await World.create(t, program, { http: true, files: { "src/a.txt": "1\n", ...filesOf(EARLIER) } });
  for (const version of ["2\n", "3\n"]) world.remote.commit({ "src/a.txt": version });
  world.remote.git("config", "uploadpack.allowFilter", "true");
  return world;
}

/** Posts from `folder`, and checks that `top`, its working tree, is as it was. */
async function landsUntouched(world, folder, top = folder) {
  world.remote.commit({ "src/b.txt": "The remote has moved on.\n" });
  const before = top.fingerprint();
  const id = await folder.post("worker", "finding", "Hello.", "--push");
  assert.deepEqual([world.remote.ids(), await folder.ids("tail")], [[EARLIER.id, id], [id, EARLIER.id]]);
  assert.ok(world.remote.files().includes("src/b.txt"));
  assert.deepEqual(top.fingerprint(), before);
  world.remote.fsck();
  return id;
}

const shapes = {
  "a linked worktree": (clone) => (clone.git("worktree", "add", "--quiet", "../linked"), clone.at("../linked")),
  "a worktree of a bare clone": (_, world) => {
    const bare = world.clone({ flags: ["--bare"] });
    bare.git("worktree", "add", "--quiet", "../of-bare");
    return bare.at("../of-bare");
  },
  "a submodule": (_, world) => {
    const outer = world.folder();
    outer.git("init", "--quiet");
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", world.remote.path, "inner");
    outer.at("inner").git("remote", "set-url", "origin", world.remote.url);
    return outer.at("inner");
  },
  "a detached head": (clone) => (clone.git("switch", "--quiet", "--detach", "HEAD~1"), clone),
  "the middle of a rebase": (clone) => {
    clone.git("switch", "--quiet", "-c", "feature", "HEAD~1");
    clone.commit({ "src/a.txt": "in conflict\n" });
    assert.throws(() => clone.git("rebase", "main"));
    return clone;
  },
  "a sparse checkout": (clone) => (clone.git("sparse-checkout", "set", "src"), clone),
  "a clone whose hooks all fail": (clone) => {
    for (const hook of ["pre-push", "pre-commit", "commit-msg", "post-checkout", "reference-transaction"]) {
      clone.write(`.git/hooks/${hook}`, "#!/bin/sh\ntouch hook-ran\nexit 1\n", { mode: 0o755 });
    }
    return clone;
  },
  "a clone with insteadOf": (clone, world) => {
    world.home.git("config", "--global", `url.${world.server.url}/.insteadOf`, "short:");
    clone.git("remote", "set-url", "origin", "short:remote.git");
    return clone;
  },
  "a clone with a credential helper": (clone, world) => {
    world.server.token = TOKEN;
    world.home.git("config", "--global", "credential.helper", `!f() { echo username=me; echo password=${TOKEN}; }; f`);
    return clone;
  },
  "a clone with http.extraheader in an included file": (clone, world) => {
    world.server.token = TOKEN;
    clone.write(".git/extra", `[http "${world.server.url}/"]\n\textraheader = AUTHORIZATION: basic ${btoa(`me:${TOKEN}`)}\n`);
    clone.git("config", `includeIf.gitdir:${clone.path}/.git.path`, "extra");
    return clone;
  },
  "a clone with a separate push URL": (clone, world) => {
    world.server.intercept = ({ url }) => !url.includes("alias") && url.includes("receive-pack") && 403;
    world.home.at("..").link("remote.git", "alias.git");
    clone.git("remote", "set-url", "--push", "origin", `${world.server.url}/alias.git`);
    return clone;
  },
  "a clone with no user.name": (clone, world) => (world.home.remove(".gitconfig"), clone),
};

eachBackEnd((program) => {
  for (const [name, make] of Object.entries(shapes)) {
    test(`lands from ${name}`, async (t) => {
      const world = await setUp(t, program);
      const folder = make(world.clone(), world);
      await landsUntouched(world, folder);
      folder.fsck();
    });
  }

  test("lands from a subfolder", async (t) => {
    const world = await setUp(t, program);
    const clone = world.clone();
    await landsUntouched(world, clone.at("src"), clone);
  });

  for (const flags of [["--depth=2", "--single-branch"], ["--filter=blob:none"]]) {
    test(`lands from a clone with ${flags[0]}, and fetches no history into it or its cache`, async (t) => {
      const world = await setUp(t, program);
      const [clone, first] = [world.clone({ flags }), world.remote.git("rev-parse", "main~2:src/a.txt")];
      const objects = (folder) => folder.git("cat-file", "--batch-check", "--batch-all-objects");
      const before = objects(clone);
      await landsUntouched(world, clone);
      assert.equal(objects(clone), before);
      const caches = clone.stateFolder.at("caches");
      const [key] = caches.list(".");
      const held = caches.list(key).filter((name) => name.endsWith(".git")).map((name) => objects(caches.at(`${key}/${name}`)));
      assert.deepEqual(held.map((listing) => listing.includes(first)), [false]);
    });
  }

  test("lands from a pre-commit hook, and the commit holds only what was staged", async (t) => {
    const world = await setUp(t, program);
    const clone = world.clone();
    clone.git("worktree", "add", "--quiet", "../linked");
    const [linked, command] = [clone.at("../linked"), program.command.map((part) => `'${part}'`).join(" ")];
    const hook = `#!/bin/sh\n[ "$GIT_DIR" ] && [ "$GIT_INDEX_FILE" ] && ${command} post --agent hook --kind progress --push Committing.\n`;
    clone.write(".git/hooks/pre-commit", hook, { mode: 0o755 });
    linked.write("src/a.txt", "changed\n");
    const env = { ...world.env, ...program.env, AGENT_BOARD_HOME: clone.state };
    const [status] = await once(spawn("git", ["commit", "--all", "-m", "Change"], { cwd: linked.path, env, stdio: "ignore" }), "close");
    assert.deepEqual([status, world.remote.ids().length], [0, 2]);
    assert.deepEqual([linked.git("show", "--name-only", "--format="), linked.git("status", "--porcelain")], ["src/a.txt", ""]);
  });

  test("signs the commit where commit.gpgsign is on", async (t) => {
    const world = await setUp(t, program);
    const [clone, key] = [world.clone(), join(world.home.path, "key")];
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
    world.home.write("signers", `test@example.com ${world.home.read("key.pub")}`);
    for (const setting of [["commit.gpgsign", "true"], ["gpg.format", "ssh"], ["user.signingkey", key]]) clone.git("config", ...setting);
    await landsUntouched(world, clone);
    assert.equal(world.remote.git("-c", `gpg.ssh.allowedSignersFile=${join(world.home.path, "signers")}`, "log", "-1", "--format=%G?"), "G");
  });

  test("with core.autocrlf the digest is the same, and counts as current", async (t) => {
    const world = await setUp(t, program);
    await landsUntouched(world, world.clone({ flags: ["--config=core.autocrlf=true"] }));
    const clone = world.clone({ flags: ["--config=core.autocrlf=true"] });
    assert.match(clone.read(EARLIER.path) + clone.read("AGENT-BOARD.md"), /^---\r\n.*# Agent board\r\n/s);
    assert.equal(await clone.ok("render", "--stdout"), world.remote.file("AGENT-BOARD.md"));
    await clone.ok("validate", "--check-generated");
    await clone.ok("validate", "--pr-base", "origin/main");
  });

  test("a sibling worktree, and a clone on an old branch, see a note once", async (t) => {
    const world = await setUp(t, program);
    const [clone, old] = [world.clone(), world.clone()];
    clone.git("worktree", "add", "--quiet", "../linked");
    old.git("switch", "--quiet", "-c", "old", "HEAD~2");
    const id = (await clone.expect(3, ["post", "--agent", "a", "--kind", "start", "--push", "--timeout", "0", "Findable."])).stdout.trim();
    assert.deepEqual(await clone.at("../linked").ids("search", "findable"), [id]);
    await clone.ok("sync");
    clone.pull();
    for (const folder of [clone, clone.at("../linked"), old]) assert.deepEqual(await folder.ids("search", "findable"), [id]);
  });
});

eachProgram((program) => {
  for (const flag of ["--object-format=sha256", "--ref-format=reftable"]) {
    test(`lands in a repository made with ${flag}`, async (t) => {
      const world = await World.create(t, program);
      const [remote, clone] = [world.folder(), world.folder()];
      remote.git("init", "--quiet", "--bare", flag);
      clone.git("init", "--quiet", flag, "-b", "feature");
      clone.git("remote", "add", "origin", remote.path);
      const ids = [await clone.post("a", "start", "One.", "--push"), await clone.post("a", "done", "Two.", "--push")];
      assert.deepEqual(await clone.ids("search", "--branch", "feature"), ids.toReversed());
      assert.equal(remote.git("rev-list", "--count", "main"), "2");
      remote.fsck();
    });
  }
});
