//! The released commit's source and native program, for the tests of mixed versions and of the APIs.

use std::env::consts::EXE_SUFFIX;
use std::fs;

use crate::shell::{Result, Run, command, root};
use crate::tools;

const COMMIT_FILE: &str = "tests/released/commit";

/// Puts both in the tools cache, unless they are there. `tests/support/programs.mjs` has the same paths.
pub fn build() -> Result {
    let commit = fs::read_to_string(root().join(COMMIT_FILE))?.trim().to_owned();
    let folder = tools::cache().join("released").join(&commit);
    let program = format!("agent-board{EXE_SUFFIX}");
    if folder.join(&program).exists() {
        return Ok(());
    }
    if !command("git cat-file -e").arg(&commit).output()?.status.success() {
        let hint = "if the clone is shallow, run `git fetch --unshallow`";
        return Err(format!("this clone lacks the commit {commit} that {COMMIT_FILE} names; {hint}").into());
    }
    eprintln!("Building the released program into {}. This happens once.", folder.display());
    let (archive, source, target) = (folder.join("source.tar"), folder.join("source"), folder.join("target"));
    fs::create_dir_all(&source)?;
    command("git archive --output").arg(&archive).arg(&commit).run()?;
    command("tar -xf ../source.tar").current_dir(&source).run()?;
    command("cargo build --locked --target-dir").arg(&target).current_dir(&source).run()?;
    // The program comes last, so a build that was cut off starts again.
    fs::rename(target.join("debug").join(&program), folder.join(&program))?;
    fs::remove_file(archive)?;
    Ok(fs::remove_dir_all(target)?)
}
