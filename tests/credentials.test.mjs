// Which login goes to which host.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { GitServer } from "./support/git-server.mjs";
import { backEndsOnEachHost, eachBackEnd, eachProgram, npxIsomorphic } from "./support/programs.mjs";
import { World } from "./support/world.mjs";

const POST = ["post", "--agent", "worker", "--kind", "finding", "--push"];
const TOKEN = "a-token-for-tests";

/** The passwords that a server was sent. */
function passwords({ requests }) {
  return [...new Set(requests.flatMap(({ authorization }) => (authorization ? atob(authorization.split(" ")[1]).split(":")[1] : [])))];
}

function script({ home }, name, text) {
  home.write(name, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  return join(home.path, name);
}

async function privateWorld(t, program) {
  const world = await World.create(t, program, { http: true });
  world.server.token = TOKEN;
  return world;
}

async function otherHost(t, world) {
  const other = await GitServer.start(world.path, world.env);
  t.after(() => other.stop());
  return Object.assign(other, { token: "for-the-other-host" });
}

const otherLogins = {
  "a login in the URL": (clone, { remote }) => clone.git("remote", "set-url", "origin", remote.url.replace("//", "//me:stale@")),
  "a login in the push URL": (clone, { remote }) => clone.git("remote", "set-url", "--push", "origin", remote.url.replace("//", "//me:stale@")),
  "a login that insteadOf adds": (clone, { server }) => clone.git("config", `url.${server.url.replace("//", "//me:stale@")}/.insteadOf`, `${server.url}/`),
  "the header of actions/checkout": (clone, { server }) => clone.git("config", `http.${server.url}/.extraheader`, `AUTHORIZATION: basic ${btoa("me:stale")}`),
  "a helper given by its path": (clone, world) => clone.git("config", `credential.${world.remote.url}.helper`, script(world, "helper", "echo username=me; echo password=stale")),
  "an askpass program": (clone, world) => clone.git("config", "core.askPass", script(world, "askpass", "echo stale")),
};

eachBackEnd((program) => {
  for (const [name, setUp] of Object.entries(otherLogins)) {
    test(`AGENT_BOARD_TOKEN wins over ${name}, and other headers stay`, async (t) => {
      const world = await privateWorld(t, program);
      const clone = world.clone();
      clone.git("config", "http.extraheader", "X-Team: blue");
      setUp(clone, world);
      await clone.expect(0, [...POST, "Hello."], { env: { AGENT_BOARD_TOKEN: TOKEN } });
      assert.deepEqual([world.remote.ids().length, passwords(world.server)], [1, [TOKEN]]);
      assert.deepEqual([...new Set(world.server.requests.map(({ headers }) => headers["x-team"]))], ["blue"]);
    });
  }

  test("the token does not follow a redirect to another host", async (t) => {
    const world = await World.create(t, program, { http: true });
    const [clone, other] = [world.clone(), await otherHost(t, world)];
    otherLogins["a login in the URL"](clone, world);
    world.server.intercept = ({ url }) => new URL(url, other.url);
    await clone.expect(3, [...POST, "Hello."], { env: { AGENT_BOARD_TOKEN: TOKEN, AGENT_BOARD_GIT: "auto" } });
    assert.deepEqual([other.requests.length > 0, passwords(other)], [true, []]);
  });

  test("a board on another host gets the login that is stored for it, and no token or askpass answer", async (t) => {
    const world = await World.create(t, program, { http: true });
    const [board, other] = [world.bare("board.git"), await otherHost(t, world)];
    world.remote.commit({ "board/config.toml": `remote = "${other.url}/board.git"\n` });
    const clone = world.clone();
    clone.env = { AGENT_BOARD_TOKEN: TOKEN, GIT_ASKPASS: script(world, "askpass", `echo ${TOKEN}`) };
    await clone.expect(3, [...POST, "Hello."]);

    world.home.write("logins", `${other.url.replace("//", `//me:${other.token}@`)}\n`);
    clone.git("config", "credential.helper", `${clone.git("--exec-path")}/git-credential-store --file ${world.home.path}/logins`);
    assert.deepEqual((await clone.json("sync")).landed, board.ids());
    assert.deepEqual(passwords(other), [other.token]);
  });

  test("GIT_ASKPASS and core.askPass give the login, and the desktop's dialog is not opened", async (t) => {
    const world = await privateWorld(t, program);
    const [clone, askpass] = [world.clone({ flags: ["--depth=1"] }), script(world, "askpass", `echo ${TOKEN}`)];
    await clone.expect(3, [...POST, "One."], { env: { SSH_ASKPASS: askpass } });
    await clone.expect(0, [...POST, "Two."], { env: { GIT_ASKPASS: askpass } });
    clone.git("config", "core.askPass", askpass);
    await clone.ok(...POST, "Three.");
    assert.equal(world.remote.ids().length, 3);
  });
});

eachProgram((program) => {
  test("an askpass program that fails or never answers leaves the note in the queue", async (t) => {
    const world = await privateWorld(t, program);
    const clone = world.clone();
    const post = (text, ...flags) => clone.expect(3, [...POST, ...flags, "Hello."], { env: { GIT_ASKPASS: script(world, "askpass", text) }, input: null });
    assert.match((await post("exit 1")).stderr, /refused the login/);
    const { stderr } = await post("exec sleep 600", "--timeout", "2");
    assert.match(stderr, program === npxIsomorphic ? /refused the login|did not answer/ : /askpass program/);
    assert.equal(clone.queued().length, 1);
  });
}, backEndsOnEachHost);
