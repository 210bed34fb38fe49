// On Windows, harnesses give a hook's line to PowerShell. This runs PowerShell 7 on Linux, and no harness.
import assert from "node:assert/strict";
import { test } from "node:test";

import { putOnPath } from "../support/agents.mjs";
import { installed, native } from "../support/programs.mjs";
import { World } from "../support/world.mjs";

test("the hooks' lines work in PowerShell, and fail no tool where the program is missing", async (t) => {
  const world = await World.create(t, native);
  putOnPath(world);
  const clone = world.clone();
  await clone.ok("init", "--hooks", "claude,gemini", "--gate");
  const program = { command: [installed("powershell", "pwsh"), "-NoProfile", "-Command"], env: { DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1", POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" } };
  const fire = async (harness, event, fields) => {
    const line = JSON.parse(clone.read(`.${harness}/settings.json`)).hooks[event][0].hooks[0].command;
    return (await clone.expect(0, [line], { program, input: JSON.stringify({ hook_event_name: event, session_id: "s", cwd: clone.path, ...fields }) })).stdout;
  };
  assert.match(JSON.parse(await fire("gemini", "SessionStart")).hookSpecificOutput.additionalContext, /Your name is gemini-/);
  clone.env.AGENT_BOARD_PACKAGE = "A-1";
  await clone.post("other", "blocker", "Main is red.", "--package", "A-1");
  const merge = { tool_name: "PowerShell", tool_input: { command: "npm test; if ($?) { gh.exe pr merge }" } };
  assert.equal(JSON.parse(await fire("claude", "PreToolUse", merge)).hookSpecificOutput.permissionDecision, "deny");

  world.home.remove("bin/agent-board");
  assert.deepEqual([await fire("claude", "PreToolUse", merge), await fire("gemini", "BeforeTool")], ["", ""]);
});
