// Landing over SSH, through a real sshd on loopback.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync } from "node:fs";
import { createServer } from "node:net";
import { userInfo } from "node:os";
import { test } from "node:test";

import { eachProgram } from "../support/programs.mjs";
import { World } from "../support/world.mjs";

async function startSshd(t, { home }) {
  const sshd = ["/usr/sbin/sshd", "/usr/bin/sshd"].find(existsSync);
  assert.ok(sshd, "this test needs sshd");
  if (process.getuid() === 0) mkdirSync("/run/sshd", { recursive: true });
  for (const key of ["host", "user", "stranger"]) execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", `${home.path}/${key}`]);
  home.write("sshd_config", `HostKey ${home.path}/host\nAuthorizedKeysFile ${home.path}/user.pub\nStrictModes no\nUsePAM no\nPidFile none\n`);
  // One sshd per connection, so that no port has to be guessed.
  const server = createServer({ pauseOnConnect: true }, (socket) => {
    spawn(sshd, ["-i", "-f", `${home.path}/sshd_config`], { stdio: [socket, socket, "ignore"] });
    socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  home.write("known_hosts", `[127.0.0.1]:${server.address().port} ${home.read("host.pub")}`);
  return server.address().port;
}

eachProgram((program) => {
  test("a wrong key gives exit 3 with no prompt, and the right one lands", async (t) => {
    const world = await World.create(t, program);
    const [clone, port] = [world.clone(), await startSshd(t, world)];
    const useKey = (key) => {
      clone.git("config", "core.sshCommand", `ssh -F none -o IdentitiesOnly=yes -o UserKnownHostsFile=${world.home.path}/known_hosts -i ${world.home.path}/${key}`);
    };
    clone.git("remote", "set-url", "origin", `ssh://${userInfo().username}@127.0.0.1:${port}${world.remote.path}`);

    useKey("stranger");
    const { stdout, stderr } = await clone.expect(3, ["post", "--agent", "worker", "--kind", "start", "--push", "One."], { input: null });
    assert.match(stderr, /refused the login/);
    useKey("user");
    const second = await clone.post("worker", "done", "Two.", "--push");
    assert.deepEqual(world.remote.ids(), [stdout.trim(), second]);
  });
});
