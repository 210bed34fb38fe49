// Landing, alone and in a crowd, beside the specification's own method.
import { fileURLToPath } from "node:url";

import { native, npxIsomorphic } from "../tests/support/programs.mjs";
import { board, inWorld } from "./support/boards.mjs";
import { heading, measure, report, timed } from "./support/measure.mjs";

const CROWD = 32;
const python = { command: ["python3", fileURLToPath(new URL("support/land_by_worktree.py", import.meta.url))], env: {} };
const postArgs = (agent) => ["post", "--agent", agent, "--kind", "finding", "--push"];
const post = (folder, program) => timed(folder, [...program.command, ...postArgs("bench"), "Note {round}."], { env: program.env });

heading("`post --push` over HTTP");
await inWorld(native, { http: true, files: board(10_000) }, async (world) => {
  const own = (name) => world.clone({ remote: world.bare(name, { files: board(10_000) }) });
  const results = await measure(7, {
    python: timed(world.clone(), [...python.command, "bench", "Note {round}."]),
    native: post(own("native.git"), native),
    isomorphic: post(own("isomorphic.git"), npxIsomorphic),
  });
  report("native, 10,000 entries", results.native, "Python", results.python, 1 / 5);
  report("isomorphic-git, 10,000 entries", results.isomorphic, "Python", results.python, 1);
});

await inWorld(native, { http: true }, async (world) => {
  const archived = world.clone({ remote: world.bare("archived.git", { files: board(100_000, 3000) }) });
  const results = await measure(11, { empty: post(world.clone(), native), archived: post(archived, native) });
  report("native, 100,000 archived down to 3,000", results.archived, "an empty board", results.empty, 2);
});

/** Posts from every folder at once. */
async function crowd(folders, program, tag = "") {
  const [started, before] = [performance.now(), folders[0].remote.ids().length];
  const argsOf = (agent) => [...(program === python ? [agent] : postArgs(agent)), `Here${tag}.`];
  await Promise.all(folders.map((folder, number) => folder.run(argsOf(`worker-${number}`), { program })));
  return { ms: performance.now() - started, landed: folders[0].remote.ids().length - before };
}

const inClones = (program) => inWorld(program, { http: true }, (world) => crowd(Array.from({ length: CROWD }, () => world.clone()), program));
const [ours, theirs] = [await inClones(native), await inClones(python)];
report(`${CROWD} clones at once: ${ours.landed} land`, ours, `Python lands ${theirs.landed}`, theirs, Infinity);

await inWorld(native, { http: true }, async (world) => {
  const [clone, alone, together] = [world.clone(), [], []];
  for (let round = 0; round < 5; round++) {
    alone.push(await crowd([clone], native, ` alone ${round}`));
    together.push(await crowd(Array.from({ length: CROWD }, () => clone), native, ` ${round}`));
  }
  const median = (runs) => runs.toSorted((a, b) => a.ms - b.ms)[2];
  report(`${CROWD} posts at once in one clone`, median(together), "one post", median(alone), 8);
  if ([ours, ...together].some((run) => run.landed !== CROWD)) process.exitCode = 1;
});
