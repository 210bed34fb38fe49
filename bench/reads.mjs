// Reading a board of 100,000 entries, beside rg, grep and Node's own start.
import { native, npx } from "../tests/support/programs.mjs";
import { COMMON_WORD, RARE_WORD, board, inWorld } from "./support/boards.mjs";
import { heading, measure, report, timed } from "./support/measure.mjs";

await inWorld(native, { files: board(100_000) }, async (world) => {
  const clone = world.clone();
  const [id] = await clone.ids("search", RARE_WORD);
  const reads = {
    "`search`, rare word": ["search", RARE_WORD],
    "`search`, common word": ["search", COMMON_WORD],
    "`search`, filters only": ["search", "--kind", "blocker", "--since", "30d"],
    "`active`": ["active"],
    "`blockers`": ["blockers"],
    "`show`": ["show", id],
    "`tail`": ["tail"],
  };
  // It fetches if that is due, so that the command after it does not.
  const settle = [...native.command, "tail"];
  const rg = timed(clone, ["rg", "-li", RARE_WORD, "board/entries"]);
  const each = (program, before) => {
    const time = (args, place) => timed(clone, [...program.command, ...args], { before: [settle, ...before(place)] });
    return Object.fromEntries(Object.entries(reads).map(([name, args], place) => [name, time(args, place)]));
  };
  const slowest = (results) => Object.keys(reads).map((name) => results[name]).toSorted((a, b) => b.ms - a.ms)[0];

  heading("100,000 entries");
  const warm = await measure(11, { rg, ...each(native, () => []) });
  for (const name of Object.keys(reads)) report(`native ${name}`, warm[name], "`rg -li`", warm.rg, 1 / 25, 100);

  const wasm = await measure(21, { node: timed(clone, [process.execPath, "-e", "0"]), ...each(npx, () => []) });
  for (const name of Object.keys(reads)) report(`npx ${name}`, wasm[name], "`node -e 0`", wasm.node, Infinity, 150);

  const cold = await measure(3, { rg, ...each(native, () => [["sh", "-c", 'rm -r "$AGENT_BOARD_HOME"/caches/*/index']]) });
  report("native, the slowest read with no index", slowest(cold), "`rg -li`", cold.rg, 4);

  const whole = await measure(5, {
    grep: timed(clone, ["grep", "-rli", RARE_WORD, "board/entries"]),
    validate: timed(clone, [...native.command, "validate"]),
    render: timed(clone, [...native.command, "render", "--stdout"]),
  });
  for (const name of ["validate", "render"]) report(`native \`${name}\``, whole[name], "`grep -rli`", whole.grep, 1.5);

  for (const [delivery, how] of [["--push", "landed"], ["--no-push", "written into the checkout"]]) {
    const post = (place) => [[...native.command, "post", "--agent", "bench", "--kind", "finding", delivery, `${delivery.slice(2)} ${place} {round}`]];
    const after = await measure(3, { rg, ...each(native, post) });
    report(`native, the slowest read after one note is ${how}`, slowest(after), "`rg -li`", after.rg, 1 / 3);
  }

  const copy = (place) => [["cp", `board/entries/${id}.md`, `board/entries/${id.slice(0, -4)}ff${place}{round}.md`]];
  const copied = await measure(3, { rg, ...each(native, copy) });
  report("native, the slowest read after another program adds a file", slowest(copied), "`rg -li`", copied.rg, 1 / 3);
});
