//! The back end over the `git` program.

use agent_board_host::{Host, Object, Oid, Patience, Refs, paths, short_hash};
use async_trait::async_trait;

use super::cache::Cache;
use super::{Remote, Transports, credentials};
use crate::fault::Outcome;
use crate::objects::pack::pack;
use crate::objects::{Connection, Database, NO_SUCH_REF};
use crate::{Backend, Cause, Client, Fault, Git, Repo, Settings, Transport};

/// A remote that exists only for our commands, so that none of the user's tracking branches moves.
const REMOTE: &str = "agent-board-private";
const OWN_REFS: &str = "refs/agent-board";
const BORROWED_REMOTE_SETTINGS: &[&str] = &["proxy", "proxyauthmethod", "receivepack", "uploadpack", "vcs"];
const OBJECTS_PER_BATCH: usize = 8192;
/// A batch that is larger holds a file that is too large to read.
const BATCH_BYTES: u32 = 64 << 20;

/// The user's clone or a private cache, read and written by git.
pub(super) struct GitDatabase<'a> {
    git: Git<'a>,
    cache: Option<Cache<'a>>,
}

impl<'a> GitDatabase<'a> {
    pub fn clone_of(client: &'a Client<'a>) -> Self {
        GitDatabase { git: client.git(), cache: None }
    }

    /// For reading alone, which needs none of the clone's settings.
    pub fn cached(client: &'a Client<'a>, cache: Cache<'a>) -> Self {
        GitDatabase { git: client.git().at(&cache.git_dir), cache: Some(cache) }
    }

    /// For each name its object id, size and content; with `--batch-check`, no content.
    async fn cat(
        &self,
        mode: &str,
        names: &[String],
        limit: u32,
    ) -> Outcome<Vec<Option<(Oid, usize, Vec<u8>)>>> {
        let mut git = self.git.clone().offline();
        git.output_limit = limit;
        let output = git.read(&["cat-file", mode, "--buffer"], (names.join("\n") + "\n").as_bytes()).await?;
        let mut rest = output.as_slice();
        let mut next = || {
            let (header, after) = rest.split_at(memchr::memchr(b'\n', rest)?);
            rest = &after[1..];
            let mut words = std::str::from_utf8(header).ok()?.split(' ');
            let (oid, size) = (Oid::parse(words.next()?)?, words.nth(1)?.parse::<usize>().ok()?);
            let (content, after) = rest.split_at_checked(if mode == "--batch" { size + 1 } else { 0 })?;
            rest = after;
            Some((oid, size, content[..size.min(content.len())].to_vec()))
        };
        Ok(names.iter().map(|_| next()).collect())
    }

    async fn read_in_batches(&self, oids: &[Oid], limit: usize) -> Outcome<Vec<Option<Vec<u8>>>> {
        let mut contents = Vec::with_capacity(oids.len());
        for batch in oids.chunks(OBJECTS_PER_BATCH) {
            let names: Vec<String> = batch.iter().map(Oid::to_string).collect();
            match self.cat("--batch", &names, BATCH_BYTES).await {
                Err(fault) if fault.cause == Cause::Silent => {
                    contents.extend(self.read_by_size(&names, limit).await?)
                }
                found => contents.extend(found?.into_iter().map(|found| Some(found?.2))),
            }
        }
        Ok(contents)
    }

    async fn read_by_size(&self, names: &[String], limit: usize) -> Outcome<Vec<Option<Vec<u8>>>> {
        let sizes = self.cat("--batch-check", names, u32::MAX).await?;
        let small: Vec<String> = sizes
            .iter()
            .flatten()
            .filter(|found| found.1 <= limit)
            .map(|found| found.0.to_string())
            .collect();
        let mut contents = self.cat("--batch", &small, u32::MAX).await?.into_iter();
        let mut content =
            |size| if size > limit { Some(vec![0; limit + 1]) } else { Some(contents.next()??.2) };
        Ok(sizes.into_iter().map(|found| content(found?.1)).collect())
    }
}

#[async_trait(?Send)]
impl Database for GitDatabase<'_> {
    async fn read(&self, oids: &[Oid], limit: usize) -> Outcome<Vec<Option<Vec<u8>>>> {
        let read = self.read_in_batches(oids, limit).await;
        self.cache.iter().for_each(|cache| cache.watch(oids, &read));
        read
    }

    async fn read_ahead(&self, commit: Oid, paths: &[&str]) -> Vec<(Oid, Vec<u8>)> {
        let names: Vec<String> =
            paths.iter().map(|path| format!("{commit}:{path}")).chain([commit.to_string()]).collect();
        let found = self.cat("--batch", &names, BATCH_BYTES).await.unwrap_or_default();
        found.into_iter().flatten().map(|(oid, _, content)| (oid, content)).collect()
    }

    async fn write(&self, objects: &[Object]) -> Outcome {
        let pack = pack(objects);
        self.cache.iter().for_each(|cache| cache.count_written(pack.len()));
        self.git.read(&["unpack-objects", "-q"], &pack).await.map(drop)
    }

    async fn git(&self) -> Outcome<Git<'_>> {
        Ok(self.git.clone())
    }

    fn discard(&self) -> bool {
        self.cache.as_ref().is_some_and(|cache| {
            cache.discard();
            cache.prepare().is_ok()
        })
    }
}

