//! The programs that run agents: a row for each, with all that we know of it.

use agent_board_host::Host;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Harness {
    Claude,
    Codex,
    Gemini,
    Opencode,
}

pub struct Row {
    /// Its program's name, which also starts the names that we give its agents.
    pub name: &'static str,
    pub title: &'static str,
    /// Paths that show it to be in use: in a repository, and in the home folder.
    pub signs: (&'static [&'static str], &'static str),
    /// The instruction file that it reads.
    pub instructions: &'static str,
    pub hooks: Hooks,
    /// The file that lists its MCP servers, and the form of an entry.
    pub servers: (&'static str, Servers),
    /// The file that allows commands, and the form of a rule.
    pub rules: (&'static str, Rules),
    /// Set in each of its shells.
    pub marker: &'static str,
    /// The variables that give a shell its session and its subagent, where it has them.
    pub session: Option<&'static str>,
    pub subagent: Option<&'static str>,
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
        /// The variable that gives a hook the project's folder.
        project: Option<&'static str>,
    },
    /// A script of ours, which calls `hook`.
    Plugin { file: &'static str },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Servers {
    /// `mcpServers` in JSON.
    Json,
    Toml,
    /// `mcp` in JSON, with the program and its arguments in one list.
    Opencode,
}

#[derive(Clone, Copy)]
pub enum Rules {
    Claude,
    Codex,
    Gemini,
    Opencode,
}

/// Codex allows a session's end no more than three seconds.
const EVENTS: &[(&str, u32)] = &[
    ("SessionStart", 30),
    ("SubagentStart", 30),
    ("PostToolUse", 10),
    ("SubagentStop", 10),
    ("SessionEnd", 3),
];

/// A command that exits with an error, as a queued note does, fires an event of its own in Claude Code.
const CLAUDE_EVENTS: &[(&str, u32)] =
    &[EVENTS[0], EVENTS[1], EVENTS[2], ("PostToolUseFailure", 10), EVENTS[3], EVENTS[4]];

const ROWS: [Row; 4] = [
    Row {
        name: "claude",
        title: "Claude Code",
        signs: (&[".claude", ".mcp.json"], ".claude"),
        instructions: "CLAUDE.md",
        hooks: Hooks::Settings {
            file: ".claude/settings.json",
            events: CLAUDE_EVENTS,
            gate: ("PreToolUse", 30, "Bash|Agent|Task"),
            project: Some("CLAUDE_PROJECT_DIR"),
        },
        servers: (".mcp.json", Servers::Json),
        rules: (".claude/settings.json", Rules::Claude),
        marker: "CLAUDECODE",
        session: Some("CLAUDE_CODE_SESSION_ID"),
        subagent: None,
        last_step: "start it at the top of the repository, and trust the folder when it asks",
    },
    Row {
        name: "codex",
        title: "Codex",
        signs: (&[".codex"], ".codex"),
        instructions: "AGENTS.md",
        hooks: Hooks::Settings {
            file: ".codex/hooks.json",
            events: EVENTS,
            gate: ("PreToolUse", 30, "Bash|Agent|.*spawn_agent"),
            project: None,
        },
        servers: (".codex/config.toml", Servers::Toml),
        rules: (".codex/rules/agent-board.rules", Rules::Codex),
        marker: "CODEX_THREAD_ID",
        session: Some("CODEX_SESSION_ID"),
        subagent: Some("CODEX_THREAD_ID"),
        last_step: "trust the project when it asks, then trust its hooks under /hooks, or it skips them without a word",
    },
    Row {
        name: "gemini",
        title: "Gemini CLI",
        signs: (&[".gemini"], ".gemini"),
        instructions: "GEMINI.md",
        hooks: Hooks::Settings {
            file: ".gemini/settings.json",
            events: &[("SessionStart", 30_000), ("AfterTool", 10_000), ("SessionEnd", 10_000)],
            gate: ("BeforeTool", 30_000, "run_shell_command"),
            project: Some("GEMINI_PROJECT_DIR"),
        },
        servers: (".gemini/settings.json", Servers::Json),
        rules: (".gemini/settings.json", Rules::Gemini),
        marker: "GEMINI_CLI",
        session: None,
        subagent: None,
        last_step: "trust the folder when it asks",
    },
    Row {
        name: "opencode",
        title: "OpenCode",
        signs: (&[".opencode", "opencode.json", "opencode.jsonc"], ".config/opencode"),
        instructions: "AGENTS.md",
        hooks: Hooks::Plugin { file: ".opencode/plugins/agent-board.js" },
        servers: ("opencode.json", Servers::Opencode),
        rules: ("opencode.json", Rules::Opencode),
        marker: "OPENCODE",
        // Our plugin sets it.
        session: Some("OPENCODE_SESSION_ID"),
        subagent: None,
        last_step: "start it again, so that it loads the plugin",
    },
];

impl Harness {
    pub const ALL: [Harness; 4] = [Harness::Claude, Harness::Codex, Harness::Gemini, Harness::Opencode];

    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// Those in whose session this program runs. One harness can start another.
    pub fn around(host: Host) -> Vec<Harness> {
        let is_around =
            |row: &Row| row.session.into_iter().chain([row.marker]).any(|name| host.variable(name).is_some());
        Harness::ALL.into_iter().filter(|harness| is_around(harness.row())).collect()
    }
}

impl Hooks {
    pub fn file(&self) -> &'static str {
        let (Hooks::Settings { file, .. } | Hooks::Plugin { file }) = self;
        file
    }
}
