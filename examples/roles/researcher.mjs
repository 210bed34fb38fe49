// Takes the facts out of the raw ticket, which no other role's view holds.

import { play } from "./role.mjs";

play({ agent: "researcher", role: "researcher" }, ({ view, has, get, act }) => {
  if (!has("facts")) {
    const facts = get("ticket").split(/\r?\n/).filter((line) => /^[A-Z][a-z ]+: /.test(line));
    return act("put", ["facts", "-"], facts.join("\n"));
  }
  const isOpen = view.plan.some((step) => step.id === "research" && step.status !== "done");
  return isOpen && act("plan", ["--step", "research:researcher:done"]);
});
