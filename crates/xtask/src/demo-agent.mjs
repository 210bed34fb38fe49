// The demo's stand-in for a coding agent. It reads its task on standard input, and edits files.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const prompt = readFileSync(0, "utf8");
const [, title] = /^> (.*)/m.exec(prompt);

if (title.includes("partial")) {
  await sleep(1000);
  writeFileSync("refunds.mjs", "export const refundPart = (order, cents) => cents;\n");
} else if (title.includes("fees")) {
  // The first task renames this function meanwhile. The two changes have no conflict, and fail together.
  const [, name] = /const (\w+)/.exec(readFileSync("refunds.mjs", "utf8"));
  await sleep(3000);
  writeFileSync("fees.mjs", `import { ${name} } from "./refunds.mjs";\nexport const net = (order) => ${name}(order) - order.fee;\n`);
} else if (prompt.includes("answer:")) {
  writeFileSync("refunds.md", "Amounts are whole cents.\n");
} else {
  execFileSync("agent-board", ["card", "report", "question", process.env.AGENT_BOARD_PACKAGE, "Are amounts in cents?"]);
}
