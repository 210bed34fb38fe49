// Each file in transcripts/ is a shell session that every build must repeat exactly: `$ ` starts a command,
// `> ` continues it, `! ` is standard error, `? ` an exit code other than 0, and all else standard output.

import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { runTool } from "./installed.mjs";
import { root } from "./programs.mjs";
import { World } from "./world.mjs";

const FOLDER = join(root, "tests/transcripts");

/** Each one's path, by its name. */
export const TRANSCRIPTS = Object.fromEntries(readdirSync(FOLDER).map((name) => [name, join(FOLDER, name)]));

/** Gives the transcript that this program makes of the same commands. */
export async function replay(t, program, transcript) {
  const clone = (await World.create(t, program, { now: "2026-10-05T10:00:00Z" })).clone();
  cpSync(join(root, "crates/core/tests/cases/digest/board"), join(clone.path, "board"), { recursive: true });
  clone.commit();
  clone.push();
  let replayed = "";
  for (const [step] of transcript.matchAll(/^(\/\/ .*|\$ .*(\n>( .*)?)*)$/gm)) {
    replayed += `${step.startsWith("//") && replayed ? "\n" : ""}${step}\n`;
    if (step.startsWith("//")) continue;
    const { status, stdout, stderr } = await runTool(clone, ["bash", "-c", step.replaceAll(/^[$>] ?/gm, "")]).done;
    replayed += stdout + stderr.replaceAll(/.*\n/g, "! $&") + (status === 0 ? "" : `? ${status}\n`);
  }
  return replayed;
}
