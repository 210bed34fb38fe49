//! What a merge refuses before it changes anything.

use agent_board_core::text::shell_word;
use agent_board_host::{Error, ErrorKind, Oid, Result};

use super::subject::Subject;
use super::target::Target;
use super::worktree::{Untracked, Worktree};
use crate::work::{Gains, Place};

/// One look at the work, the default branch and the board.
pub(super) struct Admission<'a> {
    pub subject: &'a Subject<'a>,
    pub worktree: &'a Worktree<'a>,
    pub here: &'a Place,
    pub target: &'a Target,
}

impl Admission<'_> {
    /// What needs to be judged only at the start.
    pub async fn check_once(&self) -> Result {
        self.subject.check_board().await?;
        self.worktree.require_clean(self.here, "", Untracked::Refused)?;
        self.worktree.require_whole().await?;
        self.check_other_places().await?;
        self.check_has_work().await?;
        self.subject.rehearse(&self.subject.merging(self.target, self.target.tip, self.here.tip).await).await
    }

    /// The files of the work on top of the default branch, unless git has anything against merging it now.
    pub async fn merged_tree(&self) -> Result<Oid> {
        let Admission { worktree, here, target, .. } = self;
        let tree = match worktree.rebase.merged_tree(target.tip, here.tip).await? {
            Ok(tree) => tree,
            Err(paths) => return Err(self.conflict(&paths).await?),
        };
        self.check_mergeable().await.map(|()| tree)
    }

    /// Refuses work without conflicts that strays, is not approved, or has another item's in it.
    pub async fn check_mergeable(&self) -> Result {
        let Admission { subject, worktree, here, target } = self;
        subject
            .check_mergeable(&worktree.comparer, &Place::at(here.branch.as_deref(), here.tip), target)
            .await
    }

    /// The item is about to be finished, so none of its work may be left behind on another branch or on the remote.
    async fn check_other_places(&self) -> Result {
        let Admission { subject, worktree, here, target } = self;
        let comparer = &worktree.comparer;
        let mut names: Vec<&str> = subject.branches.iter().map(String::as_str).collect();
        names.extend(here.branch.as_deref().filter(|own| *own != target.name && !names.contains(own)));
        for place in comparer.on_branches(&names).await? {
            let is_covered = comparer.is_here(&place)
                || (place.is_clean() && comparer.has_changes(here.tip, place.tip).await?)
                || !comparer.has_work(&place, &target.branch()).await?;
            if !is_covered {
                return Err(self.left_behind(&place));
            }
        }
        Ok(())
    }

    fn left_behind(&self, place: &Place) -> Error {
        let remote = self.worktree.workspace.home_name();
        let refusal = |whose: String, hint: &str| {
            let message = format!("{whose} has work on {} that this worktree lacks", self.subject.package);
            Error::refused(ErrorKind::NotMerged, message, hint)
        };
        match &place.branch {
            Some(name) if place.branch == self.here.branch => {
                let word = shell_word(name);
                let pull = format!("git pull --rebase {remote} {word}");
                let delete = format!("git push {remote} --delete {word}");
                let hint = format!("bring it in with `{pull}`; or if it is out of date, run `{delete}`");
                refusal(format!("{remote}/{name}"), &hint)
            }
            _ => refusal(
                place.name(),
                "run this there, or merge it into this branch; \
                 or if that is no work of this item, release the item and claim it again here",
            ),
        }
    }

    async fn check_has_work(&self) -> Result {
        let Admission { subject, worktree, here, target } = self;
        let was_rebased_here = worktree.rebased().is_some_and(|rebased| rebased.commit == here.tip);
        // With no remote, work that is committed on the default branch is merged already, and only needs its check.
        let is_local_default =
            worktree.workspace.home_remote().is_none() && here.branch.as_ref() == Some(&target.name);
        let base = worktree.comparer.base(target.tip, here.tip).await?;
        if was_rebased_here
            || is_local_default
            || !worktree.comparer.differing(base, here.tip).await?.is_empty()
        {
            return Ok(());
        }
        let message = format!("this worktree has no committed change that is not on {} already", target.name);
        let hint = format!(
            "run this in the worktree that has the work; or if {} needs no merge, finish it with a `done` note",
            subject.package
        );
        Err(Error::refused(ErrorKind::NothingToMerge, message, hint))
    }

    async fn conflict(&self, paths: &[String]) -> Result<Error> {
        let Admission { worktree, here, target, .. } = self;
        let workspace = worktree.workspace;
        let base = worktree.comparer.base(target.tip, here.tip).await?;
        let gains = Gains::between(workspace, workspace.git.git(), base, target.tip).await?;
        let name = &target.name;
        let lines = gains.path_lines(paths).await? + &gains.items_line();
        let command = match workspace.home_remote() {
            Some(_) => {
                format!("git fetch {0} && git rebase {0}/{1}", workspace.home_name(), shell_word(name))
            }
            None => format!("git rebase {}", shell_word(name)),
        };
        let hint = format!("nothing was changed: run `{command}`, resolve the conflicts, and run this again");
        Ok(Error::refused(
            ErrorKind::Conflict,
            format!("{} conflicts with {name} in:{lines}", here.name()),
            hint,
        ))
    }
}