pub(super) struct System<'a> {
    client: &'a Client<'a>,
    repo: &'a Repo,
    database: GitDatabase<'a>,
    /// Git, set up to reach the remote.
    online: Git<'a>,
    remote: Remote,
    has_askpass: bool,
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
        System::on(client, cache, repo, settings, remote).await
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
        Ok(System { client, repo, database, online, remote: remote.clone(), has_askpass })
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

    /// Moves a ref of the remote from exactly `from` to `to`. `None` stands for no such ref.
    async fn update(&self, name: &str, from: Option<Oid>, to: Option<Oid>, patience: Patience) -> Outcome {
        let [from, to] = [from, to].map(|oid| oid.map(|oid| oid.to_string()).unwrap_or_default());
        // A commit is a child of `from`, so the lease forces nothing. It only stops a push onto a
        // branch that was rewound meanwhile, which would bring back the commits that were taken out.
        let (lease, refspec) = (format!("--force-with-lease={name}:{from}"), format!("{to}:{name}"));
        let mut arguments = vec!["push", "--progress", "--porcelain", "--no-verify", "--no-follow-tags"];
        arguments.extend(["--recurse-submodules=no", &lease, REMOTE, &refspec]);
        self.online(&arguments, patience).await.map(drop)
    }

    fn ref_of(&self, branch: &str) -> String {
        if self.database.cache.is_some() {
            Cache::ref_of(branch)
        } else {
            private_ref(&self.remote.key, branch)
        }
    }

    /// A git that was killed leaves its lock on our ref, and nobody else will remove it.
    fn unlock(&self, branch: &str) {
        let _ = self.client.host.files.remove_file(&format!(
            "{}/{}.lock",
            self.repo.common_dir,
            self.ref_of(branch)
        ));
    }
}

/// Our ref in the user's clone. Hashed, so that `a` and `a/b` cannot clash.
pub(super) fn private_ref(remote_key: &str, branch: &str) -> String {
    format!("{OWN_REFS}/{}", short_hash(&format!("{remote_key} {branch}")))
}

/// Removes each [`private_ref`] that was cut short. One is enough to make every fetch in the clone fail.
pub(super) fn remove_broken_refs(host: Host, repo: &Repo) {
    let folder = paths::join(&repo.common_dir, OWN_REFS);
    for name in host.names_in(&folder).iter().filter(|name| u64::from_str_radix(name, 16).is_ok()) {
        let path = paths::join(&folder, name);
        if host.read_text(&path).is_some_and(|text| Oid::parse(text.trim()).is_none()) {
            let _ = host.files.remove_file(&path);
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
        let listing =
            self.online(&["ls-remote", "--symref", REMOTE, "HEAD", "refs/heads/*"], patience).await?;
        let mut refs = Refs::default();
        for (value, name) in
            String::from_utf8_lossy(&listing).lines().filter_map(|line| line.split_once('\t'))
        {
            match (value.strip_prefix("ref: refs/heads/"), name.strip_prefix("refs/heads/")) {
                (Some(head), _) if name == "HEAD" => refs.head = Some(head.to_owned()),
                (None, Some(branch)) => {
                    refs.branches.extend(Oid::parse(value).map(|tip| (branch.to_owned(), tip)))
                }
                _ => {}
            }
        }
        Ok(refs)
    }

    async fn fetch(&self, branch: &str, patience: Patience) -> Outcome<Oid> {
        let own_ref = self.ref_of(branch);
        let refspec = format!("+refs/heads/{branch}:{own_ref}");
        let mut arguments = vec!["fetch", "--progress", "--no-tags", "--no-prune", "--no-recurse-submodules"];
        arguments.extend(["--no-write-fetch-head", "--refmap=", REMOTE, &refspec]);
        match &self.database.cache {
            Some(cache) => {
                arguments.insert(1, "--depth=1");
                cache.guard(self.online(&arguments, patience)).await?
            }
            None => {
                self.unlock(branch);
                match self.online(&arguments, patience).await {
                    // Our ref names a commit that the clone has lost.
                    Err(fault) if fault.detail.contains(&format!("bad object {own_ref}")) => {
                        self.database.git.read_line(&["update-ref", "-d", &own_ref]).await?;
                        self.online(&arguments, patience).await?
                    }
                    fetched => fetched?,
                }
            }
        };
        let commit = self.database.git.read_line(&["rev-parse", "--verify", &own_ref]).await?;
        Oid::parse(&commit).ok_or_else(|| Fault::new(Cause::Other, "the fetch brought no commit"))
    }

    async fn push(&self, branch: &str, parent: Option<Oid>, commit: Oid, patience: Patience) -> Outcome {
        self.update(&format!("refs/heads/{branch}"), parent, Some(commit), patience).await
    }

    async fn push_nothing(&self, patience: Patience) -> Outcome {
        self.update(NO_SUCH_REF, None, None, patience).await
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
            Some(cache) => cache.remember(branch, commit),
            None if self
                .repo
                .reference(self.client.host, &own_ref)
                .is_some_and(|(known, _)| known == commit) => {}
            None => {
                self.unlock(branch);
                let _ = self.database.git.read_line(&["update-ref", &own_ref, &commit.to_string()]).await;
            }
        }
    }
}
