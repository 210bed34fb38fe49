// `hook`, with payloads in the shapes that each harness declares: Claude Code in the `*HookInput` types of
// @anthropic-ai/claude-agent-sdk, and Codex in codex-rs/hooks/schema/generated.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";

import { HOSTILE, NOW, after, landed, outsideFrame, putOnPath } from "./support/agents.mjs";
import { contract, withCards } from "./support/cards.mjs";
import { eachProgram, native } from "./support/programs.mjs";
import { until } from "./support/until.mjs";
import { World } from "./support/world.mjs";

const TOOL = { tool_name: "Bash", tool_input: { command: "ls" }, tool_use_id: "call_1" };
const STOP = { stop_hook_active: false, agent_transcript_path: "/t/sub.jsonl", last_assistant_message: "Done." };
const SUBAGENT = { agent_id: "a4d2c8f1e0b3a297", agent_type: "general-purpose" };
const TURN = { model: "m", permission_mode: "default", turn_id: "t1" };
const HARNESSES = {
  claude: {
    base: { session_id: "5f0c1b2e-7d3a-4c11-9e52-0a8b6c4d2e19", transcript_path: "/t/s.jsonl" },
    launch: { tool_name: "Agent", tool_input: { description: "d", prompt: "p" } },
    SessionStart: { source: "startup" },
    SubagentStart: SUBAGENT,
    PreToolUse: { permission_mode: "default", ...TOOL },
    PostToolUse: { permission_mode: "default", ...TOOL, tool_response: { stdout: "" }, duration_ms: 3 },
    SubagentStop: { ...SUBAGENT, ...STOP },
    Stop: { stop_hook_active: false },
    SessionEnd: { reason: "prompt_input_exit" },
  },
  codex: {
    base: { session_id: "019a2f3c-1111-7000-8000-0a8b6c4d2e19", transcript_path: null },
    launch: { tool_name: "spawn_agent", tool_input: { message: "p" } },
    SessionStart: { model: "m", permission_mode: "default", source: "startup" },
    SubagentStart: { ...TURN, ...SUBAGENT },
    PreToolUse: { ...TURN, ...TOOL },
    PostToolUse: { ...TURN, ...TOOL, tool_response: "" },
    SubagentStop: { ...TURN, ...SUBAGENT, ...STOP },
    Stop: { ...TURN, stop_hook_active: false, last_assistant_message: null },
    SessionEnd: { reason: "other" },
  },
};

const nameIn = (text) => /Your name is ([a-z0-9-]+)\./.exec(text)[1];

async function setUp(t, program, harness, options) {
  const world = await World.create(t, program, { now: NOW, files: { "board/config.toml": "push = true\n" }, ...options });
  const clone = world.clone();
  const payload = (event, fields) => JSON.stringify({ ...HARNESSES[harness].base, cwd: clone.path, hook_event_name: event, ...HARNESSES[harness][event], ...fields });
  /** Gives the text that the model gets. It runs in another folder, as it does for a worktree. */
  async function fire(event, fields, { minutes = 0, flags = [] } = {}) {
    const env = { AGENT_BOARD_HOME: clone.state, AGENT_BOARD_NOW: after(minutes), ...clone.env };
    const { stdout, stderr } = await world.home.expect(0, ["hook", harness, ...flags], { input: payload(event, fields), env });
    assert.equal(stderr, "");
    if (stdout === "") return "";
    const { hookSpecificOutput: { hookEventName, additionalContext, permissionDecision, permissionDecisionReason, ...unknown }, ...rest } = JSON.parse(stdout);
    assert.deepEqual([hookEventName, unknown, rest], [event, {}, {}]);
    return additionalContext ?? `${permissionDecision}: ${permissionDecisionReason}`;
  }
  /** The remote's notes, once the background has landed all that waits. */
  async function notes() {
    await until(async () => (await clone.ok("sync", "--dry-run")) === "");
    await clone.ok("sync");
    return (await landed(world)).map((note) => `${note.agent} ${note.kind} ${note.packages}`);
  }
  return { world, clone, payload, fire, notes };
}

