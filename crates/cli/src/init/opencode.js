// Gives OpenCode's events to `agent-board hook`. `init` keeps it up to date.
import { execFile } from "node:child_process";

const [PROGRAM, ...WORDS] = ["{command}"];

export const AgentBoard = async ({ directory, worktree }) => {
  const briefs = new Map();
  const subagents = new Set();
  const warnings = new Map();
  const hook = (event, session, fields) =>
    new Promise((resolve) => {
      const child = execFile(PROGRAM, WORDS, { cwd: worktree || directory }, (error, output, errors) => {
        resolve(output ? JSON.parse(output).hookSpecificOutput : { additionalContext: error && errors });
      });
      child.stdin.on("error", () => {}).end(JSON.stringify({ hook_event_name: event, session_id: session, cwd: directory, ...fields }));
    });
  const end = (session) => briefs.delete(session) && hook("SessionEnd", session);

  return {
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) subagents.add(properties.info.id);
      // Under a fixed name, the end of a subagent would hand off its parent's work.
      if (type === "session.idle" && subagents.has(properties.sessionID) && !process.env.AGENT_BOARD_AGENT) await end(properties.sessionID);
      if (type === "session.compacted") briefs.set(properties.sessionID, hook("SessionStart", properties.sessionID, { source: "compact" }));
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID) return;
      if (!briefs.has(sessionID)) briefs.set(sessionID, hook("SessionStart", sessionID, { source: "resume" }));
      const { additionalContext } = await briefs.get(sessionID);
      if (additionalContext) system.push(additionalContext);
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = sessionID;
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (tool.startsWith("agent-board_")) Object.assign(args, { _session: sessionID });
      if (!WORDS.at(-1).endsWith("--gate") || !["bash", "task"].includes(tool)) return;
      const { permissionDecisionReason, additionalContext } = await hook("PreToolUse", sessionID, { tool_name: tool, tool_input: args });
      if (permissionDecisionReason) throw new Error(permissionDecisionReason);
      if (additionalContext) warnings.set(callID, additionalContext);
    },
    "tool.execute.after": async ({ sessionID, callID }, result) => {
      const { additionalContext } = await hook("PostToolUse", sessionID);
      const text = [warnings.get(callID), additionalContext].filter(Boolean).join("\n");
      warnings.delete(callID);
      if (text && result.content) result.content.push({ type: "text", text });
      else if (text) result.output += `\n${text}`;
    },
    dispose: () => Promise.all([...briefs.keys()].map(end)),
  };
};
