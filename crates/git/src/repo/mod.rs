//! The user's clone, read from its files: starting `git` is slow, and there may be none.

mod project;
mod settings;
mod steering;
mod url;

use agent_board_host::{FileKind, Host, Oid, paths};

pub use project::{project_at, surviving};
pub use settings::Settings;
pub use url::{Transport, Url};

pub struct Repo {
    /// The top of the working tree.
    pub root: String,
    /// This worktree's own git folder.
    pub git_dir: String,
    /// The git folder that all its worktrees share.
    pub common_dir: String,
    /// Whether only `GIT_DIR` leads to it, so that git must be told too.
    pub is_from_environment: bool,
    /// The clone's own settings. They include the user's and the system's only where git had to be asked.
    pub settings: Settings,
    /// What git lists, where the refs are in a form that only git can read.
    listed_refs: Option<ListedRefs>,
}

/// Each ref's commit or, for a symbolic one, the name that it points to.
struct ListedRefs {
    refs: Vec<(String, Option<Oid>, String)>,
    changed_ms: i64,
}

impl Repo {
    /// The clone or worktree that a folder is in. Where the host has a project, only its clone is found.
    pub fn discover(host: Host, folder: &str, heeds_environment: bool) -> Option<Repo> {
        match host.project {
            Some(project) => Repo::in_project(host, project, folder),
            None => Repo::nearest(host, folder, heeds_environment),
        }
    }

    /// Git's hooks run with `GIT_DIR` set, and may run us on another repository. So a `.git` on the way up
    /// wins over that variable, unless a working tree is named too.
    pub fn nearest(host: Host, folder: &str, heeds_environment: bool) -> Option<Repo> {
        let named = |name| {
            host.variable(name).filter(|_| heeds_environment).map(|path| paths::resolve(folder, &path))
        };
        let from_environment = |root: &str| Repo::open(host, root, named("GIT_DIR")?, true);
        let from_files = |root| {
            let git_dir = host.files.real_path(&paths::join(root, ".git")).ok()?;
            match host.kind_of(&git_dir)? {
                FileKind::Folder => Repo::open(host, root, git_dir, false),
                _ => {
                    let pointer = host.read_text(&git_dir)?;
                    Repo::open(
                        host,
                        root,
                        paths::resolve(root, pointer.strip_prefix("gitdir:")?.trim()),
                        false,
                    )
                }
            }
        };
        named("GIT_WORK_TREE")
            .and_then(|root| from_environment(&root))
            .or_else(|| paths::ancestors(folder).find_map(from_files))
            .or_else(|| from_environment(folder))
    }

    fn open(host: Host, root: &str, git_dir: String, is_from_environment: bool) -> Option<Repo> {
        host.kind_of(&paths::join(&git_dir, "HEAD"))?;
        let shared = host.read_text(&paths::join(&git_dir, "commondir"));
        // Only a linked worktree shares another folder. An agent can add that file to the main one, even from a sandbox.
        let is_linked_to = |common: &String| {
            let real = |path: &str| host.files.real_path(path).ok();
            paths::parent(&git_dir).and_then(real) == real(&paths::join(common, "worktrees"))
        };
        let shared = shared.map(|path| paths::resolve(&git_dir, path.trim())).filter(is_linked_to);
        let common_dir = shared.unwrap_or(git_dir.clone());
        Some(Repo { is_from_environment, ..Repo::with_folders(host, root, git_dir, common_dir) })
    }

    fn with_folders(host: Host, root: &str, git_dir: String, common_dir: String) -> Repo {
        let mut settings = Settings::default();
        settings.read_file(host, &paths::join(&common_dir, "config"), &git_dir, 0);
        if settings.is_on("extensions.worktreeconfig") {
            settings.read_file(host, &paths::join(&git_dir, "config.worktree"), &git_dir, 0);
        }
        Repo {
            root: root.to_owned(),
            git_dir,
            common_dir,
            is_from_environment: false,
            settings,
            listed_refs: None,
        }
    }

    /// Whether refs are kept where only git can read them.
    pub(crate) fn has_reftable(&self) -> bool {
        self.settings.get("extensions.refstorage") == Some("reftable")
    }

    /// Takes the output of `git for-each-ref`, with a name, a commit and a target on each line.
    pub(crate) fn set_refs(&mut self, host: Host, listing: &str) {
        let parse = |line: &str| {
            let mut words = line.split(' ');
            Some((
                words.next()?.to_owned(),
                Oid::parse(words.next()?),
                words.next().unwrap_or_default().to_owned(),
            ))
        };
        let changed = host.files.stat(&paths::join(&self.common_dir, "reftable/tables.list"));
        self.listed_refs = Some(ListedRefs {
            refs: listing.lines().filter_map(parse).collect(),
            changed_ms: changed.map_or(0, |stat| stat.changed_ms),
        });
    }