for (const harness of Object.keys(HARNESSES)) {
  test(`${harness}: the brief at each start, one start note, and a handoff at the end`, async (t) => {
    const { world, clone, fire, notes } = await setUp(t, native, harness);
    await world.clone().post("other", "blocker", HOSTILE, "--package", "B-1");
    clone.env.AGENT_BOARD_PACKAGE = "A-1";
    const first = await fire("SessionStart");
    const name = nameIn(first);
    assert.match(first, /INJECTED/);
    assert.doesNotMatch(outsideFrame(first), /INJECTED/);
    for (const source of ["compact", "resume"]) {
      const again = await fire("SessionStart", { source }, { minutes: 20 });
      assert.equal(nameIn(again), name);
      assert.match(again, /post no second one.*INJECTED/s);
    }
    assert.equal(await fire("Stop"), "");
    for (const _ of ["once", "twice"]) assert.equal(await fire("SessionEnd", {}, { minutes: 21 }), "");
    assert.match(await fire("SessionStart", { source: "resume" }, { minutes: 22 }), /Your work was handed off/);
    await fire("SessionEnd", {}, { minutes: 23 });
    assert.deepEqual((await notes()).filter((note) => note.startsWith(name)), ["start", "handoff"].map((kind) => `${name} ${kind} A-1`));
    assert.equal(clone.git("status", "--short"), "");
  });

  test(`${harness}: no note until a work item is named, and each session and subagent has a name`, async (t) => {
    const { clone, fire, notes } = await setUp(t, native, harness);
    const otherSession = { session_id: HARNESSES[harness].base.session_id.replace(/9$/, "0") };
    const starts = [["SessionStart"], ["SessionStart", otherSession], ["SubagentStart"], ["SubagentStart", { agent_id: "killed" }]];
    const names = [];
    for (const start of starts) names.push(nameIn(await fire(...start)));
    assert.equal(new Set(names).size, 4);
    await fire("SessionEnd", otherSession);
    assert.deepEqual(await notes(), []);

    const [main, , stopped, killed] = names;
    for (const [n, agent] of [main, stopped, killed].entries()) await clone.post(agent, "start", "Mine.", "--package", `A-${n}`);
    await clone.post(main, "done", "Done.", "--package", "A-0");
    await fire("SubagentStop", {}, { minutes: 1 });
    // A subagent of Codex can go on after that event.
    assert.equal((await notes()).length, harness === "codex" ? 4 : 5);
    await fire("SessionEnd", {}, { minutes: 2 });
    assert.deepEqual((await notes()).slice(3), [`${main} done A-0`, `${stopped} handoff A-1`, `${killed} handoff A-2`]);

    assert.match(await fire("SubagentStart", {}, { minutes: 3 }), /Your work was handed off when you stopped/);

    clone.env.AGENT_BOARD_AGENT = "Given";
    assert.equal(nameIn(await fire("SessionStart")), "given");
    assert.equal(nameIn(await fire("SessionStart", {}, { flags: ["--agent", "flag"] })), "flag");
    assert.match(nameIn(await fire("SubagentStart")), /^given-./);
  });

  test(`${harness}: with --gate, check comes before a merge or a launch`, async (t) => {
    const { world, clone, fire } = await setUp(t, native, harness, { http: true });
    const [merge, gate] = [{ tool_input: { command: "gh pr merge 4" } }, { flags: ["--gate"] }];
    await clone.post(nameIn(await fire("SessionStart")), "start", "Mine.", "--package", "A-1");
    for (const fields of [merge, { ...merge, ...SUBAGENT }]) assert.equal(await fire("PreToolUse", fields, gate), "");

    await world.clone().post("other", "blocker", "Main is red.", "--package", "A-1");
    for (const fields of [merge, HARNESSES[harness].launch]) assert.match(await fire("PreToolUse", fields, gate), /^deny: .*Main is red/s);
    assert.equal((await fire("PreToolUse", {}, gate)) + (await fire("PreToolUse", merge)), "");
    await world.server.stop();
    assert.match(await fire("PreToolUse", merge, gate), /^deny: .*Main is red/s);
  });
}

