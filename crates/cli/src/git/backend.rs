//! Choosing the back end for a remote.

use std::rc::Rc;

use super::cache::{Cache, pack_sizes};
use super::embedded::{Embedded, Reader};
use super::system::{Database, System, private_ref};
use super::{Cause, Fault, Objects, Oid, Outcome, Refs, Store, settings};
use crate::host::Patience;
use crate::repo::{Repo, Settings, Transport, Url};
use crate::{Context, Error, Result, paths};

/// isomorphic-git loads whole packs into memory, and reads objects twenty times slower than git.
const LARGE_CLONE_BYTES: u64 = 32 << 20;
/// An index of this size lists about 5,000 files.
const LARGE_INDEX_BYTES: u64 = 512 << 10;
const HARMLESS_HTTP_SETTINGS: &[&str] =
    &["extraheader", "postbuffer", "version", "lowspeedlimit", "lowspeedtime"];
const PROXY_VARIABLES: &[&str] = &["http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"];
const TLS_VARIABLES: &[&str] = &["GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "GIT_SSL_CERT", "GIT_SSL_NO_VERIFY"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    System,
    Isomorphic,
}

/// A repository to fetch from and push to.
#[derive(Debug, Clone)]
pub struct Remote {
    /// Its name in the clone, unless the board's configuration gave a URL.
    pub name: Option<String>,
    pub url: String,
    pub push_url: Option<String>,
    /// Names the repository, however its URL is spelled.
    pub key: String,
    /// The sites of `origin`, which the user's general credentials are meant for.
    pub home_sites: Vec<String>,
}

impl Remote {
    /// Where fetches and pushes go, after `insteadOf`.
    pub fn urls(&self, settings: &Settings, repo: &Repo) -> [Url; 2] {
        let push = self
            .push_url
            .as_ref()
            .map_or_else(|| settings.rewrite(&self.url, true), |url| settings.rewrite(url, false));
        [settings.rewrite(&self.url, false), push].map(|url| Url::parse(&url, &repo.root))
    }

    /// Whether only the board's configuration, which anyone may propose, leads to this site.
    pub(super) fn is_foreign(&self, url: &Url) -> bool {
        self.name.is_none() && !self.home_sites.contains(&url.site())
    }

    pub(super) fn cache_name(&self, backend: Backend) -> String {
        format!("{}-{}", backend.as_str(), self.key)
    }
}

impl Backend {
    pub fn as_str(self) -> &'static str {
        match self {
            Backend::System => "system",
            Backend::Isomorphic => "isomorphic",
        }
    }

    /// The one that `AGENT_BOARD_GIT` demands, if any.
    pub fn demanded(context: &Context) -> Result<Option<Backend>> {
        let refuse = |message| Err(Error::usage(message, "set it to auto or system, or unset it"));
        match context.host.variable("AGENT_BOARD_GIT").map(|name| name.to_ascii_lowercase()).as_deref() {
            None | Some("auto") => Ok(None),
            Some("system") => Ok(Some(Backend::System)),
            Some("isomorphic") if context.host.embedded_git.is_some() => Ok(Some(Backend::Isomorphic)),
            Some("isomorphic") => refuse("AGENT_BOARD_GIT=isomorphic works only in the npm package"),
            Some(_) => refuse("AGENT_BOARD_GIT is not auto, system or isomorphic"),
        }
    }
}

