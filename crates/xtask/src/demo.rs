//! Two agents and a lead, each in a clone of its own, on a temporary remote.

use std::path::{Path, PathBuf};
use std::{env, fs, process};

use crate::shell::{Result, Run, command, target_dir};

/// The file that both agents will change.
const FILE: &str = "refunds.mjs";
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
    stage.git("init --quiet --bare --initial-branch=main remote.git")?;
    stage.git("init --quiet --initial-branch=main lead")?;
    stage.git("-C lead remote add origin ../remote.git")?;
    stage.write("lead", "board/config.toml", "[merge]\ncheck = \"node check.mjs\"\n")?;
    stage.write("lead", "check.mjs", CHECK)?;
    stage.push_change("lead", FILE, "export const refund = (order) => order.total;\n")?;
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
    stage.push_change("worker-1", FILE, "export const refundPart = (order, cents) => cents;\n")?;
    stage.push_change("worker-2", FILE, "export const refund = (order) => order.total - order.fee;\n")?;
    stage.board("worker-2", "overlap --fetch", None, 1)?;

    println!("\n4. The lead sees the day on one screen.\n");
    stage.post("worker-2", "API-8 --kind progress --push", "Moving the fee into a file of its own.", 0)?;
    stage.board("lead", "status --fetch", None, 0)?;

    println!(
        "\n5. Now the two changes have no conflict, and each passes alone. Together they fail, so the second is stopped.\n"
    );
    stage.git(&format!("-C worker-2 checkout --quiet origin/main -- {FILE}"))?;
    let fees = |name: &str| {
        format!(
            "import {{ {name} }} from \"./{FILE}\";\nexport const net = (order) => {name}(order) - order.fee;\n"
        )
    };
    stage.push_change("worker-2", "fees.mjs", &fees("refund"))?;
    stage.board("worker-1", "merge --agent worker-1", None, 0)?;
    stage.board("worker-2", "merge --agent worker-2", None, 1)?;

    println!("\n6. Mended, it lands. The default branch was green throughout.\n");
    stage.write("worker-2", "fees.mjs", &fees("refundPart"))?;
    stage.commit("worker-2")?;
    stage.board("worker-2", "merge --agent worker-2", None, 0)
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

    fn write(&self, name: &str, path: &str, content: &str) -> Result {
        let file = self.folder.join(name).join(path);
        fs::create_dir_all(file.parent().unwrap_or(&self.folder))?;
        Ok(fs::write(file, content)?)
    }

    fn commit(&self, name: &str) -> Result {
        self.git(&format!("-C {name} config user.name {name}"))?;
        self.git(&format!("-C {name} config user.email {name}@localhost"))?;
        self.git(&format!("-C {name} add --all"))?;
        self.git(&format!("-C {name} commit --quiet --message=Refunds"))
    }

    fn push_change(&self, name: &str, path: &str, content: &str) -> Result {
        self.write(name, path, content)?;
        self.commit(name)?;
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
