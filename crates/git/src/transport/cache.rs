//! A private bare repository, for when the user's own must not be written. It is always disposable.

use agent_board_host::disk::Keep;
use agent_board_host::{Access, Error, Oid, paths, state};

use super::tidy::MOST_GROWTH_BYTES;
use super::{Remote, Transports};
use crate::fault::Outcome;
use crate::{Backend, Cause, Client, Fault, Git};

/// What the cache needs of the clone's settings in order to reach the remote and sign as the user.
const BORROWED_SETTINGS: &[&str] = &[
    "url.",
    "http.",
    "credential.",
    "protocol.",
    "ssh.",
    "core.askpass",
    "core.sshcommand",
    "core.gitproxy",
    "gpg.",
    "user.",
];
/// Each landing adds a whole tree. Beyond these, starting again is cheaper than carrying on.
const MOST_PACKS: usize = 100;
const LEAST_GROWTH_BYTES: u64 = 64 << 20;
/// Present while a write that is not atomic is under way.
const UNFINISHED: &str = "unfinished";
/// Present once an object was found unreadable. A reader holds no lock, so it leaves the rest to `prepare`.
const DAMAGED: &str = "damaged";
const WRITTEN_BYTES: &str = "written-bytes";

#[derive(Clone)]
pub(super) struct Cache<'a> {
    client: &'a Client<'a>,
    pub git_dir: String,
}

impl<'a> Cache<'a> {
    pub fn new(transports: &Transports<'a>, remote: &Remote, backend: Backend) -> Self {
        let git_dir = transports.state.cache(state::Cache::Repository(&format!("{backend}-{}", remote.key)));
        Cache { client: transports.client, git_dir }
    }

    pub fn ref_of(branch: &str) -> String {
        format!("refs/remotes/board/{branch}")
    }

    fn path(&self, name: &str) -> String {
        paths::join(&self.git_dir, name)
    }

    pub fn exists(&self) -> bool {
        self.client.host.exists(&self.path("HEAD"))
    }

    pub fn commit_of(&self, branch: &str) -> Option<Oid> {
        crate::repo::reference(self.client.host, &self.git_dir, &Cache::ref_of(branch))
            .map(|(commit, _)| commit)
    }

    /// Makes it ready for use, starting again where it is damaged or too large.
    pub fn prepare(&self) -> Outcome {
        let host = self.client.host;
        let is_sha256 = self.client.repo.as_ref().is_some_and(|repo| repo.uses_sha256());
        let format = if is_sha256 { "1\n[extensions]\n\tobjectformat = sha256" } else { "0" };
        let config = format!(
            "[core]\n\tbare = true\n\trepositoryformatversion = {format}\n\
             [remote \"board\"]\n\tfetch = +refs/heads/*:{}\n",
            Cache::ref_of("*")
        );
        let files = [("config", config.as_str()), ("HEAD", "ref: refs/heads/unused\n")];
        let is_whole =
            files.iter().all(|(name, text)| host.read_text(&self.path(name)).as_deref() == Some(text));
        let is_marked = [UNFINISHED, DAMAGED].iter().any(|name| host.exists(&self.path(name)));
        if is_whole && !is_marked && !self.is_overgrown() {
            return Ok(());
        }
        self.discard();
        let make = |name| host.files.make_folders(&self.path(name), Access::Usual);
        let made = make("objects/pack").and_then(|()| make("refs"));
        let made = made.and_then(|()| files.iter().try_for_each(|(name, text)| self.write_file(name, text)));
        made.map_err(|error| Fault::new(Cause::Disk, Error::io("make", &self.git_dir, &error).message))
    }

    pub fn discard(&self) {
        let _ = self.client.host.files.remove_file(&self.path("HEAD"));
        self.client.host.remove_tree(&self.git_dir);
    }

