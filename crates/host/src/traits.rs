//! The traits that a host implements.

use std::io;

use async_trait::async_trait;

use crate::children::Children;
use crate::object::{Object, Oid};
use crate::web::Web;
use crate::{Error, ErrorKind};

/// The world, in parts, so that a caller can swap one of them.
#[derive(Clone, Copy)]
pub struct Host<'a> {
    pub files: &'a dyn Files,
    pub clock: &'a dyn Clock,
    pub entropy: Option<&'a dyn Entropy>,
    pub processes: &'a dyn Processes,
    pub terminal: &'a dyn Terminal,
    pub environment: &'a dyn Environment,
    /// A git that needs no `git` program, where the host has one.
    pub embedded_git: Option<&'a dyn EmbeddedGit>,
    /// What `preview` needs, where the host has it.
    pub web: Option<&'a dyn Web>,
    pub children: Option<&'a dyn Children>,
    /// Set in a hook and in the MCP server. They act for an agent from outside its sandbox, so no file that the agent
    /// can write may choose what they run or reach.
    pub project: Option<&'a Project>,
}

/// The checkout that a person opened a session in. Sandboxes keep an agent from this clone's git settings, but not
/// from those of a repository or a worktree that it makes itself.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct Project {
    pub root: String,
    /// `None` where the folder is in no clone.
    pub git: Option<GitFolders>,
}

#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct GitFolders {
    /// The checkout's own git folder.
    pub own: String,
    /// The one that all worktrees of the clone share.
    pub common: String,
}

impl<'a> Host<'a> {
    pub fn children(&self) -> crate::Result<&'a dyn Children> {
        let hint = "use the native or the npm program";
        self.children
            .ok_or_else(|| Error::failed(ErrorKind::Unsupported, "this host cannot start programs", hint))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    File,
    Folder,
    Link,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stat {
    pub kind: FileKind,
    pub size: u64,
    /// The later of the times when its content and its inode changed, in milliseconds since 1970.
    pub changed_ms: i64,
    /// Whether it belongs to this user, and nobody else may write to it.
    pub is_private: bool,
}

/// Who may read a new file or folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Usual,
    Owner,
}

pub trait Files: Sync {
    /// The first `limit` bytes.
    fn read(&self, path: &str, limit: usize) -> io::Result<Vec<u8>>;
    fn open(&self, path: &str) -> io::Result<Box<dyn OpenFile>>;
    /// Does not follow a link.
    fn stat(&self, path: &str) -> io::Result<Stat>;
    /// In no order.
    fn list(&self, folder: &str) -> io::Result<Vec<(String, FileKind)>>;
    fn real_path(&self, path: &str) -> io::Result<String>;
    fn is_writable(&self, path: &str) -> bool;
    /// Fails where the path exists.
    fn write_new(&self, path: &str, content: &[u8], access: Access) -> io::Result<()>;
    /// Waits until a file or folder is on the disk.
    fn flush(&self, path: &str) -> io::Result<()>;
    /// Makes a hard link. Fails where `to` exists.
    fn link(&self, from: &str, to: &str) -> io::Result<()>;
    fn rename(&self, from: &str, to: &str) -> io::Result<()>;
    /// Gives `to` the permissions of `from`.
    fn copy_mode(&self, _from: &str, _to: &str) -> io::Result<()> {
        Ok(())
    }
    fn make_folders(&self, path: &str, access: Access) -> io::Result<()>;
    fn remove_file(&self, path: &str) -> io::Result<()>;
    /// Fails unless the folder is empty.
    fn remove_folder(&self, path: &str) -> io::Result<()>;
}

/// Stays readable when its path is replaced.
pub trait OpenFile {
    /// Fills `buffer`, or fails.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
}

#[async_trait(?Send)]
pub trait Clock {
    /// Milliseconds since 1970.
    fn now_ms(&self) -> i64;
    async fn sleep(&self, ms: i64);
    /// Not fit for keys.
    fn random(&self) -> u32;
}

/// How long a program or a request may take.
#[derive(Debug, Clone, Copy, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Patience {
    /// Without any output.
    pub idle_ms: i32,
    pub total_ms: i32,
    /// Whether a [deferred signal](Processes::defer_signals) stops it too.
    pub is_interruptible: bool,
}

impl Patience {
    pub const ENDLESS: Patience = Patience::new(i32::MAX, i32::MAX);

    pub const fn new(idle_ms: i32, total_ms: i32) -> Patience {
        Patience { idle_ms, total_ms, is_interruptible: false }
    }
}

/// A program to run in a session of its own, so that it has no terminal to prompt on.
#[derive(Debug, Clone, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Spawn {
    pub program: String,
    pub arguments: Vec<String>,
    pub folder: String,
    /// Changes to the inherited variables. `None` removes one.
    pub variables: Vec<(String, Option<String>)>,
    pub patience: Patience,
    /// It is stopped once its standard output passes this many bytes.
    pub output_limit: u32,
}

#[derive(Debug, Clone, Default)]
pub struct Finished {
    /// `None` where a signal ended it.
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
    /// Whether the host stopped it, with its children, at one of its limits.
    pub was_stopped: bool,
}

#[async_trait(?Send)]
pub trait Processes {
    async fn run(&self, spawn: &Spawn, input: &[u8]) -> io::Result<Finished>;
    fn own_id(&self) -> u32;
    fn is_alive(&self, id: u32) -> bool;
    /// Equal for two processes only where they mean the same by a process id.
    fn machine(&self) -> String;
    /// From now on `SIGINT`, `SIGTERM` and `SIGHUP` do not end the program, so that it can clean up first.
    fn defer_signals(&self);
    /// Whether such a signal has come.
    fn is_interrupted(&self) -> bool;
    /// Ends the deferral. A signal that came meanwhile now has its usual effect.
    fn resume_signals(&self);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Input,
    Output,
    Errors,
}