test("the gate sees a push to the default branch, and the work of a session that has been resumed", async (t) => {
  const { world, clone, fire, notes } = await setUp(t, native, "claude", { http: true });
  const gate = (command, fields) => fire("PreToolUse", { tool_input: { command }, ...fields }, { flags: ["--gate"] });
  clone.git("switch", "--quiet", "-c", "work");
  await clone.post(nameIn(await fire("SessionStart")), "start", "Mine.", "--package", "A-1", "--push");
  await world.server.stop();
  assert.match(await gate("git push origin HEAD:main"), /^Agent board: it could not be fetched/);
  await world.server.resume();

  await world.clone().post("other", "blocker", "Main is red.", "--package", "A-1", "--push");
  assert.match(await gate("git push origin HEAD:main"), /^deny: .*Main is red/s);
  assert.equal(await gate("git push -u origin HEAD"), "");
  clone.git("config", "branch.work.merge", "refs/heads/main");
  assert.equal(await gate("git push"), "");
  world.home.git("config", "--global", "push.default", "upstream");
  assert.match(await gate("git push"), /^deny/);

  await fire("SessionEnd");
  await until(notes, (all) => all.some((note) => note.includes("handoff")));
  await fire("SessionStart", { source: "resume" });
  assert.match(await gate("gh pr merge"), /^deny: .*Main is red/s);
  assert.match(await gate("gh pr merge", { session_id: "a-new-session" }), /^deny: .*Main is red/s);
  clone.git("switch", "--quiet", "main");
  assert.match(await gate("git push"), /^deny: .*Main is red/s);
  for (const line of ["git merge work && git push", "git merge work && git merge zz", "gh pr merge work", "git push origin origin/work:main"]) {
    assert.match(await gate(line, { session_id: "a-new-session" }), /^deny: .*Main is red/s, line);
  }
  assert.equal(await gate("git push", { session_id: "a-new-session" }), "");
});

test("a session that wanders into a nested clone stays with its board", async (t) => {
  const { clone, fire, notes } = await setUp(t, native, "codex");
  const name = nameIn(await fire("SessionStart", {}, { flags: ["--package", "A-1"] }));
  clone.git("init", "--quiet", "vendor");
  const cwd = clone.at("vendor").path;
  assert.match(await fire("SessionStart", { cwd, source: "compact" }), /start A-1/);
  await fire("SessionEnd", { cwd });
  assert.deepEqual(await notes(), [`${name} start A-1`, `${name} handoff A-1`]);
});

// Neither harness was run. The payloads follow github/docs, content/copilot/reference/hooks-reference.md, and cursor.com/docs/hooks.
const GUESTS = {
  copilot: {
    payload: (event, cwd) => ({ hook_event_name: event, session_id: "s-1", timestamp: NOW, cwd, source: event === "SessionStart" ? "new" : undefined, tool_name: "Bash" }),
    context: "additionalContext",
    denial: ({ permissionDecision, permissionDecisionReason }) => `${permissionDecision}: ${permissionDecisionReason}`,
    shell: { COPILOT_CLI: "1", COPILOT_AGENT_SESSION_ID: "s-1" },
  },
  cursor: {
    payload: (event, cwd) => ({ hook_event_name: event[0].toLowerCase() + event.slice(1), conversation_id: "s-1", cursor_version: "3.0.0", workspace_roots: [cwd], tool_name: "Shell" }),
    context: "additional_context",
    denial: ({ permission, agent_message }) => `${permission}: ${agent_message}`,
    shell: { CURSOR_AGENT: "1" },
  },
};

