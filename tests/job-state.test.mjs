// Artifacts, views and versions, and the three roles of `examples/roles`.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Cards } from "agent-board/cards";
import { HUMANS, NOW, board, withCards } from "./support/cards.mjs";
import { eachProgram, native, programs, root } from "./support/programs.mjs";
import { shell } from "./support/installed.mjs";
import { World } from "./support/world.mjs";

const EXAMPLE = join(root, "examples/roles");
const ROLES = ["researcher", "writer", "critic"];
const sha256 = (content) => createHash("sha256").update(content).digest("hex");
const play = (clone, role, around) => shell(clone, `exec node "${EXAMPLE}/${role}.mjs"`, around);
const trail = async (clone) => (await clone.show("REPLY-1")).trail.map((step) => `${step.agent} ${step.action}`);

async function ticket(t, program) {
  const world = await World.create(t, program, { now: NOW, files: HUMANS });
  const clone = withCards(world.clone());
  await clone.act("lead", "add", join(EXAMPLE, "REPLY-1.md"));
  await clone.act("lead", "put", "REPLY-1", "ticket", join(EXAMPLE, "ticket.txt"), "--readers", "researcher");
  await clone.act("lead", "plan", "REPLY-1", "--step", "research:researcher:todo", "--step", "write:writer:todo");
  return { world, clone };
}

// Each action kills its role twice: once before it is taken, and once before the answer is read.
const killing = (run) => `case "$2" in show|get) exec ${run};; esac
  if rm "$HOME/armed" 2>/dev/null; then ${run} >/dev/null; else touch "$HOME/armed"; fi; kill -KILL $PPID`;

test("the writer stops on a missing artifact, and its view never holds the raw ticket", async (t) => {
  const { clone } = await ticket(t, native);
  const early = await play(clone, "writer");
  assert.deepEqual([early.status, early.stdout], [1, "writer stops: REPLY-1 has no artifact `facts` at version 3\n"]);
  assert.equal((await trail(clone)).length, 3);
  await clone.act("pm", "note", "REPLY-1", "--role", "writer", "The refund is on its way.");
  for (const role of ROLES) assert.equal((await play(clone, role)).status, 0);

  const [{ version, decision }, raw] = [await clone.show("REPLY-1"), sha256(readFileSync(join(EXAMPLE, "ticket.txt")))];
  assert.equal(decision, "accept");
  for (let at = 1; at <= version; at++) {
    assert.doesNotMatch(await clone.ok("card", "show", "REPLY-1", "--as", "writer", "--at", `${at}`, "--json"), new RegExp(`${raw}|THIRD`));
  }
  const researcher = await clone.show("REPLY-1", "--as", "researcher");
  assert.deepEqual([researcher.artifacts[0].sha256, researcher.human_note], [raw, null]);
  assert.equal((await clone.refused("writer", "get", "REPLY-1", "ticket")).code, "not-a-reader");
  assert.match(await clone.ok("card", "get", "REPLY-1", "reply-1"), /Refund due: 38 EUR\n\nThe refund is on its way.\n$/);
});

test("the critic cannot approve evidence that cites a missing artifact, and the writer mends it", async (t) => {
  const { clone } = await ticket(t, native);
  await play(clone, "researcher");
  await clone.act("writer", "claim", "REPLY-1", "--branch", "reply-1");
  await clone.act("writer", "put", "REPLY-1", "reply-1", clone.draft(await clone.ok("card", "get", "REPLY-1", "facts")));
  await clone.act("writer", "report qa", "REPLY-1", "--criterion", "1 pass see artifact:fact-check");
  assert.equal((await clone.refused("critic", "review approve", "REPLY-1", "--checked", "1")).code, "missing-artifact");
  await play(clone, "critic");
  const sentBack = await clone.show("REPLY-1", "--as", "writer");
  assert.deepEqual([sentBack.decision, sentBack.reasons[0].tag, sentBack.attempt], ["reject", "missing-evidence", 2]);
  for (const role of ["writer", "critic"]) await play(clone, role);
  assert.equal((await clone.show("REPLY-1")).decision, "accept");
});

