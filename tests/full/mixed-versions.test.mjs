// A team upgrades one agent at a time, so the released program and today's share remotes and state folders.
import assert from "node:assert/strict";
import { test } from "node:test";

import { contract } from "../support/cards.mjs";
import { eachProgram, released } from "../support/programs.mjs";
import { signedBoard } from "../support/signing.mjs";

eachProgram((current) => {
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
