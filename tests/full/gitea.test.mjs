// Landing on a real forge: its tokens, permissions, branch protection, forks and pull requests.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { Gitea } from "../support/gitea.mjs";
import { withItems } from "../support/items.mjs";
import { assertSoundUnderFaults, claimed, projectFiles } from "../support/merging.mjs";
import { backEnds, backEndsOnEachHost, eachProgram, native } from "../support/programs.mjs";
import { until } from "../support/until.mjs";
import { Remote, World } from "../support/world.mjs";

const POST = ["post", "--agent", "worker", "--kind", "finding", "--push"];
const ON_A_BRANCH = { "board/config.toml": 'branch = "agent-board"\n' };
const gitea = new Gitea();
let repositories = 0;

before(() => gitea.start(["owner", "writer", "reader"]));
after(() => gitea.stop());

/** A private repository of `owner`, where `writer` may write and `reader` may read. */
async function project(t, program) {
  const [world, name] = [await World.create(t, program, { files: null }), `app-${++repositories}`];
  world.home.git("config", "--global", "safe.directory", "*");
  const api = (request, body) => gitea.api("owner", request.replace(" ", ` repos/owner/${name}/`), body);
  await gitea.api("owner", "POST user/repos", { name, private: true, auto_init: true, default_branch: "main" });
  await api("PUT collaborators/writer", { permission: "write" });
  await api("PUT collaborators/reader", { permission: "read" });
  /** Gitea's own copy, to look at and to clone quickly. */
  const stored = (user) => {
    const path = join(gitea.path, "data/gitea-repositories", user, `${name}.git`);
    return Object.assign(new Remote(world, path), { url: `${gitea.url}/${user}/${name}.git`, branch: "main" });
  };
  return {
    name,
    world,
    api,
    stored,
    remote: stored("owner"),
    cloneAs: (user, of = "owner") => Object.assign(world.clone({ remote: stored(of) }), { env: { AGENT_BOARD_TOKEN: gitea.tokens[user] } }),
    protect: (rules) => api("POST branch_protections", { rule_name: "main", ...rules }),
    /** Opens a pull request with one new file, and gives a function that tries to merge it. */
    async propose(branch, files, meanwhile) {
      const [[path, content]] = Object.entries(files);
      await api(`POST contents/${path}`, { new_branch: branch, content: btoa(content) });
      await meanwhile?.();
      const { number } = await api("POST pulls", { title: branch, head: branch, base: "main" });
      const merge = () => gitea.ask("writer", `POST repos/owner/${name}/pulls/${number}/merge`, { Do: "merge" });
      // Gitea checks a pull request in the background, after each push to its base.
      return () => until(merge, ({ json }) => !/try again later/i.test(json?.message));
    },
  };
}

async function pushCheck(clone) {
  return JSON.parse((await clone.run(["doctor", "--json"])).stdout).checks.find(({ name }) => name === "push");
}

eachProgram((program) => {
  test("a token lands, a read-only user is told so, and a stranger is not told to check the network", async (t) => {
    const { api, cloneAs, remote } = await project(t, program);
    const [writer, reader] = [cloneAs("writer"), cloneAs("reader")];
    const id = await writer.post("worker", "start", "Starting.", "--push");
    const refs = remote.git("for-each-ref");
    assert.deepEqual([remote.ids(), await reader.ids("tail")], [[id], [id]]);
    assert.match((await pushCheck(writer)).message, /takes this login for pushes/);

    const { ok, message, fix } = await pushCheck(reader);
    assert.match(`${ok} ${message} ${fix}`, /^false .*no write access.*give it write access/);
    assert.match((await reader.expect(3, [...POST, "Hello."])).stderr, /no write access/);
    assert.equal(remote.git("for-each-ref"), refs);

    await api("DELETE collaborators/reader");
    assert.match((await reader.expect(3, ["sync"])).stderr, /hides it from this login.*give this login access/s);
    assert.match((await reader.expect(3, ["sync"], { env: { AGENT_BOARD_TOKEN: "not-a-token" } })).stderr, /refused the login/);
  });

  test("a protected main refuses a note, which lands once a board branch is merged", async (t) => {
    const { cloneAs, propose, protect, remote } = await project(t, program);
    await protect({ enable_push: false });
    const clone = cloneAs("writer");
    const { stdout, stderr } = await clone.expect(3, [...POST, "Hello."]);
    assert.match(stderr, /protected branch.*branch = "agent-board"/s);
    assert.equal((await (await propose("setup", ON_A_BRANCH))()).status, 200);
    assert.equal(await clone.ok("sync"), stdout);
    assert.deepEqual([remote.ids("agent-board"), remote.ids("main")], [[stdout.trim()], []]);
  });

  test("required signatures name commit.gpgsign, and a signed note lands", async (t) => {
    const { cloneAs, protect, remote } = await project(t, program);
    await protect({ enable_push: true, require_signed_commits: true });
    const clone = cloneAs("writer");
    const { stdout, stderr } = await clone.expect(3, [...POST, "Hello."]);
    assert.match(stderr, /signature it can verify.*git config commit\.gpgsign true/s);

    const settings = { "commit.gpgsign": "true", "gpg.format": "ssh", "user.signingkey": gitea.signingKey };
    for (const setting of Object.entries(settings)) clone.git("config", ...setting);
    await clone.ok("sync");
    assert.deepEqual(remote.ids(), [stdout.trim()]);
  });
}, backEnds);