    /// What a symbolic ref points to, without the start of that name.
    fn points_into(&self, host: Host, name: &str, namespace: &str) -> Option<String> {
        let target = match &self.listed_refs {
            Some(listed) => listed.refs.iter().find(|(own, ..)| own == name)?.2.clone(),
            None => {
                let folder = if name == "HEAD" { &self.git_dir } else { &self.common_dir };
                host.read_text(&paths::join(folder, name))?.strip_prefix("ref:")?.trim().to_owned()
            }
        };
        target.strip_prefix(namespace).map(str::to_owned)
    }

    /// `None` on a detached head.
    pub fn branch(&self, host: Host) -> Option<String> {
        self.points_into(host, "HEAD", "refs/heads/")
    }

    /// The default branch of a remote, as the clone last heard.
    pub fn remote_head(&self, host: Host, remote: &str) -> Option<String> {
        self.points_into(host, &format!("refs/remotes/{remote}/HEAD"), &format!("refs/remotes/{remote}/"))
    }

    /// A ref's commit, and when its file was written.
    pub fn reference(&self, host: Host, name: &str) -> Option<(Oid, i64)> {
        let Some(listed) = &self.listed_refs else { return reference(host, &self.common_dir, name) };
        Some((listed.refs.iter().find(|(own, ..)| own == name)?.1?, listed.changed_ms))
    }

    pub fn is_shallow(&self, host: Host) -> bool {
        host.exists(&paths::join(&self.common_dir, "shallow"))
    }

    /// Whether it was cloned with a filter, and fetches objects on demand.
    pub fn is_partial(&self) -> bool {
        self.settings.get("extensions.partialclone").is_some()
            || self.settings.all().any(|(key, _)| key.starts_with("remote.") && key.ends_with(".promisor"))
    }

    pub fn is_sparse(&self) -> bool {
        self.settings.is_on("core.sparsecheckout")
    }

    pub fn uses_sha256(&self) -> bool {
        self.settings.get("extensions.objectformat") == Some("sha256")
    }

    /// Whether git's index lists a path, where a search of that file can tell. Versions 2 and 3 spell
    /// out each path, unless the index is split or sparse.
    pub(crate) fn index_lists(&self, host: Host, path: &str) -> Option<bool> {
        let index = match host.files.read(&paths::join(&self.git_dir, "index"), usize::MAX) {
            Err(error) => return (error.kind() == std::io::ErrorKind::NotFound).then_some(false),
            Ok(index) => index,
        };
        let holds = |text: &str| memchr::memmem::find(&index, text.as_bytes()).is_some();
        let is_plain = matches!(index.get(7), Some(2 | 3)) && !holds("link\0\0") && !holds("sdir\0\0");
        is_plain.then(|| holds(&format!("{path}\0")))
    }

    /// The top of the working tree that the clone was made with, unless it is bare or its git folder is apart.
    pub fn main_worktree(&self) -> Option<&str> {
        if self.git_dir == self.common_dir { Some(&self.root) } else { self.common_dir.strip_suffix("/.git") }
    }

    /// The worktree of this clone that has a branch checked out.
    pub fn worktree_on(&self, host: Host, branch: &str) -> Option<Repo> {
        let worktrees =
            self.worktrees(host).into_iter().filter_map(|root| Repo::discover(host, &root, false));
        worktrees
            .filter(|repo| repo.is_worktree_of(self))
            .find(|repo| repo.branch(host).as_deref() == Some(branch))
    }

    /// Whether it has files checked out, and belongs to the same clone as `other`.
    pub(crate) fn is_worktree_of(&self, other: &Repo) -> bool {
        let is_bare = self.git_dir == self.common_dir && self.settings.is_on("core.bare");
        self.common_dir == other.common_dir && !is_bare
    }

    pub fn has_linked_worktrees(&self, host: Host) -> bool {
        !host.names_in(&paths::join(&self.common_dir, "worktrees")).is_empty()
    }

    /// The top of each working tree of this clone, this one first.
    pub fn worktrees(&self, host: Host) -> Vec<String> {
        let linked = paths::join(&self.common_dir, "worktrees");
        let dot_git = |name: &String| {
            let own = paths::join(&linked, name);
            Some(paths::resolve(&own, host.read_text(&paths::join(&own, "gitdir"))?.trim()))
        };
        let dot_gits: Vec<String> = host.names_in(&linked).iter().filter_map(dot_git).collect();
        let others = dot_gits.iter().chain([&self.common_dir]).filter_map(|path| path.strip_suffix("/.git"));
        [self.root.as_str()]
            .into_iter()
            .chain(others.filter(|root| *root != self.root))
            .map(String::from)
            .collect()
    }
}

/// A ref of any repository: its commit, and when its file was written.
pub fn reference(host: Host, git_dir: &str, name: &str) -> Option<(Oid, i64)> {
    let (loose, packed) = (paths::join(git_dir, name), paths::join(git_dir, "packed-refs"));
    let (oid, file) = match host.read_text(&loose) {
        Some(text) => (Oid::parse(text.trim())?, loose),
        None => {
            let refs = host.read_text(&packed)?;
            let end = memchr::memmem::find(refs.as_bytes(), format!(" {name}\n").as_bytes())?;
            (Oid::parse(refs[..end].rsplit('\n').next()?)?, packed)
        }
    };
    Some((oid, host.files.stat(&file).ok()?.changed_ms))
}
