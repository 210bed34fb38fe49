// A team upgrades one agent at a time, so the released program and today's share remotes and state folders.
import assert from "node:assert/strict";
import { test } from "node:test";

import { contract } from "../support/cards.mjs";
import { note, start as startOn, team, withItems } from "../support/items.mjs";
import { eachProgram, released } from "../support/programs.mjs";
import { signedBoard } from "../support/signing.mjs";

eachProgram((current) => {
  test("a crowd of both programs lands each note once, and gives each work item one holder", async (t) => {
    const { world } = await team(t, current);
    const clones = Array.from({ length: 12 }, () => world.clone());
    const start = (clone, number) => clone.run([...startOn(`w${number}`, `A-${number >> 1}`), "--timeout", "900"], { program: number % 3 ? current : released });
    const ended = await Promise.all(clones.map(start));
    assert.deepEqual(ended.map(({ status }) => status).toSorted(), [0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1]);
    assert.deepEqual(world.remote.ids(), ended.flatMap(({ status, stdout }) => (status === 0 ? [stdout.trim()] : [])).toSorted());
    assert.equal(world.remote.git("for-each-ref", "refs/agent-board"), "");
  });

  test("the released program sees the same holders and lists after tasks, a take-over and a sweep", async (t) => {
    const { world, clone } = await team(t, current, "strict = true");
    const old = withItems(world.clone());
    const asReleased = async (status, ...line) => JSON.parse((await old.expect(status, ["--json", ...line], { program: released })).stdout);
    const rows = ({ cards }) => cards.map(({ card, list, implementer, version }) => [card, list, implementer, version]);
    const steps = [
      ["card", "add", "--id", "T-1", "--title", "Routes", "--agent", "lead", "--priority", "1", "--owns", "app/[id]/page.tsx", "--shares", "README.md"],
      ["card", "add", "--id", "T-2", "--title", "More routes", "--agent", "lead", "--after", "T-1", "--owns", "app/[orderId]/page.tsx"],
      ["card", "claim", "--next", "--agent", "w1"],
      startOn("w2", "T-1", "--take-over"),
      note("w2", "done", "T-1", "Finished."),
      startOn("w3", "T-2"),
      ["sweep", "--agent", "w3", "--push"],
      startOn("w4", "A-1"),
      startOn("w5", "A-1", "--take-over"),
    ];
    for (const step of steps) {
      await clone.ok(...step);
      assert.deepEqual(rows(await asReleased(0, "card", "list", "--fetch")), rows(await clone.json("card", "list")), step.join(" "));
    }
    assert.deepEqual(await clone.states(), ["A-1 held w5", "T-2 ready", "T-1 done"]);
    assert.deepEqual((await asReleased(1, "check", "--agent", "w4", "--package", "A-1")).reasons.map(({ entry }) => entry.agent), ["w5"]);
    await asReleased(0, "validate", "--remote", "--check-generated");
    await asReleased(0, "card", "claim", "T-2", "--agent", "w6", "--branch", "t-2");
  });
  for (const [first, second] of [[released, current], [current, released]]) {
    test(`${second.name} reads, lands and respects what ${first.name} wrote on the same machine`, async (t) => {
      const { clone, remote } = await signedBoard(t, first);
      const as = (program) => async (status, line, input) => JSON.parse((await clone.expect(status, ["--json", ...line.split(" ")], { program, input })).stdout);
      const [one, other] = [as(first), as(second)];

      const start = await one(0, "post --agent worker --kind start --package W-1 --exclusive Mine.");
      assert.equal((await other(1, "post --agent other --kind start --package W-1 --exclusive Mine.")).error.code, "held");

      await other(0, "card add - --agent lead", contract("A-1"));
      await one(0, "card claim A-1 --agent worker --branch a-1");
      assert.equal((await other(1, "card claim A-1 --agent other --branch a-1")).error.code, "not-allowed");

      const blocker = await one(3, "post --agent worker --kind blocker --package W-1 --push --timeout 0 Stuck.");
      assert.deepEqual((await other(0, "blockers")).entries.map(({ id }) => id), [blocker.id]);
      const mended = await other(0, `post --agent other --kind finding --resolves ${blocker.id} --push Mended.`);
      assert.deepEqual([start, blocker, mended].filter(({ id }) => !remote.ids().includes(id)), []);
      assert.deepEqual(clone.queued(), []);

      // Each reads after the other has written the caches.
      for (const run of [one, other, one]) {
        const { entries } = await run(0, "search");
        assert.deepEqual(entries.map(({ id, signature }) => [id, signature.verdict]), remote.ids().toReversed().map((id) => [id, "valid"]));
        assert.equal((await run(0, "blockers")).total, 0);
        assert.equal((await run(0, "card list")).cards[0].implementer, "worker");
        assert.equal((await run(0, "audit")).sound, true);
      }
      remote.fsck();
    });
  }
});