test("a role that is killed before or after any of its actions resumes from its last version", async (t) => {
  const { world, clone } = await ticket(t, native);
  let kills = 0;
  for (const role of ROLES) {
    // On a new machine each time, so that nothing but the card can carry its state.
    let result;
    while ((result = await play(world.clone(), role, killing)).signal === "SIGKILL") assert.ok(++kills <= 14);
    assert.equal(result.status, 0, result.stdout);
  }
  const steps = ["researcher put", "researcher plan", "writer claim", "writer put", "writer plan", "writer report-qa", "critic review-approve"];
  assert.deepEqual([(await trail(clone)).slice(3), kills], [steps, 2 * steps.length]);
});

test("a snapshot is the same bytes in every clone, on any day, from both programs and the library", async (t) => {
  const { world, clone } = await ticket(t, native);
  await play(clone, "researcher");
  const snapshot = ["card", "show", "REPLY-1", "--as", "researcher", "--at", "5", "--json"];
  const first = await clone.ok(...snapshot);
  await play(clone, "writer");
  const clones = [[], ["--depth", "1"], ["--config", "core.autocrlf=true"]].map((flags) => world.clone({ flags }));
  for (const other of clones) {
    for (const reader of programs) {
      assert.equal((await other.expect(0, snapshot, { program: reader, env: { AGENT_BOARD_NOW: "2031-01-01T00:00:00Z" } })).stdout, first);
    }
  }
  const files = world.remote.files().map((name) => ({ name, text: world.remote.file(name) }));
  assert.equal(`${JSON.stringify(new Cards(files).show("REPLY-1", { as: "researcher", at: 5 }))}\n`, first);
});

test("a blob that is altered or gone is an error, and stops an approval", async (t) => {
  const { world, clone } = await board(t, native);
  await clone.act("worker", "put", "A-1", "log", clone.draft("14 passed"));
  await clone.handBack("A-1", "See artifact:log.");
  for (const [content, code] of [["15 passed", "corrupt-artifact"], [null, "missing-artifact"]]) {
    world.remote.commit({ [`board/artifacts/${sha256("14 passed")}`]: content });
    assert.equal((await clone.expect(1, ["card", "get", "A-1", "log", "--fetch"])).stdout, "");
    assert.equal((await clone.jsonWithExit(1, "card", "get", "A-1", "log")).error.code, code);
    assert.equal((await clone.refused("critic", "review approve", "A-1", "--checked", "all")).code, code);
  }
});

eachProgram((program) => {
  test("any bytes come back as they were put, and a larger file is stored as its address and hash", async (t) => {
    const { world, clone } = await board(t, program);
    const [largest, larger] = [0, 1].map((more) => Buffer.alloc(2 ** 20 + more, "\xff\0\r\n", "latin1"));
    await clone.act("worker", "put", "A-1", "image", clone.draft(largest));
    assert.match((await clone.expect(2, ["card", "get", "A-1", "image"])).stderr, /--output/);
    await clone.ok("card", "get", "A-1", "image", "--output", "image.bin");
    assert.ok(readFileSync(join(clone.path, "image.bin")).equals(largest));

    const commits = world.remote.commits();
    assert.match((await clone.refused("worker", "put", "A-1", "data", clone.draft(larger))).message, /over 1 MiB/);
    assert.equal((await clone.refused("worker", "put", "A-1", "image", clone.draft("other"))).code, "artifact-exists");
    assert.equal((await clone.refused("stranger", "put", "A-1", "data", clone.draft("other"))).code, "not-allowed");
    assert.equal(world.remote.commits(), commits);
    await clone.act("worker", "put", "A-1", "data", clone.draft(larger), "--url", "https://example.com/data.bin");
    const { sha256: hash, bytes, url } = (await clone.show("A-1")).artifacts[1];
    assert.deepEqual([hash, bytes, url], [sha256(larger), larger.length, "https://example.com/data.bin"]);
    assert.equal((await clone.jsonWithExit(1, "card", "get", "A-1", "data")).error.code, "external-artifact");
    await clone.expect(0, ["card", "put", "A-1", "piped", "-", "--agent", "worker", "--url", "https://example.com/piped"], { input: "piped" });
    assert.equal((await clone.show("A-1")).artifacts[2].sha256, sha256("piped"));
  });
});
