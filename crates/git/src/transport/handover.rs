//! The embedded git, until it fails for a reason of its own. The `git` program then goes on in the same
//! cache, where the objects of a commit that has yet to be pushed already are.

use std::cell::OnceCell;

use agent_board_host::{Object, Oid, Patience, Refs, Update};
use async_trait::async_trait;

use super::embedded::Embedded;
use super::system::System;
use crate::fault::Outcome;
use crate::objects::{Connection, Database};
use crate::{Cause, Fault, Git, Repo, Tips, Wanted};

/// Git may know a file name, a certificate, a redirect or a way to log in that the embedded git does not.
pub(super) fn git_may_succeed(fault: &Fault) -> bool {
    fault.is_unexplained() || fault.cause == Cause::Login
}

pub(super) struct Handover<'a> {
    embedded: Embedded<'a>,
    repo: &'a Repo,
    /// Set once git has taken over.
    system: OnceCell<System<'a>>,
}

impl<'a> Handover<'a> {
    pub fn new(embedded: Embedded<'a>, repo: &'a Repo) -> Self {
        Handover { embedded, repo, system: OnceCell::new() }
    }

    async fn hand_over(&self) -> Outcome<&System<'a>> {
        if let Some(system) = self.system.get() {
            return Ok(system);
        }
        let Embedded { client, cache, settings, remote, .. } = &self.embedded;
        let system = System::on(client, Some(cache.clone()), self.repo, settings, remote).await?;
        Ok(self.system.get_or_init(|| system))
    }

    /// `may_repeat` tells whether git may make the same call after that fault.
    async fn call<T>(
        &self,
        may_repeat: fn(&Fault) -> bool,
        call: impl AsyncFn(&dyn Connection) -> Outcome<T>,
    ) -> Outcome<T> {
        if let Some(system) = self.system.get() {
            return call(system).await;
        }
        let fault = match call(&self.embedded).await {
            Err(fault) if git_may_succeed(&fault) => fault,
            outcome => return outcome,
        };
        let Ok(system) = self.hand_over().await else { return Err(fault) };
        if may_repeat(&fault) { call(system).await } else { Err(fault) }
    }
}

#[async_trait(?Send)]
impl Database for Handover<'_> {
    async fn read(&self, oids: &[Oid], limit: usize) -> Outcome<Vec<Option<Vec<u8>>>> {
        self.call(|_| true, async |git| git.read(oids, limit).await).await
    }

    async fn write(&self, objects: &[Object]) -> Outcome {
        // A write that fails takes the cache with it, so only the next try can go on.
        self.call(|_| false, async |git| git.write(objects).await).await
    }

    async fn git(&self) -> Outcome<Git<'_>> {
        self.embedded.git().await
    }

    fn discard(&self) -> bool {
        self.embedded.discard()
    }
}

#[async_trait(?Send)]
impl Connection for Handover<'_> {
    async fn list_refs(&self, patience: Patience) -> Outcome<Refs> {
        self.call(|_| true, async |git| git.list_refs(patience).await).await
    }

    async fn fetch(&self, branch: &str, patience: Patience) -> Outcome<Oid> {
        self.call(|_| true, async |git| git.fetch(branch, patience).await).await
    }

    async fn push(&self, name: &str, parent: Option<Oid>, commit: Oid, patience: Patience) -> Outcome {
        // After a push that may have gone through, git's "stale info" would pass for proof that it had not.
        self.call(Fault::is_certain, async |git| git.push(name, parent, commit, patience).await).await
    }

    async fn fetch_only(&self, wanted: &Wanted<'_>, patience: Patience) -> Outcome<Option<Tips>> {
        let Some(system) = self.system.get() else { return Ok(None) };
        system.fetch_only(wanted, patience).await
    }

    /// A crowd needs atomic pushes, which only git has.
    async fn update(&self, updates: &[Update], patience: Patience) -> Outcome {
        self.hand_over().await?.update(updates, patience).await
    }

    async fn prepare_for_crowd(&self) -> bool {
        self.hand_over().await.is_ok()
    }

    async fn push_nothing(&self, name: &str, patience: Patience) -> Outcome {
        self.call(|_| true, async |git| git.push_nothing(name, patience).await).await
    }

    fn has_whole(&self, branch: &str, commit: Oid) -> bool {
        self.embedded.has_whole(branch, commit)
    }

    async fn remember(&self, branch: &str, commit: Oid) {
        self.embedded.remember(branch, commit).await;
    }
}
