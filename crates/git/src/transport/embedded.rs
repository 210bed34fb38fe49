//! The back end over the host's embedded git (isomorphic-git in the npm package). It writes only to
//! a private cache: it moves a ref before it has indexed the pack, and a crash would break the clone.

use std::cell::RefCell;

use agent_board_host::{EmbeddedGit, Endpoint, Object, Oid, Patience, Refs, Update};
use async_trait::async_trait;

use super::cache::Cache;
use super::{Remote, Transports, credentials};
use crate::fault::Outcome;
use crate::objects::{Connection, Database};
use crate::{Backend, Cause, Client, Fault, Git, Settings, Tips, Url, Wanted};

fn classify<T>(outcome: Result<T, String>) -> Outcome<T> {
    outcome.map_err(Fault::from_embedded)
}

/// Any repository, for reading alone.
pub(super) struct ReadOnly<'a> {
    pub git: &'a dyn EmbeddedGit,
    pub git_dir: String,
}

#[async_trait(?Send)]
impl Database for ReadOnly<'_> {
    async fn read(&self, oids: &[Oid], _limit: usize) -> Outcome<Vec<Option<Vec<u8>>>> {
        classify(self.git.read(&self.git_dir, oids).await)
    }

    async fn write(&self, _objects: &[Object]) -> Outcome {
        Err(Fault::new(Cause::NoGit, ""))
    }

    async fn git(&self) -> Outcome<Git<'_>> {
        Err(Fault::new(Cause::NoGit, ""))
    }

    fn discard(&self) -> bool {
        false
    }
}

pub(super) struct Embedded<'a> {
    pub client: &'a Client<'a>,
    git: &'a dyn EmbeddedGit,
    pub settings: &'a Settings,
    pub remote: Remote,
    fetch_url: Url,
    push_url: Url,
    pub cache: Cache<'a>,
    /// What the credential helpers gave, by site.
    logins: RefCell<Vec<(String, (String, String))>>,
}

impl<'a> Embedded<'a> {
    pub fn open(
        transports: &Transports<'a>,
        git: &'a dyn EmbeddedGit,
        settings: &'a Settings,
        remote: &Remote,
        [fetch_url, push_url]: [Url; 2],
    ) -> Outcome<Self> {
        let cache = Cache::new(transports, remote, Backend::Isomorphic);
        cache.prepare()?;
        Ok(Embedded {
            client: transports.client,
            git,
            settings,
            remote: remote.clone(),
            fetch_url,
            push_url,
            cache,
            logins: RefCell::default(),
        })
    }

    /// Makes a request, and once more with a helper's login where the first is turned away.
    async fn request<T>(
        &self,
        url: &Url,
        patience: Patience,
        send: impl AsyncFn(&Endpoint) -> Result<T, String>,
    ) -> Outcome<T> {
        let endpoint = |login: Option<&(String, String)>| Endpoint {
            url: url.without_login(),
            headers: credentials::headers(self.client, self.settings, &self.remote, url, login),
            patience,
        };
        let known =
            self.logins.borrow().iter().find(|(site, _)| *site == url.site()).map(|(_, login)| login.clone());
        let outcome = classify(send(&endpoint(known.as_ref())).await);
        if known.is_none()
            && outcome.as_ref().is_err_and(|fault| fault.cause == Cause::Login)
            && let Some(login) =
                credentials::ask_helpers(self.client, self.settings, &self.remote, url, patience).await
        {
            self.logins.borrow_mut().push((url.site(), login.clone()));
            return classify(send(&endpoint(Some(&login))).await);
        }
        outcome
    }
}

#[async_trait(?Send)]
impl Database for Embedded<'_> {
    async fn read(&self, oids: &[Oid], _limit: usize) -> Outcome<Vec<Option<Vec<u8>>>> {
        let read = classify(self.git.read(&self.cache.git_dir, oids).await);
        self.cache.watch(oids, &read);
        read
    }

    async fn write(&self, objects: &[Object]) -> Outcome {
        self.cache.count_written(objects.iter().map(|object| object.content.len()).sum());
        let written = classify(self.cache.guard(self.git.write(&self.cache.git_dir, objects)).await);
        written.inspect_err(|_| _ = self.discard())
    }

    async fn git(&self) -> Outcome<Git<'_>> {
        self.cache.git().await
    }

    fn discard(&self) -> bool {
        self.cache.discard();
        self.cache.prepare().is_ok()
    }
}

#[async_trait(?Send)]
impl Connection for Embedded<'_> {
    async fn list_refs(&self, patience: Patience) -> Outcome<Refs> {
        self.request(&self.fetch_url, patience, async |from| self.git.list_refs(from).await).await
    }

    async fn fetch(&self, branch: &str, patience: Patience) -> Outcome<Oid> {
        let known = self.cache.commit_of(branch);
        let fetch =
            async |from: &Endpoint| self.git.fetch(&self.cache.git_dir, from, branch, known.is_none()).await;
        let fetched = self.cache.guard(self.request(&self.fetch_url, patience, fetch)).await;
        // The ref moved, and the objects did not come.
        if fetched.is_err() && self.cache.commit_of(branch) != known {
            self.discard();
        }
        fetched
    }

    async fn push(&self, name: &str, parent: Option<Oid>, commit: Oid, patience: Patience) -> Outcome {
        let push = async |to: &Endpoint| self.git.push(&self.cache.git_dir, to, name, parent, commit).await;
        self.request(&self.push_url, patience, push).await
    }

    async fn fetch_only(&self, wanted: &Wanted<'_>, patience: Patience) -> Outcome<Option<Tips>> {
        let heads = wanted.branches.iter().map(|branch| format!("refs/heads/{branch}"));
        let heads: Vec<String> = heads.chain(wanted.head.then(|| "HEAD".to_owned())).collect();
        let names = [&heads, wanted.folders].concat();
        let fetch = async |from: &Endpoint| self.git.fetch_refs(&self.cache.git_dir, from, &names).await;
        Ok(self.request(&self.fetch_url, patience, fetch).await?.and_then(|found| {
            let (tips, board_refs): (Vec<_>, _) =
                found.into_iter().partition(|(name, _)| heads.contains(name));
            let tip = |head| tips.iter().find(|(name, _)| name == head).map(|(_, commit)| *commit);
            let mut branches: Vec<Oid> = heads.iter().map(tip).collect::<Option<_>>()?;
            Some(Tips { head: branches.pop_if(|_| wanted.head), branches, board_refs })
        }))
    }

    async fn update(&self, updates: &[Update], patience: Patience) -> Outcome {
        let push = async |to: &Endpoint| self.git.update_refs(&self.cache.git_dir, to, updates).await;
        self.request(&self.push_url, patience, push).await
    }

    async fn prepare_for_crowd(&self) -> bool {
        self.git.has_atomic_push()
    }

    async fn push_nothing(&self, name: &str, patience: Patience) -> Outcome {
        let push = async |to: &Endpoint| self.git.push_nothing(&self.cache.git_dir, to, name).await;
        self.request(&self.push_url, patience, push).await
    }

    fn has_whole(&self, branch: &str, commit: Oid) -> bool {
        self.cache.commit_of(branch) == Some(commit)
    }

    async fn remember(&self, branch: &str, commit: Oid) {
        self.cache.remember(branch, commit).await;
    }
}