test("notes on main make a pull request outdated, and notes on a board branch do not", async (t) => {
  const { cloneAs, propose, protect, remote } = await project(t, backEnds[0]);
  await protect({ enable_push: true, block_on_outdated_branch: true });
  const clone = cloneAs("writer");
  const mergeOutdated = await propose("one", { "one.txt": "1\n" }, () => clone.ok(...POST, "On main."));
  assert.match((await mergeOutdated()).json.message, /behind the base branch/);

  assert.equal((await (await propose("setup", ON_A_BRANCH))()).status, 200);
  const merge = await propose("two", { "two.txt": "2\n" }, () => clone.ok(...POST, "Before the merge."));
  const ids = remote.ids("agent-board");
  const landing = backEndsOnEachHost.map((program) => cloneAs("writer").expect(0, [...POST, `From ${program.name}.`], { program }));
  const [merged, ...landed] = await Promise.all([merge(), ...landing]);
  assert.equal(merged.status, 200);
  assert.deepEqual(remote.ids("agent-board"), [...ids, ...landed.map(({ stdout }) => stdout.trim())].toSorted());
  assert.ok(remote.files("main").includes("two.txt"));
});

test("Gitea takes 32 racing claims, two for each card", async (t) => {
  const { cloneAs, remote } = await project(t, backEnds[0]);
  const lead = cloneAs("writer");
  for (let number = 0; number < 16; number++) await lead.ok("card", "add", "--id", `T-${number}`, "--title", "A task", "--agent", "lead");
  const clones = Array.from({ length: 32 }, () => cloneAs("writer"));
  const ended = await Promise.all(clones.map((clone, number) => clone.run(["card", "claim", `T-${number >> 1}`, "--agent", `w${number}`, "--timeout", "900"])));
  const told = ended.flatMap(({ status, stderr }, number) => (assert.ok(status < 2, stderr), status === 0 ? [`T-${number >> 1} w${number}`] : []));
  const { cards } = await lead.json("card", "list", "--fetch");
  assert.deepEqual(cards.map(({ card, implementer }) => `${card} ${implementer}`).toSorted(), told.toSorted());
  assert.deepEqual([told.length, remote.git("for-each-ref", "refs/agent-board")], [16, ""]);
});

/** The same repository with a project to merge into. Each clone logs in by its URL, so that plain git can too. */
async function projectWithCheck(t) {
  const made = await project(t, native);
  const clone = () => {
    const folder = withItems(made.world.clone({ remote: made.remote }));
    folder.git("remote", "set-url", "origin", made.remote.url.replace("://", `://writer:${gitea.tokens.writer}@`));
    return folder;
  };
  const lead = clone();
  lead.commit(projectFiles());
  lead.git("push", "--quiet");
  return { ...made, clone, lead };
}

test("among kills, lost replies and plain pushes, only checked work is merged, once", async (t) => {
  const { world, clone } = await projectWithCheck(t);
  await assertSoundUnderFaults(world, 3, { clone, git: async (folder, ...args) => folder.git(...args) });
});

test("on a protected main, merge pushes the branch with a token, and the squashed pull request finishes the task", async (t) => {
  const { name, api, protect, cloneAs, clone, lead } = await projectWithCheck(t);
  await protect({});
  await lead.task("T-1");
  const worker = await claimed(cloneAs("writer"), "T-1", { "uses/a": "refund\n" });
  worker.commit({ "uses/b": "charge\n" });
  assert.equal((await worker.merge(0)).status, "proposed");
  await lead.expect(1, ["wait", "T-1", "--timeout", "0"]);

  const { number } = await api("POST pulls", { title: "T-1", head: "t-1", base: "main" });
  const squash = () => gitea.ask("writer", `POST repos/owner/${name}/pulls/${number}/merge`, { Do: "squash", delete_branch_after_merge: true });
  assert.equal((await until(squash, ({ json }) => !/try again later/i.test(json?.message))).status, 200);
  await clone().ok("wait", "T-1", "--timeout", "0");
});
