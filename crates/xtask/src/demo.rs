//! A lead takes a checklist to the default branch of a temporary remote, with a scripted agent.

use std::path::{Path, PathBuf};
use std::{env, fs, process};

use crate::shell::{Result, Run, command, target_dir};

const AGENT: &str = include_str!("demo-agent.mjs");
const BACKLOG: &str = "- [ ] Add partial refunds\n- [ ] Take fees off refunds\n- [ ] Document refunds\n";
const LOOP: &str = "run --next --jobs 2 --merge --agent job -- node";
/// The project's check: each of its modules must load.
const CHECK: &str = r#"import { readdirSync } from "node:fs";
for (const name of readdirSync(".").filter((name) => /(?<!check)\.mjs$/.test(name))) {
  await import(`./${name}`).catch((error) => (console.error(`${name}: ${error.message}`), process.exit(1)));
}
"#;

struct Stage {
    folder: PathBuf,
}

pub fn run() -> Result {
    command("cargo build --quiet").run()?;
    play_built()
}

/// Plays the demo with the debug program as it was last built.
pub fn play_built() -> Result {
    let stage = Stage { folder: env::temp_dir().join(format!("agent-board-demo-{}", process::id())) };
    fs::create_dir(&stage.folder)?;
    let played = play(&stage);
    fs::remove_dir_all(&stage.folder)?;
    played
}

fn play(stage: &Stage) -> Result {
    stage.make_project()?;
    let agent = stage.folder.join("agent.mjs");
    fs::write(&agent, AGENT)?;
    let agent = agent.to_string_lossy();

    println!("\n1. The lead sets the repository up, and names the check that each merge must pass.\n");
    stage.board("init --yes --branch --check", &["node check.mjs"], 0)?;
    stage.push("Add the agent board")?;

    println!("\n2. The checklist in TODO.md becomes the board's tasks.\n");
    stage.board("card import TODO.md", &[], 0)?;

    println!("\n3. Two jobs work through them. Two changes pass alone and fail together, so the second is");
    println!("   stopped, and its agent mends it. The third agent asks a question.\n");
    stage.board(LOOP, &[&agent], 1)?;

    println!("\n4. The lead answers, and the task comes back with the answer.\n");
    let inbox = stage.program().args(["card", "inbox", "--agent", "lead"]).read()?;
    let asking = inbox.split(' ').next().unwrap_or_default();
    stage.board(&format!("card answer {asking} --agent lead"), &["Yes, whole cents."], 0)?;
    stage.board(LOOP, &[&agent], 0)?;

    println!("\n5. The default branch has all three, and was green throughout.\n");
    stage.git(&["pull", "--quiet"])?;
    stage.git(&["--no-pager", "log", "--oneline", "-3"])
}

impl Stage {
    fn project(&self) -> PathBuf {
        self.folder.join("project")
    }

    fn make_project(&self) -> Result {
        let remote = self.folder.join("remote.git");
        let remote = remote.to_string_lossy();
        fs::create_dir(self.project())?;
        self.git(&["init", "--quiet", "--bare", "--initial-branch=main", &remote])?;
        self.git(&["init", "--quiet", "--initial-branch=main"])?;
        self.git(&["remote", "add", "origin", &remote])?;
        self.git(&["config", "user.name", "lead"])?;
        self.git(&["config", "user.email", "lead@localhost"])?;
        let code = "export const refund = (order) => order.total;\n";
        for (path, content) in [("TODO.md", BACKLOG), ("check.mjs", CHECK), ("refunds.mjs", code)] {
            fs::write(self.project().join(path), content)?;
        }
        self.push("Add refunds")
    }

    /// None of the user's own settings, so that nothing is signed or sent elsewhere.
    fn isolated(&self, program: &Path) -> process::Command {
        let mut command = process::Command::new(program);
        let is_setting = |name: &str| name.starts_with("GIT_") || name.starts_with("AGENT_BOARD_");
        for (name, _) in env::vars_os().filter(|(name, _)| is_setting(&name.to_string_lossy())) {
            command.env_remove(name);
        }
        command
            .current_dir(self.project())
            .env("GIT_CONFIG_GLOBAL", self.folder.join("none"))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    fn git(&self, arguments: &[&str]) -> Result {
        self.isolated(Path::new("git")).args(arguments).run()
    }

    fn push(&self, message: &str) -> Result {
        self.git(&["add", "--all"])?;
        self.git(&["commit", "--quiet", "--message", message])?;
        self.git(&["push", "--quiet", "--set-upstream", "origin", "main"])
    }

    /// The agent finds the same program on its `PATH`.
    fn program(&self) -> process::Command {
        let built = target_dir().join("debug");
        let mut program = self.isolated(&built.join("agent-board"));
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([built].into_iter().chain(env::split_paths(&inherited)));
        program.env("PATH", path.unwrap_or(inherited)).env("AGENT_BOARD_HOME", self.folder.join("state"));
        program
    }

    /// `texts` follow the words of `line`. The demo fails where a command does not exit as the story says.
    fn board(&self, line: &str, texts: &[&str], exit: i32) -> Result {
        let quoted: String = texts.iter().map(|text| format!(" '{text}'")).collect();
        println!("$ agent-board {line}{quoted}");
        if self.program().args(line.split(' ')).args(texts).status()?.code() == Some(exit) {
            Ok(())
        } else {
            Err(format!("that should have exited {exit}").into())
        }
    }
}
