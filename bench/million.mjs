// How search grows from 100,000 archived entries to a million.
import { native } from "../tests/support/programs.mjs";
import { COMMON_WORD, RARE_WORD, board, inWorld } from "./support/boards.mjs";
import { heading, measure, report, timed } from "./support/measure.mjs";

await inWorld(native, { files: board(100_000, 3000) }, async (world) => {
  const [small, large] = [world.clone(), world.clone({ remote: world.bare("large.git", { files: board(1_000_000, 3000) }) })];
  heading("1,000,000 entries, archived");
  for (const [name, word] of [["rare", RARE_WORD], ["common", COMMON_WORD]]) {
    const search = (folder) => timed(folder, [...native.command, "search", word], { before: [[...native.command, "tail"]] });
    const results = await measure(11, { small: search(small), large: search(large) });
    report(`native \`search\`, ${name} word`, results.large, "100,000", results.small, 12, 12 * results.small.mb);
  }
});
