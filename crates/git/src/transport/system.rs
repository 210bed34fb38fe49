//! The back end over the `git` program.

use agent_board_core::layout;
use agent_board_host::{FileKind, Host, Object, Oid, Patience, Refs, Update, paths, short_hash};
use async_trait::async_trait;

use super::cache::Cache;
use super::database::GitDatabase;
use super::tidy::Growth;
use super::{Remote, Transports, credentials};
use crate::fault::Outcome;

use crate::objects::{Connection, Database};
use crate::{Backend, Cause, Client, Fault, Git, Repo, Settings, Tips, Transport, Wanted};

/// A remote that exists only for our commands, so that none of the user's tracking branches moves.
const REMOTE: &str = "agent-board-private";
const OWN_REFS: &str = "refs/agent-board";
/// A fetch must put the refs of the wanted folders somewhere. Each has a folder of its own below this one, since other
/// commands may be fetching too, and deletes the refs as soon as it has listed them.
const FETCHED: &str = "refs/agent-board/fetched";
/// Such a folder that is this old was left by a fetch that was killed.
const FETCHED_LASTS_MS: i64 = 10 * 60_000;
const BORROWED_REMOTE_SETTINGS: &[&str] = &["proxy", "proxyauthmethod", "receivepack", "uploadpack", "vcs"];

pub(super) struct System<'a> {
    client: &'a Client<'a>,
    repo: &'a Repo,
    database: GitDatabase<'a>,
    /// Git, set up to reach the remote.
    online: Git<'a>,
    remote: Remote,
    has_askpass: bool,
    /// Only where objects go into the user's clone.
    growth: Option<Growth<'a>>,
}

impl<'a> System<'a> {
    pub async fn open(
        transports: &Transports<'a>,
        repo: &'a Repo,
        settings: &Settings,
        remote: &Remote,
    ) -> Outcome<Self> {
        let client = transports.client;
        // A fetch would deepen or cut a shallow clone, and fill a partial one.
        let needs_cache = repo.is_shallow(client.host)
            || repo.is_partial()
            || remote.name.is_none()
            || !["objects", "refs"]
                .iter()
                .all(|part| client.host.files.is_writable(&paths::join(&repo.common_dir, part)));
        let cache = needs_cache.then(|| Cache::new(transports, remote, Backend::System));
        cache.iter().try_for_each(Cache::prepare)?;
        let growth = (!needs_cache).then(|| Growth::of(transports, repo));
        Ok(System { growth, ..System::on(client, cache, repo, settings, remote).await? })
    }

    /// Works in a cache that is ready, or else in the clone.
    pub async fn on(
        client: &'a Client<'a>,
        cache: Option<Cache<'a>>,
        repo: &'a Repo,
        settings: &Settings,
        remote: &Remote,
    ) -> Outcome<Self> {
        let database = match &cache {
            Some(ours) => GitDatabase { git: ours.git().await?.setting("fetch.unpackLimit", "1"), cache },
            None => GitDatabase::clone_of(client),
        };

        let (mut online, urls) = (database.git.clone(), remote.urls(settings, repo));
        let is_outranked = |url| credentials::has_outranked_login(client, remote, url);
        // An explicit push URL is needed wherever the first is replaced.
        let push_url = remote
            .push_url
            .clone()
            .or_else(|| is_outranked(&urls[0]).then(|| settings.rewrite(&remote.url, true)));
        for ((name, given), url) in
            [("url", Some(remote.url.clone())), ("pushurl", push_url)].into_iter().zip(&urls)
        {
            let key = format!("remote.{REMOTE}.{name}");
            if is_outranked(url) {
                // Through `insteadOf`, which git applies once: a rule of the user's could put the login back.
                let alias = format!("{REMOTE}-{name}:");
                online = online
                    .setting(&key, &alias)
                    .setting(&format!("url.{}.insteadOf", url.without_login()), &alias);
            } else if let Some(given) = given {
                online = online.setting(&key, &given);
            }
        }
        for (of, name, value) in settings.section("remote") {
            if Some(of) == remote.name.as_deref() && BORROWED_REMOTE_SETTINGS.contains(&name) {
                online = online.setting(&format!("remote.{REMOTE}.{name}"), value);
            }
        }
        online = credentials::confine(online, client, settings, remote, &urls);
        let has_own_ssh = settings.get("core.sshcommand").is_some()
            || ["GIT_SSH", "GIT_SSH_COMMAND"].iter().any(|name| client.host.variable(name).is_some());
        if !has_own_ssh && urls.iter().any(|url| url.transport == Transport::Ssh) {
            online = online.variable("GIT_SSH_COMMAND", Some("ssh -o BatchMode=yes"));
        }
        // The last two end a git that outlives us on a silent connection.
        let tuning =
            [("push.useBitmaps", "false"), ("push.negotiate", "false"), ("fetch.writeCommitGraph", "false")];
        for (key, value) in
            tuning.into_iter().chain([("http.lowSpeedLimit", "1"), ("http.lowSpeedTime", "120")])
        {
            online = online.setting(key, value);
        }
        let has_askpass = urls.iter().any(|url| url.transport == Transport::Http)
            && (client.host.variable("GIT_ASKPASS").is_some() || settings.get("core.askpass").is_some());
        Ok(System { client, repo, database, online, remote: remote.clone(), has_askpass, growth: None })
    }

