// Writes a reply from the facts, once for each attempt, and hands it to review.

import { play } from "./role.mjs";

play({ agent: "writer", role: "writer" }, ({ view, has, get, act }) => {
  const facts = get("facts");
  const reply = `reply-${view.attempt}`;
  if (view.list === "Backlog") return act("claim", ["--branch", "reply-1"]);
  if (view.list !== "In Progress") return false;
  if (!has(reply)) {
    const closing = view.human_note ?? "We are sorry for the trouble.";
    return act("put", [reply, "-"], `We have looked into it.\n\n${facts}\n\n${closing}\n`);
  }
  if (view.plan.some((step) => step.id === "write" && step.status !== "done")) {
    return act("plan", ["--step", "write:writer:done"]);
  }
  return act("report qa", ["--criterion", `1 pass artifact:${reply} quotes artifact:facts`]);
});
