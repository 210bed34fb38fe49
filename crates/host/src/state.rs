//! The state folder, outside the checkout. Each remote has its own part, which its clones and worktrees share.
//!
//! ```text
//! <state folder>/queues/<remote>/    notes that wait to land: never disposable
//! <state folder>/keys/               the agents' private keys, for all remotes
//! <state folder>/<name>/<remote>     what [`Durable`] names
//! <state folder>/caches/<remote>/    what [`Cache`] names: all disposable
//! ```

use strum::VariantArray;

use crate::object::short_hash;
use crate::paths;
use crate::traits::{Access, FileKind, Host};

/// A file or folder that may be deleted at any time. A `&str` tells it from the others of its kind.
#[derive(Debug, Clone, Copy)]
pub enum Cache<'a> {
    /// Held while an agent's next stamp is chosen, or one of its queued notes is rewritten.
    AgentLock(&'a str),
    /// How many landings in a row have pushed without a look at the waiting refs.
    BlindPushes,
    /// Where the branches are that agents have named.
    BranchTips,
    /// The merge conflicts that each checkout last found.
    Conflicts,
    /// The texts of the cards' contracts.
    Contracts,
    /// The name of a remote's default branch.
    DefaultBranch(&'a str),
    /// Held by whoever fetches or pushes.
    FetchLock,
    /// It is there while a remote's `HEAD` names no branch.
    Headless(&'a str),
    /// It is there once a hook of this harness has run.
    HookRan(&'a str),
    /// What the host has been seen to refuse or to limit.
    HostLimits,
    /// The segments, and the saved work items.
    Index,
    /// Held for the whole of a landing.
    LandingLock,
    /// When each chore that runs once a minute was last done.
    LastChore(&'a str),
    /// When each place of the board was last fetched, and whether that failed.
    LastFetches,
    /// How much a clone's loose objects have grown.
    LooseObjects(&'a str),
    /// Which process on this machine has made each mark of a turn to merge.
    MergeTurns,
    /// A copy of a branch's signers and signatures.
    Mirror(&'a str),
    /// What an agent has been told.
    News(&'a str),
    /// Copies of notes that an editor has opened.
    OpenedNotes,
    /// Held while [`Durable::Origin`] is made.
    OriginLock,
    /// The files in which comparisons have found conflicts.
    RepeatedConflicts,
    /// A private bare repository.
    Repository(&'a str),
    /// A branch's tip, as last fetched.
    Seen(&'a str),
    /// The harnesses' sessions.
    Sessions,
    /// The branch that the remote's signpost names.
    Signpost,
    /// The objects of trial merges.
    Trials,
    /// Tips of a tracking branch that are known not to follow the fetched one.
    Unrelated(&'a str),
    /// The signatures that have been checked.
    Verified,
}

impl Cache<'_> {
    fn name(self) -> String {
        match self {
            Cache::AgentLock(agent) => format!("agent-{agent}.lock"),
            Cache::BlindPushes => "blind-pushes".to_owned(),
            Cache::BranchTips => "branch-tips".to_owned(),
            Cache::Conflicts => "conflicts".to_owned(),
            Cache::Contracts => "contracts".to_owned(),
            Cache::DefaultBranch(remote) => format!("default-{remote}"),
            Cache::FetchLock => "fetch.lock".to_owned(),
            Cache::Headless(remote) => format!("headless-{remote}"),
            Cache::HookRan(harness) => format!("sessions-of-{harness}"),
            Cache::HostLimits => "limits".to_owned(),
            Cache::Index => "index".to_owned(),
            Cache::LandingLock => "land.lock".to_owned(),
            Cache::LastChore(chore) => format!("turns/{chore}"),
            Cache::LastFetches => "tried".to_owned(),
            Cache::LooseObjects(clone) => format!("loose-{clone}"),
            Cache::MergeTurns => "merge-turns".to_owned(),
            Cache::Mirror(branch) => format!("identity-{branch}"),
            Cache::News(agent) => format!("news/{agent}"),
            Cache::OpenedNotes => "opened".to_owned(),
            Cache::OriginLock => "origin.lock".to_owned(),
            Cache::RepeatedConflicts => "repeated-conflicts".to_owned(),
            Cache::Repository(name) => format!("{name}.git"),
            Cache::Seen(branch) => format!("seen-{branch}"),
            Cache::Sessions => "sessions".to_owned(),
            Cache::Signpost => "signpost".to_owned(),
            Cache::Trials => "trials".to_owned(),
            Cache::Unrelated(branch) => format!("judged-{branch}"),
            Cache::Verified => "verified".to_owned(),
        }
    }
}

/// The caches that hold no text of a note, and that cost something to lose. An empty `&str` stands for any.
const WORTH_KEEPING: [Cache; 7] = [
    Cache::DefaultBranch(""),
    Cache::HookRan(""),
    Cache::HostLimits,
    Cache::News(""),
    Cache::Seen(""),
    Cache::Sessions,
    Cache::Signpost,
];

/// A file or folder that must outlive the caches.
#[derive(Debug, Clone, Copy, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Durable {
    /// The repositories that an ordinary command has reached, which a hook may then reach too.
    Confirmed,
    /// What a rewrite took off the board, until a person chooses.
    Lost,
    /// A random word that tells this machine's claims from another's.
    Origin,
    /// The ref that a landing has left on the remote.
    Waiting,
}

pub struct StateDirs {
    /// Names the home remote, however its URL is spelled.
    pub key: String,
    /// The user's state folder. It may not be writable.
    pub home: Option<String>,
    /// A writable folder for this remote's caches, where one could be found.
    caches: String,
}

impl StateDirs {
    pub fn find(host: Host, key: String) -> StateDirs {
        let home = state_folder(host);
        let usual = home.as_ref().map(|home| format!("{home}/caches/{key}"));
        let caches = usual.clone().filter(|folder| is_usable(host, folder));
        let caches = caches.or_else(|| private_temp(host, &key)).or(usual);
        StateDirs { caches: caches.unwrap_or_else(|| format!("/nonexistent/{key}")), key, home }
    }

    /// It is among the caches where only those can be written.
    pub fn durable(&self, durable: Durable) -> String {
        match self.home.as_ref().filter(|home| paths::inside(home, &self.caches).is_some()) {
            Some(home) => format!("{home}/{durable}/{}", self.key),
            None => format!("{}/{durable}", self.caches),
        }
    }

    pub fn cache(&self, cache: Cache) -> String {
        paths::join(&self.caches, &cache.name())
    }

    /// Deletes every cache that could hold a note's text, those of other releases included.
    pub fn drop_cached_notes(&self, host: Host) {
        let mut kept = WORTH_KEEPING.map(|cache| cache.name().trim_end_matches('/').to_owned()).to_vec();
        kept.extend(Durable::VARIANTS.iter().map(Durable::to_string));
        for name in host.names_in(&self.caches) {
            if name.ends_with(".lock") || kept.iter().any(|start| name.starts_with(start)) {
                continue;
            }
            let path = paths::join(&self.caches, &name);
            match host.kind_of(&path) {
                Some(FileKind::Folder) => host.remove_tree(&path),
                _ => drop(host.files.remove_file(&path)),
            }
        }
    }
}

/// Whether the folder is there, or could be made, and can be written.
pub fn is_usable(host: Host, folder: &str) -> bool {
    host.files.is_writable(folder)
        || (host.files.make_folders(folder, Access::Owner).is_ok() && host.files.is_writable(folder))
}

/// The user's state folder, which all boards share.
pub fn state_folder(host: Host) -> Option<String> {
    if let Some(chosen) = host.variable("AGENT_BOARD_HOME") {
        return host.whole_path(&chosen).ok();
    }
    let absolute = |name| host.variable(name).filter(|path| paths::is_absolute(path));
    let below_home = |rest| host.environment.home_folder().map(|home| paths::join(&home, rest));
    let base = absolute("XDG_STATE_HOME").or_else(|| match host.environment.system().as_str() {
        "macos" => below_home("Library/Application Support"),
        "windows" => absolute("LOCALAPPDATA").or_else(|| below_home("AppData/Local")),
        _ => below_home(".local/state"),
    });
    Some(paths::resolve(&base?, "agent-board"))
}

/// Other users can write to the temp folder, and a cache that they planted could forge notes.
fn private_temp(host: Host, key: &str) -> Option<String> {
    let user = short_hash(&host.environment.home_folder().unwrap_or_default());
    let is_own = |folder: &String| {
        is_usable(host, folder)
            && host.files.stat(folder).is_ok_and(|stat| stat.kind == FileKind::Folder && stat.is_private)
    };
    let temp = host.environment.temp_folder();
    (0..8).map(|attempt| paths::join(&temp, &format!("agent-board-{user}-{key}-{attempt}"))).find(is_own)
}