    async fn online(&self, arguments: &[&str], patience: Patience) -> Outcome<Vec<u8>> {
        let mut git = self.online.clone();
        git.patience = patience;
        git.read(arguments, b"").await.map_err(|fault| match fault.cause {
            Cause::Silent if self.has_askpass => {
                Fault::new(Cause::Silent, "or git's askpass program did not")
            }
            _ => fault,
        })
    }

    /// `refspecs` may name several branches, and `own_refs` are where those go.
    async fn run_fetch(&self, refspecs: &[String], own_refs: &[String], patience: Patience) -> Outcome {
        let mut arguments = vec!["fetch", "--progress", "--no-tags", "--no-prune", "--no-recurse-submodules"];
        arguments.extend(["--no-write-fetch-head", "--refmap=", REMOTE]);
        arguments.extend(refspecs.iter().map(String::as_str));
        if let Some(cache) = &self.database.cache {
            arguments.insert(1, "--depth=1");
            return cache.guard(self.online(&arguments, patience)).await.map(drop);
        }
        own_refs.iter().for_each(|own_ref| self.unlock(own_ref));
        let fault = match self.online(&arguments, patience).await {
            Ok(_) => return Ok(()),
            Err(fault) => fault,
        };
        if !fault.detail.contains(&format!("bad object {OWN_REFS}/")) {
            return Err(fault);
        }
        // A ref of ours names a commit that the clone has lost.
        let others = fault.detail.split(' ').filter(|word| word.starts_with(OWN_REFS)).map(String::from);
        for own_ref in own_refs.iter().cloned().chain(others).chain([self.ref_of("HEAD")]) {
            self.database.git.read_line(&["update-ref", "-d", &own_ref]).await?;
        }
        self.online(&arguments, patience).await.map(drop)
    }

    /// Lists `own_refs` and the refs in `folder`, and deletes the latter.
    async fn list_fetched(&self, own_refs: &[String], folder: &str) -> Vec<(String, Oid)> {
        let mut arguments = vec!["for-each-ref", "--format=%(refname) %(objectname)", folder];
        arguments.extend(own_refs.iter().map(String::as_str));
        let listing = self.database.git.read_line(&arguments).await.unwrap_or_default();
        let lines = listing.lines().filter_map(|line| line.split_once(' '));
        let listed: Vec<(String, Oid)> =
            lines.filter_map(|(name, commit)| Some((name.to_owned(), Oid::parse(commit)?))).collect();
        let temporary = || listed.iter().filter(|(name, _)| name.starts_with(folder));
        let deletions: String = temporary().map(|(name, _)| format!("delete {name}\n")).collect();
        if !deletions.is_empty() {
            let _ = self.database.git.read(&["update-ref", "--stdin"], deletions.as_bytes()).await;
            self.growth.iter().for_each(|growth| growth.note(temporary().map(|(_, commit)| *commit)));
        }
        listed
    }

    fn ref_of(&self, branch: &str) -> String {
        if self.database.cache.is_some() {
            Cache::ref_of(branch)
        } else {
            private_ref(&self.remote.key, branch)
        }
    }

