// What the npx program adds to Node's own start, on a small board.
import { npx } from "../tests/support/programs.mjs";
import { RARE_WORD, board, inWorld } from "./support/boards.mjs";
import { heading, measure, report, timed } from "./support/measure.mjs";

await inWorld(npx, { files: board(100) }, async (world) => {
  const clone = world.clone();
  clone.edit({ "package.json": "{}", "node_modules/.bin/.keep": "", "event.json": JSON.stringify({ hook_event_name: "PostToolUse", session_id: "bench" }) });
  clone.link(npx.command[1], "node_modules/.bin/agent-board");
  const before = [[...npx.command, "tail"]];
  const results = await measure(41, {
    node: timed(clone, [process.execPath, "-e", "0"], { before }),
    search: timed(clone, [...npx.command, "search", RARE_WORD], { before }),
    brief: timed(clone, [...npx.command, "brief", "--package", "API-7"], { before }),
    hook: timed(clone, ["sh", "-c", 'exec "$@" hook claude < event.json', "sh", ...npx.command], { before }),
    typed: timed(clone, ["npx", "--offline", "--no", "--", "agent-board", "search", RARE_WORD], { before }),
    post: timed(clone, [...npx.command, "post", "--agent", "bench", "--kind", "finding", "Note {round}."], { before }),
  });
  heading("100 entries");
  for (const name of ["search", "post", "brief", "hook"]) report(`npx program, \`${name}\``, results[name], "`node -e 0`", results.node, 1.7);
  report("`npx agent-board search`, as typed", results.typed, "`node -e 0`", results.node, Infinity);
});
