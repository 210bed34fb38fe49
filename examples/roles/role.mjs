// What the three roles share. A role keeps nothing between steps: it reads its view of the card, and
// takes one action at that very version. So it can be killed anywhere, and started again.

import { spawnSync } from "node:child_process";

const CARD = "REPLY-1";

/**
 * Runs `agent-board card …` and gives its JSON. A refusal is thrown, with its `code`.
 * @param {string[]} args
 * @param {string} [input]
 */
function card(args, input) {
  const { stdout, stderr, error } = spawnSync("agent-board", ["card", ...args, "--json"], { input, encoding: "utf8" });
  if (!stdout) throw error ?? new Error(stderr);
  const answer = JSON.parse(stdout);
  if (answer.error) throw Object.assign(new Error(answer.error.message), { code: answer.error.code });
  return answer;
}

/**
 * @typedef {object} Turn
 * @property {import("agent-board/cards").View} view
 * @property {(name: string) => boolean} has Whether the view holds an artifact.
 * @property {(name: string) => string} get An artifact's text. A missing one is an error.
 * @property {(action: string, args: string[], input?: string) => unknown} act
 */

/**
 * Calls `step` with the newest view until it takes no action.
 * @param {{ agent: string, role: string }} who
 * @param {(turn: Turn) => unknown} step
 */
export function play({ agent, role }, step) {
  for (let hasActed = true; hasActed; ) {
    try {
      const view = card(["show", CARD, "--as", role, "--fetch"]);
      const version = String(view.version);
      hasActed = Boolean(
        step({
          view,
          has: (name) => view.artifacts.some((artifact) => artifact.name === name),
          get: (name) => card(["get", CARD, name, "--as", role, "--at", version]).text,
          act: (action, args, input) =>
            card([...action.split(" "), CARD, ...args, "--agent", agent, "--if-version", version], input),
        }),
      );
    } catch (error) {
      if (error.code === "stale-version") continue;
      console.error(`${agent} stops: ${error.message}`);
      process.exit(1);
    }
  }
}
