//! Reaching a remote, through whichever back end suits it.

mod cache;
mod credentials;
mod database;
mod embedded;
mod handover;
mod remote;
mod system;
mod tidy;
mod upstream;

use std::rc::Rc;

use agent_board_host::state::StateDirs;
use agent_board_host::{Host, Oid, Patience, Refs, paths};

use self::cache::{Cache, pack_sizes};
use self::database::GitDatabase;
use self::embedded::{Embedded, ReadOnly};
use self::handover::{Handover, git_may_succeed};
use self::system::{System, private_ref, remove_broken_refs};
use crate::fault::Outcome;
use crate::objects::{Connection, Database};
use crate::{Backend, Cause, Client, Fault, Git, ObjectStore, Repo, Settings, Transport, Url};

pub use self::remote::Remote;
pub use self::upstream::{Pushed, Upstream};

/// isomorphic-git loads whole packs into memory, and reads objects twenty times slower than git.
const LARGE_CLONE_BYTES: u64 = 32 << 20;
/// An index of this size lists about 5,000 files.
const LARGE_INDEX_BYTES: u64 = 512 << 10;
const HARMLESS_HTTP_SETTINGS: &[&str] =
    &["extraheader", "postbuffer", "version", "lowspeedlimit", "lowspeedtime"];
const PROXY_VARIABLES: &[&str] = &["http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"];
const TLS_VARIABLES: &[&str] = &["GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "GIT_SSL_CERT", "GIT_SSL_NO_VERIFY"];

/// The ways from a clone to its remotes.
pub struct Transports<'a> {
    pub client: &'a Client<'a>,
    /// Where private repositories are kept.
    pub state: &'a StateDirs,
    /// The remote that the user's general credentials are meant for.
    pub home: Option<Remote>,
}

impl<'a> Transports<'a> {
    /// Opens the way to a remote, and lists its branches.
    pub async fn connect(&self, remote: &Remote, patience: Patience) -> Outcome<(ObjectStore<'a>, Refs)> {
        self.reach(remote, Some(patience)).await
    }

