//! Finding programs on the `PATH`, and starting them.

use std::io;

use crate::{Finished, Host, Patience, Spawn, paths};

impl Host<'_> {
    pub fn is_windows(&self) -> bool {
        self.environment.system() == "windows"
    }

    /// Each file on the `PATH` that a name could start. A folder that is given by a relative path does not count.
    pub fn on_path(&self, name: &str) -> Vec<String> {
        let (separator, endings): (_, &[&str]) = match self.is_windows() {
            true if name.contains('.') => (';', &["", ".exe", ".cmd", ".bat"]),
            true => (';', &[".exe", ".cmd", ".bat"]),
            false => (':', &[""]),
        };
        let path = self.variable("PATH").unwrap_or_default();
        let folders = path.split(separator).map(|folder| folder.trim_matches('"'));
        let files = folders.filter(|folder| paths::is_absolute(folder)).flat_map(|folder| {
            endings.iter().map(move |ending| paths::join(folder, &[name, ending].concat()))
        });
        files.filter(|file| self.files.real_path(file).is_ok()).collect()
    }

    /// What to start for a program's name. Left to itself, Windows would prefer a file of that name in the
    /// checkout, and would find no script such as `npm.cmd`.
    pub fn program(&self, name: &str) -> io::Result<String> {
        match self.is_windows() && !name.contains(['/', '\\']) {
            true => self.on_path(name).into_iter().next().ok_or(io::ErrorKind::NotFound.into()),
            false => Ok(name.to_owned()),
        }
    }

    /// How to run a user's shell line in a folder, for at most so long.
    pub fn shell(&self, line: &str, folder: &str, seconds: u32) -> Spawn {
        let (program, flag) = if self.is_windows() { ("cmd", "/C") } else { ("sh", "-c") };
        let total_ms = i32::try_from(u64::from(seconds) * 1000).unwrap_or(i32::MAX);
        Spawn {
            program: program.to_owned(),
            arguments: vec![flag.to_owned(), line.to_owned()],
            folder: folder.to_owned(),
            variables: Vec::new(),
            patience: Patience::new(total_ms, total_ms),
            output_limit: 256 << 20,
        }
    }

    /// Runs a helper, such as `git`, to its end.
    pub async fn run(&self, spawn: Spawn, input: &[u8]) -> io::Result<Finished> {
        self.processes.run(&Spawn { program: self.program(&spawn.program)?, ..spawn }, input).await
    }
}
