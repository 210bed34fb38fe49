//! Questions about revisions, and about what the clone has checked out.

use std::collections::{BTreeSet, VecDeque};

use agent_board_core::limits::INPUT_BYTES;
use agent_board_host::Oid;

use crate::fault::Outcome;
use crate::{Cause, Client, Git, ObjectStore};

/// Without the `git` program, commits are read one by one.
const MOST_WALKED: usize = 20_000;

impl Git<'_> {
    /// The commit that a person means by a hash, a branch or another revision, if there is one.
    pub async fn commit_of(&self, revision: &str) -> Outcome<Option<Oid>> {
        let commit = format!("{revision}^{{commit}}");
        match self.read_line(&["rev-parse", "--quiet", "--verify", "--end-of-options", &commit]).await {
            Err(fault) if fault.cause == Cause::NoGit => Err(fault),
            found => Ok(found.ok().and_then(|hash| Oid::parse(&hash))),
        }
    }

    /// Fails unless `older` is `newer` or comes before it.
    pub async fn check_ancestor(&self, older: Oid, newer: Oid) -> Outcome {
        self.read_line(&["merge-base", "--is-ancestor", &older.to_string(), &newer.to_string()])
            .await
            .map(drop)
    }

    pub async fn is_shallow(&self) -> Outcome<bool> {
        Ok(self.read_line(&["rev-parse", "--is-shallow-repository"]).await? == "true")
    }
}

impl Client<'_> {
    /// The branch that is checked out, or `None` on a detached head.
    pub async fn branch(&self) -> Option<String> {
        let repo = self.repo.as_ref()?;
        if repo.has_reftable() {
            let name = self.git().read_line(&["symbolic-ref", "HEAD"]).await.ok()?;
            return name.strip_prefix("refs/heads/").map(str::to_owned);
        }
        repo.branch(self.host)
    }

    /// The commit of a ref, given by its whole name.
    pub async fn reference(&self, name: &str) -> Option<Oid> {
        let repo = self.repo.as_ref()?;
        if repo.has_reftable() {
            return self.git().offline().commit_of(name).await.ok()?;
        }
        repo.reference(self.host, name).map(|(commit, _)| commit)
    }

    /// Whether git tracks a file of the working tree. Where that cannot be told, the answer is yes.
    pub async fn may_track(&self, path: &str) -> bool {
        match self.repo.as_ref().map(|repo| repo.index_lists(self.host, path)) {
            None => false,
            Some(Some(is_listed)) => is_listed,
            Some(None) => {
                !self.git().read_line(&["ls-files", "--", path]).await.is_ok_and(|listed| listed.is_empty())
            }
        }
    }
}

impl ObjectStore<'_> {
    /// Whether `commit` is `tip` or before it. `None` where the store has too little history to tell.
    pub async fn reaches(&self, tip: Oid, commit: Oid) -> Option<bool> {
        if let Ok(git) = self.git().await.map(Git::offline) {
            match git.check_ancestor(commit, tip).await {
                Ok(()) => return Some(true),
                Err(fault) if fault.cause == Cause::NoGit => {}
                Err(_) => {
                    let is_shallow = git.is_shallow().await.ok()?;
                    return (!is_shallow && self.has(tip).await).then_some(false);
                }
            }
        }
        let (mut waiting, mut seen, mut is_whole) = (VecDeque::from([tip]), BTreeSet::new(), true);
        while let Some(next) = waiting.pop_front() {
            if next == commit || seen.len() > MOST_WALKED {
                return (next == commit).then_some(true);
            }
            let Ok(read) = self.read(&[next], INPUT_BYTES).await else {
                is_whole = false;
                continue;
            };
            let text = String::from_utf8_lossy(&read[0]);
            let header = text.lines().take_while(|line| !line.is_empty());
            let parents = header.filter_map(|line| line.strip_prefix("parent "));
            waiting.extend(parents.filter(|parent| seen.insert(parent.to_string())).filter_map(Oid::parse));
        }
        is_whole.then_some(false)
    }
}