    /// A git that was killed leaves its lock on our ref, and nobody else will remove it.
    fn unlock(&self, own_ref: &str) {
        let _ = self.client.host.files.remove_file(&format!("{}/{own_ref}.lock", self.repo.common_dir));
    }
}

/// Our ref in the user's clone. Hashed, so that `a` and `a/b` cannot clash.
pub(super) fn private_ref(remote_key: &str, branch: &str) -> String {
    format!("{OWN_REFS}/{}", short_hash(&format!("{remote_key} {branch}")))
}

/// Removes what killed fetches have left. One ref that was cut short is enough to make every fetch in the clone fail.
pub(super) fn remove_broken_refs(host: Host, repo: &Repo) {
    let paths_in =
        |folder: &str| Vec::from_iter(host.names_in(folder).iter().map(|name| paths::join(folder, name)));
    let is_broken = |path: &String| {
        !path.ends_with(".lock") && host.read_text(path).is_some_and(|text| Oid::parse(text.trim()).is_none())
    };
    for path in paths_in(&paths::join(&repo.common_dir, OWN_REFS)) {
        if u64::from_str_radix(layout::file_name(&path), 16).is_ok() && is_broken(&path) {
            let _ = host.files.remove_file(&path);
        }
    }
    for path in paths_in(&paths::join(&repo.common_dir, FETCHED)) {
        if host.kind_of(&path) != Some(FileKind::Folder) {
            let _ = host.files.remove_file(&path);
        } else if host.is_older(&path, FETCHED_LASTS_MS) || paths_in(&path).iter().any(is_broken) {
            host.remove_tree(&path);
        }
    }
}

#[async_trait(?Send)]
impl Database for System<'_> {
    async fn read(&self, oids: &[Oid], limit: usize) -> Outcome<Vec<Option<Vec<u8>>>> {
        self.database.read(oids, limit).await
    }

    async fn read_ahead(&self, commit: Oid, paths: &[&str]) -> Vec<(Oid, Vec<u8>)> {
        self.database.read_ahead(commit, paths).await
    }

    async fn write(&self, objects: &[Object]) -> Outcome {
        self.database.write(objects).await
    }

    async fn git(&self) -> Outcome<Git<'_>> {
        self.database.git().await
    }

    fn discard(&self) -> bool {
        self.database.discard()
    }
}

