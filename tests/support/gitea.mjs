// A real Gitea on loopback. It refuses to run as root, so under root it runs as another user.
import assert from "node:assert/strict";
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

import { installed } from "./programs.mjs";
import { NOBODY } from "./unprivileged.mjs";
import { until } from "./until.mjs";

async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export class Gitea {
  /** Each user's token. A user's address is `<name>@example.com`. */
  tokens = {};

  /** Call `stop` even where this fails. */
  async start(users) {
    const [port, isRoot] = [await freePort(), process.getuid() === 0];
    this.url = `http://127.0.0.1:${port}`;
    this.path = fs.mkdtempSync(join(tmpdir(), "agent-board-gitea-"));
    const [program, config] = [join(this.path, "gitea"), join(this.path, "app.ini")];
    // The tools may lie where that user cannot read.
    fs.copyFileSync(installed("gitea", "gitea"), program);
    // A user's own SSH key counts only once it is verified in a browser, so the server trusts this one.
    this.signingKey = join(this.path, "key");
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-C", "", "-f", this.signingKey]);
    const user = isRoot ? "nobody" : userInfo().username;
    const settings = [
      `RUN_USER = ${user}\nWORK_PATH = ${this.path}`,
      `[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = ${port}\nROOT_URL = ${this.url}/\nOFFLINE_MODE = true\nDISABLE_SSH = true`,
      "[database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 60000",
      `[repository.signing]\nTRUSTED_SSH_KEYS = ${fs.readFileSync(`${this.signingKey}.pub`, "utf8").trim()}`,
      "[security]\nINSTALL_LOCK = true",
      "[cron.update_checker]\nENABLED = false",
      "[actions]\nENABLED = false",
      "[log]\nLEVEL = Error",
    ];
    fs.writeFileSync(config, `${settings.join("\n")}\n`);
    if (isRoot) for (const path of [this.path, config]) fs.chownSync(path, NOBODY, NOBODY);
    const options = { cwd: this.path, env: { PATH: process.env.PATH, HOME: this.path, USER: user }, ...(isRoot && { uid: NOBODY, gid: NOBODY }) };
    const run = async (line) => (await promisify(execFile)(program, ["--config", config, ...line.split(" ")], options)).stdout;

    await run("migrate");
    for (const name of users) {
      const account = `--username ${name} --email ${name}@example.com --random-password --must-change-password=false`;
      this.tokens[name] = /\b[0-9a-f]{40}\b/.exec(await run(`admin user create ${account} --access-token --access-token-scopes all`))[0];
    }
    this.server = spawn(program, ["--config", config, "web"], { ...options, stdio: "ignore" });
    await until(async () => {
      assert.equal(this.server.exitCode, null, "Gitea has ended");
      return (await fetch(`${this.url}/api/healthz`).catch(() => undefined))?.ok;
    });
  }

  async stop() {
    if (this.server?.kill("SIGKILL")) await once(this.server, "close");
    if (this.path) fs.rmSync(this.path, { recursive: true, force: true, maxRetries: 5 });
  }

  /** `request` is a method and a path. Gives `{ status, json }`. */
  async ask(user, request, body) {
    const [method, path] = request.split(" ");
    const headers = { authorization: `token ${this.tokens[user]}`, "content-type": "application/json", connection: "close" };
    const response = await fetch(`${this.url}/api/v1/${path}`, { method, headers, ...(body && { body: JSON.stringify(body) }) });
    return { status: response.status, json: JSON.parse((await response.text()) || "null") };
  }

  /** The same, for a request that must succeed. Gives its JSON. */
  async api(user, request, body) {
    const { status, json } = await this.ask(user, request, body);
    assert.ok(status < 300, `${request} gave ${status}: ${JSON.stringify(json)}`);
    return json;
  }
}
