//! Notes that wait to land. Each is a file that is on the disk before any network call, and that
//! goes only once the remote is seen to hold the note.

use std::io::{self, ErrorKind};

use agent_board_core::items::Basis;
use agent_board_core::{Entry, Leaks, id, layout, parse_entry_with};
use agent_board_git::Client;
use agent_board_host::disk::Keep;
use agent_board_host::state::{self, Cache};
use agent_board_host::{Error, FileKind, Lock, Result, paths};
use serde::{Deserialize, Serialize};

use crate::identity::SigningOptions;
use crate::workspace::Workspace;

const FORMAT: u32 = 1;
/// In the checkout, for when the state folder cannot be written.
pub const FALLBACK: &str = ".agent-board";
const AGENT_LOCK_WAIT_MS: i64 = 30_000;

/// A queue file. One that any release wrote must still land, so a field can be added but never changed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Queued {
    format: u32,
    pub id: String,
    /// The entry's file.
    pub text: String,
    /// Whether anyone has been told the id. Until then, landing may stamp the note later.
    pub is_announced: bool,
    /// The clone that posted it, which finds it again after its remote's URL has changed.
    clone: String,
    /// Which key its writer signs with.
    #[serde(default, rename = "asked")]
    pub signing: SigningOptions,
    /// The agent's latest note when this was posted. It is no retry of that, or of an earlier one.
    #[serde(default)]
    pub follows: Option<String>,
    /// What its writer knew. Landing judges the note again by that.
    #[serde(default)]
    pub basis: Basis,
    #[serde(skip)]
    pub file: String,
}

impl Queued {
    pub fn entry(&self, leaks: &Leaks) -> Option<Entry> {
        parse_entry_with(&layout::entry_path(&self.id), &self.text, leaks).entry
    }

    pub fn holding(&self, entry: &Entry) -> Queued {
        Queued { id: entry.id.clone(), text: entry.render(), ..self.clone() }
    }

    pub fn is_in_checkout(&self) -> bool {
        self.file.contains(&format!("/{FALLBACK}/queues/"))
    }
}

/// The queue of one remote.
pub struct Queue<'a> {
    workspace: &'a Workspace<'a>,
}

impl<'a> Workspace<'a> {
    pub fn queue(&'a self) -> Queue<'a> {
        Queue { workspace: self }
    }

    /// Puts a note on the disk, to be landed later.
    pub fn enqueue(&self, mut note: Queued) -> Result<Queued> {
        let host = self.host;
        let key = &self.state().key;
        let queue = self.queue();
        let mut write_in = |root: &str| {
            let folder = format!("{root}/queues/{key}");
            state::is_usable(host, &folder);
            note.file = format!("{folder}/{}-{:08x}.json", note.id, host.clock.random());
            queue.write(&note)
        };
        let home = self.state().home.as_deref();
        let in_home = home.map_or(Err(ErrorKind::NotFound.into()), &mut write_in);
        if let Err(failure) = in_home {
            let fallback = queue.make_fallback().and_then(|folder| write_in(&folder));
            fallback.map_err(|_| {
                queue.tidy_fallback(&self.path(FALLBACK));
                let mut error = Error::io("queue the note in", home.unwrap_or("the state folder"), &failure);
                error.hint += "; nothing was posted. AGENT_BOARD_HOME names another folder";
                error
            })?;
        }
        Ok(note)
    }
}

impl<'a> Queue<'a> {
    /// The folders that hold a queue for each remote: the state folder's, and each worktree's.
    fn roots(&self) -> Vec<String> {
        let host = self.workspace.host;
        let worktrees = self.workspace.repo().into_iter().flat_map(|repo| repo.worktrees(host));
        let fallbacks = worktrees
            .map(|root| paths::join(&root, FALLBACK))
            .filter(|folder| host.kind_of(folder) == Some(FileKind::Folder));
        self.workspace
            .state()
            .home
            .iter()
            .cloned()
            .chain(fallbacks)
            .map(|root| paths::join(&root, "queues"))
            .collect()
    }

    async fn files_in(&self, folder: &str) -> Vec<String> {
        let host = self.workspace.host;
        let worktree =
            folder.rsplit_once(&format!("/{FALLBACK}/queues/")).map(|(root, _)| Client::at(host, root));
        let mut files = Vec::new();
        for name in host.names_in(folder).iter().filter(|name| name.ends_with(".json")) {
            let file = paths::join(folder, name);
            // A branch could bring files here, and they must not land as this user's notes.
            let is_tracked = match &worktree {
                Some(worktree) => {
                    worktree.may_track(paths::inside(&worktree.root, &file).unwrap_or(&file)).await
                }
                None => false,
            };
            files.extend((!is_tracked).then_some(file));
        }
        files
    }

    async fn files(&self) -> Vec<String> {
        let mut files = Vec::new();
        for root in self.roots() {
            files.extend(self.files_in(&paths::join(&root, &self.workspace.state().key)).await);
            // That key was shared with other repositories, so only this clone's notes are known to be ours.
            if let Some(key) = self.former_key() {
                let is_own =
                    |file: &String| self.read(file).is_some_and(|note| note.clone == self.clone_path());
                files.extend(self.files_in(&paths::join(&root, &key)).await.into_iter().filter(is_own));
            }
        }
        files
    }

    fn former_key(&self) -> Option<String> {
        self.workspace.home_remote()?.former_key
    }