    /// The same with no request yet, for a caller that knows which branches it wants.
    pub async fn open(&self, remote: &Remote) -> Outcome<ObjectStore<'a>> {
        Ok(self.reach(remote, None).await?.0)
    }

    /// With no patience, it lists nothing.
    async fn reach(&self, remote: &Remote, patience: Option<Patience>) -> Outcome<(ObjectStore<'a>, Refs)> {
        let client = self.client;
        let repo =
            client.repo.as_ref().ok_or_else(|| Fault::new(Cause::Other, "this is not a git repository"))?;
        remove_broken_refs(client.host, repo);
        let demanded = Backend::demanded(client.host).unwrap_or_default();
        let of_git = client.settings().await?;
        let settings = of_git.unwrap_or(&repo.settings);

        let mut remote = remote.clone();
        if let Some(home) = &self.home {
            remote.home_sites = home.urls(settings, repo).iter().map(Url::site).collect();
        }
        let urls = remote.urls(settings, repo);
        let pushes_home = match urls.each_ref().map(|url| (url.transport, url)) {
            [(Transport::Local, fetch), (Transport::Local, push)] if fetch != push => {
                Some(repository_at(client.host, &fetch.path) == repository_at(client.host, &push.path))
            }
            [(_, fetch), (_, push)] => fetch.is_same_repository(push),
        };
        let is_http = urls.iter().all(|url| url.transport == Transport::Http);
        let may_use_system = of_git.is_some() && demanded != Some(Backend::Isomorphic);
        let prefers_system = demanded == Some(Backend::System)
            || (may_use_system && is_beyond_embedded(client, repo, settings, &urls));

        if let Some(git) = client.host.embedded_git.filter(|_| is_http && !prefers_system) {
            let listed = async {
                let embedded = Embedded::open(self, git, settings, &remote, urls)?;
                let Some(patience) = patience else { return Ok((embedded, Refs::default())) };
                embedded.list_refs(patience).await.map(|refs| (embedded, refs))
            };
            match listed.await {
                // Nothing is in the cache yet, and git may not need one.
                Err(fault) if may_use_system && (git_may_succeed(&fault) || fault.cause == Cause::Disk) => {}
                Err(fault) => return Err(fault),
                Ok((embedded, refs)) => {
                    let connection: Rc<dyn Connection + 'a> = match may_use_system {
                        true => Rc::new(Handover::new(embedded, repo)),
                        false => Rc::new(embedded),
                    };
                    return Ok((ObjectStore::connected(connection, Backend::Isomorphic, pushes_home), refs));
                }
            }
        }
        if !may_use_system {
            let why = if is_http || client.host.embedded_git.is_none() {
                ""
            } else {
                "isomorphic-git speaks only HTTP(S)"
            };
            return Err(Fault::new(Cause::NoGit, why));
        }
        let store = ObjectStore::connected(
            Rc::new(System::open(self, repo, settings, &remote).await?),
            Backend::System,
            pushes_home,
        );
        let Some(patience) = patience else { return Ok((store, Refs::default())) };
        let refs = store.list_refs(patience).await?;
        Ok((store, refs))
    }

    /// Sets git up to log in at the home remote, as it does for the board.
    pub(crate) async fn logged_in(&self, git: Git<'a>) -> Outcome<Git<'a>> {
        let Some((home, repo)) = self.home.as_ref().zip(self.client.repo.as_ref()) else { return Ok(git) };
        let settings = self.client.usable_settings().await?;
        let urls = home.urls(settings, repo);
        let remote = Remote { home_sites: urls.iter().map(Url::site).collect(), ..home.clone() };
        Ok(credentials::confine(git, self.client, settings, &remote, &urls))
    }

    /// Removes our ref for a branch from the user's clone, so that git can let its commits go.
    pub async fn drop_ref(&self, remote: &Remote, branch: &str) -> Outcome {
        for own_ref in [branch, "HEAD"].map(|name| private_ref(&remote.key, name)) {
            if self.client.reference(&own_ref).is_some() {
                self.client.git().read_line(&["update-ref", "-d", &own_ref]).await?;
            }
        }
        Ok(())
    }

    /// Each database on this machine that may hold a remote's objects, with the commit that it last had
    /// for the branch. None of them uses the network.
    pub fn local_stores(&self, remote: &Remote, branch: &str) -> Vec<(ObjectStore<'a>, Option<Oid>)> {
        let client = self.client;
        let Some(repo) = &client.repo else { return Vec::new() };
        let in_clone =
            repo.reference(client.host, &private_ref(&remote.key, branch)).map(|(commit, _)| commit);
        let mut stores: Vec<(Rc<dyn Database + 'a>, _)> =
            vec![(Rc::new(GitDatabase::clone_of(client)), in_clone)];
        let mut git_dirs = vec![(repo.common_dir.clone(), in_clone)];
        for backend in [Backend::System, Backend::Isomorphic] {
            let cache = Cache::new(self, remote, backend);
            if cache.exists() {
                let commit = cache.commit_of(branch);
                git_dirs.push((cache.git_dir.clone(), commit));
                stores.push((Rc::new(GitDatabase::cached(client, cache)), commit));
            }
        }
        if let Some(git) = client.host.embedded_git {
            for (git_dir, commit) in git_dirs.into_iter().rev() {
                stores.push((Rc::new(ReadOnly { git, git_dir }), commit));
            }
        }
        stores.into_iter().map(|(objects, commit)| (ObjectStore::local(objects), commit)).collect()
    }
}

impl Client<'_> {
    /// The objects of the user's clone, through the `git` program.
    pub fn objects(&self) -> ObjectStore<'_> {
        ObjectStore::local(Rc::new(GitDatabase::clone_of(self)))
    }
}

/// The git folder that a path on this machine stands for, by the endings that git tries.
fn repository_at(host: Host, path: &str) -> Option<String> {
    let mut heads =
        ["/.git", "", ".git/.git", ".git"].into_iter().map(|ending| format!("{path}{ending}/HEAD"));
    heads.find_map(|head| host.files.real_path(&head).ok())
}

/// What isomorphic-git cannot do, or does badly.
fn is_beyond_embedded(client: &Client, repo: &Repo, settings: &Settings, urls: &[Url]) -> bool {
    let is_set = |names: &[&str]| names.iter().any(|name| client.host.variable(name).is_some());
    let is_special = |(scope, name, _): (&str, &str, &str)| {
        scope.contains('*')
            || (urls.iter().any(|url| url.is_within(scope)) && !HARMLESS_HTTP_SETTINGS.contains(&name))
    };
    let index = client.host.files.stat(&paths::join(&repo.git_dir, "index"));
    is_set(PROXY_VARIABLES)
        || (is_set(TLS_VARIABLES) && urls.iter().any(|url| url.site().starts_with("https")))
        || settings.section("http").any(is_special)
        || settings.section("remote").any(|(_, name, _)| name == "proxy")
        || settings.is_on("commit.gpgsign")
        || repo.uses_sha256()
        || repo.is_partial()
        || index.is_ok_and(|index| index.size > LARGE_INDEX_BYTES)
        || pack_sizes(client, &repo.common_dir).iter().sum::<u64>() > LARGE_CLONE_BYTES
}
