// What the npm package adds to Node's own start, on a small board.
import { join } from "node:path";

import { asDependency } from "../tests/support/installed.mjs";
import { npx } from "../tests/support/programs.mjs";
import { RARE_WORD, board, inWorld } from "./support/boards.mjs";
import { heading, measure, report, timed } from "./support/measure.mjs";

await inWorld(npx, { files: board(100) }, async (world) => {
  const clone = world.clone();
  const installed = asDependency(clone, { nativeProgram: true });
  await clone.expect(0, ["init", "--hooks", "claude"], { program: installed });
  // The configuration that `init` wrote would make each post land.
  clone.remove("board/config.toml");
  clone.edit({ "node_modules/.bin/.keep": "", "event.json": JSON.stringify({ hook_event_name: "PostToolUse", session_id: "bench" }) });
  clone.link(installed.command[1], "node_modules/.bin/agent-board");
  const line = JSON.parse(clone.read(".claude/settings.json")).hooks.PostToolUse[0].hooks[0].command;
  const before = [[...npx.command, "tail"]];
  const hook = (text) => timed(clone, ["sh", "-c", `exec < event.json; ${text}`], { before });
  const results = await measure(41, {
    node: timed(clone, [process.execPath, "-e", "0"], { before }),
    copy: hook(line),
    handedOver: hook(line.replace(/^\S+/, join(clone.path, "node_modules/.bin/agent-board"))),
    search: timed(clone, [...npx.command, "search", RARE_WORD], { before }),
    brief: timed(clone, [...npx.command, "brief", "--package", "API-7"], { before }),
    hook: hook(line.replace(/^\S+/, npx.command.join(" "))),
    typed: timed(clone, ["npx", "--offline", "--no", "--", "agent-board", "search", RARE_WORD], { before }),
    post: timed(clone, [...npx.command, "post", "--agent", "bench", "--kind", "finding", "Note {round}."], { before }),
  });
  heading("100 entries");
  report("the hook that `init` writes for a dependency", results.copy, "`node -e 0`", results.node, 1.4);
  report("the hook of a global install, which hands over", results.handedOver, "`node -e 0`", results.node, 1.4);
  for (const name of ["search", "post", "brief", "hook"]) report(`npx program, \`${name}\``, results[name], "`node -e 0`", results.node, Infinity);
  report("`npx agent-board search`, as typed", results.typed, "`node -e 0`", results.node, Infinity);
});
