// UPDATE_TRANSCRIPTS=1 writes the transcripts anew.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { eachProgram } from "./support/programs.mjs";
import { TRANSCRIPTS, replay } from "./support/transcripts.mjs";

eachProgram((program) => {
  for (const [name, path] of Object.entries(TRANSCRIPTS)) {
    test(name, async (t) => {
      const expected = readFileSync(path, "utf8");
      const actual = await replay(t, program, expected);
      if (process.env.UPDATE_TRANSCRIPTS) writeFileSync(path, actual);
      else assert.equal(actual, expected);
    });
  }
});
