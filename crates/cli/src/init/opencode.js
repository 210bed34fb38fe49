// Gives OpenCode's events to `agent-board hook`, as other harnesses do themselves. `init` keeps it up to date.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";

const [PROGRAM, ...WORDS] = ["{command}"];
const GATED_TOOLS = ["{gated}"];
const MISSING = "{missing}";

export const AgentBoard = async ({ directory, worktree }) => {
  const briefs = new Map();
  const warnings = new Map();
  // OpenCode gives each subagent a session of its own. This maps it to the session that the user began.
  const mainSessions = new Map();
  const idsOf = (session) => (mainSessions.has(session) ? { session_id: mainSessions.get(session), agent_id: session } : { session_id: session });

  const hook = (event, session, fields) =>
    new Promise((resolve) => {
      const cwd = [worktree, directory, "/"].find((folder) => folder && existsSync(folder));
      const child = execFile(PROGRAM, WORDS, { cwd }, (error, output) => {
        resolve(error ? { isMissing: true } : (JSON.parse(output || "{}").hookSpecificOutput ?? {}));
      });
      child.stdin?.on("error", () => {}).end(JSON.stringify({ hook_event_name: event, ...idsOf(session), cwd: directory, ...fields }));
    });
  const start = (session, source) => briefs.set(session, mainSessions.has(session) ? hook("SubagentStart", session) : hook("SessionStart", session, { source }));
  const end = (session) => briefs.delete(session) && hook(mainSessions.has(session) ? "SubagentStop" : "SessionEnd", session);

  return {
    event: async ({ event: { type, properties } }) => {
      const { info, sessionID } = properties ?? {};
      if (["session.created", "session.updated"].includes(type) && info.parentID) mainSessions.set(info.id, idsOf(info.parentID).session_id);
      if (type === "session.idle" && mainSessions.has(sessionID)) await end(sessionID);
      if (type === "session.compacted") start(sessionID, "compact");
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID) return;
      if (!briefs.has(sessionID)) start(sessionID, "resume");
      const { additionalContext, isMissing } = await briefs.get(sessionID);
      const text = isMissing ? MISSING : additionalContext;
      // Each item becomes a system message, and some model servers take only one.
      if (text) system.push([system.pop(), text].join("\n\n"));
    },
    "shell.env": async ({ sessionID }, { env }) => {
      const { session_id, agent_id } = idsOf(sessionID);
      if (session_id) env.OPENCODE_SESSION_ID = session_id;
      if (agent_id) env.OPENCODE_SUBAGENT_ID = agent_id;
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (tool.startsWith("agent-board_")) Object.assign(args, { _caller: { harness: "opencode", ...idsOf(sessionID) } });
      if (!GATED_TOOLS.includes(tool)) return;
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
