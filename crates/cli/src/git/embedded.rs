//! The back end over the host's embedded git (isomorphic-git in the npm package). It writes only to
//! a private cache: it moves a ref before it has indexed the pack, and a crash would break the clone.

use std::cell::RefCell;

use async_trait::async_trait;

use super::cache::Cache;
use super::{Cause, Fault, Git, Link, Object, Objects, Oid, Outcome, Refs, Remote, credentials};
use crate::Context;
use crate::host::{EmbeddedGit, Endpoint, Patience};
use crate::repo::{Settings, Url};

fn judge<T>(outcome: Result<T, String>) -> Outcome<T> {
    outcome.map_err(|text| Fault::from_text(&text))
}

/// Any repository, for reading alone.
pub(super) struct Reader<'a> {
    pub git: &'a dyn EmbeddedGit,
    pub git_dir: String,
}

#[async_trait(?Send)]
impl Objects for Reader<'_> {
    async fn read(&self, oids: &[Oid], _limit: usize) -> Outcome<Vec<Option<Vec<u8>>>> {
        judge(self.git.read(&self.git_dir, oids).await)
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
    context: &'a Context<'a>,
    git: &'a dyn EmbeddedGit,
    settings: &'a Settings,
    remote: Remote,
    fetch_url: Url,
    push_url: Url,
    cache: Cache<'a>,
    /// What the credential helpers gave, by site.
    logins: RefCell<Vec<(String, (String, String))>>,
}

impl<'a> Embedded<'a> {
    pub fn open(
        context: &'a Context<'a>,
        git: &'a dyn EmbeddedGit,
        settings: &'a Settings,
        remote: &Remote,
        [fetch_url, push_url]: [Url; 2],
    ) -> Outcome<Self> {
        let cache = Cache::new(context, &remote.cache_name(super::Backend::Isomorphic));
        cache.prepare()?;
        Ok(Embedded {
            context,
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
            headers: credentials::headers(self.context, self.settings, &self.remote, url, login),
            patience,
        };
        let known =
            self.logins.borrow().iter().find(|(site, _)| *site == url.site()).map(|(_, login)| login.clone());
        let outcome = send(&endpoint(known.as_ref())).await;
        if known.is_none()
            && outcome.as_ref().is_err_and(|text| text.contains("HTTP 401"))
            && let Some(login) =
                credentials::ask_helpers(self.context, self.settings, &self.remote, url, patience).await
        {
            self.logins.borrow_mut().push((url.site(), login.clone()));
            return judge(send(&endpoint(Some(&login))).await);
        }
        judge(outcome)
    }
}

#[async_trait(?Send)]
impl Objects for Embedded<'_> {
    async fn read(&self, oids: &[Oid], _limit: usize) -> Outcome<Vec<Option<Vec<u8>>>> {
        judge(self.git.read(&self.cache.git_dir, oids).await)
    }

    async fn write(&self, objects: &[Object]) -> Outcome {
        self.cache.count_written(objects.iter().map(|object| object.content.len()).sum());
        let written = judge(self.cache.guard(self.git.write(&self.cache.git_dir, objects)).await);
        written.inspect_err(|_| self.cache.discard())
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
impl Link for Embedded<'_> {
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

    async fn push(&self, branch: &str, parent: Option<Oid>, commit: Oid, patience: Patience) -> Outcome {
        let push = async |to: &Endpoint| self.git.push(&self.cache.git_dir, to, branch, parent, commit).await;
        self.request(&self.push_url, patience, push).await
    }

    fn has_whole(&self, branch: &str, commit: Oid) -> bool {
        self.cache.commit_of(branch) == Some(commit)
    }

    async fn remember(&self, branch: &str, commit: Oid) {
        self.cache.remember(branch, commit);
    }
}