for (const [guest, { payload, context, denial, shell }] of Object.entries(GUESTS)) {
  test(`${guest}, which loads Claude Code's hooks, is known by its payloads and answered in its own form`, async (t) => {
    const { world, clone, notes } = await setUp(t, native, "claude");
    const fire = async (event) => {
      const input = JSON.stringify({ ...payload(event, clone.path), tool_input: { command: "gh pr merge" } });
      const { stdout, stderr } = await clone.expect(0, ["hook", "claude", "--gate"], { input });
      assert.equal(stderr, "");
      return stdout && JSON.parse(stdout);
    };
    const name = nameIn((await fire("SessionStart"))[context]);
    assert.match(name, new RegExp(`^${guest}-`));
    await clone.expect(0, ["post", "--kind", "start", "--package", "A-1", "Mine."], { env: shell });
    await world.clone().post("other", "blocker", "Main is red.", "--package", "A-1");
    assert.match(denial(await fire("PreToolUse")), /^deny: .*Main is red/s);
    assert.match((await fire("PostToolUse"))[context], /Main is red/);
    await fire("SessionEnd");
    assert.deepEqual((await notes()).filter((note) => note.startsWith(name)), [`${name} start A-1`, `${name} handoff A-1`]);
  });
}

test("the gate lets an agent catch up, and launch a subagent that only reads", async (t) => {
  const { world, clone, fire } = await setUp(t, native, "codex");
  await fire("SessionStart", {}, { flags: ["--package", "A-1"] });
  await world.clone().post("other", "blocker", "Main is red.", "--package", "A-1");
  clone.git("switch", "--quiet", "-c", "work");
  const gate = (tool_name, tool_input) => fire("PreToolUse", { tool_name, tool_input }, { flags: ["--gate"] });
  assert.equal((await gate("Bash", { command: "git merge origin/main" })) + (await gate("Agent", { subagent_type: "Explore" })), "");
  assert.match(await gate("Bash", { command: "git switch main && git merge work" }), /^deny/);
  assert.match(await gate("collaborationspawn_agent", {}), /^deny/);
  await clone.expect(2, ["serach", "hook"]);
});

test("the gate stops a merge of work that was taken over, also from the main worktree", async (t) => {
  const { world, clone, fire } = await setUp(t, native, "codex");
  clone.git("switch", "--quiet", "-c", "work");
  clone.git("worktree", "add", "--quiet", "../trunk", "main");
  await clone.post(nameIn(await fire("SessionStart")), "start", "Mine.", "--package", "A-1", "--exclusive");
  const gate = (command) => fire("PreToolUse", { tool_input: { command } }, { flags: ["--gate"], minutes: 2 });
  assert.equal(await gate("cd ../trunk && git merge work"), "");
  const takeOver = ["post", "--agent", "other", "--kind", "start", "--package", "A-1", "--exclusive", "--take-over", "Mine now."];
  await world.clone().expect(0, takeOver, { env: { AGENT_BOARD_NOW: after(1) } });
  assert.match(await gate("cd ../trunk && git merge work"), /^deny/);
});

test("the gate passes on what makes its yes doubtful", async (t) => {
  const { world, clone, fire } = await setUp(t, native, "claude");
  await clone.post(nameIn(await fire("SessionStart")), "start", "Mine.", "--package", "A-1");
  clone.git("remote", "add", "upstream", world.bare("upstream.git").url);
  assert.match(await fire("PreToolUse", { tool_input: { command: "gh pr merge 4" } }, { flags: ["--gate"] }), /^Agent board: this is the board of origin, not of upstream/);
});

