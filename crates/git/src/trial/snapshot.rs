//! Commits that exist only for one comparison, such as one with some of a worktree's uncommitted files.

use agent_board_host::Oid;

use super::{Trials, Uncommitted};
use crate::fault::Outcome;
use crate::{Cause, Fault};

const SIGNATURE: [(&str, &str); 3] =
    [("NAME", "agent-board"), ("EMAIL", "agent-board@invalid"), ("DATE", "2000-01-01T00:00:00Z")];

/// How much of an uncommitted file a snapshot has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Taken {
    /// An empty file stands in for it, where only its place matters.
    Name,
    Content,
}

impl Trials<'_> {
    /// A commit on top of `head` that has these changes from the worktree at `root`. No other file is read.
    pub async fn snapshot(&self, root: &str, head: Oid, changes: &[(&Uncommitted, Taken)]) -> Outcome<Oid> {
        if changes.is_empty() {
            return Ok(head);
        }
        let gone = || Fault::new(Cause::Other, format!("the worktree {root} is gone"));
        let git = self.git_in(root, self.writing(self.git.clone())).ok_or_else(gone)?;
        let git = git.variable("GIT_INDEX_FILE", Some(&self.scratch.new_path()));
        let git = git.setting("core.sparseCheckout", "false");
        let mut empty_file = None;
        // The removals and the names are lines for `--index-info`, and the rest are paths.
        let mut entries = Vec::new();
        let mut read = Vec::new();
        for (change, taken) in changes {
            if change.how == 'D' {
                entries.extend([format!("0 {head}\t").as_bytes(), &change.path, b"\0"].concat());
            } else if *taken == Taken::Name {
                let blob = match empty_file {
                    Some(blob) => blob,
                    None => *empty_file.insert(git.read_oid(&["hash-object", "-w", "--stdin"], b"").await?),
                };
                entries.extend([format!("100644 {blob}\t").as_bytes(), &change.path, b"\0"].concat());
            } else {
                read.extend([&change.path[..], b"\0"].concat());
            }
        }
        git.read(&["read-tree", &head.to_string()], b"").await?;
        for (option, input) in [("--index-info", entries), ("--stdin", read)] {
            if !input.is_empty() {
                git.read(&["update-index", "--add", "--replace", "--remove", "-z", option], &input).await?;
            }
        }
        self.commit(&git.read_line(&["write-tree", "--missing-ok"]).await?, head).await
    }

    /// The work from `base` to `tip` as one commit on top of `onto`. Where the two conflict, its files have the markers.
    pub async fn put_on_top(&self, onto: Oid, [base, tip]: [Oid; 2]) -> Outcome<Oid> {
        // Before 2.40, git cannot be given a merge's base. It finds the right one for this stand-in.
        let stand_in = self.commit(&format!("{onto}^{{tree}}"), base).await?;
        let (tree, _) = self.merge([tip, stand_in], onto).await?;
        self.commit(&tree.to_string(), onto).await
    }

    async fn commit(&self, tree: &str, parent: Oid) -> Outcome<Oid> {
        let mut git = self.writing(self.git.clone());
        for role in ["AUTHOR", "COMMITTER"] {
            for (part, value) in SIGNATURE {
                git = git.variable(&format!("GIT_{role}_{part}"), Some(value));
            }
        }
        let parent = parent.to_string();
        git.read_oid(&["commit-tree", "--no-gpg-sign", "-m", "Trial", "-p", &parent, tree], b"").await
    }
}
