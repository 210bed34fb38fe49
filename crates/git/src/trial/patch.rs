//! How two versions of files differ, line by line.

use std::collections::BTreeMap;
use std::ops::Range;

use agent_board_host::disk::Keep;
use agent_board_host::{Oid, paths};

use super::heading::{self, Headings};
use super::{PATHS_AT_ONCE, Trials};
use crate::Git;
use crate::fault::Outcome;

/// The same way of finding changed lines as a merge has, so that the hunks tell what it would meet.
const OPTIONS: [&str; 7] = [
    "-p",
    "--histogram",
    "--no-indent-heuristic",
    "--full-index",
    "--no-prefix",
    "--no-ext-diff",
    "--no-textconv",
];
/// With no lines of context git takes a shortcut that a merge does not take, and can find other hunks.
pub(super) const LEAST_CONTEXT: &str = "-U1";

/// What became of one file. A binary or a very large one has no hunks.
#[derive(Debug, Clone, Default)]
pub struct Patch {
    /// The blob before. Zeros stand for no file.
    pub old: Option<Oid>,
    /// The same for the blob after.
    pub new: Option<Oid>,
    /// Whether it is a new file that may be run.
    pub is_new_program: bool,
    pub hunks: Vec<Hunk>,
    /// Each `@@` section as git prints it, with the lines of the old file that it covers.
    pub sections: Vec<(Range<u32>, String)>,
}

impl Patch {
    /// Whether both leave the same file behind.
    pub fn ends_like(&self, other: &Patch) -> bool {
        let is_there = self.new.is_some_and(|blob| blob.as_bytes().iter().any(|byte| *byte != 0));
        is_there && self.new == other.new && self.is_new_program == other.is_new_program
    }
}

/// A run of changed lines.
#[derive(Debug, Clone)]
pub struct Hunk {
    /// The lines of the old file that it replaces, counted from 0. It is empty where lines are only added.
    pub old: Range<u32>,
    /// The lines that it puts there, and git's remarks on a last line with no line end.
    pub added: Vec<String>,
    /// The functions or headings that it is in, or that it begins.
    pub headings: Vec<String>,
}

impl<'a> Trials<'a> {
    /// How these paths differ between two commits, with `context` lines around each change.
    pub async fn patches(
        &self,
        (from, to): (&str, Oid),
        paths: &[&str],
        context: u32,
    ) -> Outcome<BTreeMap<String, Patch>> {
        let context = format!("-U{context}");
        let command = ["diff-tree", "-r", "--no-renames", &context, from, &to.to_string()];
        patches(self.with_headings(), &command, paths).await
    }

    /// How these tracked files in a worktree, which is at `head`, differ from a commit. Git stores nothing of them.
    pub async fn patches_in(
        &self,
        root: &str,
        [from, head]: [Oid; 2],
        paths: &[&str],
    ) -> Outcome<BTreeMap<String, Patch>> {
        if paths.is_empty() {
            return Ok(BTreeMap::new());
        }
        if self.repo.is_partial() {
            // In a worktree git stays offline, so this fetches the old versions.
            self.patches((&from.to_string(), head), paths, 0).await?;
        }
        let Some(git) = self.git_in(root, self.git.clone()) else { return Ok(BTreeMap::new()) };
        patches(git, &["diff-index", "--no-renames", LEAST_CONTEXT, &from.to_string()], paths).await
    }

    /// Git with a pattern for the hunk headers of each common language, where the project has chosen none.
    pub(super) fn with_headings(&self) -> Git<'a> {
        let file = paths::join(&self.scratch.folder, "attributes");
        if !self.host.exists(&file) {
            // Without the file, git falls back on its pattern for any language.
            let _ = self.host.replace(&file, heading::ATTRIBUTES.as_bytes(), Keep::Disposable);
        }
        self.comparing().setting("core.attributesFile", &file).setting(heading::SCRIPT.0, heading::SCRIPT.1)
    }
}

/// Runs one of git's diff commands on these paths.
pub(super) async fn patches(
    git: Git<'_>,
    command: &[&str],
    paths: &[&str],
) -> Outcome<BTreeMap<String, Patch>> {
    let git = (git.variable("GIT_DIFF_OPTS", None).setting("core.quotePath", "false"))
        .setting("diff.suppressBlankEmpty", "false")
        .setting("core.bigFileThreshold", "4m");
    let mut found = BTreeMap::new();
    for some in paths.chunks(PATHS_AT_ONCE) {
        let arguments = [&command[..1], &OPTIONS, &command[1..], &["--"], some].concat();
        let text = format!("\n{}", String::from_utf8_lossy(&git.read(&arguments, b"").await?));
        // A path also matches all that is below it.
        let files = text.split("\ndiff --git ").filter_map(parse_file);
        found.extend(files.filter(|(path, _)| some.contains(&path.as_str())));
    }
    Ok(found)
}

/// Takes what follows `diff --git `. A name that git has quoted matches no path, so that file has no patch.
fn parse_file(text: &str) -> Option<(String, Patch)> {
    let mut sections = text.split("\n@@ -");
    let header = sections.next()?;
    let line_after = |start: &str| header.lines().find_map(|line| line.strip_prefix(start));
    let both_names = header.lines().next()?;
    let path = line_after("rename to ").or(both_names.get(..both_names.len() / 2))?;
    let blobs = line_after("index ").and_then(|line| line.split(' ').next()?.split_once(".."));
    let (old, new) = blobs.unwrap_or_default();
    let mut patch = Patch {
        old: Oid::parse(old),
        new: Oid::parse(new),
        is_new_program: line_after("new file mode ") == Some("100755"),
        ..Patch::default()
    };
    for section in sections {
        let lines = parse_section(path, section, &mut patch.hunks)?;
        patch.sections.push((lines, format!("@@ -{}\n", section.trim_end_matches('\n'))));
    }
    Some((path.to_owned(), patch))
}

/// Takes what follows `@@ -`, adds its hunks, and gives the lines of the old file that it covers.
fn parse_section(path: &str, section: &str, hunks: &mut Vec<Hunk>) -> Option<Range<u32>> {
    let mut lines = section.split_terminator('\n');
    let (ranges, header) = lines.next()?.split_once("@@")?;
    let old = ranges.split(' ').next()?;
    let (start, count) = old.split_once(',').unwrap_or((old, "1"));
    // Git counts from 1, except that an empty range names the line before it.
    let start = start.parse::<u32>().ok()?.saturating_sub(u32::from(count != "0"));
    let mut headings = Headings::new(path, header);
    let mut at = start;
    let mut open: Option<Hunk> = None;
    for (mark, text) in lines.filter_map(|line| line.split_at_checked(1)) {
        headings.pass(text);
        if mark == " " {
            hunks.extend(open.take());
            at += 1;
            continue;
        }
        // A backslash says that the line before has no line end, which belongs to a change only.
        if mark == "\\" && open.is_none() {
            continue;
        }
        let hunk = open.get_or_insert(Hunk { old: at..at, added: Vec::new(), headings: Vec::new() });
        if mark == "-" {
            at += 1;
            hunk.old.end = at;
        } else {
            hunk.added.push(text.to_owned());
        }
        if let Some(name) = headings.name().filter(|name| hunk.headings.last() != Some(name))
            && !text.trim().is_empty()
        {
            hunk.headings.push(name);
        }
    }
    hunks.extend(open);
    Some(start..at)
}
