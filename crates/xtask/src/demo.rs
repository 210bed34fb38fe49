//! A lead and three workers, each in a clone of its own, on a temporary remote.

use std::path::{Path, PathBuf};
use std::{env, fs, process, thread};

use crate::shell::{Result, Run, command, target_dir};

/// A worker's name, its work item, and the kind and text of each of its notes.
type Worker = (&'static str, &'static str, &'static [(&'static str, &'static str)]);

const WORKERS: [Worker; 3] = [
    (
        "worker-api",
        "API-7",
        &[
            ("start", "Adding the refund endpoint."),
            ("blocker", "Stopped at test 9 of 14: the sandbox key has expired."),
        ],
    ),
    (
        "worker-docs",
        "DOCS-12",
        &[
            ("start", "Checking the manual's links."),
            ("finding", "decision: check links on every pull request, as it takes 4 s."),
            ("done", "Mended 17 links; the check is green."),
        ],
    ),
    ("worker-ci", "CI-3", &[("start", "Splitting the test job."), ("progress", "2 of 4 shards pass.")]),
];

struct Stage {
    folder: PathBuf,
}

pub fn run() -> Result {
    command("cargo build").run()?;
    let stage = Stage { folder: env::temp_dir().join(format!("agent-board-demo-{}", process::id())) };
    fs::create_dir(&stage.folder)?;
    let played = play(&stage);
    fs::remove_dir_all(&stage.folder)?;
    played
}

fn play(stage: &Stage) -> Result {
    stage.git("init --quiet --bare --initial-branch=main remote.git")?;
    stage.make_clone("lead")?;
    stage.post("lead", "PLAN", "start", "Three work items are ready: API-7, DOCS-12 and CI-3.")?;

    println!("\nThree workers post at the same time.");
    let work = |(name, item, notes): Worker| {
        stage.make_clone(name)?;
        stage.git(&format!("-C {name} switch --quiet --create work/{item}"))?;
        notes.iter().try_for_each(|(kind, text)| stage.post(name, item, kind, text))
    };
    thread::scope(|scope| {
        let running =
            WORKERS.map(|worker| scope.spawn(move || work(worker).map_err(|error| error.to_string())));
        running.into_iter().try_for_each(|worker| worker.join().unwrap_or(Err("a worker crashed".to_owned())))
    })?;

    println!();
    stage.board("lead", &["active", "--fetch"])?;
    stage.board("lead", &["blockers"])?;
    stage.board("worker-ci", &["search", "decision:", "--fetch"])?;
    stage.board("worker-api", &["search", "--package", "DOCS-12", "--kind", "done", "--fetch"])?;
    println!("\nAGENT-BOARD.md on the remote:\n");
    stage.git("--no-pager --git-dir=remote.git show main:AGENT-BOARD.md")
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

    fn make_clone(&self, name: &str) -> Result {
        self.git(&format!("init --quiet --initial-branch=main {name}"))?;
        self.git(&format!("-C {name} remote add origin ../remote.git"))
    }

    fn post(&self, name: &str, item: &str, kind: &str, text: &str) -> Result {
        self.board(name, &["post", "--agent", name, "--package", item, "--kind", kind, "--push", text])
    }

    fn board(&self, name: &str, arguments: &[&str]) -> Result {
        let mut program = self.isolated(&target_dir().join("debug/agent-board"));
        program.env("AGENT_BOARD_HOME", self.folder.join(format!("{name}-state")));
        let printed = program.args(["-C", name]).args(arguments).read()?;
        let quoted = |word: &&str| if word.contains(' ') { format!("'{word}'") } else { word.to_string() };
        print!(
            "{name}$ agent-board {}\n{printed}",
            arguments.iter().map(quoted).collect::<Vec<_>>().join(" ")
        );
        Ok(())
    }
}
