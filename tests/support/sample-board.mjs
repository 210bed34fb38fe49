// Invented boards, as `{ name, text }` files.

import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const NOW = "2026-10-05T12:00:00Z";

export function note(minutesAgo, agent, kind, packages, body, { branch, pr, links = [], resolves } = {}) {
  const ts = new Date(Date.parse(NOW) - minutesAgo * 60_000).toISOString().replace(/\.\d+/, "");
  const text =
    `---\nts: ${ts}\nagent: ${agent}\nsession: null\npackages: [${packages}]\nkind: ${kind}\n` +
    `branch: ${branch ?? null}\npr: ${pr ?? null}\nlinks: [${links.join(", ")}]\n` +
    `${resolves ? `resolves: [${resolves}]\n` : ""}---\n${body}\n`;
  const id = `${ts.replace(/[-:]/g, "")}-${agent}-${createHash("sha256").update(text).digest("hex").slice(0, 4)}`;
  return { id, name: `${id}.md`, text };
}

export function writeNotes(root, notes) {
  mkdirSync(join(root, "board/entries"), { recursive: true });
  for (const { name, text } of notes) writeFileSync(join(root, "board/entries", name), text);
}

export const CLOSED_BLOCKER = note(300, "worker-ci-3", "blocker", "CI-3", "The arm runner pool is empty; 4 jobs wait.");
export const OPEN_BLOCKER = note(
  52,
  "worker-api-7",
  "blocker",
  "API-7",
  "Stopped at test 9 of 14: the sandbox key for refunds has expired.\nNeeds the owner to rotate it.",
  { branch: "api/contracts" },
);

/** A morning's work. `worker-db-2` has gone quiet, and `worker-api-7` is blocked. */
export const MORNING = [
  note(440, "lead", "start", "PLAN", "Five work items are ready, one worker each."),
  note(428, "worker-ci-3", "start", "CI-3", "Moving the test matrix to arm runners.", { branch: "ci/arm" }),
  note(415, "worker-docs-12", "start", "DOCS-12", "Adding a link check over 212 pages.", { branch: "docs/links" }),
  note(380, "worker-docs-12", "progress", "DOCS-12", "The checker runs; 17 broken links so far."),
  note(362, "worker-ci-3", "progress", "CI-3", "2 of 6 jobs moved."),
  note(340, "worker-docs-12", "finding", "DOCS-12", "decision: check links on each PR, as a nightly run lags a day."),
  note(320, "worker-db-2", "start", "DB-2", "Backfilling `orders.currency` in batches of 5,000."),
  CLOSED_BLOCKER,
  note(290, "worker-docs-12", "done", "DOCS-12", "PR 204 merged as 9d1e7c0; no broken links are left.", { pr: 204 }),
  note(281, "worker-db-2", "progress", "DB-2", "1.2 of 4.8 million rows done."),
  note(262, "lead", "finding", "CI-3", "The pool has 4 runners again.", { resolves: CLOSED_BLOCKER.id }),
  note(240, "worker-db-2", "finding", "DB-2", "311 rows have no region; they default to `EUR`."),
  note(232, "worker-ci-3", "progress", "CI-3", "5 of 6 jobs moved; the run is down from 14 to 9 minutes."),
  note(205, "worker-api-7", "start", "API-7", "Writing contract tests for 14 billing routes.", { branch: "api/contracts" }),
  note(198, "worker-db-2", "progress", "DB-2", "3.1 of 4.8 million rows done."),
  note(180, "worker-ci-3", "handoff", "CI-3", "Out of budget; only the fuzz job is left to move.", { pr: 207 }),
  note(160, "worker-api-7", "progress", "API-7", "4 of 14 routes covered."),
  note(140, "lead", "progress", "PLAN", "DOCS-12 is done, and CI-3 needs a new worker."),
  note(118, "worker-ui-9", "start", "UI-9", "Making the invoice table usable by keyboard.", { branch: "ui/table" }),
  note(104, "worker-api-7", "finding", "API-7", "`POST /refunds` answers 200 where the contract says 201."),
  note(75, "worker-ui-9", "progress", "UI-9", "Arrow keys move between rows; the Café fixture passes."),
  OPEN_BLOCKER,
  note(38, "worker-ui-9", "finding", "UI-9", "The date picker traps focus.", { links: ["https://example.com/runs/88"] }),
  note(21, "lead", "progress", "PLAN", "Asked the owner to rotate the refunds key."),
  note(6, "worker-ui-9", "progress", "UI-9", "PR 211 is open, with 23 of 23 checks green.", { pr: 211 }),
];

/** Markup of every sort, in each field that can hold it. None may become an element or run. */
export const MARKUP = [
  '<img src=x onerror="window.ran = true"> & <b>bold</b> &amp;',
  "</script><script>window.ran = true</script><!--",
  "[click](javascript:window.ran=true) $& $' {style-hash} \u2028 </style>",
];
export const HOSTILE = note(3, "worker-x", "blocker", "X-1", MARKUP.join("\n"), {
  branch: "</code><svg/onload=ran=1>",
  links: ["javascript:window.ran=true", 'https://example.com/"onmouseover="ran=1'],
});

/** The morning over and over, going back in time, with a team and work items of its own each time. */
export function largeBoard(size) {
  return Array.from({ length: size }, (_, place) => {
    const [, agent, item, kind, body] = /agent: (.*)\n.*\npackages: \[(.*)]\nkind: (.*)[^]*?---\n([^]*)\n/.exec(
      MORNING[place % MORNING.length].text,
    );
    const round = Math.floor(place / MORNING.length);
    return note((size - place) * 3, `${agent}-${round % 40}`, kind, `${item}.${round}`, `${body}\nRun ${place * 7919}.`);
  });
}
