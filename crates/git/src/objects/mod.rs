//! Commits as folders of files, over either back end.

mod database;
pub(crate) mod pack;
mod tree;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use agent_board_core::layout;
use agent_board_host::{Object, ObjectKind, Oid, Patience, Refs, Update};
use rustc_hash::FxHashMap;

use crate::fault::Outcome;
use crate::{Case, Cause, Fault, Git};

pub use self::database::{Backend, Tips, Wanted, waiting_folder};
pub(crate) use self::database::{Connection, Database};
pub use self::tree::{Edit, TreeEntry};

const NO_SUCH_REF: &str = "refs/agent-board/no-such-ref";
const NO_SUCH_BRANCH: &str = "refs/heads/agent-board-no-such-branch";
/// What nearly every use of a commit goes on to read.
const USUAL_PATHS: &[&str] = &["", layout::BOARD, layout::ENTRIES, layout::ARCHIVE, layout::CONFIG];

#[derive(Clone)]
pub struct ObjectStore<'a> {
    database: Rc<dyn Database + 'a>,
    connection: Option<(Rc<dyn Connection + 'a>, Backend)>,
    /// Whether pushes go to the repository that is fetched from. `None` where the URLs do not tell.
    pub pushes_home: Option<bool>,
    /// Commits, trees and our own new objects, so that each is asked for once.
    loaded: Rc<RefCell<FxHashMap<Oid, Rc<Vec<u8>>>>>,
}

impl<'a> ObjectStore<'a> {
    pub(crate) fn local(database: Rc<dyn Database + 'a>) -> Self {
        ObjectStore { database, connection: None, pushes_home: Some(true), loaded: Rc::default() }
    }

    pub(crate) fn connected(
        connection: Rc<dyn Connection + 'a>,
        backend: Backend,
        pushes_home: Option<bool>,
    ) -> Self {
        ObjectStore {
            connection: Some((connection.clone(), backend)),
            pushes_home,
            ..ObjectStore::local(connection)
        }
    }

    pub fn backend(&self) -> Option<Backend> {
        self.connection.as_ref().map(|(_, backend)| *backend)
    }

    fn connection(&self) -> Outcome<&dyn Connection> {
        Ok(self.connection.as_ref().ok_or_else(|| Fault::new(Cause::Other, "there is no remote"))?.0.as_ref())
    }

    pub async fn list_refs(&self, patience: Patience) -> Outcome<Refs> {
        self.connection()?.list_refs(patience).await
    }

    /// Gives the branch's commit. `advertised` is where it was just seen, which may save the fetch.
    pub async fn fetch(&self, branch: &str, advertised: Option<Oid>, patience: Patience) -> Outcome<Oid> {
        if let Some(commit) = advertised
            && self.connection()?.has_whole(branch, commit)
        {
            if self.check_readable(commit).await.is_ok() {
                return Ok(commit);
            }
            self.discard();
        }
        let fetch = async || self.check_readable(self.connection()?.fetch(branch, patience).await?).await;
        match fetch().await {
            Err(fault) if fault.is_unexplained() && self.discard() => fetch().await,
            fetched => fetched,
        }
    }

    /// `None` where the back end must list every ref first, or a branch is not there.
    pub async fn fetch_only(&self, wanted: &Wanted<'_>, patience: Patience) -> Outcome<Option<Tips>> {
        let fetched = async {
            let tips = self.connection()?.fetch_only(wanted, patience).await?;
            for commit in tips.iter().flat_map(|tips| &tips.branches) {
                self.check_readable(*commit).await?;
            }
            Ok::<_, Fault>(tips)
        };
        match fetched.await {
            // The other way to fetch knows how to mend a damaged cache.
            Err(fault) if fault.cause == Cause::NoBranch || fault.is_unexplained() => Ok(None),
            // It also asks for no ref of ours, which a host may forbid.
            Err(fault) if fault.case == Case::FORBIDDEN && !wanted.folders.is_empty() => Ok(None),
            fetched => fetched,
        }
    }

    /// Moves refs that are not branches: all of them, or none. Only the `git` program can.
    pub async fn update(&self, updates: &[Update], patience: Patience) -> Outcome {
        self.check_push_url()?;
        self.connection()?.update(updates, patience).await
    }

    /// Call this where other writers wait. It changes to a back end that can take their refs, and gives whether there is one.
    pub async fn prepare_for_crowd(&self) -> bool {
        match self.connection() {
            Ok(connection) => connection.prepare_for_crowd().await,
            Err(_) => false,
        }
    }

    /// Makes the ref with this whole name, where there is none. Every back end can.
    pub async fn create(&self, name: &str, commit: Oid, patience: Patience) -> Outcome {
        self.check_push_url()?;
        self.connection()?.push(name, None, commit, patience).await
    }

    /// Reads the folders that every use of a fetched commit starts with.
    async fn check_readable(&self, commit: Oid) -> Outcome<Oid> {
        self.find(commit, layout::CONFIG).await.map(|_| commit)
    }