    /// Runs a write that a crash would leave half done, so that the next `prepare` starts again.
    pub async fn guard<T>(&self, write: impl Future<Output = T>) -> T {
        let _ = self.write_file(UNFINISHED, "");
        let outcome = write.await;
        let _ = self.client.host.files.remove_file(&self.path(UNFINISHED));
        outcome
    }

    /// Looks over what a read gave, for an object whose file is there and cannot be read.
    pub fn watch(&self, oids: &[Oid], read: &Outcome<Vec<Option<Vec<u8>>>>) {
        let has_file = |oid: &Oid| {
            let name = oid.to_string();
            self.client.host.exists(&self.path(&format!("objects/{}/{}", &name[..2], &name[2..])))
        };
        let is_damaged = match read {
            Ok(contents) => {
                oids.iter().zip(contents).any(|(oid, content)| content.is_none() && has_file(oid))
            }
            Err(fault) => fault.is_unexplained(),
        };
        if is_damaged {
            let _ = self.write_file(DAMAGED, "");
        }
    }

    pub async fn remember(&self, branch: &str, commit: Oid) {
        if self.commit_of(branch) != Some(commit) {
            let (path, text) = (self.path(&Cache::ref_of(branch)), format!("{commit}\n"));
            let _ = self.client.host.replace(&path, text.as_bytes(), Keep::Durable);
        }
        // With no `git` program, it is thrown away once it is overgrown.
        let git = self.client.git().at(&self.git_dir);
        if self.growth().0 > MOST_GROWTH_BYTES
            && self
                .guard(git.read_line(&["repack", "-adqn", "--depth=10", "--no-write-bitmap-index"]))
                .await
                .is_ok()
        {
            self.client.host.cache_json(&self.path(WRITTEN_BYTES), &0);
            let _ = git.read_line(&["prune"]).await;
        }
    }

    pub fn count_written(&self, bytes: usize) {
        self.client.host.cache_json(&self.path(WRITTEN_BYTES), &(self.written_bytes() + bytes as u64));
    }

    fn written_bytes(&self) -> u64 {
        self.client.host.read_json(&self.path(WRITTEN_BYTES)).unwrap_or_default()
    }

    fn write_file(&self, name: &str, text: &str) -> std::io::Result<()> {
        self.client.host.replace(&self.path(name), text.as_bytes(), Keep::Disposable)
    }

    /// The bytes beside the largest pack, and that pack's.
    fn growth(&self) -> (u64, u64) {
        let packs = pack_sizes(self.client, &self.git_dir);
        let largest = packs.iter().copied().max().unwrap_or_default();
        (packs.iter().sum::<u64>() - largest + self.written_bytes(), largest)
    }

    fn is_overgrown(&self) -> bool {
        let (growth, largest) = self.growth();
        pack_sizes(self.client, &self.git_dir).len() > MOST_PACKS || growth > largest.max(LEAST_GROWTH_BYTES)
    }

    /// Git on the cache, with those settings of the clone that it would not see by itself.
    pub async fn git(&self) -> Outcome<Git<'a>> {
        let git = self.client.git().at(&self.git_dir);
        let (own, clones) = (git.list_settings().await?, self.client.settings().await?);
        let is_missing = |pair: &(&str, &str)| {
            BORROWED_SETTINGS.iter().any(|start| pair.0.starts_with(start))
                && own.all().all(|seen| seen != *pair)
        };
        let missing = clones.iter().flat_map(|settings| settings.all()).filter(is_missing);
        Ok(missing.fold(git, |git, (key, value)| git.setting(key, value)))
    }
}

pub(super) fn pack_sizes(client: &Client, git_dir: &str) -> Vec<u64> {
    let folder = paths::join(git_dir, "objects/pack");
    let packs = client.host.names_in(&folder).into_iter().filter(|name| name.ends_with(".pack"));
    packs.filter_map(|name| Some(client.host.files.stat(&paths::join(&folder, &name)).ok()?.size)).collect()
}