#[async_trait(?Send)]
pub trait Terminal {
    /// The next bytes of standard input, or none at its end.
    async fn read(&self) -> io::Result<Vec<u8>>;
    /// The same without waiting: `None` where nothing has arrived yet.
    fn read_if_ready(&self) -> Option<Vec<u8>> {
        None
    }
    /// From now on `SIGTERM` ends the input, and ends the program only this much later.
    fn end_input_on_termination(&self, _grace_ms: i32) {}
    fn write(&self, stream: Stream, text: &str) -> io::Result<()>;
    fn is_interactive(&self, stream: Stream) -> bool;
    /// Writes `text` to standard error after a delay. Any later call or write cancels that.
    fn write_later(&self, delay_ms: i64, text: &str);
}

pub trait Environment {
    fn variable(&self, name: &str) -> Option<String>;
    fn variables(&self) -> Vec<(String, String)>;
    fn current_folder(&self) -> io::Result<String>;
    fn home_folder(&self) -> Option<String>;
    fn temp_folder(&self) -> String;
    /// `linux`, `macos`, `windows` or another.
    fn system(&self) -> String;
}

/// The system's secure random source.
pub trait Entropy {
    fn fill(&self, bytes: &mut [u8]) -> io::Result<()>;
}

/// What a remote advertises.
#[derive(Debug, Clone, Default, serde::Deserialize)]
pub struct Refs {
    /// The branch that its `HEAD` names, where it says.
    pub head: Option<String>,
    pub branches: Vec<(String, Oid)>,
    /// The refs below `refs/agent-board/`, by their whole names.
    pub board_refs: Vec<(String, Oid)>,
}

impl Refs {
    pub fn tip(&self, branch: &str) -> Option<Oid> {
        self.branches.iter().find(|(name, _)| name == branch).map(|(_, commit)| *commit)
    }
}

/// Where an HTTP request goes, and with what.
#[derive(Debug, Clone, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Endpoint {
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub patience: Patience,
}

/// Git over HTTP(S). An error is a JSON object, whose `kind` says what happened:
///
/// | `kind` | Other keys | Means |
/// |---|---|---|
/// | `http` | `status` | the reply was not 200 |
/// | `silent` | | the endpoint's patience ran out |
/// | `no-branch` | | the branch to fetch is not there |
/// | `moved` | | the ref to push is not at `parent` |
/// | `rejected` | `reason`, `messages` | the server's status for the ref, and all else that it said |
/// | `error` | `code`, `text`, `sent` | anything else. `sent` is whether a push had begun to go out, and any kind may have it |
///
/// Plain text is understood too: git's own words, `HTTP <status>`, `stale info` and `no answer`.
#[async_trait(?Send)]
pub trait EmbeddedGit {
    async fn list_refs(&self, from: &Endpoint) -> Result<Refs, String>;
    /// Fetches a branch into `refs/remotes/board/<branch>`, and gives its commit.
    async fn fetch(
        &self,
        git_dir: &str,
        from: &Endpoint,
        branch: &str,
        is_first: bool,
    ) -> Result<Oid, String>;
    /// `None` for an object that is not there.
    async fn read(&self, git_dir: &str, oids: &[Oid]) -> Result<Vec<Option<Vec<u8>>>, String>;
    async fn write(&self, git_dir: &str, objects: &[Object]) -> Result<(), String>;
    /// Moves the ref with this whole name from `parent` to `commit`. Where it is elsewhere, fails with `moved`.
    async fn push(
        &self,
        git_dir: &str,
        to: &Endpoint,
        name: &str,
        parent: Option<Oid>,
        commit: Oid,
    ) -> Result<(), String>;
    /// Asks the remote to delete the ref `name`, only where it does not exist. The default moves a branch
    /// to where it is, which tries the login and not always its right to write.
    async fn push_nothing(&self, git_dir: &str, to: &Endpoint, _name: &str) -> Result<(), String> {
        let Some((branch, tip)) = self.list_refs(to).await?.branches.pop() else { return Ok(()) };
        self.push(git_dir, to, &format!("refs/heads/{branch}"), Some(tip), tip).await
    }
    /// Whether it has `fetch_refs` and `update_refs`.
    fn has_atomic_push(&self) -> bool {
        false
    }
    /// Fetches the refs with these whole names, and all in a folder whose name ends in `/`, and gives those that
    /// are there. The default is `None`, for a git that lacks this and `update_refs`.
    async fn fetch_refs(
        &self,
        _git_dir: &str,
        _from: &Endpoint,
        _names: &[String],
    ) -> Result<Option<Vec<(String, Oid)>>, String> {
        Ok(None)
    }
    /// Makes all of these updates or none. Where a ref is not at its `from`, fails with `stale info`.
    async fn update_refs(&self, _git_dir: &str, _to: &Endpoint, _updates: &[Update]) -> Result<(), String> {
        Err(r#"{"kind":"error","text":"it has no atomic push","sent":false}"#.to_owned())
    }
}

/// Moves a ref of the remote from exactly `from` to `to`. `None` stands for no such ref.
#[derive(Debug, Clone)]
pub struct Update {
    pub name: String,
    pub from: Option<Oid>,
    pub to: Option<Oid>,
}

impl Update {
    /// Deletes a ref, only while it names this commit.
    pub fn deletion((name, commit): &(String, Oid)) -> Update {
        Update { name: name.clone(), from: Some(*commit), to: None }
    }
}
