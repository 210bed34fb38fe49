//! Notes that wait to land. Each is a file that is on the disk before any network call, and that
//! goes only once the remote is seen to hold the note.

use std::io::{self, ErrorKind};

use agent_board_core::{Entry, Leaks, id, layout, parse_entry_with};
use serde::{Deserialize, Serialize};

use crate::disk::Keep;
use crate::host::FileKind;
use crate::identity::Asked;
use crate::lock::Lock;
use crate::repo::Repo;
use crate::{Context, Error, Result, paths, state};

const FORMAT: u32 = 1;
/// In the checkout, for when the state folder cannot be written.
pub const FALLBACK: &str = ".agent-board";
const AGENT_LOCK_WAIT_MS: i64 = 30_000;

/// A queue file. Released programs have written these, so a field can be added but never changed.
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
    #[serde(default)]
    pub asked: Asked,
    /// The agent's latest note when this was posted. It is no retry of that, or of an earlier one.
    #[serde(default)]
    pub follows: Option<String>,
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
    context: &'a Context<'a>,
}

impl<'a> Queue<'a> {
    pub fn open(context: &'a Context<'a>) -> Self {
        Queue { context }
    }

    /// The folders that hold a queue for each remote: the state folder's, and each worktree's.
    fn roots(&self) -> Vec<String> {
        let host = self.context.host;
        let worktrees = self.context.repo.iter().flat_map(|repo| repo.worktrees(host));
        let fallbacks = worktrees
            .map(|root| paths::join(&root, FALLBACK))
            .filter(|folder| host.kind_of(folder) == Some(FileKind::Folder));
        self.context
            .state()
            .home
            .iter()
            .cloned()
            .chain(fallbacks)
            .map(|root| paths::join(&root, "queues"))
            .collect()
    }

    fn files_in(&self, folder: &str) -> Vec<String> {
        let names = self.context.host.names_in(folder).into_iter().filter(|name| name.ends_with(".json"));
        // A branch could bring files here, and they must not land as this user's notes.
        let index =
            folder.rsplit_once(&format!("/{FALLBACK}/queues/")).and_then(|(root, _)| self.git_index(root));
        let is_tracked = |name: &String| {
            index.as_ref().is_some_and(|index| memchr::memmem::find(index, name.as_bytes()).is_some())
        };
        names.filter(|name| !is_tracked(name)).map(|name| paths::join(folder, &name)).collect()
    }

    fn git_index(&self, worktree: &str) -> Option<Vec<u8>> {
        let host = self.context.host;
        host.files
            .read(&paths::join(&Repo::discover(host, worktree, false)?.git_dir, "index"), usize::MAX)
            .ok()
    }

    fn files(&self) -> Vec<String> {
        self.roots()
            .iter()
            .flat_map(|root| self.files_in(&paths::join(root, &self.context.state().key)))
            .collect()
    }

    pub fn read(&self, file: &str) -> Option<Queued> {
        let note: Queued = serde_json::from_slice(&self.context.host.read_input_file(file).ok()?).ok()?;
        (note.format <= FORMAT && id::parse(&note.id).is_some())
            .then(|| Queued { file: file.to_owned(), ..note })
    }

    /// Oldest first.
    pub fn waiting(&self) -> Vec<Queued> {
        let mut notes: Vec<Queued> = self.files().iter().filter_map(|file| self.read(file)).collect();
        notes.sort_by(|a, b| a.id.cmp(&b.id));
        notes
    }

    /// The files that are damaged, or from a newer program. They are left alone.
    pub fn unreadable(&self) -> Vec<String> {
        self.files()
            .into_iter()
            .filter(|file| self.read(file).is_none() && self.context.host.exists(file))
            .collect()
    }

    /// The notes that this clone queued while `origin` had another URL.
    pub fn for_other_remotes(&self) -> Vec<Queued> {
        let mut files = Vec::new();
        for root in self.roots() {
            let others =
                self.context.host.names_in(&root).into_iter().filter(|key| *key != self.context.state().key);
            files.extend(others.flat_map(|key| self.files_in(&paths::join(&root, &key))));
        }
        files
            .iter()
            .filter_map(|file| self.read(file))
            .filter(|note| note.clone == self.clone_path())
            .collect()
    }

    fn clone_path(&self) -> &str {
        self.context.repo.as_ref().map_or(&self.context.root, |repo| &repo.common_dir)
    }

    /// Held while an agent's next stamp is chosen, or one of its queued notes is rewritten.
    pub async fn lock_agent(&self, entry_id: &str) -> Option<Lock<'a>> {
        let slug = id::parse(entry_id).map(|parts| parts.slug).unwrap_or_default();
        let path = self.context.state().cache(&format!("agent-{slug}.lock"));
        Lock::take(self.context.host, &path, self.context.now_ms() + AGENT_LOCK_WAIT_MS).await
    }

    /// A note that is not in the queue yet.
    pub fn draft(&self, entry: &Entry, is_announced: bool) -> Queued {
        let (id, text, clone) = (entry.id.clone(), entry.render(), self.clone_path().to_owned());
        let (asked, follows, file) = (Asked::now(self.context), None, String::new());
        Queued { format: FORMAT, id, text, is_announced, clone, asked, follows, file }
    }

    pub fn add(&self, mut note: Queued) -> Result<Queued> {
        let (host, key) = (self.context.host, &self.context.state().key);
        let mut write_in = |root: &str| {
            let folder = format!("{root}/queues/{key}");
            state::is_usable(host, &folder);
            note.file = format!("{folder}/{}-{:08x}.json", note.id, host.clock.random());
            self.write(&note)
        };
        let home = self.context.state().home.as_deref();
        let in_home = home.map_or(Err(ErrorKind::NotFound.into()), &mut write_in);
        if let Err(failure) = in_home {
            let fallback = self.make_fallback().and_then(|folder| write_in(&folder));
            fallback.map_err(|_| {
                self.tidy_fallback(&self.context.path(FALLBACK));
                let mut error = Error::io("queue the note in", home.unwrap_or("the state folder"), &failure);
                error.hint += "; nothing was posted. AGENT_BOARD_HOME names another folder";
                error
            })?;
        }
        Ok(note)
    }

    fn make_fallback(&self) -> io::Result<String> {
        let (host, folder) = (self.context.host, self.context.path(FALLBACK));
        if host.kind_of(&folder).is_some_and(|kind| kind != FileKind::Folder) {
            return Err(ErrorKind::NotADirectory.into());
        }
        host.replace(&paths::join(&folder, ".gitignore"), b"*\n", Keep::Durable).map(|()| folder)
    }

    fn write(&self, note: &Queued) -> io::Result<()> {
        self.context.host.replace(&note.file, &serde_json::to_vec(note).unwrap_or_default(), Keep::Durable)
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
        match self.context.host.files.remove_file(&note.file) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(Error::io("remove", &note.file, &error));
            }
            _ => {}
        }
        if let Some(fallback) = paths::ancestors(&note.file).nth(3).filter(|_| note.is_in_checkout()) {
            self.tidy_fallback(fallback);
        }
        Ok(())
    }

    /// Takes the folder out of the checkout once no note is left in it.
    fn tidy_fallback(&self, folder: &str) {
        let (host, queues) = (self.context.host, paths::join(folder, "queues"));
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
