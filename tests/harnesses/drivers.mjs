// How each real harness is pointed at the stand-in, trusted as its user would trust it, and started.
import { createInterface } from "node:readline";

import { installed } from "../support/programs.mjs";

const start = (folder, name, args, options) => folder.start(args, { ...options, program: { command: [installed("harnesses", name)] } });

/** Codex skips a hook until its hash is trusted, which its `/hooks` screen does. */
async function codexHooks(folder) {
  const server = start(folder, "codex", ["app-server"], { input: null });
  const send = (message) => server.stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } });
  for await (const line of createInterface({ input: server.stdout })) {
    const { id, result } = JSON.parse(line);
    if (id === 1) send({ id: 2, method: "hooks/list", params: { cwds: [folder.path] } });
    if (id === 2) return (server.stdin.end(), result.data.flatMap(({ hooks }) => hooks));
  }
  throw new Error((await server.done).stderr);
}

export const DRIVERS = {
  claude: {
    shell: (command) => ({ name: "Bash", input: { command } }),
    read: (file_path) => ({ name: "Read", input: { file_path } }),
    mcp: (tool, input) => ({ name: `mcp__agent-board__${tool}`, input }),
    launch: (prompt, type = "general-purpose") => [{ name: "Agent", input: { description: "A part", prompt, subagent_type: type, run_in_background: false } }],
    trust(folder, { url }) {
      folder.world.home.write(".claude.json", JSON.stringify({ projects: { [folder.trusted ?? folder.path]: { hasTrustDialogAccepted: true } } }));
      Object.assign(folder.world.env, { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "made-up", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1", DISABLE_TELEMETRY: "1", DISABLE_AUTOUPDATER: "1" });
    },
    run: (folder, prompt, ...flags) => start(folder, "claude", ["-p", prompt, "--permission-mode", "default", ...flags]).done,
    resume: (folder, prompt) => DRIVERS.claude.run(folder, prompt, "--continue"),
  },
  codex: {
    shell: (cmd) => ({ name: "exec_command", input: { cmd, yield_time_ms: 30_000 } }),
    read: (path) => DRIVERS.codex.shell(`cat '${path}'`),
    mcp: (name, input) => ({ name, namespace: "mcp__agent_board", input }),
    launch: (message) => [
      { name: "spawn_agent", namespace: "multi_agent_v1", input: { message } },
      (request) => ({ name: "wait_agent", namespace: "multi_agent_v1", input: { targets: request.match(/(?<=agent_id\\":\\")[\w-]+/g) ?? [], timeout_ms: 120_000 } }),
    ],
    async trust(folder, { url }) {
      const { home, env } = folder.world;
      env.MADE_UP_KEY = "made-up";
      home.write(".profile", `export PATH='${env.PATH}'\n`);
      const settings = `model = "gpt-5.4"\nmodel_provider = "stand-in"\ncheck_for_update_on_startup = false\n[analytics]\nenabled = false
[model_providers.stand-in]\nname = "stand-in"\nbase_url = "${url}/v1"\nenv_key = "MADE_UP_KEY"\nwire_api = "responses"
[sandbox_workspace_write]\nexclude_slash_tmp = true\n[projects."${folder.path}"]\ntrust_level = "trusted"\n`;
      home.write(".codex/config.toml", settings);
      const hooks = await codexHooks(folder);
      home.write(".codex/config.toml", settings + hooks.map(({ key, currentHash }) => `[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`).join(""));
    },
    run: (folder, prompt) => start(folder, "codex", ["exec", prompt]).done,
    resume: (folder, prompt) => start(folder, "codex", ["exec", "resume", "--last", prompt]).done,
  },
  gemini: {
    shell: (command) => ({ name: "run_shell_command", input: { command } }),
    read: (file_path) => ({ name: "read_file", input: { file_path } }),
    mcp: (tool, input) => ({ name: `mcp_agent-board_${tool}`, input }),
    trust(folder, { url }) {
      folder.world.home.write(".gemini/settings.json", JSON.stringify({ security: { auth: { selectedType: "gemini-api-key" } }, privacy: { usageStatisticsEnabled: false } }));
      Object.assign(folder.world.env, { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "made-up", GEMINI_CLI_TRUST_WORKSPACE: "true" });
    },
    run: (folder, prompt, ...flags) => start(folder, "gemini", ["-p", prompt, "-m", "gemini-2.5-pro", ...flags]).done,
  },
  opencode: {
    shell: (command) => ({ name: "bash", input: { command, description: "A step" } }),
    read: (filePath) => ({ name: "read", input: { filePath } }),
    mcp: (tool, input) => ({ name: `agent-board_${tool}`, input }),
    launch: (prompt) => [{ name: "task", input: { description: "A part", prompt, subagent_type: "general" } }],
    trust(folder, { url }) {
      const settings = { model: "anthropic/claude-sonnet-4-5", provider: { anthropic: { options: { baseURL: `${url}/v1`, apiKey: "made-up" } } }, permission: { bash: { "*": "ask" } } };
      folder.world.home.write(".config/opencode/opencode.json", JSON.stringify(settings));
      for (const name of ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS"]) folder.world.env[`OPENCODE_DISABLE_${name}`] = "1";
      // It installs a package for plugins' authors, and would wait long for a registry that is not there.
      folder.world.env.npm_config_offline = "true";
    },
    run: (folder, prompt) => start(folder, "opencode", ["run", prompt], { env: { PWD: folder.path } }).done,
  },
};
