//! Rebasing the user's branch. The new commits are made from objects alone, so neither a conflict nor a kill can leave
//! a rebase half done. The user's merge drivers and signing apply, as they would in `git rebase`.

use agent_board_host::{Oid, paths};

use crate::fault::Outcome;
use crate::{Client, Git, Repo};

/// One of these is in a worktree's git folder while git waits for the user to go on.
const UNFINISHED: [(&str, &str); 5] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
];

pub struct Rebase<'a> {
    client: &'a Client<'a>,
    git: Git<'a>,
    is_signing: bool,
}

pub struct Rebased {
    /// The work's last commit. It is the new base itself where that has all the work's changes.
    pub commit: Oid,
    /// Whether the work became one commit unasked, since its commits do not give the same files one by one.
    pub had_to_squash: bool,
}

impl<'a> Rebase<'a> {
    pub async fn open(client: &'a Client<'a>) -> Outcome<Self> {
        let is_signing = client.usable_settings().await?.is_on("commit.gpgsign");
        Ok(Rebase { client, git: client.git(), is_signing })
    }

    /// The git command that has stopped half-way in this worktree, if any has.
    pub fn unfinished(&self) -> Option<&'static str> {
        let git_dir = &self.client.repo.as_ref()?.git_dir;
        let is_there = |(file, _): &(&str, &str)| self.client.host.exists(&paths::join(git_dir, file));
        UNFINISHED.into_iter().find(is_there).map(|(_, command)| command)
    }

    /// The files that a merge of the two commits gives, or else the paths that conflict.
    pub async fn merged_tree(&self, onto: Oid, head: Oid) -> Outcome<Result<Oid, Vec<String>>> {
        let (tree, conflicts) = self.git.merge_trees([onto, head], onto).await?;
        Ok(if conflicts.is_empty() { Ok(tree) } else { Err(conflicts) })
    }

    /// Puts the work up to `head` on top of `onto`. It always ends in their merged `tree`, so a change that only a merge
    /// commit made is never lost. `title` is the subject for several commits that become one.
    pub async fn onto(
        &self,
        onto: Oid,
        head: Oid,
        tree: Oid,
        squashes: bool,
        title: &str,
    ) -> Outcome<Rebased> {
        let as_asked = |commit| Ok(Rebased { commit, had_to_squash: false });
        if tree == self.tree_of(onto).await? {
            return as_asked(onto);
        }
        let range = format!("{onto}..{head}");
        let commits = self.git.commits(&["--reverse", "--topo-order", "--no-merges", &range]).await?;
        if squashes && self.git.commits(&["-2", &range]).await?.len() > 1 {
            return as_asked(self.squash(onto, head, &commits, tree, title).await?);
        }
        if self.git.check_ancestor(onto, head).await.is_ok() {
            return as_asked(head);
        }
        match self.replay(onto, &commits).await? {
            Some((last, replayed)) if replayed == tree => as_asked(last),
            _ => Ok(Rebased {
                commit: self.squash(onto, head, &commits, tree, title).await?,
                had_to_squash: true,
            }),
        }
    }

    /// Gives the last new commit and its tree, or `None` at a conflict. A commit that changes nothing is left out.
    async fn replay(&self, onto: Oid, commits: &[Oid]) -> Outcome<Option<(Oid, Oid)>> {
        let mut last = onto;
        let mut last_tree = self.tree_of(onto).await?;
        for &commit in commits {
            let Some(parent) = self.git.commit_of(&format!("{commit}^")).await? else { return Ok(None) };
            // Before 2.40, git cannot be given a merge's base. It finds the right one for this stand-in.
            let arguments = ["commit-tree", "-m", "Base", "-p", &parent.to_string(), &last_tree.to_string()];
            let stand_in = self.git.read_oid(&arguments, b"").await?;
            let (tree, conflicts) = self.git.merge_trees([stand_in, commit], last).await?;
            if !conflicts.is_empty() {
                return Ok(None);
            }
            if tree != last_tree {
                last = self
                    .commit(last, tree, commit, &self.log("%B", &["-1", &commit.to_string()]).await?)
                    .await?;
                last_tree = tree;
            }
        }
        Ok(Some((last, last_tree)))
    }

    /// The new commit has the messages of all the others, each once, and the author of the first.
    async fn squash(&self, onto: Oid, head: Oid, commits: &[Oid], tree: Oid, title: &str) -> Outcome<Oid> {
        let listed = self.log("%B%x00", &["--reverse", "--no-merges", &format!("{onto}..{head}")]).await?;
        let mut messages: Vec<&str> = listed.split('\0').map(str::trim).collect();
        messages.dedup();
        if messages[0].lines().next() != Some(title) {
            messages.insert(0, title);
        }
        let message = messages.join("\n\n");
        self.commit(onto, tree, commits.first().copied().unwrap_or(head), message.trim()).await
    }

    /// A new commit with the author of `original`.
    async fn commit(&self, parent: Oid, tree: Oid, original: Oid, message: &str) -> Outcome<Oid> {
        let author = self.log("%an%x00%ae%x00%aI", &["-1", &original.to_string()]).await?;
        let mut git = self.git.clone().setting("i18n.commitEncoding", "UTF-8");
        for (part, value) in ["NAME", "EMAIL", "DATE"].into_iter().zip(author.split('\0')) {
            git = git.variable(&format!("GIT_AUTHOR_{part}"), Some(value));
        }
        let signing = if self.is_signing { "--gpg-sign" } else { "--no-gpg-sign" };
        let arguments = ["commit-tree", signing, "-p", &parent.to_string(), &tree.to_string()];
        git.read_oid(&arguments, format!("{message}\n").as_bytes()).await
    }

    async fn log(&self, format: &str, commits: &[&str]) -> Outcome<String> {
        let format = format!("--format={format}");
        let options = ["log", "--no-show-signature", "--encoding=UTF-8", &format];
        self.git.read_line(&[&options, commits, &["--"]].concat()).await
    }

    async fn tree_of(&self, commit: Oid) -> Outcome<Oid> {
        self.git.read_oid(&["rev-parse", &format!("{commit}^{{tree}}")], b"").await
    }

    /// Moves this worktree and its branch to a commit. It fails rather than overwrite a file that is not committed, even
    /// an ignored one.
    pub async fn move_head(&self, branch: Option<&str>, commit: Oid) -> Outcome {
        let commit = commit.to_string();
        let mut arguments = vec!["checkout", "--quiet", "--no-overwrite-ignore"];
        match branch {
            Some(name) => arguments.extend(["--no-track", "-B", name]),
            None => arguments.push("--detach"),
        }
        arguments.extend([&commit, "--"]);
        let git = self.git.clone().variable("GIT_REFLOG_ACTION", Some("agent-board merge"));
        git.read(&arguments, b"").await.map(drop)
    }

    /// The tracked paths that `git status` does not look at: those outside a sparse checkout, and those marked so by hand.
    pub async fn hidden_paths(&self) -> Outcome<Vec<String>> {
        let listing = self.git.read_line(&["ls-files", "-v", "-z"]).await?;
        let tagged = listing.split_terminator('\0').filter_map(|record| record.split_once(' '));
        let hidden = tagged.filter(|(tag, _)| *tag == "S" || tag.starts_with(char::is_lowercase));
        Ok(hidden.map(|(_, path)| path.to_owned()).collect())
    }

    /// Moves another worktree and its branch forward, likewise.
    pub async fn fast_forward(&self, worktree: &Repo, commit: Oid) -> Outcome {
        let options =
            ["merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore"];
        let git = self.client.git_with_hooks().in_worktree(worktree);
        git.read(&[&options[..], &[&commit.to_string()]].concat(), b"").await.map(drop)
    }
}
