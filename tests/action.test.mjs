// The composite action's own steps, run as a runner would run them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parse } from "yaml";
import { native, root } from "./support/programs.mjs";
import { World, entry, filesOf } from "./support/world.mjs";

const now = "2026-10-05T12:00:00Z";
const workflow = parse(readFileSync(join(root, "examples/ci/agent-board.yml"), "utf8"));
const ACTION = join(root, /^OWNER\/agent-board\/(.*)@/.exec(workflow.jobs.board.steps.at(-1).uses)[1]);
const action = parse(readFileSync(join(ACTION, "action.yml"), "utf8"));
const OLD = entry({ agent: "old" });
const LEAK = entry({ agent: "leaky", body: `Fine.\n🎉 use ghp_${"a1B2".repeat(9)}` });
const annotations = ({ stdout }) => stdout.match(/^::error .*?(?=,title|::)/gm) ?? [];

/** As `actions/checkout` leaves it: one commit, detached. */
function checkOut(world, ref) {
  const runner = world.folder();
  runner.git("init", "--quiet");
  runner.git("remote", "add", "origin", `file://${world.remote.path}`);
  runner.git("fetch", "--quiet", "--depth=1", "origin", ref);
  runner.git("checkout", "--quiet", "--detach", "FETCH_HEAD");
  return runner;
}

function runStep(runner, step, { event, ref = "refs/heads/main", inputs = {}, base = "", env: more = {} }) {
  const given = { program: runner.world.program.command.join(" "), ...inputs };
  const values = {
    ...Object.fromEntries(Object.entries(action.inputs).map(([name, input]) => [`inputs.${name}`, given[name] ?? input.default])),
    "github.event.repository.default_branch": "main",
    "github.event.merge_group.base_sha": base,
  };
  const expand = (text) => text.replace(/\${{ (.*) }}/, (_, name) => values[name] ?? assert.fail(`no value for ${name}`));
  const env = {
    ...Object.fromEntries(Object.entries(step.env ?? {}).map(([name, text]) => [name, expand(text)])),
    GITHUB_ACTION_PATH: ACTION,
    GITHUB_EVENT_NAME: event,
    GITHUB_REF: ref,
    GITHUB_BASE_REF: "main",
    GITHUB_SHA: runner.git("rev-parse", "HEAD"),
    ...more,
  };
  return runner.run([], { program: { command: ["bash", "-eo", "pipefail", "-c", step.run] }, env });
}

const check = (runner, options) => runStep(runner, action.runs.steps.at(-1), options);

const create = (t, files) => World.create(t, native, { now, files: { ...filesOf(OLD), ...files } });

/** Main gains a note and a new digest after the branch began, and more after GitHub made its merge commit. */
async function pullRequest(t, change) {
  const world = await create(t);
  const [author, other] = [world.clone(), world.clone()];
  author.commit(change);
  author.commit({ "code.txt": "A second commit.\n" });
  author.push("HEAD:refs/pull/1/head");
  await other.post("other", "start", "Landed before the merge commit.", "--push");
  const github = world.clone();
  const base = github.git("rev-parse", "HEAD");
  github.fetch("origin", "refs/pull/1/head");
  github.git("merge", "--quiet", "--no-ff", "--no-edit", "-X", "theirs", "FETCH_HEAD");
  github.push("HEAD:refs/pull/1/merge");
  await other.post("other", "done", "Landed after it.", "--push");
  return { world, base };
}

test("a sound pull request passes at depth 1, though main has moved on, and nothing is pushed", async (t) => {
  const { world, base } = await pullRequest(t, filesOf(entry({ agent: "author" })));
  const commits = world.remote.commits();
  for (const [ref, options] of [
    ["refs/pull/1/merge", { event: "pull_request" }],
    ["refs/pull/1/head", { event: "pull_request", env: { GITHUB_SHA: "0".repeat(40) } }],
    ["refs/pull/1/merge", { event: "merge_group", base }],
  ]) {
    const result = await check(checkOut(world, ref), options);
    assert.equal(result.status, 0, result.stdout + result.stderr);
  }
  assert.equal(world.remote.commits(), commits);
});

test("a faulty pull request fails, with an annotation on each line at fault", async (t) => {
  const { world } = await pullRequest(t, { ...filesOf(LEAK), [OLD.path]: null, "AGENT-BOARD.md": "Mine.\n" });
  const result = await check(checkOut(world, "refs/pull/1/merge"), { event: "pull_request" });
  const places = annotations(result).map((line) => /file=([^,]*),line=(\d+)/.exec(line).slice(1).join(":"));
  assert.deepEqual([result.status, places.toSorted()], [1, ["AGENT-BOARD.md:1", `${LEAK.path}:12`, `${OLD.path}:1`]]);
  assert.doesNotMatch(result.stdout + result.stderr, /ghp_a1/);
});

test("after a merge it pushes the digest once, and only from the default branch", async (t) => {
  const world = await create(t);
  for (const [options, commits] of [
    [{ ref: "refs/heads/feature" }, 1],
    [{ inputs: { render: "false" } }, 1],
    [{}, 2],
    [{}, 2],
  ]) {
    const result = await check(checkOut(world, "main"), { event: "push", ...options });
    assert.deepEqual([result.status, world.remote.commits()], [0, commits], result.stderr);
  }
  assert.match(world.remote.file("AGENT-BOARD.md"), /A note\./);
});

test("a leak fails the run on main, or on the board's own branch", async (t) => {
  const onMain = await check(checkOut(await create(t, filesOf(LEAK)), "main"), { event: "push" });
  const world = await create(t, { "board/config.toml": 'branch = "board"\n' });
  world.remote.commit(filesOf(LEAK), { branch: "board" });
  const onBranch = await check(checkOut(world, "main"), { event: "push", inputs: { remote: "true" } });
  for (const result of [onMain, onBranch]) assert.deepEqual([result.status, annotations(result).length], [1, 1]);
});

test("a wrong event or input fails with the fix", async (t) => {
  const runner = checkOut(await create(t), "main");
  assert.match((await check(runner, { event: "pull_request_target" })).stdout, /^::error.*Use pull_request/);
  assert.equal((await check(runner, { event: "push", inputs: { render: "yes" } })).status, 2);
});

test("without a program, it names its source for the cache, and uses what the cache brings", async (t) => {
  const runner = checkOut(await create(t), "main");
  runner.write("temp/agent-board/bin/agent-board", `#!/bin/sh\nexec ${native.command.join(" ")} "$@"\n`, { mode: 0o755 });
  const env = { RUNNER_TEMP: join(runner.path, "temp"), GITHUB_OUTPUT: join(runner.path, "output"), GITHUB_PATH: join(runner.path, "path") };
  for (const step of action.runs.steps.filter((one) => one.if && one.run)) {
    assert.equal((await runStep(runner, step, { event: "push", env })).status, 0);
  }
  assert.match(runner.read("output"), /^hash=[0-9a-f]{40}\n$/);
  const PATH = `${runner.read("path").trim()}:${process.env.PATH}`;
  assert.equal((await check(runner, { event: "push", inputs: { program: "" }, env: { PATH } })).status, 0);
});