test("with one card approved, the gate still stops the merge of another's branch", async (t) => {
  const { clone, fire } = await setUp(t, native, "claude");
  const name = nameIn(await fire("SessionStart"));
  const session = ["--session", HARNESSES.claude.base.session_id];
  await withCards(clone).add(contract("A-1"), contract("A-2"));
  for (const id of ["A-1", "A-2"]) {
    await clone.act(name, "claim", id, "--branch", `work-${id}`, ...session);
    await clone.act(name, "report qa", id, "--criterion", "1 pass ran", "--criterion", "2 pass tested", ...session);
  }
  await clone.act("critic", "review approve", "A-1", "--checked", "all");
  const merge = (branch) => fire("PreToolUse", { tool_input: { command: `git merge ${branch}` } }, { flags: ["--gate"] });
  assert.equal(await merge("work-A-1"), "");
  assert.match(await merge("work-A-2"), /^deny: .*A-2/s);
});

test("a nudge comes after 30 minutes without a note, and at most that often", async (t) => {
  const { clone, fire } = await setUp(t, native, "claude");
  const name = nameIn(await fire("SessionStart"));
  const post = (minutes, kind) => clone.expect(0, ["post", "--agent", name, "--kind", kind, "--package", "A-1", "Text."], { env: { AGENT_BOARD_NOW: after(minutes) } });
  const nudges = async (...times) => {
    const found = [];
    for (const minutes of times) found.push(...((await fire("PostToolUse", {}, { minutes })) ? [minutes] : []));
    return found;
  };
  await post(10, "start");
  assert.deepEqual(await nudges(29, 39, 40, 41, 69), [40]);
  assert.match(await fire("PostToolUse", { tool_response: "x".repeat(3 << 20) }, { minutes: 70 }), new RegExp(`--agent ${name} --package A-1 --kind progress`));
  await post(80, "done");
  assert.deepEqual(await nudges(111, 200), []);
});

test("it posts no start on another agent's item, and no note under run", async (t) => {
  const { world, clone, payload, fire, notes } = await setUp(t, native, "claude");
  putOnPath(world);
  await world.clone().post("holder", "start", "Mine.", "--package", "A-1");
  assert.match(await fire("SessionStart", {}, { flags: ["--package", "A-1"] }), /Do not work on this item: holder holds A-1/);
  const script = `for payload; do echo "$payload" | agent-board hook claude; done`;
  await clone.ok("run", "--agent", "w1", "--package", "A-2", "--", "sh", "-c", script, "sh", payload("SessionStart"), payload("SessionEnd"));
  assert.deepEqual(await notes(), ["holder start A-1", "w1 start A-2", "w1 handoff A-2"]);
  assert.match((await landed(world)).at(-1).body, /exit status 0/);
});

