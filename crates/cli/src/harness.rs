//! The programs that run agents: how each one's sessions are known, and what `init` sets up in it.

use agent_board_host::Host;

/// The harnesses that `init` sets up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Harness {
    Claude,
    Codex,
    Gemini,
    Opencode,
}

/// How a harness's sessions are known and answered.
pub struct Profile {
    /// Its program's name, which also starts the names that we give its agents.
    pub name: &'static str,
    /// Set in each of its shells.
    pub marker: &'static str,
    /// The variables that give a shell its session and its subagent, where it has them.
    pub session: Option<&'static str>,
    pub subagent: Option<&'static str>,
    /// The variable that gives a hook the session's first folder, where the payload's follows the agent's `cd`.
    pub project: Option<&'static str>,
    /// Whether a subagent can go on after `SubagentStop`, with no new `SubagentStart`.
    pub subagents_go_on: bool,
    /// Whether it fires no hook once the session's folder has been removed.
    pub hooks_need_folder: bool,
    pub replies: Replies,
}

/// The forms of a hook's reply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Replies {
    Claude,
    Copilot,
    Cursor,
    Gemini,
}

const CLAUDE: Profile = Profile {
    name: "claude",
    marker: "CLAUDECODE",
    session: Some("CLAUDE_CODE_SESSION_ID"),
    subagent: None,
    project: Some("CLAUDE_PROJECT_DIR"),
    subagents_go_on: false,
    hooks_need_folder: false,
    replies: Replies::Claude,
};
const CODEX: Profile = Profile {
    name: "codex",
    marker: "CODEX_THREAD_ID",
    session: Some("CODEX_SESSION_ID"),
    subagent: Some("CODEX_THREAD_ID"),
    project: None,
    subagents_go_on: true,
    hooks_need_folder: true,
    replies: Replies::Claude,
};
const GEMINI: Profile = Profile {
    name: "gemini",
    marker: "GEMINI_CLI",
    session: None,
    subagent: None,
    project: None,
    subagents_go_on: false,
    hooks_need_folder: true,
    replies: Replies::Gemini,
};
/// Our plugin sets the session's two variables, and speaks as Claude Code does.
const OPENCODE: Profile = Profile {
    name: "opencode",
    marker: "OPENCODE",
    session: Some("OPENCODE_SESSION_ID"),
    subagent: Some("OPENCODE_SUBAGENT_ID"),
    project: None,
    ..CLAUDE
};
/// Copilot CLI and Cursor need no set-up of their own, as they load Claude Code's hooks.
pub const COPILOT: Profile = Profile {
    name: "copilot",
    marker: "COPILOT_CLI",
    session: Some("COPILOT_AGENT_SESSION_ID"),
    replies: Replies::Copilot,
    ..CLAUDE
};
pub const CURSOR: Profile =
    Profile { name: "cursor", marker: "CURSOR_AGENT", session: None, replies: Replies::Cursor, ..CLAUDE };

impl Profile {
    pub const ALL: [&'static Profile; 6] = [&CLAUDE, &CODEX, &GEMINI, &OPENCODE, &COPILOT, &CURSOR];

    /// The harnesses in whose session this program runs. One harness can start another.
    pub fn around(host: Host) -> Vec<&'static Profile> {
        let is_around = |profile: &&Profile| {
            profile.session.into_iter().chain([profile.marker]).any(|name| host.variable(name).is_some())
        };
        Profile::ALL.into_iter().filter(is_around).collect()
    }
}

/// What `init` must know of a harness.
pub struct Row {
    pub profile: &'static Profile,
    pub title: &'static str,
    /// Paths that show it to be in use: in a repository, and in the home folder.
    pub signs: (&'static [&'static str], &'static str),
    /// The instruction file that it reads.
    pub instructions: &'static str,
    pub hooks: Hooks,
    /// The files that may list its MCP servers, and the form of an entry. The last is made where there is none.
    pub servers: (&'static [&'static str], Servers),
    /// What only its user can do.
    pub last_step: &'static str,
}

