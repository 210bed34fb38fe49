// What an agent waits for on a board of 100,000 entries, beside a search.
import { native } from "../tests/support/programs.mjs";
import { COMMON_WORD, board, inWorld } from "./support/boards.mjs";
import { heading, measure, report, timed } from "./support/measure.mjs";

await inWorld(native, { files: board(100_000, 3000) }, async (world) => {
  const clone = world.clone();
  const [item] = (await clone.json("active")).entries[0].packages;
  const time = (...args) => timed(clone, [...native.command, ...args], { before: [[...native.command, "tail"]] });
  const hook = (event) => timed(clone, [...native.command, "hook", "claude"], { input: JSON.stringify({ hook_event_name: event, session_id: "bench", source: "startup" }) });
  const cases = {
    "`brief --package`": time("brief", "--package", item),
    "`check`, which fetches": time("check", "--agent", "bench", "--package", "NEW-1"),
    "`sweep`, offline": time("sweep", "--offline"),
    "`hook` at a session's start": hook("SessionStart"),
    "`hook` after a tool call": hook("PostToolUse"),
  };
  heading("Agents, 100,000 entries");
  const results = await measure(11, { search: time("search", COMMON_WORD), ...cases });
  for (const name of Object.keys(cases)) report(`native ${name}`, results[name], "`search`", results.search, name.includes("tool call") ? 2 : Infinity);
});
