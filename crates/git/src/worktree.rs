//! A worktree that this program has made for an agent, and the branches that it makes there.

use agent_board_host::{Oid, Spawn, paths};

use crate::fault::Outcome;
use crate::{Client, Rebase, Uncommitted};

/// The first and the last line of a conflict that git has written into a file.
const CONFLICT_MARKER: &str = "-G^(<{7}|>{7}) ";

impl Client<'_> {
    /// Makes a worktree with no branch. It replaces the record of an earlier one whose folder is gone.
    pub async fn add_worktree(&self, root: &str, commit: Oid) -> Outcome {
        self.run(&["worktree", "add", "--quiet", "--force", "--detach", "--", root, &commit.to_string()])
            .await
    }

    /// Fails where the worktree has anything that is neither committed nor ignored, or a repository inside it.
    pub async fn remove_worktree(&self, root: &str) -> Outcome {
        let git = self.git().setting("status.showUntrackedFiles", "all");
        git.read(&["worktree", "remove", "--", root], b"").await.map(drop)
    }

    /// The clone's branches whose names start with this.
    pub async fn branches_from(&self, start: &str) -> Outcome<Vec<String>> {
        let pattern = format!("refs/heads/{start}*");
        let listed = self.git().read_line(&["for-each-ref", "--format=%(refname:strip=2)", &pattern]).await?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    /// Makes a branch, or moves one that is not checked out.
    pub async fn set_branch(&self, name: &str, commit: Oid) -> Outcome {
        self.run(&["branch", "--force", "--no-track", "--", name, &commit.to_string()]).await
    }

    /// Fails where a worktree has the branch checked out.
    pub async fn delete_branch(&self, name: &str) -> Outcome {
        self.run(&["branch", "--quiet", "-D", "--", name]).await
    }

    /// Fails where git does not know in whose name to commit.
    pub async fn check_committer(&self) -> Outcome {
        self.run(&["var", "GIT_COMMITTER_IDENT"]).await
    }

    /// Brings a worktree that an agent has left in any state to one in which a commit harms nothing. Its files stay as
    /// they are. A rebase is given up, and so is any branch but `own`.
    pub async fn make_ready_to_commit(&self, own: &str) -> Outcome {
        // No program is at work here any more, so only a kill can have left this.
        let lock = self.repo.as_ref().map(|repo| paths::join(&repo.git_dir, "index.lock"));
        lock.inspect(|lock| drop(self.host.files.remove_file(lock)));
        if Rebase::open(self).await?.unfinished() == Some("rebase") {
            self.run(&["rebase", "--quit"]).await?;
        }
        if self.branch().is_some_and(|branch| branch != own) {
            self.run(&["update-ref", "--no-deref", "HEAD", "HEAD"]).await?;
        }
        Ok(())
    }

    /// Stages these paths as they are in the worktree. No path is read as a pattern.
    pub async fn stage<'c>(&self, changes: impl Iterator<Item = &'c Uncommitted>) -> Outcome {
        let record = |change: &Uncommitted| [&change.path[..], b"\0"].concat();
        let paths: Vec<u8> = changes.flat_map(record).collect();
        let arguments = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
        self.git().read(&arguments, &paths).await.map(drop)
    }

    /// How to commit what is staged, with the user's hooks.
    pub async fn commit_with_hooks(&self, message: &str) -> Outcome<Spawn> {
        self.git_with_hooks().spawn(&["commit", "--quiet", "--allow-empty", "--message", message]).await
    }

    /// Commits what is staged. No hook and no signing can prevent that.
    pub async fn commit_regardless(&self, message: &str) -> Outcome {
        self.run(&[
            "commit",
            "--quiet",
            "--allow-empty",
            "--no-verify",
            "--no-gpg-sign",
            "--message",
            message,
        ])
        .await
    }

    /// The subject of the commit that is checked out.
    pub async fn head_subject(&self) -> Outcome<String> {
        self.git().read_line(&["log", "-1", "--no-show-signature", "--format=%s", "HEAD", "--"]).await
    }

    /// Takes the last commit back, and leaves its changes staged.
    pub async fn uncommit(&self) -> Outcome {
        self.run(&["reset", "--quiet", "--soft", "HEAD^"]).await
    }

    /// Checks a commit out, on a branch that is made or moved there, or on none. It fails rather than lose an edit.
    pub async fn switch(&self, branch: Option<&str>, commit: Oid) -> Outcome {
        let place = branch.map_or(vec!["--detach"], |name| vec!["--no-track", "-B", name]);
        self.run(&[&["checkout", "--quiet"], &place[..], &[&commit.to_string(), "--"]].concat()).await
    }

    /// Merges a commit without committing. A conflict is written into its file, and is no failure.
    pub async fn begin_merge(&self, commit: Oid) -> Outcome {
        let git = self.git();
        let merge =
            ["merge", "--quiet", "--no-ff", "--no-commit", "--no-verify-signatures", &commit.to_string()];
        let merged = git.run(&merge, b"").await?;
        if merged.status != Some(0) && Rebase::open(self).await?.unfinished().is_none() {
            return Err(git.fault_of(&merged));
        }
        Ok(())
    }

    /// The paths in which the commit that is checked out has other conflict markers than `base`.
    pub async fn marked_paths(&self, base: Oid) -> Outcome<Vec<String>> {
        let changed = ["diff", "--name-only", "-z", "--no-textconv", "--no-ext-diff", CONFLICT_MARKER];
        self.paths(&[&changed[..], &[&base.to_string(), "HEAD", "--"]].concat()).await
    }

    /// Removes the files that git neither tracks nor ignores, apart from those in the folder `spared`.
    pub async fn clean(&self, spared: Option<&str>) -> Outcome {
        let exclusion = spared.map(|folder| format!("--exclude=/{folder}"));
        let mut arguments = vec!["clean", "--quiet", "--force", "-d"];
        arguments.extend(exclusion.as_deref());
        self.run(&arguments).await
    }

    /// The files below a folder that git does not track.
    pub async fn untracked_in(&self, folder: &str) -> Outcome<Vec<String>> {
        self.paths(&["ls-files", "--others", "-z", "--", folder]).await
    }

    /// Takes back every change to a file that git tracks.
    pub async fn discard_edits(&self) -> Outcome {
        self.run(&["reset", "--quiet", "--hard"]).await
    }

    async fn paths(&self, arguments: &[&str]) -> Outcome<Vec<String>> {
        Ok(self.git().read_line(arguments).await?.split_terminator('\0').map(str::to_owned).collect())
    }

    async fn run(&self, arguments: &[&str]) -> Outcome {
        self.git().read(arguments, b"").await.map(drop)
    }
}