#[async_trait(?Send)]
impl Connection for System<'_> {
    async fn list_refs(&self, patience: Patience) -> Outcome<Refs> {
        let board_refs = format!("{OWN_REFS}/*");
        let listing = self
            .online(&["ls-remote", "--symref", REMOTE, "HEAD", "refs/heads/*", &board_refs], patience)
            .await?;
        let mut refs = Refs::default();
        for (value, name) in
            String::from_utf8_lossy(&listing).lines().filter_map(|line| line.split_once('\t'))
        {
            match (value.strip_prefix("ref: refs/heads/"), name.strip_prefix("refs/heads/")) {
                (Some(head), _) if name == "HEAD" => refs.head = Some(head.to_owned()),
                (None, Some(branch)) => {
                    refs.branches.extend(Oid::parse(value).map(|tip| (branch.to_owned(), tip)))
                }
                (None, None) if name.starts_with(OWN_REFS) => {
                    refs.board_refs.extend(Oid::parse(value).map(|commit| (name.to_owned(), commit)))
                }
                _ => {}
            }
        }
        Ok(refs)
    }

    async fn fetch(&self, branch: &str, patience: Patience) -> Outcome<Oid> {
        let own_ref = self.ref_of(branch);
        self.run_fetch(
            &[format!("+refs/heads/{branch}:{own_ref}")],
            std::slice::from_ref(&own_ref),
            patience,
        )
        .await?;
        let commit = self.database.git.read_line(&["rev-parse", "--verify", &own_ref]).await?;
        Oid::parse(&commit).ok_or_else(|| Fault::new(Cause::Other, "the fetch brought no commit"))
    }

    async fn push(&self, name: &str, parent: Option<Oid>, commit: Oid, patience: Patience) -> Outcome {
        self.update(&[Update { name: name.to_owned(), from: parent, to: Some(commit) }], patience).await
    }

    async fn fetch_only(&self, wanted: &Wanted<'_>, patience: Patience) -> Outcome<Option<Tips>> {
        let heads =
            wanted.branches.iter().map(|branch| (format!("refs/heads/{branch}"), self.ref_of(branch)));
        let heads = heads.chain(wanted.head.then(|| ("HEAD".to_owned(), self.ref_of("HEAD"))));
        let (mut refspecs, own_refs): (Vec<String>, Vec<String>) =
            heads.map(|(name, own)| (format!("+{name}:{own}"), own)).unzip();
        let temporary = format!("{FETCHED}/{:08x}/", self.client.host.clock.random());
        // A name there starts with its folder's place among the wanted ones.
        let folders = wanted.folders.iter().enumerate();
        refspecs.extend(folders.map(|(place, folder)| format!("+{folder}*:{temporary}{place}-*")));
        let fetched = self.run_fetch(&refspecs, &own_refs, patience).await;

        let listed = self.list_fetched(&own_refs, &temporary).await;
        let on_remote = |(name, commit): &(String, Oid)| {
            let (place, rest) = name.strip_prefix(&temporary)?.split_once('-')?;
            Some((format!("{}{rest}", wanted.folders.get(place.parse::<usize>().ok()?)?), *commit))
        };
        let board_refs = listed.iter().filter_map(on_remote).collect();
        fetched?;
        let tip = |own: &String| listed.iter().find(|(name, _)| name == own).map(|(_, commit)| *commit);
        let Some(mut branches) = own_refs.iter().map(tip).collect::<Option<Vec<Oid>>>() else {
            return Ok(None);
        };
        Ok(Some(Tips { head: branches.pop_if(|_| wanted.head), branches, board_refs }))
    }

    async fn update(&self, updates: &[Update], patience: Patience) -> Outcome {
        let text = |oid: Option<Oid>| oid.map(|oid| oid.to_string()).unwrap_or_default();
        // A commit is a child of `from`, so the lease forces nothing. It only stops a push onto a
        // branch that was rewound meanwhile, which would bring back the commits that were taken out.
        let leases =
            updates.iter().map(|update| format!("--force-with-lease={}:{}", update.name, text(update.from)));
        let refspecs = updates.iter().map(|update| format!("{}:{}", text(update.to), update.name));
        let rest: Vec<String> = leases.chain([REMOTE.to_owned()]).chain(refspecs).collect();
        let mut arguments = vec![
            "push",
            "--progress",
            "--porcelain",
            "--no-verify",
            "--no-follow-tags",
            "--recurse-submodules=no",
        ];
        arguments.extend((updates.len() > 1).then_some("--atomic"));
        arguments.extend(rest.iter().map(String::as_str));
        self.growth.iter().for_each(|growth| growth.note(updates.iter().filter_map(|update| update.to)));
        self.online(&arguments, patience).await.map(drop)
    }

    async fn prepare_for_crowd(&self) -> bool {
        true
    }

    async fn push_nothing(&self, name: &str, patience: Patience) -> Outcome {
        self.update(&[Update { name: name.to_owned(), from: None, to: None }], patience).await
    }

    fn has_whole(&self, branch: &str, commit: Oid) -> bool {
        let names_it = |name: &String| {
            self.repo.reference(self.client.host, name).is_some_and(|found| found.0 == commit)
        };
        match &self.database.cache {
            Some(cache) => cache.commit_of(branch) == Some(commit),
            None => {
                let tracking = self.remote.name.as_ref().map(|name| format!("refs/remotes/{name}/{branch}"));
                [self.ref_of(branch)].iter().chain(&tracking).any(names_it)
            }
        }
    }

    async fn remember(&self, branch: &str, commit: Oid) {
        let own_ref = self.ref_of(branch);
        match &self.database.cache {
            Some(cache) => return cache.remember(branch, commit).await,
            None if self
                .repo
                .reference(self.client.host, &own_ref)
                .is_some_and(|(known, _)| known == commit) => {}
            None => {
                self.unlock(&own_ref);
                let _ = self.database.git.read_line(&["update-ref", &own_ref, &commit.to_string()]).await;
            }
        }
        if let Some(growth) = &self.growth {
            growth.tidy(branch, commit).await;
        }
    }
}
