// Realistic boards: work items that start, stall and finish, told in words of very uneven frequency.
import { World } from "../../tests/support/world.mjs";

export const NOW = "2026-10-05T12:00:00Z";
export const COMMON_WORD = "tests";
export const RARE_WORD = "zeppelin";
const NOTES_A_DAY = 150;
const AT_ONCE = 24;
const FREQUENT = "the of to in and tests on is for with build merged pass green after fails review branch fixed added".split(" ");
const SYLLABLES = "ka re mi to lu sen dor pa vi con tra ex in ful mer quo".split(" ");

function seeded(state) {
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

/** `{ id, text }` for each note, oldest first. The newest is stamped just before NOW. */
export function notes(count) {
  const below = seeded(count);
  const hex = (digits) => below(16 ** digits).toString(16).padStart(digits, "0");
  const word = () => {
    const rank = Math.floor(20_000 ** (below(1e6) / 1e6)) - 1;
    return FREQUENT[rank] ?? [...rank.toString(16)].map((digit) => SYLLABLES[Number.parseInt(digit, 16)]).join("");
  };
  const line = () => `${Array.from({ length: 8 + below(10) }, word).join(" ")} ${below(3) ? `${below(90)} of 90` : `at ${hex(7)}`}.`;
  const open = [];
  return Array.from({ length: count }, (_, number) => {
    const slot = below(AT_ONCE);
    const kind = open[slot] ? ["progress", "progress", "progress", "progress", "finding", "finding", "blocker", "done", "done"][below(9)] : "start";
    const item = (open[slot] ??= `${["API", "WEB", "DOCS", "CI"][below(4)]}-${number}`);
    // Some work is dropped, and leaves its blockers open.
    if (kind === "done" || below(300) === 0) open[slot] = undefined;
    const agent = `worker-${item.toLowerCase()}`;
    const ts = new Date(Date.parse(NOW) - (count - number) * (86_400_000 / NOTES_A_DAY)).toISOString().replace(".000", "");
    const body = Array.from({ length: 1 + below(3) }, line).join("\n") + (number % Math.ceil(count / 5) === 1 ? ` ${RARE_WORD}` : "");
    const fields = `ts: ${ts}\nagent: ${agent}\nsession: null\npackages: [${item}]\nkind: ${kind}\nbranch: work/${item}\npr: ${kind === "done" ? number : null}`;
    return { id: `${ts.replaceAll(/[-:]/g, "")}-${agent}-${hex(4)}`, text: `---\n${fields}\nlinks: []\n---\n${body}\n` };
  });
}

/** The files of a board. All but the newest `loose` are in the archive. */
export function board(count, loose = count) {
  const files = { "README.md": "A project.\n" };
  for (const [number, { id, text }] of notes(count).entries()) {
    const archive = `board/archive/${id.slice(0, 4)}-${id.slice(4, 6)}-0.txt`;
    if (number < count - loose) files[archive] = `${files[archive] ?? ""}# ${id}\n${text}`;
    else files[`board/entries/${id}.md`] = text;
  }
  return files;
}

/** Gives `work` a world whose remote holds these files, and removes it afterwards. */
export async function inWorld(program, options, work) {
  const cleanUps = [];
  try {
    return await work(await World.create({ after: (cleanUp) => cleanUps.push(cleanUp) }, program, { now: NOW, ...options }));
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}