    pub fn read(&self, file: &str) -> Option<Queued> {
        let note: Queued = serde_json::from_slice(&self.workspace.host.read_input_file(file).ok()?).ok()?;
        let mut note = Queued { file: file.to_owned(), ..note };
        if self.workspace.host.project.is_some() && note.is_in_checkout() {
            // An agent can write this file, so outside its sandbox it does not choose the key.
            note.signing = SigningOptions::now(self.workspace);
        }
        (note.format <= FORMAT && id::parse(&note.id).is_some()).then_some(note)
    }

    /// Oldest first.
    pub async fn waiting(&self) -> Vec<Queued> {
        let mut notes: Vec<Queued> = self.files().await.iter().filter_map(|file| self.read(file)).collect();
        notes.sort_by(|a, b| a.id.cmp(&b.id));
        notes
    }

    /// The files that are damaged, or from a newer program. They are left alone.
    pub async fn unreadable(&self) -> Vec<String> {
        self.files()
            .await
            .into_iter()
            .filter(|file| self.read(file).is_none() && self.workspace.host.exists(file))
            .collect()
    }

    /// The notes that this clone queued while its remote had another URL. Also those that a clone which is gone
    /// queued under the former key, as only the user knows which repository they are for.
    pub async fn for_other_remotes(&self) -> Vec<Queued> {
        let mut files = Vec::new();
        for root in self.roots() {
            let others = self
                .workspace
                .host
                .names_in(&root)
                .into_iter()
                .filter(|key| *key != self.workspace.state().key);
            for key in others {
                files.extend(self.files_in(&paths::join(&root, &key)).await);
            }
        }
        let former = self.former_key().map(|key| format!("/queues/{key}/"));
        let is_stray = |note: &Queued| {
            if former.as_ref().is_some_and(|folder| note.file.contains(folder)) {
                !self.workspace.host.exists(&note.clone)
            } else {
                note.clone == self.clone_path()
            }
        };
        files.iter().filter_map(|file| self.read(file)).filter(is_stray).collect()
    }

    fn clone_path(&self) -> &str {
        self.workspace.repo().map_or(self.workspace.root(), |repo| &repo.common_dir)
    }

    /// Held while an agent's next stamp is chosen, or one of its queued notes is rewritten.
    pub async fn lock_agent(&self, entry_id: &str) -> Option<Lock<'a>> {
        let slug = id::parse(entry_id).map(|parts| parts.slug).unwrap_or_default();
        let path = self.workspace.state().cache(Cache::AgentLock(slug));
        Lock::take(self.workspace.host, &path, self.workspace.now_ms() + AGENT_LOCK_WAIT_MS).await
    }

    /// A note that is not in the queue yet.
    pub fn draft(&self, entry: &Entry, is_announced: bool) -> Queued {
        let id = entry.id.clone();
        let text = entry.render();
        let clone = self.clone_path().to_owned();
        let signing = SigningOptions::now(self.workspace);
        let follows = None;
        let file = String::new();
        Queued {
            format: FORMAT,
            id,
            text,
            is_announced,
            clone,
            signing,
            follows,
            basis: Basis::default(),
            file,
        }
    }

    fn make_fallback(&self) -> io::Result<String> {
        let host = self.workspace.host;
        let folder = self.workspace.path(FALLBACK);
        if host.kind_of(&folder).is_some_and(|kind| kind != FileKind::Folder) {
            return Err(ErrorKind::NotADirectory.into());
        }
        host.replace(&paths::join(&folder, ".gitignore"), b"*\n", Keep::Durable).map(|()| folder)
    }

    fn write(&self, note: &Queued) -> io::Result<()> {
        self.workspace.host.replace(&note.file, &serde_json::to_vec(note).unwrap_or_default(), Keep::Durable)
    }

    /// The caller holds [`Queue::lock_agent`].
    pub fn rewrite(&self, note: &Queued) -> Result {
        self.write(note).map_err(|error| Error::io("write", &note.file, &error))
    }

    /// Fixes a waiting note's id, so that it can be printed. `None` where it no longer waits.
    pub async fn announce(&self, note: &Queued) -> Option<Queued> {
        let _lock = self.lock_agent(&note.id).await;
        let current = self.read(&note.file)?;
        let announced = Queued { is_announced: true, ..current.clone() };
        if !current.is_announced {
            let _ = self.write(&announced);
        }
        Some(announced)
    }

    pub fn remove(&self, note: &Queued) -> Result {
        match self.workspace.host.files.remove_file(&note.file) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(Error::io("remove", &note.file, &error));
            }
            _ => {}
        }
        if note.is_in_checkout()
            && let Some(fallback) = paths::ancestors(&note.file).nth(3)
        {
            self.tidy_fallback(fallback);
        }
        Ok(())
    }

    /// Takes the folder out of the checkout once no note is left in it.
    fn tidy_fallback(&self, folder: &str) {
        let host = self.workspace.host;
        let queues = paths::join(folder, "queues");
        if host.kind_of(folder) != Some(FileKind::Folder) {
            return;
        }
        host.names_in(&queues)
            .iter()
            .for_each(|key| drop(host.files.remove_folder(&paths::join(&queues, key))));
        let _ = host.files.remove_folder(&queues);
        if host.names_in(folder) == [".gitignore"] {
            let _ = host.files.remove_file(&paths::join(folder, ".gitignore"));
        }
        let _ = host.files.remove_folder(folder);
    }
}