/// Opens the way to a remote, and lists its branches.
pub async fn connect<'a>(
    context: &'a Context<'a>,
    remote: &Remote,
    patience: Patience,
) -> Outcome<(Store<'a>, Refs)> {
    let repo =
        context.repo.as_ref().ok_or_else(|| Fault::new(Cause::Other, "this is not a git repository"))?;
    let demanded = Backend::demanded(context).unwrap_or_default();
    let of_git = settings(context).await?;
    let settings = of_git.unwrap_or(&repo.settings);

    let mut remote = remote.clone();
    if let Some(origin) = crate::remote::named(repo, "origin") {
        remote.home_sites = origin.urls(settings, repo).iter().map(Url::site).collect();
    }
    let urls = remote.urls(settings, repo);
    let is_http = urls.iter().all(|url| url.transport == Transport::Http);
    let may_use_system = of_git.is_some() && demanded != Some(Backend::Isomorphic);
    let prefers_system = demanded == Some(Backend::System)
        || (may_use_system && is_beyond_embedded(context, repo, settings, &urls));

    if let Some(git) = context.host.embedded_git.filter(|_| is_http && !prefers_system) {
        let store = Store::linked(
            Rc::new(Embedded::open(context, git, settings, &remote, urls)?),
            Backend::Isomorphic,
        );
        match store.list_refs(patience).await {
            // Git may know a certificate, a redirect or a way to log in that we do not.
            Err(fault) if may_use_system && matches!(fault.cause, Cause::Other | Cause::Login) => {}
            listed => return Ok((store, listed?)),
        }
    }
    if !may_use_system {
        let why = if is_http || context.host.embedded_git.is_none() {
            ""
        } else {
            "isomorphic-git speaks only HTTP(S)"
        };
        return Err(Fault::new(Cause::NoGit, why));
    }
    let store =
        Store::linked(Rc::new(System::open(context, repo, settings, &remote).await?), Backend::System);
    let refs = store.list_refs(patience).await?;
    Ok((store, refs))
}

/// What isomorphic-git cannot do, or does badly.
fn is_beyond_embedded(context: &Context, repo: &Repo, settings: &Settings, urls: &[Url]) -> bool {
    let is_set = |names: &[&str]| names.iter().any(|name| context.host.variable(name).is_some());
    let is_special = |(scope, name, _): (&str, &str, &str)| {
        scope.contains('*')
            || (urls.iter().any(|url| url.is_within(scope)) && !HARMLESS_HTTP_SETTINGS.contains(&name))
    };
    let index = context.host.files.stat(&paths::join(&repo.git_dir, "index"));
    is_set(PROXY_VARIABLES)
        || (is_set(TLS_VARIABLES) && urls.iter().any(|url| url.site().starts_with("https")))
        || settings.section("http").any(is_special)
        || settings.section("remote").any(|(_, name, _)| name == "proxy")
        || settings.is_on("commit.gpgsign")
        || repo.uses_sha256()
        || repo.is_partial()
        || index.is_ok_and(|index| index.size > LARGE_INDEX_BYTES)
        || pack_sizes(context, &repo.common_dir).iter().sum::<u64>() > LARGE_CLONE_BYTES
}

/// Each database on this machine that may hold a remote's objects, with the commit that it last had
/// for the branch. None of them uses the network.
pub fn local_stores<'a>(
    context: &'a Context<'a>,
    remote: &Remote,
    branch: &str,
) -> Vec<(Store<'a>, Option<Oid>)> {
    let Some(repo) = &context.repo else { return Vec::new() };
    let in_clone = repo.reference(context.host, &private_ref(&remote.key, branch)).map(|(commit, _)| commit);
    let mut stores: Vec<(Rc<dyn Objects + 'a>, _)> = vec![(Rc::new(Database::clone_of(context)), in_clone)];
    let mut git_dirs = vec![(repo.common_dir.clone(), in_clone)];
    for backend in [Backend::System, Backend::Isomorphic] {
        let cache = Cache::new(context, &remote.cache_name(backend));
        if cache.exists() {
            let commit = cache.commit_of(branch);
            git_dirs.push((cache.git_dir.clone(), commit));
            stores.push((Rc::new(Database::cached(context, cache)), commit));
        }
    }
    if let Some(git) = context.host.embedded_git {
        for (git_dir, commit) in git_dirs.into_iter().rev() {
            stores.push((Rc::new(Reader { git, git_dir }), commit));
        }
    }
    stores.into_iter().map(|(objects, commit)| (Store::local(objects), commit)).collect()
}