eachProgram((program) => {
  test("a session keeps its name, its id and its item through /clear, and its commands need none of them", async (t) => {
    const { world, clone, fire, notes } = await setUp(t, program, "claude");
    const name = nameIn(await fire("SessionStart", {}, { flags: ["--package", "A-1"] }));
    await fire("SessionEnd", { reason: "clear" });
    assert.equal(nameIn(await fire("SessionStart", { session_id: "second", source: "clear" })), name);
    const env = { CLAUDE_CODE_SESSION_ID: "second" };
    await clone.expect(0, ["post", "--kind", "progress", "On it."], { env });
    await clone.expect(0, ["post", "--kind", "finding", "--package", "", "Aside."], { env });
    await clone.expect(0, ["check", "--for", "merge"], { env });
    assert.deepEqual(await notes(), ["start A-1", "progress A-1", "finding "].map((note) => `${name} ${note}`));
    assert.deepEqual(new Set((await landed(world)).map(({ session }) => session)), new Set([HARNESSES.claude.base.session_id]));
  });

  test("a task goes back to the backlog when its session ends, and a further turn is told", async (t) => {
    const { clone, fire } = await setUp(t, program, "codex");
    const name = nameIn(await fire("SessionStart"));
    await clone.ok("card", "add", "--id", "T-1", "--title", "Work", "--agent", "lead");
    await clone.ok("card", "claim", "T-1", "--agent", name, "--session", HARNESSES.codex.base.session_id);
    await fire("SessionEnd", {}, { minutes: 1 });
    await until(async () => (await clone.json("card", "show", "T-1", "--fetch")).list === "Backlog");
    assert.match(await fire("SessionStart", { source: "resume" }, { minutes: 2 }), /Your work was handed off/);
  });

  test("a session that ends in a worktree which has been removed leaves a handoff", async (t) => {
    const { clone, payload, fire, notes } = await setUp(t, program, "codex");
    clone.git("worktree", "add", "--quiet", "../work");
    const work = clone.at("../work");
    const name = nameIn(await fire("SessionStart", { cwd: work.path }, { flags: ["--package", "A-1"] }));
    await notes();
    const wrapper = ["sh", "-c", 'git worktree remove --force . && exec "$@"', "sh"];
    await work.expect(0, ["hook", "codex"], { wrapper, input: payload("SessionEnd", { cwd: work.path }) });
    await until(() => clone.remote.ids().length === 2);
    assert.deepEqual(await notes(), [`${name} start A-1`, `${name} handoff A-1`]);
  });

  test("where the harness can start no hook there, the MCP server hands off as it is stopped", async (t) => {
    const { clone, fire, notes } = await setUp(t, program, "codex");
    clone.git("worktree", "add", "--quiet", "../work");
    const work = clone.at("../work");
    const name = nameIn(await fire("SessionStart", { cwd: work.path }, { flags: ["--package", "A-1"] }));
    const server = work.start(["mcp"], { input: null });
    server.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
    await once(server.stdout, "data");
    await notes();
    clone.git("worktree", "remove", "--force", work.path);
    server.kill("SIGTERM");
    await server.done;
    assert.deepEqual(await notes(), [`${name} start A-1`, `${name} handoff A-1`]);
  });

  test("the end of a session does not wait for the remote", async (t) => {
    const { world, clone, fire, notes } = await setUp(t, program, "claude", { http: true });
    clone.env.AGENT_BOARD_AGENT = "w1";
    await clone.post("w1", "start", "Mine.", "--package", "A-1");
    let hasReturned = false;
    world.server.intercept = () => until(() => hasReturned);
    await fire("SessionEnd");
    assert.match(await clone.ok("sync", "--dry-run"), /w1 +handoff/);
    hasReturned = true;
    assert.deepEqual(await notes(), ["w1 start A-1", "w1 handoff A-1"]);
  });

  test("no fault blocks the agent, and it can be silenced", async (t) => {
    const { world, clone, payload } = await setUp(t, program, "claude");
    const good = payload("SessionStart");
    for (const [args, input, env] of [
      [["hook"], "{"],
      [["hook"], ""],
      [["hook"], '{"hook_event_name": 4}'],
      [["hook"], payload("SessionStart", { cwd: "/no/such/folder" })],
      [["hook", "--no-such-flag"], good],
      [["hook", "emacs"], good],
      [["-C", "nowhere", "hook"], payload("SessionStart", { cwd: undefined })],
      [["hook"], good, { AGENT_BOARD_NOW: "never" }],
      [["hook"], good, { AGENT_BOARD_AGENT: "no good" }],
    ]) {
      const { stdout, stderr } = await clone.expect(0, args, { input, env });
      assert.deepEqual([stdout, stderr.startsWith("error: ")], ["", true], args.join(" "));
    }
    const silenced = await clone.expect(0, ["hook", "--package", "A-1"], { input: good, env: { AGENT_BOARD_DISABLE: "1" } });
    const noBoard = await clone.expect(0, ["hook"], { input: payload("SessionStart", { cwd: world.folder().path }) });
    assert.equal(silenced.stdout + silenced.stderr + noBoard.stdout + noBoard.stderr + (await clone.ok("tail")), "");
  });
});
