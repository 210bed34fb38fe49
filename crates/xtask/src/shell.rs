//! Running programs from the repository's root.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Read when we run, since checkouts that share a target folder also share this program.
pub fn root() -> &'static Path {
    static OWN: LazyLock<PathBuf> = LazyLock::new(|| {
        std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into()).into()
    });
    OWN.ancestors().nth(2).expect("xtask is two folders below the root")
}

pub fn target_dir() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// The files of a folder whose names end this way, in order.
pub fn files_in(folder: &str, suffix: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for file in std::fs::read_dir(root().join(folder))? {
        files.push(file?.path());
    }
    files.retain(|file| file.to_string_lossy().ends_with(suffix));
    files.sort();
    Ok(files)
}

/// A command whose arguments hold no spaces. Add any others with `arg`.
pub fn command(line: &str) -> Command {
    let mut words = line.split_whitespace();
    let program = words.next().unwrap_or_default();
    let is_script = cfg!(windows) && matches!(program, "npm" | "npx");
    let mut command = Command::new(if is_script { format!("{program}.cmd") } else { program.to_owned() });
    command.args(words).current_dir(root());
    command
}

/// A program from the npm packages that the repository pins.
pub fn npm_tool(line: &str) -> Command {
    let (name, arguments) = line.split_once(' ').unwrap_or((line, ""));
    let file = if cfg!(windows) { format!("{name}.cmd") } else { name.to_owned() };
    let mut command = Command::new(root().join("node_modules/.bin").join(file));
    command.args(arguments.split_whitespace()).current_dir(root());
    command
}

pub trait Run {
    /// Runs it to the end, and fails when it does.
    fn run(&mut self) -> Result;
    /// Likewise, and gives its standard output.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result {
        self.stdout(Stdio::inherit()).read().map(drop)
    }

    fn read(&mut self) -> Result<String> {
        let program = self.get_program().to_string_lossy().into_owned();
        let output = self.stderr(Stdio::inherit()).output();
        let output = output.map_err(|error| format!("cannot run {program}: {error}"))?;
        if !output.status.success() {
            let arguments: Vec<_> = self.get_args().map(|argument| argument.to_string_lossy()).collect();
            return Err(format!("failed ({}): {program} {}", output.status, arguments.join(" ")).into());
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
