// Each file in transcripts/ is a shell session that both programs must repeat exactly: `$ ` starts a command,
// `> ` continues it, `! ` is standard error, `? ` an exit code other than 0, and all else standard output.
// UPDATE_TRANSCRIPTS=1 writes them anew.
import assert from "node:assert/strict";
import { cpSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { runTool } from "./support/installed.mjs";
import { eachProgram, root } from "./support/programs.mjs";
import { World } from "./support/world.mjs";

const FOLDER = join(root, "tests/transcripts");

async function replay(clone, transcript) {
  let replayed = "";
  for (const [step] of transcript.matchAll(/^(\/\/ .*|\$ .*(\n>( .*)?)*)$/gm)) {
    replayed += `${step.startsWith("//") && replayed ? "\n" : ""}${step}\n`;
    if (step.startsWith("//")) continue;
    const { status, stdout, stderr } = await runTool(clone, ["bash", "-c", step.replaceAll(/^[$>] ?/gm, "")]).done;
    replayed += stdout + stderr.replaceAll(/.*\n/g, "! $&") + (status === 0 ? "" : `? ${status}\n`);
  }
  return replayed;
}

eachProgram((program) => {
  for (const name of readdirSync(FOLDER)) {
    test(name, async (t) => {
      const clone = (await World.create(t, program, { now: "2026-10-05T10:00:00Z" })).clone();
      cpSync(join(root, "crates/core/tests/cases/digest/board"), join(clone.path, "board"), { recursive: true });
      clone.commit();
      clone.push();
      const expected = readFileSync(join(FOLDER, name), "utf8");
      const actual = await replay(clone, expected);
      if (process.env.UPDATE_TRANSCRIPTS) writeFileSync(join(FOLDER, name), actual);
      else assert.equal(actual, expected);
    });
  }
});
