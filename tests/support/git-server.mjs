// A real `git http-backend` on loopback, which can ask for a token and be told to misbehave.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";

export class GitServer {
  /** Every request so far: `{ url, isPush, authorization, headers, body }`, and once it is served the reply's `bytes`. */
  requests = [];
  /** When set, the password that each request must bring. */
  token;
  /** Whether only a push needs that password. */
  isPublic = false;
  /**
   * Called for each request. It may be async, and may answer with an HTTP status, "hang", "drop" (close at
   * once), "lose-reply" (do the work, then close), a URL to redirect to, a buffer as the reply to a push, or
   * nothing for the usual service.
   */
  intercept = () => {};

  static async start(folder, env) {
    const server = new GitServer();
    server.http = createServer((request, response) => server.#serve(request, response, folder, env));
    server.http.keepAliveTimeout = 0;
    await server.resume();
    return server;
  }

  get url() {
    return `http://127.0.0.1:${this.port}`;
  }

  get pushes() {
    return this.requests.filter((request) => request.isPush);
  }

  /** Refuses connections until `resume`. */
  async stop() {
    const closed = new Promise((done) => this.http.close(done));
    this.http.closeAllConnections();
    await closed;
  }

  async resume() {
    await once(this.http.listen(this.port ?? 0, "127.0.0.1"), "listening");
    this.port = this.http.address().port;
  }

  async #serve(request, response, folder, env) {
    const { url, headers } = request;
    const seen = { url, isPush: url.endsWith("/git-receive-pack"), authorization: headers.authorization, headers };
    const body = await request.toArray().catch(() => undefined);
    if (!body) return;
    seen.body = Buffer.concat(body).toString("latin1");
    const password = Buffer.from(headers.authorization?.split(" ")[1] ?? "", "base64").toString().split(":")[1];
    if (this.token && password !== this.token && (!this.isPublic || url.includes("git-receive-pack"))) {
      this.requests.push({ ...seen, isPush: false });
      return void response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
    }
    this.requests.push(seen);
    const fault = await this.intercept(seen);
    if (fault === "hang") return;
    if (fault === "drop") return void request.socket.destroy();
    if (typeof fault === "number") return void response.writeHead(fault).end();
    if (fault instanceof URL) return void response.writeHead(302, { location: fault.href }).end();
    if (Buffer.isBuffer(fault)) return void response.writeHead(200, { "content-type": "application/x-git-receive-pack-result" }).end(fault);

    const output = await runBackend(request, Buffer.concat(body), folder, env);
    seen.bytes = output.length;
    if (fault === "lose-reply") return void request.socket.destroy();
    const end = output.indexOf("\r\n\r\n");
    const fields = Object.fromEntries(output.subarray(0, end).toString().split("\r\n").map((line) => line.split(": ")));
    response.writeHead(Number.parseInt(fields.Status ?? "200"), fields).end(output.subarray(end + 4));
  }
}

async function runBackend({ url, method, headers }, body, folder, env) {
  const [path, query = ""] = url.split("?");
  const backend = spawn("git", ["http-backend"], {
    stdio: ["pipe", "pipe", "ignore"],
    env: {
      ...env,
      GIT_PROJECT_ROOT: folder,
      GIT_HTTP_EXPORT_ALL: "1",
      REMOTE_USER: "test",
      PATH_INFO: path,
      QUERY_STRING: query,
      REQUEST_METHOD: method,
      CONTENT_LENGTH: String(body.length),
      CONTENT_TYPE: headers["content-type"] ?? "",
      HTTP_CONTENT_ENCODING: headers["content-encoding"] ?? "",
      GIT_PROTOCOL: headers["git-protocol"] ?? "",
    },
  });
  backend.stdin.on("error", () => {}).end(body);
  return Buffer.concat(await backend.stdout.toArray());
}
