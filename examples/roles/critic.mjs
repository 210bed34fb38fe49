// Checks the reply against the facts, and approves it or sends it back.

import { play } from "./role.mjs";

play({ agent: "critic", role: "reviewer" }, ({ view, get, act }) => {
  if (view.list !== "QA" || view.decision === "accept") return false;
  try {
    const reply = get(`reply-${view.attempt}`);
    const missed = get("facts").split("\n").find((fact) => !reply.includes(fact));
    if (missed) return act("review changes", ["--reason", `verify-fail: the reply leaves out ${missed}`]);
    return act("review approve", ["--checked", "1"]);
  } catch (error) {
    if (error.code !== "missing-artifact") throw error;
    return act("review changes", ["--reason", `missing-evidence: ${error.message}`]);
  }
});
