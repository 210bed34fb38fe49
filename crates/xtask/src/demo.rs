//! Two agents and a lead, each in a clone of its own, on a temporary remote.

use std::path::{Path, PathBuf};
use std::{env, fs, process};

use crate::shell::{Result, Run, command, target_dir};

/// The one file of the project, which both agents will change.
const FILE: &str = "refunds.js";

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
    stage.git("init --quiet --bare --initial-branch=main remote.git")?;
    stage.git("init --quiet --initial-branch=main lead")?;
    stage.git("-C lead remote add origin ../remote.git")?;
    stage.push_change("lead", "export const refund = (order) => order.total;\n")?;
    for (name, branch) in [("worker-1", "partial-refunds"), ("worker-2", "refund-fees")] {
        stage.git(&format!("clone --quiet remote.git {name}"))?;
        stage.git(&format!("-C {name} switch --quiet --create {branch}"))?;
    }

    println!("\n1. Two agents want the same work item. One gets it, and the other is refused.\n");
    stage.post("worker-1", "API-7 --kind start --exclusive", "Adding partial refunds.", 0)?;
    stage.post("worker-2", "API-7 --kind start --exclusive", "Adding partial refunds.", 1)?;
    stage.post("worker-2", "API-8 --kind start --exclusive", "Taking fees off refunds.", 0)?;

    println!("\n2. One of them makes a decision. The other hears of it with its own next note.\n");
    stage.post("worker-1", "API-7 --kind finding --push", "decision: amounts are whole cents.", 0)?;
    stage.post("worker-2", "API-8 --kind progress --push", "The fee table is read.", 0)?;

    println!("\n3. Both change {FILE}. The conflict shows before either has opened a pull request.\n");
    stage.push_change("worker-1", "export const refund = (order, cents) => cents;\n")?;
    stage.push_change("worker-2", "export const refund = (order) => order.total - order.fee;\n")?;
    stage.board("worker-2", "overlap --fetch", None, 1)?;

    println!("\n4. The lead sees the day on one screen.\n");
    stage.post(
        "worker-2",
        "API-8 --kind blocker --push",
        "Waiting for API-7, which rewrites refund().",
        0,
    )?;
    stage.board("lead", "status --fetch", None, 0)
}

impl Stage {
    /// None of the user's own settings, so that nothing is signed or sent elsewhere.
    fn isolated(&self, program: &Path) -> process::Command {
        let mut command = process::Command::new(program);
        let is_setting = |name: &str| name.starts_with("GIT_") || name.starts_with("AGENT_BOARD_");
        for (name, _) in env::vars_os().filter(|(name, _)| is_setting(&name.to_string_lossy())) {
            command.env_remove(name);
        }
        command
            .current_dir(&self.folder)
            .env("GIT_CONFIG_GLOBAL", self.folder.join("none"))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    fn git(&self, line: &str) -> Result {
        self.isolated(Path::new("git")).args(line.split(' ')).run()
    }

    fn push_change(&self, name: &str, content: &str) -> Result {
        fs::write(self.folder.join(name).join(FILE), content)?;
        self.git(&format!("-C {name} add {FILE}"))?;
        self.git(&format!(
            "-C {name} -c user.name={name} -c user.email={name}@localhost commit --quiet --message=Refunds"
        ))?;
        self.git(&format!("-C {name} push --quiet origin HEAD"))
    }

    fn post(&self, name: &str, options: &str, text: &str, exit: i32) -> Result {
        self.board(name, &format!("post --agent {name} --package {options}"), Some(text), exit)
    }

    /// The demo fails where a command does not exit as the story says.
    fn board(&self, name: &str, line: &str, text: Option<&str>, exit: i32) -> Result {
        println!("{name}$ agent-board {line}{}", text.map(|text| format!(" '{text}'")).unwrap_or_default());
        let mut program = self.isolated(&target_dir().join("debug/agent-board"));
        program.env("AGENT_BOARD_HOME", self.folder.join(format!("{name}-state")));
        let status = program.args(["-C", name]).args(line.split(' ')).args(text).status()?;
        if status.code() == Some(exit) {
            Ok(())
        } else {
            Err(format!("that should have exited {exit}").into())
        }
    }
}
