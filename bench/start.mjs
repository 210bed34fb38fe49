// What the npx program adds to Node's own start, on a small board.
import { npx } from "../tests/support/programs.mjs";
import { RARE_WORD, board, inWorld } from "./support/boards.mjs";
import { heading, measure, report, timed } from "./support/measure.mjs";

await inWorld(npx, { files: board(100) }, async (world) => {
  const clone = world.clone();
  const before = [[...npx.command, "tail"]];
  const results = await measure(41, {
    node: timed(clone, [process.execPath, "-e", "0"], { before }),
    search: timed(clone, [...npx.command, "search", RARE_WORD], { before }),
    post: timed(clone, [...npx.command, "post", "--agent", "bench", "--kind", "finding", "Note {round}."], { before }),
  });
  heading("100 entries");
  for (const name of ["search", "post"]) report(`npx \`${name}\``, results[name], "`node -e 0`", results.node, 1.4);
});
