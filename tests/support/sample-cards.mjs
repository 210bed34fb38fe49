// An invented deliverable with a card in each list, as the files that its actions leave.

import { Cards } from "agent-board/cards";
import { contract } from "./cards.mjs";
import { NOW } from "./sample-board.mjs";

const acceptance = ["It has tests.", "The tests run on pull requests."];
const planned = (id, title, ...keys) => contract({ id, title, goal: `${title}, ready for the October release.`, acceptance }, ...keys);
const part = (id, title, risk, ...keys) => planned(id, title, "parent: BILL", `risk: ${risk}`, "budget: {usd: 5, tool_calls: 300}", ...keys);
const PLAN = [
  planned("BILL", "Billing in three currencies", "risk: R2"),
  part("BILL-1", "Currency column on orders", "R2"),
  part("BILL-2", "Daily exchange rates", "R1", "roles: {researcher: [scout]}", "owns: [src/rates/**]", "shares: [package.json]", "priority: 1"),
  part("BILL-3", "Rounding of refunds", "R1"),
  part("BILL-4", "Invoices in each currency", "R0"),
  part("BILL-5", "Tax report by country", "R1"),
  part("BILL-6", "Convert old subscriptions", "R3"),
  part("BILL-7", "Currency picker", "R0", "depends_on: [BILL-1]"),
];
const QUESTION = { option: ["convert now", "convert at renewal"], recommendation: "convert at renewal" };
const ACTIONS = [
  ...[1, 2, 3, 4, 5, 6].map((n) => ["claim", `BILL-${n}`, `worker-${n}`, "", {}, { branch: `bill/${n}` }]),
  ["plan", "BILL-2", "worker-2", "", { step: ["compare researcher done Compare the feeds", "fetch implementer doing Fetch the rates"] }],
  ["put", "BILL-2", "scout", "", { artifact: "raw-feeds", readers: "researcher" }, { content: "three feeds\n" }],
  ["put", "BILL-2", "scout", "", { artifact: "comparison" }, { content: "The central bank's is enough.\n" }],
  ["note", "BILL-2", "pm", "Use a feed that needs no account.", { role: "implementer" }],
  ["report-progress", "BILL-2", "worker-2", "The parser reads 31 currencies.", { spend: "usd=1.8, tool_calls=96" }],
  ["report-qa", "BILL-3", "worker-3", "Refunds round half to even.", {
    criterion: ["1 pass 18 new tests", "2 pass run 412 is green"], spend: "usd=3.1, tool_calls=210", next: "review",
  }],
  ["report-question", "BILL-4", "worker-4", "Does an invoice show the rate that was used?", { spend: "usd=0.6, tool_calls=40" }],
  ["report-blocked", "BILL-5", "worker-5", "The sandbox has no tax tables.", { spend: "usd=1.2, tool_calls=55" }],
  ["ask", "BILL-6", "lead", "Convert 2,140 running subscriptions now, or at renewal?", {
    ...QUESTION, "blast-radius": "every paying customer", spend: "usd=4.4", human: "pm",
  }],
  ["drop", "BILL-1", "lead", "The column is already there."],
];

const owned = (id, title, ...keys) => part(id, title, "R1", ...keys).replace("owner: lead", "owner: pm");
const passing = { criterion: ["1 pass 9 new tests", "2 pass run 415 is green"], spend: "usd=1, tool_calls=50" };

/** The same with every sort of wait for a person: two more decisions, a review, a merge and a dispatch. */
export function busyCardFiles() {
  const plan = [...PLAN, part("BILL-8", "Credit notes", "R1"), part("BILL-9", "Payout report", "R2")];
  const more = [
    ["add", undefined, "pm", "", {}, { contracts: [10, 11, 12].map((n) => owned(`BILL-${n}`, `Help page ${n - 9}`)) }],
    ...[8, 9, 10, 11].map((n) => ["claim", `BILL-${n}`, `worker-${n}`, "", {}, { branch: `bill/${n}` }]),
    ["report-progress", "BILL-8", "worker-8", "The numbering is harder than planned.", { spend: "usd=7, tool_calls=120" }],
    ...[9, 10, 11].map((n) => ["report-qa", `BILL-${n}`, `worker-${n}`, "It is ready.", passing]),
    ["review-escalate", "BILL-9", "critic", "The tests move real money.", { reason: "unsafe: it calls the live bank" }],
    ["review-approve", "BILL-11", "critic", "", { checked: "all" }],
  ];
  return cardFiles(plan, [...ACTIONS, ...more], 7);
}

const at = (place, minutes) => new Date(Date.parse(NOW) - (200 - minutes * place) * 60_000);

/** As the `files` of a commit. */
export function cardFiles(plan = PLAN, actions = ACTIONS, minutesApart = 11) {
  const config = { name: "board/config.toml", text: '[identity]\nhumans = ["pm"]\n' };
  const cards = new Cards([config]);
  const files = [config, ...cards.act({ action: "add", agent: "lead", contracts: plan, now: at(-1, minutesApart) }).files];
  actions.forEach(([action, card, agent, text, fields, more], place) => {
    files.push(...cards.act({ action, card, agent, text, fields, ...more, now: at(place, minutesApart) }).files);
  });
  return Object.fromEntries(files.map(({ name, text }) => [name, text]));
}