    /// Deletes the refs in `taken`, each from exactly its commit, in the same atomic step.
    pub async fn push(
        &self,
        branch: &str,
        (parent, commit): (Option<Oid>, Oid),
        taken: &[(String, Oid)],
        patience: Patience,
    ) -> Outcome {
        self.check_push_url()?;
        let name = format!("refs/heads/{branch}");
        let pushed = if taken.is_empty() {
            self.connection()?.push(&name, parent, commit, patience).await
        } else {
            let mut updates = vec![Update { name, from: parent, to: Some(commit) }];
            updates.extend(taken.iter().map(Update::deletion));
            self.connection()?.update(&updates, patience).await
        };
        let has_moved =
            pushed.as_ref().err().is_none_or(|fault| fault.cause == Cause::LostRace && taken.is_empty());
        if has_moved && self.pushes_home.is_none() {
            // It went through, or another had: either way the branch that readers fetch must have moved.
            let seen =
                self.list_refs(patience).await.map_err(|fault| Fault::new(Cause::Busy, fault.detail))?;
            match seen.tip(branch) {
                tip if tip == parent => return Err(Fault::of(Case::PUSHES_ELSEWHERE, "")),
                tip if pushed.is_ok() && tip != Some(commit) => {
                    return Err(Fault::new(Cause::Busy, "the push is not seen at the fetch URL"));
                }
                _ => {}
            }
        }
        let Err(fault) = pushed else { return Ok(()) };
        // Not for a lost reply: the look that follows one must be quick.
        if fault.cause == Cause::Unable || fault.case == Case::BROKEN {
            self.discard();
        } else if parent.is_none() && matches!(fault.cause, Cause::LostRace | Cause::Refused) {
            self.check_name(branch, patience).await?;
        }
        Err(fault)
    }

    fn check_push_url(&self) -> Outcome {
        if self.pushes_home == Some(false) { Err(Fault::of(Case::PUSHES_ELSEWHERE, "")) } else { Ok(()) }
    }

    /// Fails where the remote is seen to have a branch that rules this one out, as `a/b` does `a`.
    pub async fn check_name(&self, branch: &str, patience: Patience) -> Outcome {
        let is_below = |a: &str, b: &str| a.strip_prefix(b).is_some_and(|rest| rest.starts_with('/'));
        let branches = self.list_refs(patience).await.unwrap_or_default().branches;
        match branches.iter().find(|(other, _)| is_below(other, branch) || is_below(branch, other)) {
            Some((other, _)) => {
                Err(Fault::of(Case::NAME_TAKEN, format!("git cannot have {branch} beside {other}")))
            }
            None => Ok(()),
        }
    }

    /// A push that changes nothing, and that the remote still has to allow. Some servers, such as Gitea,
    /// look at the right to write only once they are sent a command.
    pub async fn push_nothing(&self, patience: Patience) -> Outcome {
        self.check_push_url()?;
        match self.connection()?.push_nothing(NO_SUCH_REF, patience).await {
            // A host may forbid our refs alone, and a note needs only a branch.
            Err(fault) if fault.case == Case::FORBIDDEN => {
                self.connection()?.push_nothing(NO_SUCH_BRANCH, patience).await
            }
            pushed => pushed,
        }
    }

    /// Whether a ref here names this commit, so that all it needs is here too.
    pub fn has_whole(&self, branch: &str, commit: Oid) -> bool {
        self.connection().is_ok_and(|connection| connection.has_whole(branch, commit))
    }

    pub async fn remember(&self, branch: &str, commit: Oid) {
        if let Ok(connection) = self.connection() {
            connection.remember(branch, commit).await;
        }
    }

    /// Empties a private cache that may be damaged. Gives whether there was one.
    pub fn discard(&self) -> bool {
        self.loaded.borrow_mut().clear();
        self.database.discard()
    }