pub enum Hooks {
    /// Commands in a JSON file.
    Settings {
        file: &'static str,
        /// Each with the time that it may take, in the harness's unit.
        events: &'static [(&'static str, u32)],
        /// The event before a tool call, its time, and the tools that the gate looks at.
        gate: (&'static str, u32, &'static str),
        /// Our MCP tools, where only a hook at that event can tell the server who calls them.
        own_tools: Option<&'static str>,
    },
    /// A script of ours, which calls `hook`.
    Plugin { file: &'static str, gated_tools: &'static [&'static str] },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Servers {
    /// `mcpServers` in JSON.
    Json,
    Toml,
    /// `mcp` in JSON, with the program and its arguments in one list.
    Opencode,
}

const ROWS: [Row; 4] = [
    Row {
        profile: &CLAUDE,
        title: "Claude Code",
        signs: (&[".claude", ".mcp.json"], ".claude"),
        instructions: "CLAUDE.md",
        hooks: Hooks::Settings {
            file: ".claude/settings.json",
            events: &[
                ("SessionStart", 30),
                ("SubagentStart", 30),
                ("PostToolUse", 10),
                // A command that exits with an error, as a queued note does, fires this one instead.
                ("PostToolUseFailure", 10),
                ("SubagentStop", 10),
                ("SessionEnd", 3),
            ],
            gate: ("PreToolUse", 30, "Bash|PowerShell|Agent|Task"),
            // Its server is started under another session's id by `--continue`, and is shared by subagents.
            own_tools: Some("mcp__agent-board__.*"),
        },
        servers: (&[".mcp.json"], Servers::Json),
        last_step: "start it at the top of the repository, and trust the folder when it asks",
    },
    Row {
        profile: &CODEX,
        title: "Codex",
        signs: (&[".codex"], ".codex"),
        instructions: "AGENTS.md",
        hooks: Hooks::Settings {
            file: ".codex/hooks.json",
            // Codex allows a session's end no more than three seconds.
            events: &[("SessionStart", 30), ("SubagentStart", 30), ("PostToolUse", 10), ("SessionEnd", 3)],
            gate: ("PreToolUse", 30, "Bash|Agent|.*spawn_agent"),
            own_tools: None,
        },
        servers: (&[".codex/config.toml"], Servers::Toml),
        last_step: "trust the project when it asks, then trust its hooks under /hooks, or it skips them without a word",
    },
    Row {
        profile: &GEMINI,
        title: "Gemini CLI",
        signs: (&[".gemini"], ".gemini"),
        instructions: "GEMINI.md",
        hooks: Hooks::Settings {
            file: ".gemini/settings.json",
            events: &[("SessionStart", 30_000), ("AfterTool", 10_000), ("SessionEnd", 10_000)],
            gate: ("BeforeTool", 30_000, "run_shell_command"),
            own_tools: None,
        },
        servers: (&[".gemini/settings.json"], Servers::Json),
        last_step: "trust the folder when it asks",
    },
    Row {
        profile: &OPENCODE,
        title: "OpenCode",
        signs: (&[".opencode", "opencode.json", "opencode.jsonc"], ".config/opencode"),
        instructions: "AGENTS.md",
        hooks: Hooks::Plugin { file: ".opencode/plugins/agent-board.js", gated_tools: &["bash", "task"] },
        servers: (&["opencode.jsonc", "opencode.json"], Servers::Opencode),
        last_step: "start it again, so that it loads the plugin",
    },
];

impl Harness {
    pub const ALL: [Harness; 4] = [Harness::Claude, Harness::Codex, Harness::Gemini, Harness::Opencode];

    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    pub fn profile(self) -> &'static Profile {
        self.row().profile
    }
}

impl Hooks {
    pub fn file(&self) -> &'static str {
        let (Hooks::Settings { file, .. } | Hooks::Plugin { file, .. }) = self;
        file
    }
}