    pub async fn git(&self) -> Outcome<Git<'_>> {
        self.database.git().await
    }

    pub async fn has(&self, commit: Oid) -> bool {
        self.root(commit).await.is_ok()
    }

    async fn object(&self, oid: Oid) -> Outcome<Rc<Vec<u8>>> {
        if let Some(content) = self.loaded.borrow().get(&oid) {
            return Ok(content.clone());
        }
        let content = Rc::new(self.read(&[oid], usize::MAX - 1).await?.swap_remove(0));
        self.loaded.borrow_mut().insert(oid, content.clone());
        Ok(content)
    }

    /// The contents of objects. One over `limit` bytes may come back cut, past that limit.
    pub async fn read(&self, oids: &[Oid], limit: usize) -> Outcome<Vec<Vec<u8>>> {
        let unseen: Vec<Oid> =
            oids.iter().copied().filter(|oid| !self.loaded.borrow().contains_key(oid)).collect();
        let found = if unseen.is_empty() { Vec::new() } else { self.database.read(&unseen, limit).await? };
        let (loaded, mut found) = (self.loaded.borrow(), found.into_iter());
        let content = |oid: &Oid| {
            let content = loaded.get(oid).map(|content| content.to_vec()).or_else(|| found.next()?);
            content.ok_or_else(|| Fault::new(Cause::Other, format!("object {oid} is missing")))
        };
        oids.iter().map(content).collect()
    }

    /// The values of one of a commit's header lines, such as `parent`.
    pub async fn commit_field(&self, commit: Oid, name: &str) -> Outcome<Vec<Oid>> {
        if !self.loaded.borrow().contains_key(&commit) {
            let found = self.database.read_ahead(commit, USUAL_PATHS).await;
            self.loaded.borrow_mut().extend(found.into_iter().map(|(oid, content)| (oid, Rc::new(content))));
        }
        let text = String::from_utf8_lossy(&self.object(commit).await?).into_owned();
        let header = text.lines().take_while(|line| !line.is_empty());
        Ok(header.filter_map(|line| Oid::parse(line.strip_prefix(name)?.trim())).collect())
    }

    pub async fn root(&self, commit: Oid) -> Outcome<Oid> {
        let root = self.commit_field(commit, "tree").await?.pop();
        root.ok_or_else(|| Fault::new(Cause::Other, format!("{commit} is not a commit")))
    }

    /// Calls `visit` for each name in a folder of a commit. A missing folder has none.
    pub async fn list(&self, commit: Oid, folder: &str, visit: &mut dyn FnMut(TreeEntry)) -> Outcome {
        let mut content = self.object(self.root(commit).await?).await?;
        for part in folder.split('/').filter(|part| !part.is_empty()) {
            let found = tree::entries(&content, commit.is_sha256()).find(|entry| entry.is_named(part));
            let Some(oid) = found.filter(TreeEntry::is_folder).map(|entry| entry.oid) else { return Ok(()) };
            content = self.object(oid).await?;
        }
        tree::entries(&content, commit.is_sha256()).for_each(visit);
        Ok(())
    }

    /// The object at a path, and whether it is a plain file.
    pub async fn find(&self, commit: Oid, path: &str) -> Outcome<Option<(Oid, bool)>> {
        let ((folder, name), mut found) = (path.rsplit_once('/').unwrap_or(("", path)), None);
        let mut visit =
            |entry: TreeEntry| found = found.or(entry.is_named(name).then(|| (entry.oid, entry.is_file())));
        self.list(commit, folder, &mut visit).await?;
        Ok(found)
    }

    /// The content of a plain file. One over `limit` bytes may come back cut, past that limit.
    pub async fn file(&self, commit: Oid, path: &str, limit: usize) -> Outcome<Option<Vec<u8>>> {
        match self.find(commit, path).await? {
            Some((oid, true)) => Ok(self.read(&[oid], limit).await?.pop()),
            _ => Ok(None),
        }
    }

    /// Applies edits to a tree. New objects are added to `made`; `None` is an empty tree.
    pub async fn edit(
        &self,
        base: Option<Oid>,
        edits: &[(&str, Option<&[u8]>)],
        is_sha256: bool,
        made: &mut Vec<Object>,
    ) -> Outcome<Option<Oid>> {
        let content = match base {
            Some(oid) => self.object(oid).await?,
            None => Rc::default(),
        };
        let (mut changes, mut folders) = (BTreeMap::new(), BTreeMap::<&str, Vec<_>>::new());
        let add = |made: &mut Vec<Object>, kind, content| {
            made.push(Object::new(kind, content, is_sha256));
            made[made.len() - 1].oid
        };
        for &(path, file) in edits {
            match path.split_once('/') {
                Some((folder, rest)) => folders.entry(folder).or_default().push((rest, file)),
                None => {
                    let blob = file.map(|file| add(made, ObjectKind::Blob, file.to_vec()));
                    changes.insert(path.as_bytes(), blob.map(|oid| TreeEntry::new(path, oid, false)));
                }
            }
        }
        for (name, edits) in folders {
            let existing = tree::entries(&content, is_sha256).find(|entry| entry.is_named(name));
            if existing.is_some_and(|entry| !entry.is_folder()) {
                return Err(Fault::new(Cause::Other, format!("`{name}` on the remote is not a folder")));
            }
            let folder =
                Box::pin(self.edit(existing.map(|entry| entry.oid), &edits, is_sha256, made)).await?;
            changes.insert(name.as_bytes(), folder.map(|oid| TreeEntry::new(name, oid, true)));
        }
        let edited = tree::edited(&content, &changes, is_sha256);
        Ok((!edited.is_empty()).then(|| add(made, ObjectKind::Tree, edited)))
    }

    pub async fn write(&self, objects: Vec<Object>) -> Outcome {
        self.database.write(&objects).await?;
        self.loaded
            .borrow_mut()
            .extend(objects.into_iter().map(|object| (object.oid, Rc::new(object.content))));
        Ok(())
    }
}
